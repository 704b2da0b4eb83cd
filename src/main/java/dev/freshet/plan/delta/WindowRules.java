package dev.freshet.plan.delta;

import dev.freshet.plan.delta.rule.FirstRows;
import dev.freshet.plan.delta.rule.HiddenTable;
import dev.freshet.plan.delta.rule.Lookups;
import dev.freshet.plan.delta.rule.Neighbours;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.delta.rule.WholeGroups;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.plan.tree.Window;
import dev.freshet.plan.tree.WindowCall;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Picks the rules for windows and DISTINCT ON, which an index on each group's order can spare from reading the group. */
@RequiredArgsConstructor
final class WindowRules {
    private static final int LONGEST_REACH = 200;

    /** A window's input, with a column for each expression of its order. */
    private record Sorted(Node input, List<SortKey> order) {}

    private final Function<Operator, Node> nodes;
    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final Lookups lookups;

    Node distinctOn(DistinctOn distinct) {
        Node input = nodes.apply(distinct.inputs().get(0));
        List<SortKey> order = distinct.order().stream()
                .filter(key -> !distinct.keys().contains(key.column()))
                .toList();
        return !order.isEmpty() && lookups.indexable(distinct.keys(), order).isEmpty()
                ? new WholeGroups(lookups.slot(), distinct, lookups.byGroup(input, distinct.keys()), distinct.keys())
                : first(distinct, input, distinct.keys(), new FirstRows.First(order, 1, false));
    }

    /** For a filter that keeps the first rows of each window by their rank. */
    Optional<Node> top(Filter filter) {
        if (!(filter.input() instanceof Window window)
                || !filter.subqueries().isEmpty()
                || !calls(window).allMatch(WindowCall::isRank)) {
            return Optional.empty();
        }
        for (Expression condition : filter.expressions().stream()
                .flatMap(each -> each.operandsOf("AND").stream())
                .toList()) {
            for (String comparison : List.of("<=", "<", "=")) {
                List<Expression> sides = condition.unwrapped().split(comparison);
                String function = sides.get(0)
                        .asColumn()
                        .map(window.calls()::get)
                        .map(call -> WindowCall.of(call).function())
                        .orElse("");
                if (sides.size() == 2
                        && function.matches("row_number|rank")
                        && sides.get(1).sql().matches("\\d{1,6}")) {
                    int rows = Integer.parseInt(sides.get(1).sql());
                    return sorted(window)
                            .map(sorted -> first(
                                    filter,
                                    sorted.input(),
                                    window.keys(),
                                    new FirstRows.First(sorted.order(), rows, function.equals("rank"))));
                }
            }
        }
        return Optional.empty();
    }

    Node window(Window window) {
        Optional<WindowCall.Reach> reach = calls(window)
                .map(WindowCall::reach)
                .reduce((one, other) -> one.flatMap(known -> other.map(known::and)))
                .orElseThrow()
                .filter(rows -> rows.before() + rows.after() <= LONGEST_REACH)
                // The first of a few rows would get lag's default, though it is not the first of its window.
                .filter(rows -> calls(window)
                        .flatMap(call -> call.arguments().stream().skip(2))
                        .allMatch(types::isHarmless));
        return reach.flatMap(rows -> sorted(window).flatMap(sorted -> neighbours(window, sorted, rows)))
                .orElseGet(() -> new WholeGroups(
                        lookups.slot(),
                        window,
                        lookups.byGroup(nodes.apply(window.input()), window.keys()),
                        window.keys()));
    }

    private Node first(Operator operator, Node input, List<Column> keys, FirstRows.First first) {
        HiddenTable.Slot slot = lookups.slot();
        Node indexed = lookups.inOrder(input, keys, first.order());
        return new FirstRows(slot, operator, indexed, keys, first, lookups.search(indexed, keys, first.order()));
    }

    private Optional<Node> neighbours(Window window, Sorted sorted, WindowCall.Reach reach) {
        if (!lookups.indexable(window.keys(), sorted.order()).equals(sorted.order())
                || !sorted.order().stream().allMatch(SortKey::isUsual)) {
            return Optional.empty();
        }
        List<Column> placed = sorted.order().stream().map(SortKey::column).toList();
        Node keyed = lookups.keyed(sorted.input());
        List<Column> whole = Node.union(placed, keyed.key());
        boolean fits = whole.size() <= Lookups.ORDERED_COLUMNS
                && whole.stream().allMatch(column -> types.of(column).isShort());
        Node input = fits ? lookups.together(keyed, Node.union(window.keys(), whole)) : lookups.copy(sorted.input());
        List<SortKey> order = Stream.concat(
                        sorted.order().stream(),
                        input.key().stream()
                                .filter(column -> !placed.contains(column))
                                .map(column -> new SortKey(column, "")))
                .toList();
        lookups.aroundPlaces(input, window.keys(), order);
        return Optional.of(new Neighbours(lookups.slot(), window, input, order, reach));
    }

    /** Empty unless all the calls have one order, which begins with something that an index can hold. */
    private Optional<Sorted> sorted(Window window) {
        List<List<WindowCall.Sorted>> orders =
                calls(window).map(WindowCall::order).distinct().toList();
        if (orders.size() > 1
                || !orders.get(0).stream()
                        .allMatch(key ->
                                types.of(key.value(), window.input(), allocator).isPresent())) {
            return Optional.empty();
        }
        Map<Column, Expression> computed = new LinkedHashMap<>();
        List<SortKey> order = new ArrayList<>();
        for (WindowCall.Sorted key : orders.get(0)) {
            Column column = key.value().asColumn().orElseGet(allocator::next);
            if (key.value().asColumn().isEmpty()) {
                computed.put(column, key.value());
            }
            order.add(new SortKey(column, key.direction()));
        }
        Operator input = Project.adding(window.input(), computed);
        types.learn(input);
        return lookups.indexable(window.keys(), order).isEmpty()
                ? Optional.empty()
                : Optional.of(new Sorted(nodes.apply(input), order));
    }

    private static Stream<WindowCall> calls(Window window) {
        return window.expressions().stream().map(WindowCall::of);
    }
}
