package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Project;
import dev.freshet.postgres.sql.ColumnType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/**
 * Sorts an aggregate's calls by how they can be kept, so that none makes the others cost more. Each kind gets an aggregate of its own.
 *
 * <pre>
 * sum(a), count(DISTINCT b), string_agg(c) BY k
 *   becomes    sum(a) BY k;    count(b) BY k over (DISTINCT k, b);    string_agg(c) BY k
 * </pre>
 */
@RequiredArgsConstructor
public final class SortCalls {
    /** An aggregate with all the groups and some of the calls. Where it is not split into counters, its groups are recomputed. */
    public record Part(Aggregate aggregate, Optional<SplitAggregate.Split> split) {}

    /** The rule selects two columns for each, and a SELECT has at most 1,664. */
    private static final int MOST_COUNTERS = 700;

    private final Aggregate aggregate;
    private final ColumnTypes types;
    private final Column.Allocator allocator;

    /** The first part has the keys as they look in a row that is still there. */
    public List<Part> parts() {
        if (!aggregate.keys().stream().allMatch(key -> types.of(key).hasEquality())) {
            return List.of(new Part(aggregate, Optional.empty()));
        }
        Map<Column, Aggregate.Call> counted = new LinkedHashMap<>();
        Map<Column, Aggregate.Call> extremes = new LinkedHashMap<>();
        Map<Expression, Map<Column, Aggregate.Call>> distinct = new LinkedHashMap<>();
        Map<Column, Aggregate.Call> others = new LinkedHashMap<>();
        aggregate
                .calls()
                .forEach((column, call) -> (call.isExtreme()
                                ? extremes
                                : !isCounted(call)
                                        ? others
                                        : call.distinct()
                                                ? distinct.computeIfAbsent(
                                                        call.value(0), value -> new LinkedHashMap<>())
                                                : counted)
                        .put(column, call));
        boolean looks = hasLooks(counted);
        if (!looks) {
            counted.putAll(extremes);
            extremes.clear();
        }
        List<Part> parts = new ArrayList<>();
        if (!counted.isEmpty() || (distinct.isEmpty() && others.isEmpty())) {
            parts.add(split(with(counted), looks));
        }
        distinct.forEach((value, calls) -> parts.add(overDistinct(value, calls)));
        if (!others.isEmpty()) {
            parts.add(new Part(with(others), Optional.empty()));
        }
        if (!extremes.isEmpty()) {
            parts.add(split(with(extremes), false));
        }
        return parts;
    }

    /** Whether no call makes a change cost its whole group. */
    boolean needsNoGroup() {
        return aggregate.calls().values().stream().allMatch(call -> call.isExtreme() || isCounted(call));
    }

    private boolean isCounted(Aggregate.Call call) {
        return CountedCalls.covers(call, CountedCalls.needsType(call) ? typeOf(call) : Optional.empty())
                && (!call.distinct()
                        || (call.arguments().size() == 1
                                && typeOf(call).filter(ColumnType::isHashable).isPresent()));
    }

    private boolean hasLooks(Map<Column, Aggregate.Call> counted) {
        return aggregate.keys().stream().anyMatch(key -> !types.of(key).isExact())
                || counted.values().stream()
                        .filter(CountedCalls::needsType)
                        .map(call -> typeOf(call).orElseThrow())
                        .anyMatch(type -> !type.isExact() && !type.isFloat());
    }

    private Part overDistinct(Expression value, Map<Column, Aggregate.Call> calls) {
        Column each = allocator.next();
        Aggregate values = new Aggregate(
                Project.keeping(aggregate.input(), aggregate.keys(), Map.of(each, value), false),
                Stream.concat(aggregate.keys().stream(), Stream.of(each)).toList(),
                Map.of());
        calls.replaceAll((column, call) -> Aggregate.Call.of(call.name(), each.expression()));
        return new SortCalls(new Aggregate(values, aggregate.keys(), calls), types, allocator)
                .parts()
                .get(0);
    }

    private Part split(Aggregate part, boolean twoLevels) {
        return new Part(
                part,
                Optional.of(SplitAggregate.of(part, twoLevels, types, allocator))
                        .filter(split -> split.counters().columns().size() <= MOST_COUNTERS));
    }

    private Aggregate with(Map<Column, Aggregate.Call> calls) {
        return new Aggregate(aggregate.input(), aggregate.keys(), calls);
    }

    private Optional<ColumnType> typeOf(Aggregate.Call call) {
        return types.of(call.arguments().get(0), aggregate.input(), allocator);
    }
}
