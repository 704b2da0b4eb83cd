package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;

import dev.freshet.Limits;
import dev.freshet.capture.Capture;
import dev.freshet.capture.CaptureFollower;
import dev.freshet.capture.CaptureLog;
import dev.freshet.capture.CaptureReports;
import dev.freshet.capture.Captures;
import dev.freshet.log.LogReaders;
import dev.freshet.log.Seen;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.view.View;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.barrier.Barriers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Keeps the logs of tables in place small. It deletes the rows that every view has seen, vacuums often enough for their
 * room to be used again, and replaces a log that has grown for rows which are gone.
 *
 * <p>A log that reaches its limit costs all of the table's views a rebuild. So before it does, a view that alone keeps it
 * full is cut loose under a complete barrier.
 */
@Component
@RequiredArgsConstructor
public final class CaptureTrimmer {
    private static final Logger LOG = LoggerFactory.getLogger(CaptureTrimmer.class);
    private static final long ROWS_PER_VACUUM = 20_000;

    /** An empty log is replaced once it has this part of the limit, and at least the bytes below. */
    private static final int IDLE_PART = 64;

    private static final long LEAST_IDLE_BYTES = 1 << 20;

    /** How far a log has been trimmed, and how many rows that has deleted since its last vacuum. */
    private record Trimmed(Seen seen, long rows) {}

    private final Database database;
    private final Captures captures;
    private final CaptureReports reports;
    private final CaptureFollower follower;
    private final LogReaders readers;
    private final Barriers barriers;
    private final Limits limits;
    private final Map<CaptureLog, Trimmed> trimmed = new HashMap<>();

    /** A log is read before its readers, whose snapshots may be of the future until it has been replaced after a restore. */
    public void trim() {
        List<Capture> all = captures.all();
        trimmed.keySet().retainAll(all.stream().map(Capture::log).toList());
        for (Capture capture : all) {
            try {
                Map<Integer, Seen> seen = readers.seenOf(capture.log().log());
                if (!capture.state().broken() && !seen.isEmpty()) {
                    delete(
                            capture.log(),
                            seen.values().stream().reduce(Seen::and).orElseThrow());
                    shrink(capture, seen);
                }
            } catch (RuntimeException error) {
                LOG.debug("The log of {} was not trimmed: {}", capture.name(), SqlErrors.message(error));
            }
        }
    }

    /** It begins where the last one ended, since an old snapshot keeps the deleted rows in the index. */
    private void delete(CaptureLog log, Seen seen) {
        Trimmed last = trimmed.getOrDefault(log, new Trimmed(new Seen(1, List.of()), 0));
        if (!seen.equals(last.seen())) {
            long rows = last.rows()
                    + database.execute("DELETE FROM %s WHERE %s"
                            .formatted(
                                    log.table().sql(), seen.seenFrom(last.seen().floor())));
            if (rows >= ROWS_PER_VACUUM) {
                database.execute("VACUUM (SKIP_LOCKED) " + log.table().sql());
            }
            trimmed.put(log, new Trimmed(seen, rows >= ROWS_PER_VACUUM ? 0 : rows));
        }
    }

    private void shrink(Capture capture, Map<Integer, Seen> seen) {
        long bytes = reports.logBytes(capture);
        if (bytes < Math.min(Math.max(limit() / IDLE_PART, LEAST_IDLE_BYTES), limit() / 2)) {
            return;
        }
        String log = capture.log().table().sql();
        boolean urgent = bytes >= limit() / 2;
        if (!database.exists("SELECT FROM " + log) || (urgent && isMostlyEmpty(log))) {
            follower.renewLog(capture.name(), urgent);
        } else if (bytes >= limit() * 3 / 4 && seen.size() > 1) {
            List<Integer> lagging = seen.keySet().stream()
                    .filter(view ->
                            unseenBytes(log, requireNonNull(seen.get(view)).unseen()) >= limit() / 2)
                    .toList();
            lagging.stream().filter(any -> lagging.size() < seen.size()).forEach(view -> cutLoose(view, capture));
        }
    }

    /** It stops reading at the first row that says otherwise. */
    private boolean isMostlyEmpty(String log) {
        return !database.exists(
                "SELECT FROM (SELECT sum(pg_column_size(l.*)) OVER (ROWS UNBOUNDED PRECEDING) AS bytes FROM %s l) t WHERE bytes > %d"
                        .formatted(log, limit() / 8));
    }

    private long unseenBytes(String log, String condition) {
        return database.number(
                "SELECT coalesce(sum(pg_column_size(l.*)), 0) FROM %s l WHERE %s".formatted(log, condition));
    }

    /** Not while a task of the view runs, which is about to catch up. */
    private void cutLoose(int viewId, Capture capture) {
        database.transaction(() -> {
            database.execute("LOCK TABLE " + View.lock(viewId).sql() + " IN EXCLUSIVE MODE NOWAIT");
            barriers.raise(
                    viewId,
                    capture.name(),
                    null,
                    BarrierEntry.Cause.UNLOGGED_CHANGE,
                    "The view fell so far behind that the table's change log was nearly full (freshet.limits.log-size)");
            readers.advance(viewId, Map.of(capture.log().log(), 0L));
        });
    }

    private long limit() {
        return limits.logSize().toBytes();
    }
}
