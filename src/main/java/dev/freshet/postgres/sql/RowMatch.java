package dev.freshet.postgres.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds rows by some of their columns, where NULL matches NULL and a value may be of any size.
 *
 * <p>IS NOT DISTINCT FROM uses no index and a b-tree refuses long values, so the index holds a hash of the columns.
 * The hash is that of each type's own equality: 1.0 and 1.00 share one.
 */
public record RowMatch(List<TypedColumn> columns) {
    /** ROW() takes many more, but a hash of so many columns already tells rows apart. */
    private static final int HASHED_COLUMNS = 32;

    public Optional<Index> index(TableName table) {
        return hashed().isEmpty()
                ? Optional.empty()
                : Optional.of(new Index(table, "(" + hash(TypedColumn::sql) + ")"));
    }

    /** An index that holds each group's rows in the order of these entries. */
    public Index index(TableName table, List<String> order) {
        return new Index(
                table,
                "("
                        + String.join(
                                ", ",
                                Stream.concat(
                                                hashed().stream().limit(1).map(any -> hash(TypedColumn::sql)),
                                                order.stream())
                                        .toList())
                        + ")");
    }

    /** A number that equal rows share. */
    public String hashOf(String row) {
        return hashed().isEmpty() ? "0" : hash(column -> column.of(row));
    }

    /** The two rows are equal as GROUP BY has it. */
    public String equal(String left, String right) {
        return matching(left, right, column -> notDistinct(column.of(left), column.of(right)));
    }

    /** The two rows are equal, with their text standing in for values that have no equality. */
    public String equivalent(String left, String right) {
        return matching(left, right, column -> notDistinct(comparable(column, left), comparable(column, right)));
    }

    /** The two rows cannot be told apart. */
    public String identical(String left, String right) {
        return matching(left, right, column -> identical(column.type(), column.of(left), column.of(right)));
    }

    public static String identical(ColumnType type, String left, String right) {
        if (!type.hasEquality()) {
            return notDistinct(text(left), text(right));
        }
        String equal = notDistinct(left, right);
        return type.isExact() ? equal : equal + " AND " + look(left) + " = " + look(right);
    }

    /** What to group by, so that only identical rows fall together. */
    public List<String> grouping() {
        List<String> keys = new ArrayList<>();
        for (TypedColumn column : columns) {
            keys.add(column.type().hasEquality() ? column.sql() : text(column.sql()));
            if (column.type().hasEquality() && !column.type().isExact()) {
                keys.add(look(column.sql()));
            }
        }
        return keys;
    }

    /** The columns, as a query grouped by {@link #grouping} can select them. */
    public List<String> grouped() {
        return columns.stream()
                .map(column -> column.type().hasEquality()
                        ? column.sql()
                        : "(%s)::%s AS %s"
                                .formatted(text(column.sql()), column.type().sql(), column.sql()))
                .toList();
    }

    /** The value as it is printed. Unlike a cast to text, this keeps a blank-padded string's blanks. */
    public static String look(String value) {
        return "concat(" + value + ") COLLATE \"C\"";
    }

    /** CASE hides the comparison from the planner, which would count its selectivity on top of the hash's. */
    private String matching(String left, String right, Function<TypedColumn, String> comparison) {
        if (columns.isEmpty()) {
            return "true";
        }
        String check = "CASE WHEN " + Sql.all(columns, comparison) + " THEN true ELSE false END";
        return hashed().isEmpty()
                ? check
                : hash(column -> column.of(left)) + " = " + hash(column -> column.of(right)) + " AND " + check;
    }

    private String hash(Function<TypedColumn, String> reference) {
        return "hash_record_extended(ROW(" + Sql.list(hashed(), reference) + "), 0)";
    }

    private List<TypedColumn> hashed() {
        return columns.stream()
                .filter(column -> column.type().isHashable())
                .limit(HASHED_COLUMNS)
                .toList();
    }

    private static String comparable(TypedColumn column, String alias) {
        return column.type().hasEquality() ? column.of(alias) : text(column.of(alias));
    }

    private static String text(String value) {
        return value + "::text";
    }

    private static String notDistinct(String left, String right) {
        return left + " IS NOT DISTINCT FROM " + right;
    }
}
