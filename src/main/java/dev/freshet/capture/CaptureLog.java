package dev.freshet.capture;

import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;

/**
 * One generation of the log of a table in place. Each row has the {@code xid} of its transaction, the {@code relid} of
 * the table or partition, a {@code weight} of 1 or -1, and the text of the logged columns as {@code cells}. A row with
 * the xid 0 is a marker, and its weight says what has happened.
 *
 * <p>Nothing may lock a log against inserts, since the application's writes would wait. So its columns never change.
 */
public record CaptureLog(ChangeLog log, int generation) {
    static final String MARKER = "xid = '0'";

    /** A marker's weight: the table was truncated. */
    static final int TRUNCATED = 0;

    /** A marker's weight: rows changed while the table lacked a column that the trigger logs. */
    static final int UNLOGGED = -1;

    public TableName table() {
        return TableName.data("log_" + log.id() + "_" + generation);
    }

    CaptureLog next() {
        return new CaptureLog(log, generation + 1);
    }

    /** The sequence is the flag for an overflow, since {@code setval} outlasts a rollback. The replica identity is for a publication of all tables. */
    String create() {
        return Sql.of("""
                CREATE TABLE ${table} (xid xid8 NOT NULL, relid oid NOT NULL, weight smallint NOT NULL, cells text[])
                WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off, toast.vacuum_truncate = off);
                ALTER TABLE ${table} REPLICA IDENTITY FULL;
                CREATE INDEX ON ${table} (xid);
                CREATE SEQUENCE ${flag} OWNED BY ${table}.xid""")
                .with("table", table().sql())
                .with("flag", TableName.data(table().table() + "_full").sql())
                .text();
    }
}
