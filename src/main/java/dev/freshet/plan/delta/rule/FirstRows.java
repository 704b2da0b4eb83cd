package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** For an f that needs only each key's first rows in an order, which an index gives: DISTINCT ON, or a window of ranks under a condition that keeps the top ones. */
public final class FirstRows extends TouchedKeys {
    /** With {@code ties}, also the rows that are level with the last. */
    public record First(List<SortKey> order, int rows, boolean ties) {
        /** A SELECT of at least the first of the rows that are in the group of {@code k}. */
        String among(String all, GroupSearch search) {
            return search.parts(all, "s", "k")
                    .map(part -> Sql.of("SELECT * FROM ${group}${order} FETCH FIRST ${count} ROWS ${ties}")
                            .with("group", part.from())
                            .with(
                                    "order",
                                    SortKey.clause(Stream.concat(part.leading().stream(), order.stream())
                                            .toList()))
                            .with("count", rows)
                            .with("ties", ties ? "WITH TIES" : "ONLY")
                            .text())
                    .reduce((one, other) -> "(" + one + ") UNION ALL (" + other + ")")
                    .orElseThrow();
        }
    }

    private final Operator operator;
    private final Node input;
    private final First first;
    private final GroupSearch search;

    /** The operator is the DISTINCT ON, or the filter right above the window. */
    public FirstRows(Slot slot, Operator operator, Node input, List<Column> keys, First first, GroupSearch search) {
        super(slot, operator.columns(), List.of(input), keys);
        this.operator = operator;
        this.input = input;
        this.first = first;
        this.search = search;
    }

    @Override
    public Optional<Identity> identity() {
        return operator instanceof DistinctOn
                ? Identity.of(keys, true)
                : input.identity().flatMap(below -> below.within(values));
    }

    @Override
    public boolean looksUpOneByOne() {
        return !keys.isEmpty();
    }

    @Override
    public String over(Function<Node, String> rows) {
        return operator.sql(
                child -> operator instanceof Filter ? child.sql(below -> rows.apply(input)) : rows.apply(input));
    }

    @Override
    String within(Node node, String rows, String touched) {
        return "SELECT s.* FROM (%s) k, LATERAL (%s) s".formatted(touched, first.among(rows, search));
    }

    @Override
    public Explanation explain() {
        return new Explanation(
                operator instanceof DistinctOn ? "Distinct on" : "Top of each window",
                Explanation.Strategy.FIRST_ROWS,
                table,
                List.of());
    }
}
