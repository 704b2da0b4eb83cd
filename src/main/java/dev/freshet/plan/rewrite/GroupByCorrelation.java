package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Generate;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Has a correlated aggregate look its result up, and not compute it.
 *
 * <pre>
 * (SELECT count(*) FROM b WHERE b.k = a.k)
 *   becomes    (SELECT coalesce(n, 0) FROM (SELECT) one LEFT JOIN (SELECT k, count(*) AS n FROM b GROUP BY k) g ON g.k = a.k)
 * </pre>
 *
 * That also computes groups which no outer row asks for, so their expressions must be harmless.
 */
public final class GroupByCorrelation {
    private final Operator outerRows;
    private final List<Column> outer;
    private final ColumnTypes types;
    private final Column.Allocator allocator;

    private GroupByCorrelation(Operator outerRows, ColumnTypes types, Column.Allocator allocator) {
        this.outerRows = outerRows;
        this.outer = outerRows.columns();
        this.types = types;
        this.allocator = allocator;
    }

    /** For an operator whose first input gives the outer rows. */
    public static Operator rewrite(Operator operator, ColumnTypes types, Column.Allocator allocator) {
        return operator.map(new GroupByCorrelation(operator.inputs().get(0), types, allocator)::rewrite);
    }

    private Operator rewrite(Operator operator) {
        if (!operator.isCorrelated()) {
            return operator;
        }
        Optional<Operator> lookup = operator instanceof Aggregate aggregate
                        && aggregate.sets().equals(List.of(List.of()))
                        && aggregate.input() instanceof Project project
                        && !project.expands()
                        && project.input() instanceof Filter filter
                        && !filter.input().isCorrelated()
                ? lookup(aggregate, project, filter)
                : Optional.empty();
        return lookup.orElseGet(() -> operator.map(this::rewrite));
    }

    private Optional<Operator> lookup(Aggregate aggregate, Project project, Filter filter) {
        Operator rows = filter.input();
        types.learn(rows);
        Map<Column, Expression> keys = new LinkedHashMap<>();
        for (Expression condition : filter.expressions()) {
            Optional<Column> key = Expression.equalities(List.of(condition))
                    .filter(match -> match.left().isOver(rows.columns())
                            && match.right().isOver(outer)
                            && types.compareAlike(match.left(), match.right()))
                    .flatMap(match -> types.indexable(match.left()).stream())
                    .findFirst();
            if (key.isEmpty() || !types.of(key.get()).isHashable()) {
                return Optional.empty();
            }
            keys.put(key.get(), key.get().expression());
        }
        Project values = new Project(
                        ReachableGroups.among(rows, filter.expressions(), outerRows, types, allocator),
                        project.values(),
                        false)
                .with(keys);
        Map<Column, Aggregate.Call> calls = new LinkedHashMap<>();
        Map<Column, Expression> results = new LinkedHashMap<>();
        aggregate.calls().forEach((column, call) -> {
            Column found = allocator.next();
            calls.put(found, call);
            results.put(
                    column,
                    Expression.of(
                            call.name().matches("count|regr_count") ? "coalesce(%s, 0)" : "%s", found.expression()));
        });
        Aggregate grouped = new Aggregate(values, List.copyOf(keys.keySet()), calls);
        if (grouped.isCorrelated() || !values.subqueries().isEmpty()) {
            return Optional.empty();
        }
        types.learn(values);
        Stream<Expression> arguments = calls.values().stream()
                .flatMap(call -> IntStream.range(0, call.arguments().size()).mapToObj(call::value));
        return Stream.concat(values.expressions().stream(), arguments).allMatch(types::isHarmless)
                        && new SortCalls(grouped, types, allocator).needsNoGroup()
                ? Optional.of(new Project(
                        new Join(Join.Kind.LEFT, Generate.oneRow(), grouped, filter.expressions()), results, false))
                : Optional.empty();
    }
}
