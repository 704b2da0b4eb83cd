package dev.freshet.plan.delta;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.rewrite.ComputeKeys;
import dev.freshet.plan.rewrite.ExpandFullJoin;
import dev.freshet.plan.rewrite.ExpandGroupingSets;
import dev.freshet.plan.rewrite.SplitAggregate;
import dev.freshet.plan.tree.Aggregate;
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
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Gives each operator its rule. An operator with several parents gets one node, which they share. */
final class ChooseRules implements Operator.Visitor<Node> {
    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final Lookups lookups;
    private final Map<Operator, Node> chosen = new HashMap<>();

    ChooseRules(ColumnTypes types, Column.Allocator allocator, Lookups lookups) {
        this.types = types;
        this.allocator = allocator;
        this.lookups = lookups;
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
        return new ChangeLogScan(scan, types);
    }

    @Override
    public Node generate(Generate generate) {
        return generate.subqueries().isEmpty() ? new Constant(generate) : generated(generate);
    }

    @Override
    public Node filter(Filter filter) {
        return perRow(filter);
    }

    @Override
    public Node project(Project project) {
        return perRow(project);
    }

    @Override
    public Node window(Window window) {
        return touchedKeys(window, window.keys());
    }

    @Override
    public Node distinctOn(DistinctOn distinct) {
        return touchedKeys(distinct, distinct.keys());
    }

    @Override
    public Node limit(Limit limit) {
        Node input = node(limit.inputs().get(0));
        return new TouchedKeys(
                lookups.slot(),
                limit,
                limit.order().isEmpty()
                        ? input
                        : lookups.inOrder(input, limit.order().get(0)),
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
            return node(ExpandFullJoin.expand(join, types, allocator));
        }
        if (join.isLateral()) {
            return perRow(join);
        }
        Predicate<Expression> indexable = side -> types.indexable(side).isPresent();
        ComputeKeys right = ComputeKeys.of(join.right(), join.expressions(), indexable, allocator);
        ComputeKeys left = ComputeKeys.of(join.left(), right.conditions(), indexable, allocator);
        Join keyed = new Join(join.kind(), left.input(), right.input(), left.conditions());
        keyed.inputs().forEach(types::learn);
        return join.kind() == Join.Kind.LEFT
                ? perRow(keyed)
                : new InnerJoin(keyed, side(keyed, keyed.left()), side(keyed, keyed.right()), types);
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

    private Node perRow(Operator operator) {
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
        for (Correlations.Found each : found) {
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
                    matches));
        }
        Map<Column, Expression> added = new LinkedHashMap<>();
        computed.forEach((value, column) -> added.put(column, value));
        Node input = lookups.keyed(node(Project.adding(source, added)));
        for (TouchedRows.Watch watch : watches) {
            input = lookups.byEquality(input, columns(watch.matches(), Correlations.Match::outer));
        }
        return TouchedRows.of(lookups.slot(), operator, input, watches);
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
        Optional<SplitAggregate.Split> found = SplitAggregate.of(aggregate, types, allocator);
        if (found.isEmpty()) {
            return touchedKeys(aggregate, aggregate.keys());
        }
        SplitAggregate.Split split = found.get();
        chosen.put(split.counters(), counters(split.counters()));
        if (split.total() != null) {
            types.learn(split.total());
            chosen.put(split.total(), touchedKeys(split.total(), aggregate.keys()));
        }
        return node(split.result());
    }

    private Node counters(Aggregate counters) {
        Node input = node(counters.input());
        types.learn(counters);
        for (Aggregate.Call call : counters.calls().values()) {
            if (call.isExtreme()) {
                Optional<Column> column = requireNonNull(call.argument())
                        .asColumn()
                        .filter(plain -> counters.keys().isEmpty());
                input = column.isPresent()
                        ? lookups.inOrder(input, new SortKey(column.get(), ""))
                        : Counters.isFoundByValue(counters, types)
                                ? lookups.inOrder(
                                        input, new SortKey(counters.keys().get(0), ""))
                                : lookups.byGroup(input, counters.keys());
            }
        }
        return new Counters(lookups.slot(), counters, input);
    }

    private Node touchedKeys(Operator operator, List<Column> keys) {
        Node input = lookups.byGroup(node(operator.inputs().get(0)), keys);
        return new TouchedKeys(lookups.slot(), operator, input, keys);
    }
}
