package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Scan;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Puts each condition as low as it can go, and orders inner joins so that each next input joins on a key.
 *
 * <pre>
 * a, b, c WHERE a.x = c.x AND c.y = b.id AND b.v > 0    becomes    (a JOIN c ON x) JOIN (b WHERE v > 0) ON y
 * </pre>
 *
 * Conditions with subqueries stay above the joins, and correlated ones above those, so that as much of the tree as
 * possible is the same for every outer row.
 */
public record ArrangeJoins(Column.Allocator columns) {
    public Operator join(Join.Kind kind, Operator left, Operator right, List<Expression> conditions) {
        if (kind == Join.Kind.INNER) {
            return filter(new Join(kind, left, right, List.of()), conditions);
        }
        List<Expression> rest = new ArrayList<>(conditions);
        List<Expression> onRight =
                kind == Join.Kind.LEFT ? take(rest, condition -> condition.isOver(right.columns())) : List.of();
        return new Join(kind, left, filter(right, onRight), rest);
    }

    public Operator filter(Operator input, List<Expression> conditions) {
        if (conditions.isEmpty()) {
            return input;
        }
        List<Operator> items = new ArrayList<>();
        List<Expression> pending = new ArrayList<>();
        flatten(input, items, pending);
        conditions.forEach(condition -> pending.addAll(withCommonFactors(condition)));
        List<Expression> correlated =
                take(pending, condition -> !input.columns().containsAll(condition.columns()));
        items.replaceAll(item -> push(item, take(pending, condition -> condition.isOver(item.columns()))));
        Operator joined = items.remove(0);
        while (!items.isEmpty()) {
            Operator next = items.remove(next(joined, items, pending));
            List<Column> available = Stream.concat(joined.columns().stream(), next.columns().stream())
                    .toList();
            joined = new Join(Join.Kind.INNER, joined, next, take(pending, condition -> condition.isOver(available)));
        }
        joined = Filter.of(joined, take(pending, condition -> !condition.hasSubquery()));
        // A cast to text is how varchar columns are compared, and their index serves it.
        Predicate<Expression> indexable = side -> side.asColumn().isPresent()
                || side.asCast()
                        .filter(cast -> cast.getValue().equals("text")
                                && cast.getKey().asColumn().isPresent())
                        .isPresent();
        ComputeKeys keyed = ComputeKeys.of(Filter.of(joined, pending), correlated, indexable, columns);
        return Filter.of(keyed.input(), keyed.conditions());
    }

    private static void flatten(Operator operator, List<Operator> items, List<Expression> conditions) {
        if (operator instanceof Filter || (operator instanceof Join join && join.kind() == Join.Kind.INNER)) {
            operator.inputs().forEach(input -> flatten(input, items, conditions));
            conditions.addAll(operator.expressions());
        } else {
            items.add(operator);
        }
    }

    private Operator push(Operator item, List<Expression> conditions) {
        if (item instanceof Join join && join.kind() == Join.Kind.LEFT) {
            Operator left = filter(
                    join.left(),
                    take(conditions, condition -> condition.isOver(join.left().columns())));
            return Filter.of(new Join(join.kind(), left, join.right(), join.expressions()), conditions);
        }
        return Filter.of(item, conditions);
    }

    /** The best of the items that read no column of one that is still to come. */
    private static int next(Operator joined, List<Operator> items, List<Expression> conditions) {
        int best = 0;
        int bestScore = -1;
        for (int at = 0; at < items.size(); at++) {
            Operator item = items.get(at);
            boolean ready = items.stream().allMatch(other -> Collections.disjoint(item.parameters(), other.columns()));
            int score = ready ? score(joined, item, conditions) : -1;
            if (score > bestScore) {
                best = at;
                bestScore = score;
            }
        }
        return best;
    }

    private static int score(Operator joined, Operator item, List<Expression> conditions) {
        Set<Column> matched = new HashSet<>();
        Expression.equalities(conditions)
                .filter(equality -> equality.left().isOver(joined.columns())
                        && equality.right().isOver(item.columns()))
                .forEach(equality ->
                        Stream.of(equality.left(), equality.right()).forEach(side -> matched.addAll(side.columns())));
        if (matched.isEmpty()) {
            return Collections.disjoint(item.parameters(), joined.columns()) ? 0 : 1;
        }
        return coversKey(item, matched) ? 4 : coversKey(joined, matched) ? 3 : 2;
    }

    private static boolean coversKey(Operator operator, Set<Column> matched) {
        if (!(operator instanceof Scan scan)) {
            return operator.inputs().stream().anyMatch(input -> coversKey(input, matched));
        }
        List<String> key = scan.table().key();
        return !key.isEmpty()
                && scan.stored().entrySet().stream()
                        .allMatch(column -> matched.contains(column.getKey())
                                || !key.contains(column.getValue().name()));
    }

    /** An OR whose every branch has the same join condition is a join on it. */
    private static List<Expression> withCommonFactors(Expression condition) {
        List<Expression> all = new ArrayList<>(condition.operandsOf("AND"));
        for (Expression conjunct : List.copyOf(all)) {
            List<Expression> branches = conjunct.operandsOf("OR");
            List<Expression> common = new ArrayList<>(branches.get(0).operandsOf("AND"));
            branches.forEach(branch -> common.retainAll(branch.operandsOf("AND")));
            common.stream()
                    .filter(factor ->
                            !all.contains(factor) && factor.asEquality().isPresent())
                    .forEach(all::add);
        }
        return all;
    }

    private static List<Expression> take(List<Expression> from, Predicate<Expression> test) {
        List<Expression> taken = new ArrayList<>(from.stream().filter(test).toList());
        from.removeIf(test);
        return taken;
    }
}
