package dev.freshet.log;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import java.util.List;
import org.springframework.stereotype.Component;

/** Creates, advances and trims change logs. */
@Component
public final class ChangeLogs {
    private final Database database;

    ChangeLogs(Database database) {
        this.database = database;
    }

    public ChangeLog create(List<TypedColumn> columns) {
        ChangeLog log = new ChangeLog((int) database.number("""
                WITH log AS (INSERT INTO freshet.change_log DEFAULT VALUES RETURNING id)
                INSERT INTO freshet.change_log_trim SELECT id FROM log RETURNING log_id"""));
        createTable(log, columns);
        return log;
    }

    /** Forgets the log's rows. Its readers must be under a complete barrier. */
    public void reshape(ChangeLog log, List<TypedColumn> columns) {
        database.execute("DROP TABLE " + log.table().sql());
        createTable(log, columns);
    }

    public void drop(ChangeLog log) {
        database.execute("DROP TABLE %s; DELETE FROM freshet.change_log WHERE id = %d"
                .formatted(log.table().sql(), log.id()));
    }

    /** Ends an append of so many rows. */
    public void advance(ChangeLog log, long rows) {
        if (rows > 0) {
            database.execute("UPDATE freshet.change_log SET head = head + %d WHERE id = %d".formatted(rows, log.id()));
        }
    }

    public long head(ChangeLog log) {
        return database.number("SELECT head FROM freshet.change_log WHERE id = " + log.id());
    }

    /** Deletes the rows up to a head, and records in the same transaction that they are gone. */
    public long trim(ChangeLog log, long from, long upTo) {
        return database.inTransaction(
                () -> database.execute("""
                SET LOCAL lock_timeout = '100ms';
                UPDATE freshet.change_log_trim SET trimmed = greatest(trimmed, %1$d) WHERE log_id = %2$d;
                DELETE FROM %3$s WHERE %4$s > %5$d AND %4$s <= %1$d""".formatted(upTo, log.id(), log.table().sql(), ChangeLog.POSITION, from)));
    }

    private void createTable(ChangeLog log, List<TypedColumn> columns) {
        database.execute("""
                CREATE TABLE %1$s (%2$s bigint NOT NULL, %3$s smallint NOT NULL, %4$s)
                WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
                CREATE INDEX ON %1$s (%2$s)""".formatted(
                log.table().sql(), ChangeLog.POSITION, ChangeLog.WEIGHT, Sql.list(columns, TypedColumn::definition)));
    }
}
