package dev.freshet.refresh.audit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.delta.Delta;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.refresh.partition.PartitionWork;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.view.View;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.QueryResolver;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Compares a view's rows, and how often each stands, with its query's in the same snapshot. */
@Component
@RequiredArgsConstructor
public final class Audit {
    /** Floating-point values agree if they differ by no more than this share of the larger. */
    public static final double TOLERANCE = 1e-9;

    private static final int SAMPLES = 5;
    private static final int SAMPLE_LENGTH = 1000;

    private final Database database;
    private final Barriers barriers;

    private final QueryResolver resolver;
    private final MeterRegistry meters;
    private final LastAudits lastAudits;

    /**
     * Compares a view with its query, outside its stale and retained ranges, and stores the result. A mismatch raises a complete barrier, so
     * that the view is repaired.
     */
    public AuditResult compare(PlannedView planned, List<Partition> stale, List<Bounds> retained, Instant instant) {
        View view = planned.view();
        List<Bounds> passedOver = Stream.concat(stale.stream().map(Partition::bounds), retained.stream())
                .toList();
        String compared = passedOver.isEmpty()
                ? "true"
                : Bounds.predicate(
                                passedOver,
                                List.of(Sql.name(requireNonNull(planned.plan().following())
                                        .output()))) + " IS NOT TRUE";
        UnaryOperator<String> timed = query -> planned.readsClock() ? ClockReads.at(query, instant) : query;
        // The resolved text would share any mistake that was made in resolving it. Only it can be given an instant,
        // though.
        Optional<String> written = planned.readsClock() ? Optional.empty() : resolver.enterAsWritten(view.revision());
        boolean inFloats = differsInFloatsAlone(
                planned, written.orElse(timed.apply(view.revision().resolved())), compared);
        // PostgreSQL's 0.1 + 0.2 - 0.3 is not 0, and no tolerance makes it so.
        Optional<String> exact = Optional.ofNullable(planned.plan().delta())
                .filter(any -> inFloats)
                .flatMap(Delta::withExactSums)
                .map(timed);
        exact.ifPresent(query -> {
            database.execute("DROP TABLE differing");
            differsInFloatsAlone(planned, query, compared);
        });
        long missing = database.number("SELECT count(*) FROM differing WHERE w > 0");
        long extra = database.number("SELECT count(*) FROM differing WHERE w < 0");
        meters.counter("freshet.audit.mismatches", "view", view.name()).increment(missing + extra > 0 ? 1 : 0);
        if (missing + extra > 0) {
            barriers.raise(
                    view.id(),
                    null,
                    null,
                    BarrierEntry.Cause.WRONG_ROWS,
                    "An audit found %d missing and %d extra rows".formatted(missing, extra));
        }
        AuditResult result = new AuditResult(
                missing + extra == 0,
                missing,
                extra,
                samples(planned, 1),
                samples(planned, -1),
                PartitionWork.Ranges.of(stale).names(),
                TOLERANCE,
                written.isPresent() && exact.isEmpty());
        lastAudits.save(view, result);
        return result;
    }

