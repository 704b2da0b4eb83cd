package dev.freshet.format;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.sql.Sql;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A source's rules for values that PostgreSQL cannot take as they come, or whose meaning the stream leaves open.
 *
 * @param timeZone the zone of MySQL TIMESTAMP values and bounds that come without an offset
 * @param encodings for a stream with no schemas, by {@code schema.table.column}
 * @param unavailableValue what Debezium sends for an unchanged TOAST value
 * @param lowerCaseTableNames whether MySQL stores the names of tables in small letters; null where nobody has said
 */
public record ValueRules(
        ZeroDates zeroDates,
        NulCharacters nulCharacters,
        ZoneId timeZone,
        Map<String, String> encodings,
        String unavailableValue,
        @Nullable Boolean lowerCaseTableNames) {
    public enum ZeroDates {
        HALT,
        NULL,
        /** {@code -infinity}, which sorts first as a zero date does and can be part of a key. */
        MINUS_INFINITY
    }

    public enum NulCharacters {
        HALT,
        STRIP,
        /** U+FFFD, the replacement character. */
        REPLACE
    }

    public static final String DEBEZIUM_UNAVAILABLE = "__debezium_unavailable_value";

    public String text(String text) {
        if (text.indexOf('\0') < 0) {
            return text;
        }
        return switch (nulCharacters) {
            case STRIP -> text.replace("\0", "");
            case REPLACE -> Sql.storable(text);
            case HALT ->
                throw refusal("the text holds a NUL character, which PostgreSQL cannot store; "
                        + "set the source's nul-characters to strip or replace");
        };
    }

    /** A date or a timestamp as MySQL prints it, in which the year, the month or the day may be zero. */
    public @Nullable String date(String text) {
        if (!text.startsWith("0000-") && !text.startsWith("-00-", 4) && !text.startsWith("-00", 7)) {
            return text;
        }
        return switch (zeroDates) {
            case NULL -> null;
            case MINUS_INFINITY -> "-infinity";
            case HALT ->
                throw refusal("'" + text + "' is a zero date, which PostgreSQL cannot store; "
                        + "set the source's zero-dates to null or minus-infinity");
        };
    }

    /** A MySQL TIMESTAMP, with the offset that the source's zone had then. */
    public @Nullable String timestamp(String text) {
        String checked = date(text);
        if (!text.equals(checked)) {
            return checked;
        }
        return localTime(text).atZone(timeZone).toInstant().toString();
    }

    /** Reads a date, or a date and a time, as MySQL prints it. */
    public static LocalDateTime localTime(String text) {
        return LocalDateTime.parse(text.length() == 10 ? text + "T00:00" : text.replace(' ', 'T'));
    }

    public static FreshetException refusal(String cause) {
        return ErrorCode.CANNOT_APPLY.error(cause);
    }
}
