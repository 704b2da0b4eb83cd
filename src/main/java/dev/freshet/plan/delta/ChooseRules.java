package dev.freshet.plan.delta;

import dev.freshet.plan.delta.join.Correlations;
import dev.freshet.plan.delta.join.InnerJoin;
import dev.freshet.plan.delta.join.JoinedGroups;
import dev.freshet.plan.delta.join.MovingBound;
import dev.freshet.plan.delta.join.TouchedRows;
import dev.freshet.plan.delta.rule.ChangeLogScan;
import dev.freshet.plan.delta.rule.Constant;
import dev.freshet.plan.delta.rule.Counters;
import dev.freshet.plan.delta.rule.GroupSearch;
import dev.freshet.plan.delta.rule.Linear;
import dev.freshet.plan.delta.rule.Lookups;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.delta.rule.TableCopies;
import dev.freshet.plan.delta.rule.Union;
import dev.freshet.plan.delta.rule.WholeGroups;
import dev.freshet.plan.rewrite.ClockComparison;
import dev.freshet.plan.rewrite.ComputeKeys;
import dev.freshet.plan.rewrite.ExpandGroupingSets;
import dev.freshet.plan.rewrite.ExpandOuterJoin;
import dev.freshet.plan.rewrite.GroupByCorrelation;
import dev.freshet.plan.rewrite.SortCalls;
import dev.freshet.plan.rewrite.SplitAggregate;
import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Fence;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Generate;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Limit;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Recursion;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.plan.tree.UnionAll;
import dev.freshet.plan.tree.Unsupported;
import dev.freshet.plan.tree.Window;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives each operator its rule. An operator with several parents gets one node, which they share. */
final class ChooseRules implements Operator.Visitor<Node> {
    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final Lookups lookups;
    private final WindowRules windows;
    private final Map<Operator, Node> chosen = new HashMap<>();
    private final TableCopies copies;
    private boolean sumsFloats;

    ChooseRules(ColumnTypes types, Column.Allocator allocator, Lookups lookups, TableCopies copies) {
        this.copies = copies;
        this.types = types;
        this.allocator = allocator;
        this.lookups = lookups;
        this.windows = new WindowRules(this::node, types, allocator, lookups);
    }

    /** Whether any aggregate so far keeps a float in counters. */
    boolean sumsFloats() {
        return sumsFloats;
    }

    Node node(Operator operator) {
        Node node = chosen.get(operator);
        if (node == null) {
            operator.inputs().stream().filter(input -> !input.isCorrelated()).forEach(types::learn);
            types.learn(operator);
            node = operator.accept(this);
            chosen.put(operator, node);
        }
        return node;
    }

    @Override
    public Node scan(Scan scan) {
        Node table = new ChangeLogScan(scan, List.of(), types);
        return copies.has(scan) ? lookups.copy(table) : table;
    }

    @Override
    public Node generate(Generate generate) {
        return generate.subqueries().isEmpty() ? new Constant(generate) : generated(generate);
    }

    @Override
    public Node filter(Filter filter) {
        if (filter.input() instanceof Scan scan && filter.subqueries().isEmpty()) {
            // The log also has rows that came and went again, on which another condition could fail.
            List<Expression> early =
                    filter.expressions().stream().filter(types::isHarmless).toList();
            Node passing = Linear.of(filter, new ChangeLogScan(scan, early, types), types, allocator);
            // A copy needs only the rows that pass.
            return copies.has(scan) ? lookups.copy(passing) : passing;
        }
        return windows.top(filter).orElseGet(() -> perRow(filter));
    }

    @Override
    public Node project(Project project) {
        return project.values().entrySet().stream()
                .filter(value -> ClockReads.areIn(value.getValue()))
                .findFirst()
                .map(value -> crossings(
                        project.input(),
                        value.getKey(),
                        ClockComparison.of(value.getValue()).orElseThrow()))
                .orElseGet(() -> perRow(project));
    }

    private Node crossings(Operator input, Column answer, ClockComparison comparison) {
        Column value = comparison.value().asColumn().orElseThrow();
        return new Crossings(
                lookups.inOrder(
                        lookups.together(node(input), List.of(value)), List.of(), List.of(new SortKey(value, ""))),
                answer,
                comparison,
                types);
    }

    @Override
    public Node window(Window window) {
        return windows.window(window);
    }

    @Override
    public Node distinctOn(DistinctOn distinct) {
        return windows.distinctOn(distinct);
    }

    @Override
    public Node limit(Limit limit) {
        Node input = node(limit.inputs().get(0));
        return new WholeGroups(
                lookups.slot(),
                limit,
                lookups.inOrder(
                        input, List.of(), limit.order().stream().limit(1).toList()),
                List.of());
    }

    @Override
    public Node fence(Fence fence) {
        return lookups.copy(node(fence.input()));
    }

