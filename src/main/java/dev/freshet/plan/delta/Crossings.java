package dev.freshet.plan.delta;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.delta.rule.ChangeLogScan;
import dev.freshet.plan.delta.rule.Evaluation;
import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.plan.delta.rule.Identity;
import dev.freshet.plan.delta.rule.LongNumbers;
import dev.freshet.plan.delta.rule.Netting;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.delta.rule.Workspace;
import dev.freshet.plan.rewrite.ClockComparison;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Adds to each row the answer to a comparison with the clock. With X the rows of A's new state whose answer has changed:
 * Δf(A) = f_then(ΔA) − f_then(X) + f_now(X).
 *
 * <p>X lies between the bound's two places, so it is a range of an index. A row that came and is in X would show with an answer that
 * it never had; netting takes that out before any other rule sees it.
 */
final class Crossings extends Node {
    /** How far ahead {@link #secondsToNext} looks. */
    static final int HORIZON_SECONDS = 6 * 3600;

    private final Node input;
    private final Column answer;
    private final Column value;
    private final ClockComparison comparison;
    private final ColumnTypes types;

    /** The input must hold the comparison's value in a stored column. */
    Crossings(Node input, Column answer, ClockComparison comparison, ColumnTypes types) {
        this.input = input;
        this.answer = answer;
        this.value = comparison.value().asColumn().orElseThrow();
        this.comparison = comparison;
        this.types = types;
    }

    @Override
    public List<Column> columns() {
        return union(input.columns(), List.of(answer));
    }

    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public List<Column> key() {
        return input.key();
    }

    @Override
    public Optional<Identity> identity() {
        return input.identity();
    }

    @Override
    public Optional<Origin> origin(Column column) {
        return column.equals(answer) ? Optional.empty() : input.origin(column);
    }

    @Override
    public String rows(Evaluation evaluation) {
        return answered(input.rows(evaluation), evaluation.workspace.now(), "");
    }

    @Override
    public String unchanged(Evaluation evaluation) {
        return withoutChanged(evaluation);
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        Workspace workspace = evaluation.workspace;
        Optional<String> changed = evaluation.changes(input).map(rows -> answered(rows, workspace.then(), "w"));
        String before = bound(workspace.then());
        String after = bound(workspace.now());
        if (!workspace.exists("SELECT WHERE " + before + " IS DISTINCT FROM " + after)) {
            return changed;
        }
        String operator = comparison.operator();
        String negated = ClockComparison.negated(operator);
        // One of the two ranges is empty, by the way that the bound has moved.
        Stream<String> ranges =
                workspace.exists("SELECT WHERE " + before + " IS NOT NULL AND " + after + " IS NOT NULL")
                        ? Stream.of(
                                test(operator, before) + " AND " + test(negated, after),
                                test(negated, before) + " AND " + test(operator, after))
                        : Stream.of(value + " IS NOT NULL");
        String crossed = Sql.of(
                        "SELECT ${columns}, s.answer AS ${answer}, s.w FROM (${rows}) t, LATERAL (VALUES (${then}, -1), (${now}, 1)) s (answer, w)")
                .with("columns", Column.list(input.columns()))
                .with("answer", answer)
                .with(
                        "rows",
                        ranges.flatMap(range -> parts(input.rows(evaluation))
                                        .map(part -> "SELECT * FROM (" + part + ") t WHERE " + range))
                                .collect(joining(" UNION ALL ")))
                .with("then", test(operator, before))
                .with("now", test(operator, after))
                .text();
        if (changed.isEmpty()) {
            return Optional.of(crossed);
        }
        // Kept, or PostgreSQL could try a later rule's condition on a row before netting has taken it out.
        return evaluation.materialize(
                this,
                "SELECT %s, sign(w)::int AS w FROM (%s) net, generate_series(1, abs(w))"
                        .formatted(
                                Column.list(columns()),
                                Netting.net(types.match(columns()), changed.get() + " UNION ALL " + crossed, "")));
    }

    /**
     * A SELECT of the seconds until a row may next cross. The bound need not move evenly, or one way, so it is tried against the two values
     * beside it: at each of the next seconds, then at each minute, and then at each second of the minute in which it has passed one.
     */
    String secondsToNext(String now) {
        Origin stored = input.origin(value).orElseThrow();
        String here = bound(now);
        List<String> below = switch (comparison.operator()) {
            case "<", ">=" -> List.of("<");
            case "<=", ">" -> List.of("<=");
            default -> List.of("<", "<=");
        };
        String values = "SELECT %s AS %s FROM %s"
                .formatted(
                        stored.holder() instanceof ChangeLogScan leaf
                                ? leaf.scan().value(stored.column())
                                : stored.column().sql(),
                        value,
                        stored.table().sql());
        BiFunction<String, String, String> nearest = (operator, direction) -> parts(values)
                .map(part -> "(SELECT * FROM (%s) t WHERE %s ORDER BY 1 %s LIMIT 1)"
                        .formatted(part, test(operator, here), direction))
                .collect(joining(" UNION ALL "));
        String later = bound("(" + now + " + n * interval '1 second')");
        return Sql.of("""
                WITH beside (${value}) AS MATERIALIZED (${beside}),
                     roughly (m) AS (SELECT min(n) FROM (SELECT generate_series(1, 60) UNION ALL SELECT generate_series(120, ${horizon}, 60)) s (n) WHERE ${passed})
                SELECT coalesce(min(n), ${horizon}) FROM roughly, generate_series(greatest(1, m - 59), m) n WHERE ${passed}""")
                .with("value", value)
                .with(
                        "beside",
                        below.stream()
                                .map(operator -> nearest.apply(operator, "DESC") + " UNION ALL "
                                        + nearest.apply(ClockComparison.negated(operator), "ASC"))
                                .collect(joining(" UNION ALL ")))
                .with("horizon", HORIZON_SECONDS)
                .with(
                        "passed",
                        "((%s IS NULL) <> (%s IS NULL) OR EXISTS (SELECT FROM beside WHERE %s))"
                                .formatted(
                                        here,
                                        later,
                                        Sql.any(
                                                below,
                                                operator -> test(operator, here) + " <> " + test(operator, later))))
                .text();
    }

    @Override
    public boolean readsInputs() {
        return true;
    }

    @Override
    public Explanation explain() {
        return new Explanation(
                "Comparison with the clock",
                Explanation.Strategy.CROSSINGS,
                null,
                types.of(value).isShort()
                        ? List.of()
                        : List.of(
                                "A comparison with the clock is of a type that has no index here, so each refresh reads all of its rows. Compare a time or a number."));
    }

    private Stream<String> parts(String rows) {
        return LongNumbers.in(input, List.of(), value).parts(rows);
    }

    private String answered(String rows, String instant, String weight) {
        return "SELECT %s FROM (%s) t"
                .formatted(
                        list(
                                Column.list(input.columns()),
                                test(comparison.operator(), bound(instant)) + " AS " + answer,
                                weight),
                        rows);
    }

    private String test(String operator, String bound) {
        return "(" + value + " " + operator + " " + bound + ")";
    }

    private String bound(String instant) {
        return "(" + ClockReads.at(comparison.bound(), instant) + ")";
    }
}
