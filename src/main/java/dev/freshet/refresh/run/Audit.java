package dev.freshet.refresh.run;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Partition;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.view.View;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.QueryResolver;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Compares a view's rows, and how often each stands, with its query's in the same snapshot. */
@Component
public final class Audit {
    /** Floating-point values agree if they differ by no more than this share of the larger. */
    public static final double TOLERANCE = 1e-9;

    private static final int SAMPLES = 5;
    private static final int SAMPLE_LENGTH = 1000;

    /**
     * What an audit found.
     *
     * @param missing rows that the query has and the view lacks
     * @param extra rows that the view has and the query lacks
     * @param skippedPartitions stale on request, and so not compared
     * @param asWritten whether the query ran as the user wrote it, and not as it was resolved when the view was defined
     */
    public record Result(
            @JsonProperty("equal") boolean equal,
            @JsonProperty("missing") long missing,
            @JsonProperty("extra") long extra,
            @JsonProperty("missingRows") List<String> missingRows,
            @JsonProperty("extraRows") List<String> extraRows,
            @JsonProperty("skippedPartitions") List<String> skippedPartitions,
            @JsonProperty("tolerance") double tolerance,
            @JsonProperty("asWritten") boolean asWritten) {}

    private final Database database;
    private final Barriers barriers;

    private final QueryResolver resolver;
    private final MeterRegistry meters;

    Audit(Database database, Barriers barriers, QueryResolver resolver, MeterRegistry meters) {
        this.resolver = resolver;
        this.meters = meters;
        this.database = database;
        this.barriers = barriers;
    }

    /** A mismatch raises a complete barrier, so that the next task that may recompute repairs it. */
    Result compare(PlannedView planned, List<Partition> stale) {
        View view = planned.view();
        String compared = stale.isEmpty()
                ? "true"
                : PartitionWork.Ranges.of(stale)
                                .inside()
                                .apply(Sql.name(requireNonNull(planned.plan().following())
                                        .output()))
                        + " IS NOT TRUE";
        List<TypedColumn> columns = IntStream.range(0, planned.columns().size())
                .mapToObj(at ->
                        new TypedColumn("c" + at, planned.columns().get(at).type()))
                .toList();
        String names = TypedColumn.names(columns);
        // The resolved text would share any mistake that was made in resolving it.
        Optional<String> written = resolver.enterAsWritten(view.revision());
        database.execute("""
                CREATE TEMP TABLE differing ON COMMIT DROP AS
                SELECT %1$s, sign(w)::int AS w FROM (
                    SELECT %2$s, sum(w)::int AS w FROM (
                        SELECT *, 1 FROM (%3$s) query WHERE %5$s UNION ALL SELECT *, -1 FROM %4$s WHERE %5$s) both_sides (%1$s, w)
                    GROUP BY %6$s HAVING sum(w) <> 0) net, generate_series(1, abs(w))""".formatted(
                        names,
                        String.join(", ", new RowMatch(columns).grouped()),
                        written.orElse(view.revision().resolved()),
                        view.table().sql(),
                        compared,
                        Sql.list(columns, Audit::comparable)));
        forgiveRounding(columns);
        long missing = database.number("SELECT count(*) FROM differing WHERE w > 0");
        long extra = database.number("SELECT count(*) FROM differing WHERE w < 0");
        meters.counter("freshet.audit.mismatches", "view", view.name()).increment(missing + extra > 0 ? 1 : 0);
        if (missing + extra > 0) {
            barriers.doubt(view, null, null, "An audit found %d missing and %d extra rows".formatted(missing, extra));
        }
        return new Result(
                missing + extra == 0,
                missing,
                extra,
                samples(planned, 1),
                samples(planned, -1),
                PartitionWork.Ranges.of(stale).names(),
                TOLERANCE,
                written.isPresent());
    }

    /** Among rows that agree in every other column, pairs the two sides in order and drops the pairs that are close. */
    private void forgiveRounding(List<TypedColumn> columns) {
        Map<Boolean, List<TypedColumn>> floating = columns.stream()
                .collect(
                        Collectors.partitioningBy(column -> column.type().name().matches("real|double precision")));
        List<TypedColumn> inexact = requireNonNull(floating.get(true));
        List<TypedColumn> others = requireNonNull(floating.get(false));
        if (inexact.isEmpty()) {
            return;
        }
        String group = Stream.concat(others.stream().map(Audit::comparable), Stream.of("true::boolean"))
                .collect(joining(", "));
        database.execute("""
                WITH placed AS (
                    SELECT ctid AS place, *, dense_rank() OVER (ORDER BY %1$s) AS kin,
                           row_number() OVER (PARTITION BY w, %1$s ORDER BY %2$s) AS number
                    FROM differing)
                DELETE FROM differing WHERE ctid = ANY (ARRAY(
                    SELECT unnest(ARRAY[q.place, v.place]) FROM placed q JOIN placed v USING (kin, number)
                    WHERE q.w > 0 AND v.w < 0 AND %3$s))""".formatted(group, TypedColumn.names(inexact), Sql.all(inexact, Audit::close)));
    }

    /** A real has only six digits. */
    private static String close(TypedColumn column) {
        return "(%1$s IS NOT DISTINCT FROM %2$s OR (abs(%1$s / 2 - %2$s / 2) <= %3$s / 2 * greatest(abs(%1$s), abs(%2$s)) AND greatest(abs(%1$s), abs(%2$s)) < 'Infinity'))"
                .formatted(column.of("q"), column.of("v"), column.type().name().equals("real") ? 1e-4 : TOLERANCE);
    }

    private List<String> samples(PlannedView planned, int side) {
        String named = IntStream.range(0, planned.columns().size())
                .mapToObj(at -> "c" + at + " AS " + planned.columns().get(at).sql())
                .collect(joining(", "));
        return database.query(
                "SELECT left(to_json(sample.*)::text, %d) FROM (SELECT %s FROM differing WHERE w = %d LIMIT %d) sample"
                        .formatted(SAMPLE_LENGTH, named, side, SAMPLES),
                (row, number) -> row.getString(1));
    }

    private static String comparable(TypedColumn column) {
        return column.type().hasEquality() ? column.sql() : column.sql() + "::text";
    }
}
