package dev.freshet.format.debezium;

import dev.freshet.event.Value;
import dev.freshet.format.PostgresText;
import dev.freshet.format.ValueRules;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Debezium's dates and times: counts of days or of fractions of a second, with special values for infinity. */
final class Temporals {
    // Releases differ in what they send for infinity.
    private static final Set<Long> DATE_INFINITY = Set.of(2_146_033_979L, -2_147_472_692L);
    private static final long DATE_MINUS_INFINITY = -2_147_472_691L;
    private static final long INFINITY = 9_223_372_036_825_200_000L;
    private static final long MINUS_INFINITY = -9_223_372_036_832_400_000L;

    static String date(Value value) {
        long days = Long.parseLong(value.text());
        if (DATE_INFINITY.contains(days)) {
            return "infinity";
        }
        return days == DATE_MINUS_INFINITY ? "-infinity" : PostgresText.date(LocalDate.ofEpochDay(days));
    }

    /** Reads as a time of day and as an interval. */
    static String time(Value value, int digits) {
        long micros = micros(Long.parseLong(value.text()), digits);
        long size = Math.abs(micros);
        return String.format(
                Locale.ROOT,
                "%s%02d:%02d:%02d.%06d",
                micros < 0 ? "-" : "",
                size / 3_600_000_000L,
                size / 60_000_000 % 60,
                size / 1_000_000 % 60,
                size % 1_000_000);
    }

    static String timestamp(Value value, int digits) {
        long count = Long.parseLong(value.text());
        if (count >= INFINITY || count <= MINUS_INFINITY) {
            return count > 0 ? "infinity" : "-infinity";
        }
        Instant instant = digits == 3
                ? Instant.ofEpochMilli(count)
                : Instant.EPOCH.plus(micros(count, digits), ChronoUnit.MICROS);
        return PostgresText.timestamp(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), "");
    }

    /** ISO 8601 counts a year 0 and signs long years; PostgreSQL does neither. */
    static @Nullable String zoned(String text, ValueRules rules) {
        if (text.startsWith("0000-00")) {
            return rules.date(text);
        }
        if (!text.matches("([-+]\\d|0000-).*")) {
            return text;
        }
        Instant instant = OffsetDateTime.parse(text).toInstant();
        return PostgresText.timestamp(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), "+00");
    }

    private static long micros(long count, int digits) {
        if (digits == 9 && count % 1000 != 0) {
            throw ValueRules.refusal("the value has nanoseconds, which PostgreSQL would round away; "
                    + "name the column in skip-columns, or have the connector send microseconds");
        }
        return digits == 9 ? count / 1000 : digits == 3 ? Math.multiplyExact(count, 1000) : count;
    }
}
