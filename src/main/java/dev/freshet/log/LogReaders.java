package dev.freshet.log;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Who reads each change log, and how far they have got. A log is kept from its slowest reader on. A view that reads its own log stands for its topic. */
@Component
@RequiredArgsConstructor
public final class LogReaders {
    /** A SELECT of each reader's {@code view_id} and {@code log_id}, of the head that it has {@code applied}, and of the log's extent. */
    public static final String EXTENTS =
            "SELECT view_id, log_id, applied, head, trimmed, breaks FROM freshet.log_reader JOIN (" + ChangeLogs.EXTENTS
                    + ") l ON l.id = log_id";

    /** How far a view has got in a log: by its head, or by a snapshot where triggers write it. */
    public record Position(long applied, Seen seen) {}

    /** A view, and the head up to which it has applied a log. */
    public record Reader(int viewId, long applied) {}

    private final Database database;

    /**
     * A SELECT of each reader's {@code view_id} and {@code log_id}, and of the number of {@code changes} that it has not applied. The rows of a log that triggers write must be counted, and only so many are.
     */
    public static String unapplied(long mostCounted) {
        return Sql.of("""
                WITH logs AS MATERIALIZED (SELECT id, head, generation, freshet.last_logged(id, generation) AS last FROM (${logs}) l)
                SELECT view_id, log_id, CASE
                  WHEN generation IS NULL THEN head - applied
                  WHEN last IS NULL OR last < pg_snapshot_xmin(seen) THEN 0
                  WHEN last >= pg_snapshot_xmax(seen) AND ${most} = 1 THEN 1
                  ELSE freshet.count_unseen(log_id, generation, seen, ${most}) END AS changes
                FROM freshet.log_reader JOIN logs ON id = log_id""")
                .with("logs", ChangeLogs.EXTENTS)
                .with("most", mostCounted)
                .text();
    }

    /** Makes a view a reader of these logs and no others. In a log that is new to it, it starts at the head. */
    public void setLogs(int viewId, Collection<ChangeLog> logs) {
        database.sql("""
                        WITH left_behind AS (DELETE FROM freshet.log_reader WHERE view_id = :view AND log_id <> ALL (:logs::int[]))
                        INSERT INTO freshet.log_reader SELECT :view, id, head FROM (%s) l
                        WHERE id = ANY (:logs::int[]) AND id NOT IN (SELECT log_id FROM freshet.log_reader WHERE view_id = :view)""".formatted(ChangeLogs.EXTENTS))
                .param("view", viewId)
                .param("logs", logs.stream().mapToInt(ChangeLog::id).toArray())
                .update();
    }

    /** Makes these views, and no others, the readers of a log from its head on. They must be under a complete barrier. */
    public void setReaders(ChangeLog log, Collection<Integer> viewIds) {
        database.execute("DELETE FROM freshet.log_reader WHERE log_id = ?", log.id());
        database.execute(
                "INSERT INTO freshet.log_reader SELECT unnest(?::int[]), id, head FROM (" + ChangeLogs.EXTENTS
                        + ") l WHERE id = ?",
                viewIds.toArray(Integer[]::new),
                log.id());
    }

    public Map<ChangeLog, Position> positions(int viewId) {
        return database
                .read(
                        "SELECT log_id, applied, seen::text FROM freshet.log_reader WHERE view_id = ?",
                        (row, number) -> Map.entry(
                                new ChangeLog(row.getInt(1)),
                                new Position(row.getLong(2), Seen.parse(row.getString(3)))),
                        viewId)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** A SELECT of the head up to which a view has applied a log. */
    public static String applied(int viewId, ChangeLog log) {
        return "SELECT applied FROM freshet.log_reader WHERE view_id = " + viewId + " AND log_id = " + log.id();
    }

    /** A SELECT of the snapshot up to which a view has applied a log that triggers write. */
    public static String seen(int viewId, ChangeLog log) {
        return "SELECT seen FROM freshet.log_reader WHERE view_id = " + viewId + " AND log_id = " + log.id();
    }

    /** After a restore, a reader's snapshot may be of transactions that this server has yet to run. Their rows would be trimmed unread. */
    public void forgetTheFuture(ChangeLog log) {
        database.execute("""
                UPDATE freshet.log_reader SET seen = pg_current_snapshot()
                WHERE log_id = ? AND pg_snapshot_xmax(seen) > pg_snapshot_xmax(pg_current_snapshot())""", log.id());
    }

    /** What each reader of a log that triggers write has seen, by the view's id. */
    public Map<Integer, Seen> seenOf(ChangeLog log) {
        Map<Integer, Seen> seen = new TreeMap<>();
        database.sql("SELECT view_id, seen::text FROM freshet.log_reader WHERE log_id = ?")
                .param(log.id())
                .query(row -> {
                    seen.put(row.getInt(1), Seen.parse(row.getString(2)));
                });
        return seen;
    }

    /** In the transaction that has applied the logs up to these heads, and all that its snapshot sees. */
    public void advance(int viewId, Map<ChangeLog, Long> heads) {
        Integer[] logs = heads.keySet().stream().map(ChangeLog::id).toArray(Integer[]::new);
        if (!heads.isEmpty()) {
            database.later(
                    "UPDATE freshet.log_reader SET applied = (?::bigint[])[array_position(?::int[], log_id)], seen = pg_current_snapshot() WHERE view_id = ? AND array_position(?::int[], log_id) > 0",
                    heads.values().toArray(Long[]::new),
                    logs,
                    viewId,
                    logs);
        }
    }

    /** A log that holds rows, with its readers as they stood when its head was read. */
    public record Untrimmed(ChangeLog log, long head, long trimmed, List<Reader> readers) {}

    /** One statement: a view that becomes a reader after it starts at a head that is no lower. */
    public Collection<Untrimmed> untrimmed() {
        Map<Integer, Untrimmed> logs = new TreeMap<>();
        database.stream("""
                SELECT l.id, l.head, l.trimmed, r.view_id, r.applied FROM (%s) l LEFT JOIN freshet.log_reader r ON r.log_id = l.id
                WHERE l.head > l.trimmed""".formatted(ChangeLogs.EXTENTS), 0, row -> {
            Untrimmed log =
                    new Untrimmed(new ChangeLog(row.getInt(1)), row.getLong(2), row.getLong(3), new ArrayList<>());
            List<Reader> readers = requireNonNullElse(logs.putIfAbsent(row.getInt(1), log), log)
                    .readers();
            if (row.getObject(4) != null) {
                readers.add(new Reader(row.getInt(4), row.getLong(5)));
            }
        });
        return logs.values();
    }
}