    @Override
    public Node unionAll(UnionAll union) {
        return new Union(union, union.inputs().stream().map(this::node).toList());
    }

    @Override
    public Node recursion(Recursion recursion) {
        throw new Unsupported(Recursion.CONSTRUCT);
    }

    /** With subqueries it is a lateral input of one row, whose column it pretends to read. */
    private Node generated(Generate generate) {
        Column one = allocator.next();
        Operator row = new Project(Generate.oneRow(), Map.of(one, Expression.of("1")), false);
        return node(new Join(Join.Kind.INNER, row, generate.reading(one), List.of()));
    }

    @Override
    public Node join(Join join) {
        if (join.kind() == Join.Kind.FULL) {
            return node(ExpandOuterJoin.expand(join, types, allocator));
        }
        if (join.isLateral()) {
            return perRow(join);
        }
        Predicate<Expression> indexable = side -> types.indexable(side).isPresent();
        ComputeKeys right = ComputeKeys.of(join.right(), join.expressions(), indexable, allocator);
        ComputeKeys left = ComputeKeys.of(join.left(), right.conditions(), indexable, allocator);
        Join keyed = new Join(join.kind(), left.input(), right.input(), left.conditions());
        keyed.inputs().forEach(types::learn);
        if (join.kind() == Join.Kind.INNER) {
            return new InnerJoin(keyed, side(keyed, keyed.left()), side(keyed, keyed.right()), types);
        }
        // Recomputing a left row costs all of its matches, which does no harm where it has one at most.
        // In an inner join, a condition on the left side alone would also meet the rows that have no match.
        boolean many = keyed.expressions().stream()
                        .flatMap(condition -> condition.operandsOf("AND").stream())
                        .filter(condition -> Collections.disjoint(
                                condition.columns(), keyed.right().columns()))
                        .allMatch(condition -> !condition.hasSubquery() && types.isHarmless(condition))
                && keyed.subqueries().isEmpty()
                && !keyed.right().tables().isEmpty()
                && !InnerJoin.hasOneMatchIn(node(keyed.right()), node(keyed.left()), keyed, types);
        return many ? node(ExpandOuterJoin.expand(keyed, types, allocator)) : perRow(keyed);
    }

    private Node side(Join join, Operator side) {
        List<Column> matched = join.expressions().stream()
                .flatMap(condition -> condition.asEquality().stream())
                .flatMap(equality -> Stream.of(equality.left(), equality.right()))
                .filter(operand -> operand.isOver(side.columns()))
                .flatMap(operand -> types.indexable(operand).stream())
                .toList();
        return lookups.byEquality(lookups.keyed(node(side)), matched);
    }

    private Node perRow(Operator written) {
        Operator operator = GroupByCorrelation.rewrite(written, types, allocator);
        Operator source = operator.inputs().get(0);
        List<Correlations.Found> found = Correlations.of(operator);
        if (found.isEmpty()) {
            return Linear.of(operator, node(source), types, allocator);
        }
        // An outer operand that is an expression gets a column, so that the rows it matches can be looked up.
        Map<Expression, Column> computed = new LinkedHashMap<>();
        List<TouchedRows.Watch> watches = new ArrayList<>();
        // Not where a guard may keep it from rows on which it would fail.
        boolean guarded = operator.expressions().stream()
                .anyMatch(expression -> expression.hasSubquery() && expression.mentions("CASE|COALESCE|OR"));
        List<MovingBound> bounds =
                operator instanceof Filter filter ? MovingBound.in(filter, types, allocator) : List.of();
        for (Correlations.Found each : found) {
            MovingBound bound = bounds.stream()
                    .filter(any -> any.subquery().equals(each.operator())
                            && found.stream()
                                            .filter(other -> other.operator().equals(each.operator()))
                                            .count()
                                    == 1)
                    .map(moving -> moving.on(moving.value()
                            .asColumn()
                            .orElseGet(() -> computed.computeIfAbsent(moving.value(), same -> allocator.next()))))
                    .findFirst()
                    .orElse(null);
            List<Correlations.Match> matches = each.matches().stream()
                    .filter(match -> !guarded || types.indexable(match.outer()).isPresent())
                    .map(match -> types.indexable(match.outer()).isPresent()
                            ? match
                            : new Correlations.Match(
                                    match.inner(),
                                    computed.computeIfAbsent(match.outer(), same -> allocator.next())
                                            .expression()))
                    .toList();
            Node watched = node(each.operator());
            watches.add(new TouchedRows.Watch(
                    each.operator(),
                    lookups.byEquality(watched, columns(matches, Correlations.Match::inner)),
                    matches,
                    bound));
        }
        Map<Column, Expression> added = new LinkedHashMap<>();
        computed.forEach((value, column) -> added.put(column, value));
        return TouchedRows.of(lookups.slot(), operator, watched(node(Project.adding(source, added)), watches), watches);
    }

