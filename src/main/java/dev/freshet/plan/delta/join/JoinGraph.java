package dev.freshet.plan.delta.join;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Some inner joins as one: their sides, and how their conditions tie those together.
 *
 * @param sides in the order in which the query joins them
 */
record JoinGraph(List<Node> sides, List<Expression> conditions, ColumnTypes types) {
    static List<Column> columns(List<Node> among) {
        return among.stream()
                .flatMap(side -> side.columns().stream())
                .distinct()
                .toList();
    }

    /** The conditions that read only these sides. */
    List<Expression> within(List<Node> among) {
        List<Column> available = columns(among);
        return conditions.stream()
                .filter(condition -> available.containsAll(condition.columns()))
                .toList();
    }

    /** The equalities by which other columns pick at most one of a side's rows. There are none unless they cover its identity. */
    List<Expression.Equality> identifying(Node side, List<Column> others) {
        List<Expression.Equality> matches = between(side, others)
                .filter(equality -> types.compareAlike(equality.left(), equality.right()))
                .toList();
        List<Column> matched = matches.stream()
                .flatMap(equality -> types.indexable(equality.left()).stream())
                .toList();
        return side.identity().flatMap(identity -> identity.within(matched)).isPresent() ? matches : List.of();
    }

    /**
     * The sides from the changes outward: first one that has changed, then the shortest way to each of the others that
     * have, and last the rest. Where the sides form no tree, another order than the query's could multiply rows, so that stays.
     */
    List<Node> from(List<Node> changed) {
        Map<Node, Node> parents = new HashMap<>();
        for (int at = 1; at < sides.size(); at++) {
            Node side = sides.get(at);
            List<Node> tied = sides.subList(0, at).stream()
                    .filter(earlier ->
                            between(side, earlier.columns()).findAny().isPresent())
                    .toList();
            Optional<Node> parent = tied.stream()
                    .filter(earlier -> tied.size() == 1
                            || !identifying(side, earlier.columns()).isEmpty())
                    .findFirst();
            if (parent.isEmpty()) {
                return sides;
            }
            parents.put(side, parent.get());
        }
        Set<Node> order = new LinkedHashSet<>();
        changed.forEach(side -> order.addAll(way(changed.get(0), side, parents)));
        order.addAll(sides);
        return List.copyOf(order);
    }

    /** With both of its ends. A parent comes before its children among the sides, so the later end moves toward the root. */
    private List<Node> way(Node from, Node to, Map<Node, Node> parents) {
        if (from.equals(to)) {
            return List.of(from);
        }
        return (sides.indexOf(from) > sides.indexOf(to)
                        ? Stream.concat(Stream.of(from), way(requireNonNull(parents.get(from)), to, parents).stream())
                        : Stream.concat(way(from, requireNonNull(parents.get(to)), parents).stream(), Stream.of(to)))
                .toList();
    }

    private Stream<Expression.Equality> between(Node side, List<Column> others) {
        return Expression.equalities(conditions)
                .filter(equality -> equality.left().isOver(side.columns())
                        && equality.right().isOver(others));
    }
}
