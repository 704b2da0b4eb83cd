package dev.freshet.postgres.sql;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column's type and what can be done with its values.
 *
 * @param name as {@code format_type} prints it
 * @param collation quoted, where it is not the type's default
 * @param deterministic whether the collation tells all different strings apart
 * @param underlying a domain's base type; for any other type, its own name
 */
public record ColumnType(
        @JsonProperty("name") String name,
        @JsonProperty("collation") @Nullable String collation,
        @JsonProperty("deterministic") boolean deterministic,
        @JsonProperty("underlying") String underlying,
        @JsonProperty("enumerated") boolean enumerated) {
    private static final Pattern MODIFIER = Pattern.compile("\\((\\d+)(?:,(-?\\d+))?\\)");
    /** Few enough characters that several such columns fit one b-tree entry. */
    private static final int SHORT_TEXT = 128;

    private static final Set<String> FIXED = Set.of(
            "boolean",
            "smallint",
            "integer",
            "bigint",
            "oid",
            "uuid",
            "date",
            "time without time zone",
            "time with time zone",
            "timestamp without time zone",
            "timestamp with time zone",
            "inet",
            "cidr",
            "macaddr",
            "macaddr8",
            "pg_lsn",
            "name");
    private static final Set<String> STRINGS = Set.of("text", "character varying", "character", "bpchar");
    private static final Set<String> NUMBERS = Set.of("numeric", "real", "double precision", "interval");
    private static final Set<String> UNHASHABLE = Set.of("money", "bit", "bit varying", "tsvector");

    public static ColumnType of(String name) {
        return new ColumnType(name, null, true, name, false);
    }

    public boolean isArray() {
        return underlying.endsWith("[]");
    }

    public ColumnType element() {
        String element = underlying.replaceFirst("\\[]$", "");
        return isArray() ? new ColumnType(element, collation, deterministic, element, false) : this;
    }

    /** The underlying type's name, without its modifier. */
    public String base() {
        return underlying.startsWith("interval") && !isArray()
                ? "interval"
                : MODIFIER.matcher(underlying).replaceFirst("");
    }

    /** The numbers in parentheses: a length, or a precision and a scale. */
    public List<Integer> modifiers() {
        Matcher found = MODIFIER.matcher(underlying);
        if (!found.find()) {
            return List.of();
        }
        int first = Integer.parseInt(found.group(1));
        return found.group(2) == null ? List.of(first) : List.of(first, Integer.parseInt(found.group(2)));
    }

    public boolean isString() {
        return STRINGS.contains(base());
    }

    public boolean isInteger() {
        return Set.of("smallint", "integer", "bigint").contains(underlying);
    }

    public boolean isFloat() {
        return base().equals("real") || base().equals("double precision");
    }

    public boolean isJson() {
        return underlying.equals("json") || underlying.equals("jsonb");
    }

    /** Whether equal values always look the same. They do not where 1.0 equals 1.00, or 1 day 24 hours. */
    public boolean isExact() {
        String base = element().base();
        if (base.equals("numeric")) {
            return !modifiers().isEmpty();
        }
        return enumerated
                || FIXED.contains(base)
                || UNHASHABLE.contains(base)
                || base.equals("bytea")
                || (STRINGS.contains(base) && deterministic && !base.equals("bpchar"));
    }

    /** Whether the type is known to have equality. Values of any other, such as json, are compared as text. */
    public boolean hasEquality() {
        return isHashable() || UNHASHABLE.contains(element().base());
    }

    public boolean isHashable() {
        String base = element().base();
        return enumerated
                || FIXED.contains(base)
                || base.endsWith(".citext")
                || STRINGS.contains(base)
                || NUMBERS.contains(base)
                || base.equals("bytea")
                || base.equals("jsonb");
    }

    /** Whether every value fits a b-tree entry, which holds about 2.7 kB, beside three more. */
    public boolean isAlwaysShort() {
        return isShort() && !isUnboundedNumeric();
    }

    /** With no declared precision, a value may have over a hundred thousand digits. */
    public boolean isUnboundedNumeric() {
        return base().equals("numeric") && modifiers().isEmpty();
    }

    /** Whether values are short as a rule. Only one of an {@link #isUnboundedNumeric} type may not be. */
    public boolean isShort() {
        return enumerated
                || FIXED.contains(base())
                || NUMBERS.contains(base())
                || (isString() && !modifiers().isEmpty() && modifiers().get(0) <= SHORT_TEXT);
    }

    /** Whether a value of the other type can equal only such values of this one as are equal to each other. */
    public boolean comparesAs(ColumnType other) {
        return (isInteger() && other.isInteger())
                || ((base().equals(other.base())
                                || Set.of("text", "character varying").containsAll(List.of(base(), other.base())))
                        && deterministic
                        && other.deterministic);
    }

    /** The type as a column definition or a cast takes it. */
    public String sql() {
        return collation == null ? name : name + " COLLATE " + collation;
    }
}
