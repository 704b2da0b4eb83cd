package dev.freshet.view.storage;

import dev.freshet.postgres.Database;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Works out how far each view is behind its inputs, for the scheduler and for reports. */
@Component
public final class Backlogs {
    /**
     * A row for each view. {@code triggering} says that something has come which starts an automatic task: rows, other
     * partitions or a barrier, of a table that the view does not exclude.
     */
    public static final String SELECT = """
            SELECT b.view_id, coalesce(logs.changes, 0) AS changes, entries.view_id IS NOT NULL AS barrier,
                b.meaning IS NOT NULL AS built, b.reads_clock,
                coalesce(logs.triggering, false) OR coalesce(entries.triggering, false) AS triggering
            FROM freshet.baseline b
            LEFT JOIN (
                SELECT i.view_id, sum(l.head - r.applied) AS changes,
                    bool_or(NOT i.excluded AND (l.head > r.applied OR (i.followed AND m.partitions_version <> p.followed_version))) AS triggering
                FROM freshet.view_input i
                JOIN freshet.baseline p ON p.view_id = i.view_id
                LEFT JOIN freshet.mirror m USING (schema_name, table_name)
                LEFT JOIN freshet.view_definition u ON i.schema_name = 'views' AND u.name = i.table_name
                JOIN freshet.log_reader r ON r.view_id = i.view_id AND r.log_id = coalesce(m.log_id, u.log_id)
                JOIN freshet.change_log l ON l.id = r.log_id
                GROUP BY i.view_id) logs ON logs.view_id = b.view_id
            LEFT JOIN (
                SELECT e.view_id, bool_or(i.view_id IS NULL) AS triggering
                FROM freshet.barrier_entry e
                LEFT JOIN freshet.view_input i ON i.view_id = e.view_id AND i.excluded AND i.schema_name || '.' || i.table_name = e.table_name
                GROUP BY e.view_id) entries ON entries.view_id = b.view_id""";

    /** {@code changes} counts the rows of its inputs' logs that the view has not applied. */
    public record Backlog(int viewId, long changes, boolean barrier, boolean built, boolean readsClock) {
        /** Whether a task might give the view other rows. */
        public boolean hasWork() {
            return changes > 0 || barrier || !built || readsClock;
        }
    }

    private final Database database;

    Backlogs(Database database) {
        this.database = database;
    }

    /** By the view's id. */
    public Map<Integer, Backlog> all() {
        return database.sql(SELECT).query(Backlog.class).list().stream()
                .collect(Collectors.toMap(Backlog::viewId, Function.identity()));
    }
}
