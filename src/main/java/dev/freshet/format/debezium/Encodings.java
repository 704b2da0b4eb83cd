package dev.freshet.format.debezium;

import dev.freshet.FreshetException;
import dev.freshet.event.Value;
import dev.freshet.format.Format;
import dev.freshet.format.PostgresText;
import dev.freshet.format.ValueRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.sql.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How Debezium writes each type, and how that reads in PostgreSQL's input syntax. */
final class Encodings {
    /** An int64 that is known not to be MySQL's BIGINT UNSIGNED. */
    static final String SIGNED = "signed";

    /** PostgreSQL's type of that name. It is a string in a snapshot, and in the stream NULL or empty unless the connector includes unknown types. */
    static final String NAME = "name";

    /** PostgreSQL's own text of any value. */
    static final String POSTGRES = "postgres";
    /** A string from MySQL. */
    static final String COLLATED = "collated";

    /** The label of one of PostgreSQL's enums. */
    static final String ENUM = "Enum";

    static final String CITEXT = "citext";

    /** Bits that are known to fill their length. Of any others, the record does not tell the leading zeros. */
    static final String FIXED_BITS = "FixedBits";

    private static final Pattern SIZED = Pattern.compile("(Decimal|Bits|FixedBits)\\((-?\\d{1,10})\\)");
    private static final Map<String, String> TYPES = Map.ofEntries(
            Map.entry("int8", "smallint"),
            Map.entry("int16", "smallint"),
            Map.entry("int32", "integer"),
            Map.entry("int64", "bigint"),
            Map.entry(SIGNED, "bigint"),
            Map.entry("float", "real"),
            Map.entry("float32", "real"),
            Map.entry("double", "double precision"),
            Map.entry("float64", "double precision"),
            Map.entry("boolean", "boolean"),
            Map.entry("string", "text"),
            Map.entry(NAME, "text"),
            Map.entry(ENUM, "text"),
            Map.entry(CITEXT, "text"),
            Map.entry("bytes", "bytea"),
            Map.entry("map", "jsonb"),
            Map.entry("struct", "jsonb"),
            Map.entry("Date", "date"),
            Map.entry("Year", "integer"),
            // MySQL's TIME may be negative or pass 24 hours; DebeziumRows gives it an interval.
            Map.entry("Time", "time without time zone"),
            Map.entry("MicroTime", "time without time zone"),
            Map.entry("NanoTime", "time without time zone"),
            Map.entry("ZonedTime", "time with time zone"),
            Map.entry("Timestamp", "timestamp without time zone"),
            Map.entry("MicroTimestamp", "timestamp without time zone"),
            Map.entry("NanoTimestamp", "timestamp without time zone"),
            Map.entry("ZonedTimestamp", "timestamp with time zone"),
            Map.entry("IsoDate", "date"),
            Map.entry("IsoTime", "time without time zone"),
            Map.entry("IsoTimestamp", "timestamp without time zone"),
            Map.entry("MicroDuration", "interval"),
            Map.entry("Interval", "interval"),
            Map.entry("VariableScaleDecimal", "numeric"),
            Map.entry("Json", "jsonb"),
            Map.entry("Uuid", "uuid"),
            Map.entry("Xml", "text"),
            Map.entry("Point", "jsonb"));

    static boolean isKnown(String encoding) {
        return TYPES.containsKey(encoding);
    }

    static @Nullable String postgresType(String encoding) {
        return TYPES.get(encoding);
    }

    static Format.ValueReader reader(String encoding, ColumnType type, ValueRules rules) {
        if (encoding.endsWith("[]") || (encoding.isEmpty() && type.isArray())) {
            Format.ValueReader element = reader(encoding.replaceFirst("\\[]$", ""), type.element(), rules);
            return value -> PostgresText.array(value, true, element);
        }
        Matcher sized = SIZED.matcher(encoding);
        if (sized.matches()) {
            int size = Integer.parseInt(sized.group(2));
            return sized.group(1).endsWith("Bits") ? value -> bits(value, size, type) : value -> decimal(value, size);
        }
        return switch (encoding) {
            case "" -> undescribed(type, rules);
            case "Date" -> Temporals::date;
            case "Time" -> value -> Temporals.time(value, 3);
            case "MicroTime" -> value -> Temporals.time(value, 6);
            case "NanoTime" -> value -> Temporals.time(value, 9);
            case "Timestamp" -> value -> Temporals.timestamp(value, 3);
            case "MicroTimestamp" -> value -> Temporals.timestamp(value, 6);
            case "NanoTimestamp" -> value -> Temporals.timestamp(value, 9);
            case "MicroDuration" -> value -> new BigDecimal(value.text()).toPlainString() + " microseconds";
            case "ZonedTimestamp" -> value -> Temporals.zoned(value.text(), rules);
            case "IsoDate", "IsoTime", "IsoTimestamp" -> value -> value.text().replace("Z", "");
            case "VariableScaleDecimal" -> Encodings::variableDecimal;
            case "struct", "Point" ->
                type.name().equals("bytea") ? Encodings::geometry : value -> rules.text(value.text());
            case "bytes" -> value -> PostgresText.bytes(base64(value));
            case "int64" -> value -> unsigned(value, type);
            case "boolean" -> value -> truth(value, type);
            default ->
                type.base().equals("numeric") ? value -> number(value.text()) : value -> rules.text(value.text());
        };
    }

