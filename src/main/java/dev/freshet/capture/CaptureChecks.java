package dev.freshet.capture;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.Seen;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.springframework.stereotype.Component;

/** What a task asks about the tables in place that it reads. Each check throws {@link Outdated} if the task cannot go by their logs. */
@Component
public final class CaptureChecks {
    /** The task must roll back, have the {@link CaptureFollower} look at these tables, and start again. */
    public static final class Outdated extends RuntimeException {
        private static final long serialVersionUID = 1L;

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
    public record Unseen(long count, long tableRows) {}

    private final Database database;
    private final Captures captures;
    private final TableCatalog catalog;

    CaptureChecks(Database database, Captures captures, TableCatalog catalog) {
        this.database = database;
        this.captures = captures;
        this.catalog = catalog;
    }

    /** At the start of the task's snapshot: barriers have been raised for all DDL that it sees. */
    public void requireCompared(Collection<TableName> tables) {
        List<TableName> outdated = captures.outdated(tables);
        if (!outdated.isEmpty()) {
            throw new Outdated(outdated);
        }
    }

    /** The log must have the used columns, no marker, and no row of a partition that came and went unseen. */
    public Unseen unseen(Capture capture, Predicate<String> used, Seen seen) {
        if (!capture.logs(used)) {
            throw new Outdated(List.of(capture.name()));
        }
        String select = Sql.of("""
                SELECT count(*), bool_or(${marker} OR relid <> ALL (${members})), (
                  SELECT sum(CASE WHEN relpages > 0 THEN reltuples / relpages ELSE 80 END * pg_relation_size(oid) / 8192)
                  FROM pg_class WHERE oid = ANY (${members}))
                FROM ${log} WHERE ${marker} OR ${unseen}""")
                .with("marker", CaptureLog.MARKER)
                .with("members", requireNonNull(capture.table()).memberOids())
                .with("log", capture.log().table().sql())
                .with("unseen", seen.unseen())
                .text();
        try {
            return database.query(select, (row, number) -> {
                        if (row.getBoolean(2)) {
                            throw new Outdated(List.of(capture.name()));
                        }
                        return new Unseen(row.getLong(1), row.getLong(3));
                    })
                    .get(0);
        } catch (RuntimeException error) {
            // The log was replaced after the snapshot was taken.
            throw SqlErrors.state(error).equals(SqlErrors.UNDEFINED_TABLE)
                    ? new Outdated(List.of(capture.name()))
                    : error;
        }
    }

    /**
     * Before the commit. ATTACH PARTITION, INHERIT and a renamed enum label need no lock that the task is in the way of. If
     * one has committed since the snapshot, the snapshot's catalog does not show it, and yet the task's queries went by it.
     */
    public void requireUnchanged(Map<TableName, Predicate<String>> used) {
        List<Capture> known = captures.of(used.keySet());
        List<TableName> changed = known.isEmpty()
                ? List.of()
                : database.pastTheSnapshot(() -> known.stream()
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
    }
}
