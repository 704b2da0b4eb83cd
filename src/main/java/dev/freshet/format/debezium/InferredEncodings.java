package dev.freshet.format.debezium;

import dev.freshet.event.Value;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.sql.ColumnType;

/**
 * Reads a record with no schema by the column's type in the source's catalog. The connector's settings are not known, so a value is
 * read only where it could not have come from another setting. The rest is refused, and so fetched from the source.
 */
final class InferredEncodings {
    /** As microseconds, early 1973. As milliseconds, the year 5138. */
    private static final long BETWEEN_UNITS = 100_000_000_000_000L;

    /** As microseconds, the year 5138. Anything above is taken for nanoseconds. */
    private static final long MOST_MICROSECONDS = 1000 * BETWEEN_UNITS;

    private static final long DAY_MILLIS = 86_400_000;

    /** Empty where the value alone must tell. */
    static String of(Value value, ColumnType type) {
        String text = value.text();
        boolean whole = value.kind() == Value.Kind.JSON && text.matches("-?\\d{1,18}");
        long size = whole ? Math.abs(Long.parseLong(text)) : -1;
        boolean millis = Fidelities.isInMilliseconds(type);
        return switch (type.base()) {
            case "timestamp without time zone" ->
                size >= BETWEEN_UNITS && size < MOST_MICROSECONDS
                        ? "MicroTimestamp"
                        : whole && millis && size < BETWEEN_UNITS ? "Timestamp" : "";
            case "time without time zone" -> size > DAY_MILLIS && size <= 1000 * DAY_MILLIS ? "MicroTime" : "";
            case "numeric" -> {
                int scale = type.modifiers().isEmpty() ? -1 : type.modifiers().get(1);
                if (value.kind() == Value.Kind.JSON && !value.isObject()) {
                    throw ValueRules.refusal("a number may have been rounded");
                }
                // Digits alone may be either, unless the scale calls for a point.
                boolean base64 = text.matches("([A-Za-z0-9+/=]{4})+") && (scale > 0 || !text.matches("\\d+"));
                yield base64 && scale >= 0 ? "Decimal(" + scale + ")" : "";
            }
            case "money", "bytea" -> throw ValueRules.refusal("its encoding is not known");
            default -> "";
        };
    }
}
