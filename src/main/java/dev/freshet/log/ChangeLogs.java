package dev.freshet.log;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.function.BiConsumer;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Creates, advances and trims change logs. */
@Component
@RequiredArgsConstructor
public final class ChangeLogs {
    /** A SELECT of each log's {@code id} and {@code head}, of the head up to which it is {@code trimmed}, of the number of its {@code breaks}, and of its {@code generation} if triggers write it. */
    public static final String EXTENTS =
            "SELECT l.id, l.head, l.breaks, l.generation, t.trimmed FROM freshet.change_log l JOIN freshet.change_log_trim t ON t.log_id = l.id";

    /** An expression that changes whenever rows are appended to a mirror's or a view's log. */
    public static final String STAMP = "(SELECT sum(head) FROM freshet.change_log)";

    private final Database database;

    public ChangeLog create(List<TypedColumn> columns) {
        ChangeLog log = register();
        createTable(log, columns);
        return log;
    }

    /** A log with no table yet. */
    public ChangeLog register() {
        return new ChangeLog((int) database.number("""
                WITH log AS (INSERT INTO freshet.change_log DEFAULT VALUES RETURNING id)
                INSERT INTO freshet.change_log_trim SELECT id FROM log RETURNING log_id"""));
    }

    /** With its readers' positions. */
    public void unregister(ChangeLog log) {
        database.execute("DELETE FROM freshet.change_log WHERE id = ?", log.id());
    }

    /** Says which table holds the rows of a log that triggers write. */
    public void setGeneration(ChangeLog log, int generation) {
        database.execute("UPDATE freshet.change_log SET generation = ? WHERE id = ?", generation, log.id());
    }

    /** Forgets the log's rows. Its readers must be under a complete barrier. */
    public void reshape(ChangeLog log, List<TypedColumn> columns) {
        database.execute("DROP TABLE " + log.table().sql());
        createTable(log, columns);
        markBreak(log);
    }

    /** The log's rows do not lead from the table's old state to its new one. */
    public void markBreak(ChangeLog log) {
        database.execute("UPDATE freshet.change_log SET breaks = breaks + 1 WHERE id = ?", log.id());
    }

    public void drop(ChangeLog log) {
        database.execute("DROP TABLE " + log.table().sql());
        unregister(log);
    }

    /** Ends an append of so many rows. */
    public void advance(ChangeLog log, long rows) {
        if (rows > 0) {
            database.later("UPDATE freshet.change_log SET head = head + ? WHERE id = ?", rows, log.id());
        }
    }

    /** Common tables that do a whole append, as part of another statement. See {@link ChangeLog#append}. */
    public static String appending(ChangeLog log, String columns, String select) {
        return """
            "freshet$logged" AS (%s RETURNING 1),
            "freshet$advanced" AS (
                UPDATE freshet.change_log SET head = head + (SELECT count(*) FROM "freshet$logged") WHERE id = %s AND EXISTS (TABLE "freshet$logged"))""".formatted(log.append(columns, select), log.id());
    }

    /** Appends rows that come. Each has these columns, which {@code cells} adds. */
    public <T> void addAll(ChangeLog log, String columns, List<T> rows, BiConsumer<T, CopyRows> cells) {
        long number = database.number(nextNumber(log));
        CopyRows copied = new CopyRows();
        for (T row : rows) {
            cells.accept(row, copied.add(number).add(1));
            copied.endRow();
        }
        advance(
                log,
                database.copy(
                        "%s (%s, %s, %s)".formatted(log.table().sql(), ChangeLog.NUMBER, ChangeLog.WEIGHT, columns),
                        copied));
    }

    static String nextNumber(ChangeLog log) {
        return "SELECT head + 1 FROM freshet.change_log WHERE id = " + log.id();
    }

    /** Deletes the rows up to a head, and records in the same transaction that they are gone. */
    public long trim(ChangeLog log, long from, long upTo) {
        return database.inTransaction(() -> database.execute(Sql.of("""
                SET LOCAL lock_timeout = '100ms';
                UPDATE freshet.change_log_trim SET trimmed = greatest(trimmed, ${upTo}) WHERE log_id = ${id};
                DELETE FROM ${log} WHERE ${number} > ${from} AND ${number} <= ${upTo}""")
                .with("upTo", upTo)
                .with("id", log.id())
                .with("log", log.table().sql())
                .with("number", ChangeLog.NUMBER)
                .with("from", from)));
    }

    private void createTable(ChangeLog log, List<TypedColumn> columns) {
        database.execute(Sql.of("""
                CREATE TABLE ${log} (${number} bigint NOT NULL, ${weight} smallint NOT NULL, ${columns})
                WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
                CREATE INDEX ON ${log} (${number})""")
                .with("log", log.table().sql())
                .with("number", ChangeLog.NUMBER)
                .with("weight", ChangeLog.WEIGHT)
                .with("columns", Sql.list(columns, TypedColumn::definition)));
    }
}
