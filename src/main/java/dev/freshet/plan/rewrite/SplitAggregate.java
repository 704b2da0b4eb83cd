package dev.freshet.plan.rewrite;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Project;
import dev.freshet.postgres.ColumnType;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts count, min, max, and sum and avg over exact types, in terms of counters.
 *
 * <pre>
 * Aggregate(keys, avg(x))    becomes    Project(s / n) over Counters(keys, count(*), s = sum(x), n = count(x))
 * </pre>
 *
 * NaN never subtracts out, so it is counted apart. Where equal values can look different, the counters are kept for each
 * look (a key's text, a numeric's scale), and a second aggregate adds up those that are left: after 1.000 is deleted,
 * the sum has the digits that PostgreSQL would give it. Floating-point sums are not additive: 1e20 + 1 - 1e20 is 0.
 */
public final class SplitAggregate {
    /** The counters; the aggregate over them, where there is one; and the projection at the top. */
    public record Split(Aggregate counters, @Nullable Aggregate total, Project result) {}

    private final Aggregate aggregate;
    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final Map<Aggregate.Call, Column> counters = new LinkedHashMap<>();
    private final Map<Expression, Column> looks = new LinkedHashMap<>();
    private final Map<Column, ColumnType> argumentTypes = new HashMap<>();
    private final Map<Column, Column> totals = new LinkedHashMap<>();
    private boolean twoLevels;

    private SplitAggregate(Aggregate aggregate, ColumnTypes types, Column.Allocator allocator) {
        this.aggregate = aggregate;
        this.types = types;
        this.allocator = allocator;
    }

    /** Empty where the groups must be recomputed instead. */
    public static Optional<Split> of(Aggregate aggregate, ColumnTypes types, Column.Allocator allocator) {
        SplitAggregate split = new SplitAggregate(aggregate, types, allocator);
        return split.isPossible() ? Optional.of(split.split()) : Optional.empty();
    }

    private boolean isPossible() {
        Map<Column, Expression> arguments = new LinkedHashMap<>();
        Map<Column, Column> probes = new HashMap<>();
        for (Map.Entry<Column, Aggregate.Call> entry : aggregate.calls().entrySet()) {
            Aggregate.Call call = entry.getValue();
            if (call.argument() == null || !call.name().matches("count|sum|avg|min|max")) {
                return false;
            }
            if (call.name().matches("sum|avg")) {
                Column probe = allocator.next();
                probes.put(entry.getKey(), probe);
                arguments.put(probe, call.argument());
            }
        }
        types.learn(new Project(aggregate.input(), arguments, false));
        probes.forEach((result, probe) -> argumentTypes.put(result, types.of(probe)));
        twoLevels = aggregate.keys().stream().anyMatch(key -> !types.of(key).isExact())
                || argumentTypes.values().stream().anyMatch(type -> !type.isExact());
        return argumentTypes.values().stream()
                        .allMatch(type -> type.isInteger() || type.base().equals("numeric"))
                && aggregate.keys().stream().allMatch(key -> types.of(key).hasEquality())
                && !(twoLevels && aggregate.calls().values().stream().anyMatch(Aggregate.Call::isExtreme));
    }

    private Split split() {
        counter("count", Expression.of("1"));
        for (Column key : aggregate.keys()) {
            if (!types.of(key).isExact()) {
                look(Expression.of("concat(%s) COLLATE \"C\"", key.expression()));
            }
        }
        Map<Column, Expression> results = new LinkedHashMap<>();
        aggregate.calls().forEach((column, call) -> results.put(column, result(column, call)));

        Aggregate partial = new Aggregate(
                Project.adding(aggregate.input(), inverted(looks)),
                Stream.concat(aggregate.keys().stream(), looks.values().stream())
                        .toList(),
                inverted(counters));
        Map<Column, Aggregate.Call> sums = new LinkedHashMap<>();
        totals.forEach((part, total) -> sums.put(total, Aggregate.Call.of("sum", part.expression())));
        Aggregate total = twoLevels ? new Aggregate(partial, aggregate.keys(), sums) : null;
        return new Split(
                partial, total, Project.keeping(total == null ? partial : total, aggregate.keys(), results, false));
    }

    private Expression result(Column column, Aggregate.Call call) {
        Expression argument = requireNonNull(call.argument());
        Expression value =
                call.filter() == null ? argument : Expression.of("CASE WHEN %s THEN %s END", call.filter(), argument);
        if (call.isExtreme()) {
            return counter(call.name(), value);
        }
        Expression count = Expression.of("coalesce(%s, 0)::bigint", counter("count", value));
        if (call.name().equals("count")) {
            return count;
        }
        Expression sum = sum(requireNonNull(argumentTypes.get(column)), value);
        return call.name().equals("sum")
                ? Expression.of("CASE WHEN %s > 0 THEN %s::" + types.of(column).name() + " END", count, sum)
                : Expression.of("%s::numeric / nullif(%s, 0)", sum, count);
    }

    private Expression sum(ColumnType type, Expression value) {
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
