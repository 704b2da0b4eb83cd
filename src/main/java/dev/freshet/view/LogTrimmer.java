package dev.freshet.view;

import dev.freshet.mirror.ChangeLog;
import dev.freshet.mirror.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * Trims each change log to the position of its slowest view. A view that falls too far behind is cut loose under a
 * complete barrier, instead of filling the disk.
 */
@Component
public final class LogTrimmer {
    /**
     * A view that must be rebuilt needs no log, unless a task may be refreshing it: that one has a snapshot, and will
     * need the log from there. A task that starts later sees at least the head that this statement does.
     */
    private static final String READERS = """
            SELECT l.id AS log_id, l.head, r.trimmed, i.view_id, i.schema_name, i.table_name,
                   CASE WHEN i.view_id IS NOT NULL AND EXISTS (
                            SELECT FROM freshet.task t WHERE t.status = 'RUNNING' AND (t.view_id = i.view_id OR EXISTS (
                                SELECT FROM freshet.view_input d JOIN freshet.view_definition own ON own.id = i.view_id
                                WHERE d.schema_name = 'views' AND d.table_name = own.name)))
                        THEN greatest(p.position, r.trimmed)
                        WHEN p.position >= r.trimmed THEN p.position END AS needs,
                   p.position
            FROM freshet.change_log l
            JOIN freshet.change_log_trim r ON r.log_id = l.id
            LEFT JOIN freshet.mirror m ON m.log_id = l.id
            LEFT JOIN freshet.view_definition v ON v.log_id = l.id
            LEFT JOIN freshet.view_input i
                   ON i.schema_name = coalesce(m.schema_name, 'views') AND i.table_name = coalesce(m.table_name, v.name)
            LEFT JOIN freshet.baseline b ON b.view_id = i.view_id,
            LATERAL (SELECT (b.positions::jsonb -> 'logs' ->> l.id::text)::bigint AS position) p
            WHERE l.head > r.trimmed""";

    private record Reader(
            int logId,
            long head,
            long trimmed,
            int viewId,
            @Nullable TableName table,
            @Nullable Long needs,
            boolean positioned) {}

    private final Database database;
    private final ChangeLogs logs;
    private final Barriers barriers;

    LogTrimmer(Database database, ChangeLogs logs, Barriers barriers) {
        this.database = database;
        this.logs = logs;
        this.barriers = barriers;
    }

    public void trim(long maxRows) {
        database.query(READERS, LogTrimmer::read).stream()
                .collect(Collectors.groupingBy(Reader::logId, TreeMap::new, Collectors.toList()))
                .values()
                .forEach(readers -> {
                    try {
                        database.transaction(() -> trim(readers, maxRows));
                    } catch (RuntimeException error) {
                        LoggerFactory.getLogger(LogTrimmer.class)
                                .debug("A change log was not trimmed: {}", SqlErrors.message(error));
                    }
                });
    }

    private void trim(List<Reader> readers, long maxRows) {
        Reader first = readers.get(0);
        long upTo = first.head();
        for (Reader reader : readers) {
            if (reader.needs() != null && reader.head() - reader.needs() <= maxRows) {
                upTo = Math.min(upTo, reader.needs());
            } else if (reader.positioned()) {
                barriers.raise(
                        reader.viewId(),
                        reader.table(),
                        null,
                        "The view fell more than " + maxRows + " changes behind (freshet.limits.log-rows)");
            }
        }
        if (upTo > first.trimmed()) {
            logs.trim(new ChangeLog(first.logId()), first.trimmed(), upTo);
        }
    }

    private static Reader read(ResultSet row, int number) throws SQLException {
        Long position = row.getObject("position", Long.class);
        return new Reader(
                row.getInt("log_id"),
                row.getLong("head"),
                row.getLong("trimmed"),
                row.getInt("view_id"),
                row.getString("table_name") == null
                        ? null
                        : new TableName(row.getString("schema_name"), row.getString("table_name")),
                row.getObject("needs", Long.class),
                position != null && position >= row.getLong("trimmed"));
    }
}
