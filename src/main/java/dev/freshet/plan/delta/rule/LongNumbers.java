package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A b-tree refuses a {@code numeric} of several thousand digits, and would so fail every write of its table. An index on the order of
 * such a column therefore leaves out the rows with a long value, and a second index finds those by their group alone. A rule that
 * reads in that order reads both parts:
 *
 * <pre>
 * first(A) = first(first(A without long values) ∪ A's rows with a long value)
 * </pre>
 *
 * @param columns those of the order that can have a long value
 */
public record LongNumbers(Node node, List<Column> columns) {
    /** As many as a declared precision allows. */
    private static final int MOST_DIGITS = 1_000;

    /** For the order that {@link Lookups} indexes. Whatever a table's key holds has fitted its index, and the same goes for the indexes of a table in place. */
    static LongNumbers in(Node node, List<Column> keys, List<SortKey> order) {
        return new LongNumbers(
                node,
                Lookups.isServedByKey(node, keys, order)
                        ? List.of()
                        : order.stream()
                                .map(SortKey::column)
                                .filter(column -> node.origin(column)
                                        .filter(stored -> stored.column().type().isUnboundedNumeric()
                                                && stored.inPlace().isEmpty())
                                        .isPresent())
                                .toList());
    }

    /** For a range of one column, or an extreme of it. */
    public static LongNumbers in(Node node, List<Column> keys, Column column) {
        return in(node, keys, List.of(new SortKey(column, "")));
    }

    boolean arePossible() {
        return !columns.isEmpty();
    }

    /** What to make in place of an index on the order within each group. */
    List<Index> indexes(Index ordered, RowMatch group) {
        if (!arePossible()) {
            return List.of(ordered);
        }
        String marked =
                marked(column -> node.origin(column).orElseThrow().column().sql());
        TableName table = ordered.table();
        return List.of(
                ordered.where(marked + " IS NOT NULL"),
                group.index(table).orElse(new Index(table, "((true))")).where(marked + " IS NULL"));
    }

    /** SELECTs that together have the rows of this one, and of which each has its index. */
    public Stream<String> parts(String rows) {
        return arePossible()
                ? Stream.of("IS NOT NULL", "IS NULL")
                        .map(test -> "SELECT * FROM (%s) t WHERE %s %s".formatted(rows, marked(Column::toString), test))
                : Stream.of(rows);
    }

    /** NULL for a row with a long value. With no statistics, the planner takes IS NULL for rare, as it would no comparison. */
    private String marked(Function<Column, String> name) {
        return "CASE WHEN %s THEN NULL ELSE 1 END"
                .formatted(
                        Sql.any(columns, column -> "length(%s::text) > %d".formatted(name.apply(column), MOST_DIGITS)));
    }
}