    /** Makes it possible to find the outer rows that each watched input's changes concern. */
    private Node watched(Node rows, List<TouchedRows.Watch> watches) {
        List<Column> bounded = watches.stream()
                .map(TouchedRows.Watch::bound)
                .filter(Objects::nonNull)
                .flatMap(bound -> bound.value().asColumn().stream())
                .toList();
        List<List<Column>> matched = watches.stream()
                .map(watch -> columns(watch.matches(), Correlations.Match::outer))
                .toList();
        boolean stored = Stream.concat(bounded.stream(), matched.stream().flatMap(List::stream))
                .allMatch(column -> rows.origin(column).isPresent());
        Node input = stored ? lookups.keyed(rows) : lookups.copy(rows);
        matched.forEach(columns -> lookups.byEquality(input, columns));
        bounded.forEach(column -> lookups.inOrder(input, List.of(), List.of(new SortKey(column, ""))));
        return input;
    }

    private List<Column> columns(List<Correlations.Match> matches, Function<Correlations.Match, Expression> side) {
        return matches.stream()
                .flatMap(match -> types.indexable(side.apply(match)).stream())
                .toList();
    }

    @Override
    public Node aggregate(Aggregate aggregate) {
        if (ExpandGroupingSets.appliesTo(aggregate)) {
            return node(ExpandGroupingSets.expand(aggregate, types));
        }
        List<Node> parts = new SortCalls(aggregate, types, allocator)
                .parts().stream().map(this::part).toList();
        return parts.size() == 1
                ? parts.get(0)
                : new JoinedGroups(
                        lookups.slot(),
                        aggregate,
                        parts.stream()
                                .map(part -> lookups.byGroup(part, aggregate.keys()))
                                .toList());
    }

    private Node part(SortCalls.Part part) {
        SplitAggregate.Split split = part.split().orElse(null);
        if (split == null) {
            return wholeGroups(part.aggregate());
        }
        sumsFloats |= part.aggregate().calls().entrySet().stream()
                .anyMatch(call ->
                        types.of(call.getKey()).isFloat() && !call.getValue().isExtreme());
        chosen.put(split.counters(), counters(split.counters(), maySumTheLog(part.aggregate())));
        if (split.total() != null) {
            types.learn(split.total());
            chosen.put(split.total(), wholeGroups(split.total()));
        }
        return node(split.result());
    }

    /** A row that came and went again cancels out of a sum, and not out of a min or a max. No expression may fail on it. */
    private boolean maySumTheLog(Aggregate aggregate) {
        return aggregate.calls().values().stream()
                        .allMatch(call -> !call.isExtreme()
                                && IntStream.range(0, call.arguments().size())
                                        .mapToObj(call::value)
                                        .allMatch(types::isHarmless))
                && isHarmlessOverAScan(aggregate.input());
    }

    private boolean isHarmlessOverAScan(Operator operator) {
        return operator instanceof Scan
                || ((operator instanceof Filter || operator instanceof Project)
                        && operator.subqueries().isEmpty()
                        && isHarmlessOverAScan(operator.inputs().get(0))
                        && operator.expressions().stream().allMatch(types::isHarmless));
    }

    private Node counters(Aggregate counters, boolean sumsTheLog) {
        Node rows = node(counters.input());
        types.learn(counters);
        List<Column> keys = counters.keys();
        List<Expression> extremes = counters.calls().values().stream()
                .filter(Aggregate.Call::isExtreme)
                .map(call -> call.value(0))
                .distinct()
                .toList();
        List<Column> indexed = extremes.stream()
                .flatMap(value -> value.asColumn().stream())
                .filter(column -> !lookups.indexable(keys, List.of(new SortKey(column, "")))
                        .isEmpty())
                .toList();
        Node input = extremes.isEmpty() ? rows : lookups.together(rows, Node.union(keys, indexed));
        Optional<GroupSearch> small = extremes.isEmpty() ? Optional.empty() : lookups.inSmallGroups(input, keys);
        if (small.isPresent()) {
            return new Counters(lookups.slot(), counters, input, Set.of(), small.get(), false);
        }
        indexed.forEach(column -> lookups.inOrder(input, keys, List.of(new SortKey(column, ""))));
        return new Counters(
                lookups.slot(),
                counters,
                indexed.isEmpty() && !extremes.isEmpty() ? lookups.byGroup(input, keys) : input,
                Set.copyOf(indexed),
                null,
                sumsTheLog);
    }

    private Node wholeGroups(Aggregate aggregate) {
        return new WholeGroups(
                lookups.slot(),
                aggregate,
                lookups.byGroup(node(aggregate.input()), aggregate.keys()),
                aggregate.keys());
    }
}
