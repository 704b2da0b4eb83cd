package dev.freshet.format.debezium;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.ColumnOrigin;
import dev.freshet.event.Shape;
import dev.freshet.format.Format;
import dev.freshet.postgres.sql.ColumnType;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which of PostgreSQL's values Debezium's connector changes or leaves out. SourceTypesIT holds this against the connector itself. */
final class Fidelities {
    private static final Pattern EXACT = Pattern.compile(
            "boolean|smallint|integer|bigint|real|double precision|text|character|character varying|bpchar|uuid|date|timestamp with time zone"
                    + "|json|jsonb|xml|inet|cidr|macaddr8?|oid|bit|enum|citext|ltree|(int[48]|num|date)range");

    /** The elements of the arrays that it reads. */
    private static final Pattern ELEMENTS = Pattern.compile(
            "boolean|smallint|integer|bigint|real|double precision|numeric|text|character varying|uuid|date|jsonb|enum");

    /** The elements of the arrays for which it has a placeholder. */
    private static final Pattern WITH_PLACEHOLDER =
            Pattern.compile("integer|bigint|text|character varying|uuid|jsonb?|bytea");

    static Format.Fidelity of(Shape.Field field, ColumnDefinition column) {
        if (field.encoding().equals(Encodings.POSTGRES)) {
            return Format.Fidelity.EXACT;
        }
        ColumnOrigin origin = column.origin();
        ColumnType type = ColumnType.of(origin == null ? column.type() : origin.carried());
        String element = type.element().base();
        String encoding = field.encoding().replaceFirst("\\[]$", "");
        // With no catalog, the mirror's type may stand for another, and only what is known to be lost counts.
        boolean exact = origin == null
                ? !isKnownLossy(type.element(), encoding, column.sourceType() != null)
                : isExact(type.element(), encoding)
                        && (!type.isArray()
                                || (ELEMENTS.matcher(element).matches()
                                        && !type.name().equals("numeric[]")));
        if (!exact) {
            return Format.Fidelity.LOSSY;
        }
        if (type.name().equals("numeric")) {
            return Format.Fidelity.RESPELT;
        }
        return type.isArray() && !WITH_PLACEHOLDER.matcher(element).matches()
                ? Format.Fidelity.NULL_MAY_HIDE
                : Format.Fidelity.EXACT;
    }

    /** What the connector cannot convert becomes NULL: a NaN as a decimal, and an array of several dimensions or its rows. Those of text become Java's names for them. */
    static @Nullable Predicate<@Nullable String> suspect(Shape.Field field, ColumnDefinition column) {
        ColumnType type = column.typed().type();
        if (type.isArray()) {
            return text -> text == null || text.contains("NULL") || text.contains(";@");
        }
        return type.base().equals("numeric") && !field.encoding().equals("string") ? Objects::isNull : null;
    }

    private static boolean isKnownLossy(ColumnType type, String encoding, boolean ofMysql) {
        return encoding.equals("MicroDuration")
                || type.base().equals("time with time zone")
                || (encoding.startsWith("Bits(") && type.base().equals("bit varying") && !ofMysql);
    }

    private static boolean isExact(ColumnType type, String encoding) {
        return switch (type.base()) {
            case "numeric", "money" -> !encoding.matches("double|float64");
            case "bytea" -> !encoding.equals("string");
            case "interval" -> !encoding.equals("MicroDuration");
            case "time without time zone", "timestamp without time zone" ->
                !encoding.matches("Time|Timestamp") || isInMilliseconds(type);
            default -> EXACT.matcher(type.base()).matches();
        };
    }

    static boolean isInMilliseconds(ColumnType type) {
        return !type.modifiers().isEmpty() && type.modifiers().get(0) <= 3;
    }
}
