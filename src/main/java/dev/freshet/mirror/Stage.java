package dev.freshet.mirror;

import dev.freshet.postgres.CopyRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;

/**
 * A temporary table through which rows reach a mirror. Each table holds its locks until the commit, even when it is dropped, and
 * PostgreSQL's lock table is small. So a transaction makes one for each list of columns, and empties it for the next rows.
 */
final class Stage {
    private Stage() {}

    /** Returns the name of a table that holds just these rows. */
    static String of(Database database, String columns, CopyRows rows) {
        String table = "pg_temp." + Sql.name("stage_" + Sql.digest(columns));
        database.execute(
                Sql.of("CREATE TEMP TABLE IF NOT EXISTS ${stage} (${columns}) ON COMMIT DROP; TRUNCATE ${stage}")
                        .with("stage", table)
                        .with("columns", columns)
                        .text());
        database.copy(table, rows);
        return table;
    }
}
