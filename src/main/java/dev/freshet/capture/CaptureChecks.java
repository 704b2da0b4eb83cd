package dev.freshet.capture;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.ChangeLog;
import dev.freshet.log.LogReaders;
import dev.freshet.log.Seen;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** What a task asks about the tables in place that it reads. Each check throws {@link Outdated} if the task cannot go by their logs. */
@Component
@RequiredArgsConstructor
public final class CaptureChecks {
    /** The task must roll back, have the {@link CaptureFollower} look at these tables, and start again. */
    public static final class Outdated extends RuntimeException {

        private final transient List<TableName> tables;

        Outdated(List<TableName> tables) {
            super("The catalog or the triggers of " + tables + " must be looked at", null, false, false);
            this.tables = tables;
        }

        public List<TableName> tables() {
            return tables;
        }
    }

    /**
     * The rows of a log that a view has not seen.
     *
     * @param tableRows about how many rows the table has
     */
    public record Unseen(long count, long tableRows, long logBytes) {}

    /** As each log was last found. */
    private final Map<ChangeLog, Long> logBytes = new ConcurrentHashMap<>();

    private final Database database;
    private final Captures captures;
    private final TableCatalog catalog;

    /**
     * At the start of the task's snapshot: barriers have been raised for all DDL that it sees.
     *
     * @param used for each table, the columns that the task uses
     * @return what asks {@link Database#later}, once the task's queries have run, whether the tables are unchanged, and gives the check of the answer
     */
    public Supplier<Runnable> requireCompared(Map<TableName, Predicate<String>> used) {
        List<TableName> outdated = captures.outdated(used.keySet());
        if (!outdated.isEmpty()) {
            throw new Outdated(outdated);
        }
        List<Captures.Stamped> known = captures.stamped(used.keySet());
        return () -> known.isEmpty() ? () -> {} : askUnchanged(known, used);
    }

    /** The log must have the used columns, no marker, and no row of a partition that came and went unseen. */
    public Unseen unseen(Capture capture, Predicate<String> used, int viewId) {
        if (!capture.logs(used)) {
            throw new Outdated(List.of(capture.name()));
        }
        ChangeLog log = capture.log().log();
        String select = Sql.of("""
                SELECT count(*), bool_or(${marker} OR relid <> ALL (${members})), (
                    SELECT sum(CASE WHEN relpages > 0 THEN reltuples / relpages ELSE 80 END * pg_relation_size(oid) / 8192) FROM pg_class WHERE oid = ANY (${members})),
                    pg_relation_size('${log}'), ${magnitude}
                FROM ${log} WHERE ${marker} OR ${unseen}""")
                .with("marker", CaptureLog.MARKER)
                .with("members", requireNonNull(capture.table()).memberOids())
                .with("log", capture.log().table().sql())
                .with("magnitude", Database.magnitude(logBytes.getOrDefault(log, 0L) >> 16))
                .with("unseen", Seen.unseenBy(LogReaders.seen(viewId, log)))
                .text();
        try {
            Unseen unseen = database.read(
                            select,
                            (row, number) -> row.getBoolean(2)
                                    ? Optional.<Unseen>empty()
                                    : Optional.of(new Unseen(row.getLong(1), row.getLong(3), row.getLong(4))))
                    .get(0)
                    .orElseThrow(() -> new Outdated(List.of(capture.name())));
            logBytes.put(log, unseen.logBytes());
            return unseen;
        } catch (RuntimeException error) {
            // The log was replaced after the snapshot was taken.
            throw SqlErrors.state(error).equals(SqlErrors.UNDEFINED_TABLE)
                    ? new Outdated(List.of(capture.name()))
                    : error;
        }
    }

    /**
     * ATTACH PARTITION, INHERIT and a renamed enum label need no lock that the task is in the way of. If one has committed since the
     * snapshot, the snapshot's catalog does not show it, and yet the task's queries went by it. So the catalog is read on another connection.
     *
     * <p>A table that has a stamp can only gain an heir in that way. That writes its row of pg_class, which the snapshot's row shows in its xmax.
     */
    private Runnable askUnchanged(List<Captures.Stamped> known, Map<TableName, Predicate<String>> used) {
        Supplier<List<Long>> untouched = database.later(
                "SELECT oid::bigint FROM pg_class WHERE oid = ANY ((SELECT ?::bigint[])::oid[]) AND xmax::text = '0'",
                (row, number) -> row.getLong(1),
                (Object) known.stream()
                        .filter(table -> table.stamp() != null)
                        .map(table -> oid(table.capture()))
                        .toArray(Long[]::new));
        return () -> {
            List<Capture> doubted = known.stream()
                    .map(Captures.Stamped::capture)
                    .filter(capture -> !untouched.get().contains(oid(capture)))
                    .toList();
            List<TableName> changed = doubted.isEmpty()
                    ? List.of()
                    : database.pastTheSnapshot(() -> doubted.stream()
                            .filter(capture -> Optional.ofNullable(
                                            catalog.read(capture).table())
                                    .filter(table -> table.readsLike(
                                            requireNonNull(capture.table()), requireNonNull(used.get(capture.name()))))
                                    .isEmpty())
                            .map(Capture::name)
                            .toList());
            if (!changed.isEmpty()) {
                throw new Outdated(changed);
            }
        };
    }

    private static long oid(Capture capture) {
        return requireNonNull(capture.table()).oid();
    }
}