    /** With no schema, only what the value itself and the declared type make certain is read. */
    private static Format.ValueReader undescribed(ColumnType type, ValueRules rules) {
        String base = type.base();
        if (base.equals("date")) {
            return value -> isWhole(value) ? Temporals.date(value) : rules.date(value.text());
        }
        if (base.matches("time.*|interval")) {
            return value -> {
                if (isWhole(value) || value.kind() == Value.Kind.JSON) {
                    throw unknown("the unit of " + value.text(), "Timestamp, MicroTimestamp, MicroTime or the like");
                }
                return base.equals("timestamp with time zone") ? Temporals.zoned(value.text(), rules) : value.text();
            };
        }
        if (base.equals("numeric")) {
            return value -> {
                // Base64 comes in fours, and may be all digits.
                if (value.kind() == Value.Kind.STRING && value.text().matches("([A-Za-z0-9+/=]{4})+")) {
                    throw unknown(
                            "whether '" + value.text() + "' is base64, and its scale,", "Decimal(scale) or string");
                }
                return value.isObject() ? variableDecimal(value) : number(value.text());
            };
        }
        if (base.startsWith("bit")) {
            int length = type.modifiers().isEmpty() ? 0 : type.modifiers().get(0);
            return value -> value.kind() == Value.Kind.STRING ? bits(value, length, type) : truth(value, type);
        }
        return base.equals("bytea")
                ? value -> value.isObject() ? geometry(value) : PostgresText.bytes(base64(value))
                : value -> rules.text(truth(value, type));
    }

    /** In decimal.handling.mode=string. */
    private static String number(String text) {
        return text.equals("POSITIVE_INFINITY") ? "Infinity" : text.equals("NEGATIVE_INFINITY") ? "-Infinity" : text;
    }

    private static boolean isWhole(Value value) {
        return value.text().matches("-?\\d+");
    }

    private static FreshetException unknown(String what, String choices) {
        return ValueRules.refusal(
                "the record has no schema, so " + what + " cannot be known; give the column's encoding (" + choices
                        + ") under the source's tables, or turn on the converter's schemas.enable");
    }

    /** The converter's decimal.format=NUMERIC writes a number under the same schema. */
    private static String decimal(Value value, int scale) {
        return value.kind() == Value.Kind.JSON ? value.text() : scaled(base64(value), scale);
    }

    private static String variableDecimal(Value value) {
        Map<String, Value> parts = JsonInput.read(value.text(), JsonInput::row);
        int scale =
                Integer.parseInt(JsonInput.required(parts.get("scale"), "scale").text());
        return scaled(base64(JsonInput.required(parts.get("value"), "value")), scale);
    }

    /** Not the plain form, which a hostile scale would make gigabytes long. PostgreSQL reads the exponent. */
    private static String scaled(byte[] unscaled, int scale) {
        return new BigDecimal(new BigInteger(unscaled), scale).toString();
    }

    private static String bits(Value value, int length, ColumnType type) {
        byte[] littleEndian = base64(value);
        byte[] bigEndian = new byte[littleEndian.length];
        for (int at = 0; at < littleEndian.length; at++) {
            bigEndian[littleEndian.length - 1 - at] = littleEndian[at];
        }
        BigInteger number = new BigInteger(1, bigEndian);
        // An unbounded varbit has the largest int for its length.
        return type.base().startsWith("bit")
                ? PostgresText.bits(number, length > 1_000_000 ? 0 : length)
                : number.toString();
    }

    /** As MySQL stores it: the reference system, and then the well-known binary. */
    private static String geometry(Value value) {
        Map<String, Value> parts = JsonInput.read(value.text(), JsonInput::row);
        byte[] shape = base64(JsonInput.required(parts.get("wkb"), "wkb"));
        Value system = parts.getOrDefault("srid", Value.NULL);
        return PostgresText.bytes(ByteBuffer.allocate(Integer.BYTES + shape.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(system.isNull() ? 0 : Integer.parseInt(system.text()))
                .put(shape)
                .array());
    }

    /** BIGINT UNSIGNED wraps negative unless the connector's mode is precise. */
    private static String unsigned(Value value, ColumnType type) {
        return type.name().equals("numeric(20,0)") && value.text().startsWith("-")
                ? Long.toUnsignedString(Long.parseLong(value.text()))
                : value.text();
    }

    /** MySQL's BOOLEAN is a number, and BIT(1) a bit, though either may arrive as true or false. */
    private static String truth(Value value, ColumnType type) {
        boolean numeric = type.isInteger() || type.base().startsWith("bit");
        return numeric && value.text().matches("true|false") ? (value.text().equals("true") ? "1" : "0") : value.text();
    }

    private static byte[] base64(Value value) {
        return Base64.getDecoder().decode(value.text());
    }
}
