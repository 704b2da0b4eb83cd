package dev.freshet.plan.delta.join;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.delta.rule.Evaluation;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/**
 * Δ(A ⋈ B) = ΔA ⋈ unchanged(B) + unchanged(A) ⋈ ΔB + come(A) ⋈ come(B) − gone(A) ⋈ gone(B), where A is the join of the
 * sides so far, and B the next side that has changed. The textbook's shorter rule also joins rows that came with rows
 * that went, whose expressions can fail.
 *
 * <p>Sides that have not changed are joined as late as they can be, all in one statement, so that PostgreSQL orders them.
 */
@RequiredArgsConstructor
final class JoinTerms {
    private final Evaluation evaluation;
    private final JoinGraph graph;

    /**
     * The changes of the join of some sides.
     *
     * @param applied the conditions that they are known to meet
     * @param kept whether the SELECT only reads rows that are kept
     */
    private record Changes(List<Node> sides, List<Expression> applied, String select, boolean kept) {
        List<Column> columns() {
            return JoinGraph.columns(sides);
        }

        Changes with(String keptRows) {
            return new Changes(sides, applied, keptRows, true);
        }
    }

    Optional<String> changes() {
        List<Node> changed =
                graph.sides().stream().filter(side -> of(side).isPresent()).toList();
        if (changed.isEmpty()) {
            return Optional.empty();
        }
        List<Node> order = graph.from(changed);
        Optional<Changes> soFar = Optional.empty();
        for (int at = 0; at < order.size(); at++) {
            Optional<Changes> next = of(order.get(at));
            if (next.isPresent()) {
                List<Node> before = order.subList(0, at);
                soFar = before.isEmpty()
                        ? next
                        : terms(
                                before,
                                soFar.flatMap(known -> extended(known, before)).flatMap(this::kept),
                                next.get());
            }
        }
        return soFar.flatMap(known -> extended(known, order))
                .map(all -> "SELECT %s FROM (%s) t"
                        .formatted(Node.list(Column.list(JoinGraph.columns(graph.sides())), "w"), all.select()));
    }

    private Optional<Changes> terms(List<Node> before, Optional<Changes> left, Changes right) {
        List<Node> all = both(before, right.sides());
        List<String> terms = new ArrayList<>();
        left.flatMap(known -> withoutMatchesThatChanged(known, right.sides()))
                .ifPresent(rest -> terms.add(joined(rest, all, "")));
        withoutMatchesThatChanged(right, before).ifPresent(rest -> terms.add(joined(rest, all, "")));
        left.ifPresent(known -> Stream.of("w > 0", "w < 0")
                .map(sign -> joined(
                        known.with("SELECT * FROM (%s) d WHERE %s".formatted(known.select(), sign)),
                        all,
                        "SELECT %s FROM (%s) d WHERE %s".formatted(Column.list(right.columns()), right.select(), sign)))
                .forEach(terms::add));
        return terms.isEmpty()
                ? Optional.empty()
                : Optional.of(new Changes(all, graph.within(all), String.join("\nUNION ALL ", terms), false));
    }

    /**
     * An order comes together with its items. The one order that an item can match is then among the changes, so the item
     * matches no unchanged one, and need not look for it. Empty if keys prove that of all the changed rows.
     */
    private Optional<Changes> withoutMatchesThatChanged(Changes changes, List<Node> others) {
        List<String> tests = new ArrayList<>();
        for (Node other : others) {
            List<Expression.Equality> key = graph.identifying(other, changes.columns());
            of(other)
                    .filter(any -> !key.isEmpty())
                    .ifPresent(matches -> tests.add("NOT EXISTS (SELECT FROM (%s) m WHERE %s)"
                            .formatted(
                                    matches.select(),
                                    Sql.all(
                                            key,
                                            equality -> "(%s) = (%s)"
                                                    .formatted(
                                                            equality.left().sql(),
                                                            equality.right().sql())))));
        }
        return tests.isEmpty()
                ? Optional.of(changes)
                : evaluation
                        .keepChanges(
                                "",
                                "SELECT * FROM (%s) d WHERE %s"
                                        .formatted(changes.select(), String.join(" AND ", tests)),
                                changes.columns())
                        .map(changes::with);
    }

    /** Joined with those of the sides that it lacks, of which none has changed. */
    private Optional<Changes> extended(Changes changes, List<Node> sides) {
        return changes.sides().size() == sides.size()
                ? Optional.of(changes)
                : kept(changes).map(known -> new Changes(sides, graph.within(sides), joined(known, sides, ""), false));
    }

    /** {@code rest} has the rows of the one side that the changes lack. If it is empty, each side that they lack gives its unchanged rows. */
    private String joined(Changes changes, List<Node> sides, String rest) {
        List<String> others = rest.isEmpty()
                ? sides.stream()
                        .filter(side -> !changes.sides().contains(side))
                        .map(side -> side.unchanged(evaluation))
                        .toList()
                : List.of(rest);
        return Sql.of("SELECT ${columns} FROM (${changes}) d, ${others} WHERE ${conditions}")
                .with("columns", Node.list(Column.list(JoinGraph.columns(sides)), "d.w"))
                .with("changes", changes.select())
                .with(
                        "others",
                        IntStream.range(0, others.size())
                                .mapToObj(at -> "(" + others.get(at) + ") j" + at)
                                .collect(joining(", ")))
                .with(
                        "conditions",
                        Sql.all(
                                graph.within(sides).stream()
                                        .filter(condition -> !changes.applied().contains(condition))
                                        .toList(),
                                condition -> "(" + condition.sql() + ")"))
                .text();
    }

    private Optional<Changes> kept(Changes changes) {
        return changes.kept()
                ? Optional.of(changes)
                : evaluation
                        .keepChanges("", changes.select(), changes.columns())
                        .map(changes::with);
    }

    private Optional<Changes> of(Node side) {
        return evaluation.materializedChanges(side).map(select -> new Changes(List.of(side), List.of(), select, true));
    }

    private static List<Node> both(List<Node> first, List<Node> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
