package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Project;
import dev.freshet.postgres.sql.ColumnType;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts min, max and the {@link CountedCalls} in terms of counters.
 *
 * <pre>
 * Aggregate(keys, avg(x))    becomes    Project(s / n) over Counters(keys, count(*), s = sum(x), n = count(x))
 * </pre>
 *
 * NaN never subtracts out, so it is counted apart. Where equal values can look different, the counters are kept for each
 * look (a key's text, a numeric's scale), and a second aggregate adds up those that are left: after 1.000 is deleted,
 * the sum has the digits that PostgreSQL would give it.
 */
public final class SplitAggregate implements CountedCalls.Counters {
    /** The counters; the aggregate over them, where there is one; and the projection at the top. */
    public record Split(Aggregate counters, @Nullable Aggregate total, Project result) {}

    private final Aggregate aggregate;
    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final boolean twoLevels;
    private final Map<Aggregate.Call, Column> counters = new LinkedHashMap<>();
    private final Map<Expression, Column> looks = new LinkedHashMap<>();
    private final Map<Expression, Column> sorted = new LinkedHashMap<>();
    private final Map<Column, Column> totals = new LinkedHashMap<>();

    private SplitAggregate(Aggregate aggregate, boolean twoLevels, ColumnTypes types, Column.Allocator allocator) {
        this.aggregate = aggregate;
        this.twoLevels = twoLevels;
        this.types = types;
        this.allocator = allocator;
    }

    /** With {@code twoLevels}, it has neither min nor max. */
    static Split of(Aggregate aggregate, boolean twoLevels, ColumnTypes types, Column.Allocator allocator) {
        return new SplitAggregate(aggregate, twoLevels, types, allocator).split();
    }

    private Split split() {
        counter("count", Expression.of("1"));
        for (Column key : aggregate.keys()) {
            if (twoLevels && !types.of(key).isExact()) {
                look(Expression.of("concat(%s) COLLATE \"C\"", key.expression()));
            }
        }
        Map<Column, Expression> results = new LinkedHashMap<>();
        aggregate
                .calls()
                .forEach((column, call) -> results.put(
                        column,
                        call.isExtreme()
                                ? extreme(call)
                                : new CountedCalls(this)
                                        .result(
                                                call,
                                                CountedCalls.needsType(call)
                                                        ? types.of(
                                                                call.arguments().get(0), aggregate.input(), allocator)
                                                        : Optional.empty(),
                                                types.of(column))));
        Map<Column, Expression> added = inverted(looks);
        added.putAll(inverted(sorted));
        Aggregate partial = new Aggregate(
                Project.adding(aggregate.input(), added),
                Stream.concat(aggregate.keys().stream(), looks.values().stream())
                        .toList(),
                inverted(counters));
        Map<Column, Aggregate.Call> sums = new LinkedHashMap<>();
        totals.forEach((part, total) -> sums.put(total, Aggregate.Call.of("sum", part.expression())));
        Aggregate total = twoLevels ? new Aggregate(partial, aggregate.keys(), sums) : null;
        return new Split(
                partial, total, Project.keeping(total == null ? partial : total, aggregate.keys(), results, false));
    }

    /** What an index can hold gets a column, so that the next extreme is that index's first entry. */
    private Expression extreme(Aggregate.Call call) {
        Expression value = call.value(0);
        boolean computed = value.asColumn().isEmpty()
                && types.of(value, aggregate.input(), allocator)
                        .filter(ColumnType::isShort)
                        .isPresent();
        return counter(
                call.name(),
                computed
                        ? sorted.computeIfAbsent(value, same -> allocator.next())
                                .expression()
                        : value);
    }

    @Override
    public Expression count(Expression value) {
        return Expression.of("coalesce(%s, 0)::bigint", counter("count", value));
    }

    @Override
    public Expression finiteSum(Expression value) {
        return counter("sum", value);
    }

    @Override
    public Expression sum(ColumnType type, Expression value) {
        if (type.isInteger()) {
            return counter("sum", value);
        }
        if (type.isExact()) {
            return Expression.of(
                    "CASE WHEN %s > 0 THEN 'NaN' ELSE %s END",
                    counter("count", Expression.of("nullif(%s = 'NaN', false)", value)),
                    counter("sum", Expression.of("nullif(%s, 'NaN')", value)));
        }
        // NaN and the infinities have no scale.
        look(Expression.of("scale(%s)", value));
        Column special = look(Expression.of("CASE WHEN scale(%s) IS NULL THEN %s END", value, value));
        return Expression.of(
                "coalesce(%s, %s)",
                total(special),
                counter("sum", Expression.of("CASE WHEN scale(%s) IS NOT NULL THEN %s END", value, value)));
    }

    private Expression counter(String name, Expression value) {
        return total(counters.computeIfAbsent(Aggregate.Call.of(name, value), call -> allocator.next()));
    }

    private Column look(Expression value) {
        return looks.computeIfAbsent(value, same -> allocator.next());
    }

    private Expression total(Column part) {
        return (twoLevels ? totals.computeIfAbsent(part, same -> allocator.next()) : part).expression();
    }

    private static <T> Map<Column, T> inverted(Map<T, Column> map) {
        Map<Column, T> inverted = new LinkedHashMap<>();
        map.forEach((value, column) -> inverted.put(column, value));
        return inverted;
    }
}
