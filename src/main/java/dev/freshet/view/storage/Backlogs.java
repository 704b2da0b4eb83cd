package dev.freshet.view.storage;

import dev.freshet.QueryClock;
import dev.freshet.log.LogReaders;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.partition.RetainedRanges;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** The one definition of when a view is behind. The scheduler, the reports, holds and the views' times all go by it. */
@Component
@RequiredArgsConstructor
public final class Backlogs {
    /** The SQL condition that a row of the view {@code b} may have crossed one of its time bounds by the parameter {@code :instant}. */
    public static final String CROSSED =
            "b.due_at IS NOT NULL AND (b.due_at <= (SELECT :instant) OR b.instant > (SELECT :instant) + interval '5 s')";

    /**
     * A row for each view, with its baseline's state. {@code behind} says that changes, a barrier or a dropped partition's rows
     * wait for it. {@code triggering} says that something has come which starts an automatic task: rows, other partitions or a
     * barrier, of a table that the view does not exclude. {@code retaining} says that a dropped partition's rows wait for it.
     */
    public static final String SELECT = select(LogReaders.unapplied(1));

    /** A report counts no more changes of a table in place than this. */
    private static final long MOST_COUNTED = 1_000_000;

    private static String select(String unapplied) {
        return Sql.of("""
        SELECT b.*, coalesce(logs.changes, 0) AS changes, coalesce(logs.lane, 0) AS lane, entries.view_id IS NOT NULL AS barrier, b.view_id IN (${retaining}) AS retaining,
                       coalesce(logs.changes, 0) > 0 OR entries.view_id IS NOT NULL OR b.view_id IN (${retaining}) AS behind,
            coalesce(logs.triggering, false) OR coalesce(entries.triggering, false) AS triggering
        FROM (${baselines}) b
        LEFT JOIN (
            SELECT view_id, sum(changes) AS changes, min(log_id) FILTER (WHERE changes > 0) AS lane,
                bool_or(NOT excluded AND (changes > 0 OR (followed AND partitions_version <> followed_version))) AS triggering
            FROM (${inputs}) i JOIN (${unapplied}) r USING (view_id, log_id) JOIN (${baselines}) p USING (view_id)
            GROUP BY view_id) logs ON logs.view_id = b.view_id
        LEFT JOIN (
            SELECT e.view_id, bool_or(i.view_id IS NULL) AS triggering
            FROM (${barriers}) e LEFT JOIN (${inputs}) i ON i.view_id = e.view_id AND i.excluded AND i.input = e.table_name
            GROUP BY e.view_id) entries ON entries.view_id = b.view_id""")
                .with("baselines", Baselines.STATES)
                .with("inputs", ViewInputs.RESOLVED)
                .with("unapplied", unapplied)
                .with("barriers", Barriers.PENDING)
                .with("retaining", RetainedRanges.WAITING_VIEWS)
                .text();
    }

    /**
     * What one view has still to take.
     *
     * @param changes the rows of its inputs' logs that it has not applied
     * @param crossed whether the clock may have moved a row into or out of it. Replicas' clocks may differ by five seconds.
     */
    public record Backlog(
            int viewId,
            long changes,
            boolean behind,
            boolean built,
            boolean readsClock,
            boolean crossed,
            boolean triggering) {
        /** Returns whether a task might give the view other rows. */
        public boolean hasWork() {
            return behind || crossed || !built || readsClock;
        }
    }

    private final Database database;
    private final QueryClock clock;

    /** By the view's id. Of a table in place, it counts only whether there is any change. */
    public Map<Integer, Backlog> all() {
        return read(SELECT);
    }

    /** The same, with all changes counted. */
    public Map<Integer, Backlog> counted() {
        return read(select(LogReaders.unapplied(MOST_COUNTED)));
    }

    private Map<Integer, Backlog> read(String select) {
        return database
                .sql("SELECT *, " + CROSSED + " AS crossed FROM (" + select + ") b")
                .param("instant", clock.instant().atOffset(ZoneOffset.UTC))
                .query(Backlog.class)
                .list()
                .stream()
                .collect(Collectors.toMap(Backlog::viewId, Function.identity()));
    }
}