    /** Fills the table {@code differing} with the rows that only one side has, and returns whether they differ in floating-point columns alone. */
    private boolean differsInFloatsAlone(PlannedView planned, String query, String compared) {
        List<TypedColumn> columns = IntStream.range(0, planned.columns().size())
                .mapToObj(at ->
                        new TypedColumn("c" + at, planned.columns().get(at).type()))
                .toList();
        database.execute(Sql.of("""
                CREATE TEMP TABLE differing ON COMMIT DROP AS
                SELECT ${columns}, sign(w)::int AS w FROM (
                    SELECT ${grouped}, sum(w)::int AS w FROM (
                        SELECT *, 1 FROM (${query}) query (${names}) WHERE ${compared}
                        UNION ALL SELECT *, -1 FROM ${view} WHERE ${compared}) both_sides (${columns}, w)
                    GROUP BY ${comparable} HAVING sum(w) <> 0) net, generate_series(1, abs(w))""")
                .with("columns", TypedColumn.names(columns))
                .with("grouped", String.join(", ", new RowMatch(columns).grouped()))
                .with("query", query)
                .with("names", TypedColumn.names(planned.columns()))
                .with("view", planned.view().table().sql())
                .with("compared", compared)
                .with("comparable", Sql.list(columns, Audit::comparableExpression)));
        forgiveRounding(columns);
        String others = Stream.concat(
                        columns.stream()
                                .filter(column -> !column.type().isFloat())
                                .map(Audit::comparableExpression),
                        Stream.of("()"))
                .collect(joining(", "));
        return database.exists("TABLE differing")
                && !database.exists("SELECT FROM differing GROUP BY " + others + " HAVING sum(w) <> 0");
    }

    /** Among rows that agree in every other column, pairs the two sides in order and drops the pairs that are close. */
    private void forgiveRounding(List<TypedColumn> columns) {
        Map<Boolean, List<TypedColumn>> floating = columns.stream()
                .collect(Collectors.partitioningBy(column -> column.type().isFloat()));
        List<TypedColumn> inexact = requireNonNull(floating.get(true));
        List<TypedColumn> others = requireNonNull(floating.get(false));
        if (inexact.isEmpty()) {
            return;
        }
        String group = Stream.concat(others.stream().map(Audit::comparableExpression), Stream.of("true::boolean"))
                .collect(joining(", "));
        database.execute(Sql.of("""
                WITH placed AS (
                    SELECT ctid AS place, *, dense_rank() OVER (ORDER BY ${others}) AS kin,
                           row_number() OVER (PARTITION BY w, ${others} ORDER BY ${inexact}) AS number
                    FROM differing)
                DELETE FROM differing WHERE ctid = ANY (ARRAY(
                    SELECT unnest(ARRAY[q.place, v.place]) FROM placed q JOIN placed v USING (kin, number)
                    WHERE q.w > 0 AND v.w < 0 AND ${close}))""")
                .with("others", group)
                .with("inexact", TypedColumn.names(inexact))
                .with("close", Sql.all(inexact, Audit::closeEnoughCondition)));
    }

    /** Returns the SQL condition that two floating-point values agree within the tolerance. A real has only six digits. */
    private static String closeEnoughCondition(TypedColumn column) {
        return Sql.of(
                        "(${wanted} IS NOT DISTINCT FROM ${stored} OR (abs(${wanted} / 2 - ${stored} / 2) <= ${tolerance} / 2 * greatest(abs(${wanted}), abs(${stored})) AND greatest(abs(${wanted}), abs(${stored})) < 'Infinity'))")
                .with("wanted", column.of("q"))
                .with("stored", column.of("v"))
                .with("tolerance", column.type().base().equals("real") ? 1e-4 : TOLERANCE)
                .text();
    }

    /** Returns a few of the rows that only one side has, as JSON. The side is 1 for the query and -1 for the view. */
    private List<String> samples(PlannedView planned, int side) {
        String named = IntStream.range(0, planned.columns().size())
                .mapToObj(at -> "c" + at + " AS " + planned.columns().get(at).sql())
                .collect(joining(", "));
        return database.query(
                Sql.of(
                                "SELECT left(to_json(sample.*)::text, ${length}) FROM (SELECT ${columns} FROM differing WHERE w = ${side} LIMIT ${samples}) sample")
                        .with("length", SAMPLE_LENGTH)
                        .with("columns", named)
                        .with("side", side)
                        .with("samples", SAMPLES)
                        .text(),
                (row, number) -> row.getString(1));
    }

    /** Returns the SQL by which a column is compared: itself, or its text if its type has no equality. */
    private static String comparableExpression(TypedColumn column) {
        return column.type().hasEquality() ? column.sql() : column.sql() + "::text";
    }
}
