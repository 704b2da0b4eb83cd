package dev.freshet.plan.delta.join;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Operator;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;

/**
 * A filter's comparison of each row's value with one value for all rows, as in {@code x > (SELECT avg(x) FROM t)}. When that bound moves, the answer changes only
 * for the rows between its old and its new place.
 *
 * @param subquery the only thing that the bound reads
 */
public record MovingBound(Expression value, Expression bound, Operator subquery) {
    private static final List<String> COMPARISONS = List.of("<", "<=", ">", ">=", "=", "<>");

    /** Both sides come to be computed where the query might not, so they must be harmless. */
    public static List<MovingBound> in(Filter filter, ColumnTypes types, Column.Allocator allocator) {
        List<MovingBound> found = new ArrayList<>();
        for (Expression condition : filter.expressions().stream()
                .flatMap(each -> each.operandsOf("AND").stream())
                .toList()) {
            COMPARISONS.stream()
                    .map(condition.unwrapped()::split)
                    .filter(sides -> sides.size() == 2)
                    .forEach(sides -> {
                        int own = sides.get(0).hasSubquery() ? 1 : 0;
                        Expression value = sides.get(own);
                        Expression bound = sides.get(1 - own);
                        if (value.isOver(filter.columns())
                                && bound.columns().isEmpty()
                                && bound.subqueries().size() == 1) {
                            types.learn(bound.subqueries().get(0));
                            if (types.isHarmless(value)
                                    && types.isHarmless(bound)
                                    && types.of(value, filter.input(), allocator)
                                            .filter(type -> type.isShort() && !type.isString())
                                            .isPresent()) {
                                found.add(new MovingBound(
                                        value, bound, bound.subqueries().get(0)));
                            }
                        }
                    });
        }
        return found;
    }

    public MovingBound on(Column column) {
        return new MovingBound(column.expression(), bound, subquery);
    }

    /** Given the subquery's changes, a SELECT that has a row if the bound was or is NULL. */
    String hasNoPlace(String changes) {
        return "SELECT FROM (%s) b HAVING sum(w) <> 0 OR count(place) < count(*)".formatted(places(changes));
    }

    /** The condition on the rows that it has passed. */
    String passed(String changes) {
        return Sql.of(
                        "${value} >= (SELECT place FROM (${places}) b ORDER BY 1 LIMIT 1) AND ${value} <= (SELECT place FROM (${places}) b ORDER BY 1 DESC LIMIT 1)")
                .with("value", value.sql())
                .with("places", places(changes))
                .text();
    }

    private String places(String changes) {
        return "SELECT %s AS place, w FROM (%s) d"
                .formatted(
                        bound.sql(same -> "SELECT " + Sql.list(subquery.columns(), column -> "d." + column)), changes);
    }
}
