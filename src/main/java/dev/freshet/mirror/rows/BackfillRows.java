package dev.freshet.mirror.rows;

import dev.freshet.ErrorCode;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Differences;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.SearchPath;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Rows that a backfill has read from the source, on their way into a mirror. They wait in an unlogged table, where the stream's later changes
 * are applied to them. What then differs from the mirror is written to it as ordinary row changes.
 */
public final class BackfillRows {
    private static final String FRESH = "pg_temp.copied";
    private static final String MENDS = "pg_temp.mends";

    private final Database database;
    private final DependentViews views;
    private final Mirror mirror;
    private final StagedRows staged;
    private final List<TypedColumn> columns;
    private final List<String> key;
    private final TableName rows;
    private final TableName keys;

    /** The rows that should be in {@link #keys}, or for a keyless table in {@link #rows}. */
    private long expected;

    public BackfillRows(Database database, ChangeLogs logs, DependentViews views, Mirror mirror, long attempt) {
        this.database = database;
        this.views = views;
        this.mirror = mirror;
        this.staged = new StagedRows(database, logs, views, mirror);
        this.columns = mirror.definition().typed();
        this.key = mirror.key();
        this.rows =
                TableName.data(tableNamePrefix(mirror.sourceId()) + mirror.log().id() + "_" + attempt);
        this.keys = TableName.data(rows.table() + "_keys");
    }

    /** Drops the tables that a source's backfills have left behind. */
    public static void dropLeftoverTables(Database database, int sourceId) {
        database.query(
                        "SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'freshet_data'::regnamespace AND relkind = 'r' AND starts_with(relname, '"
                                + tableNamePrefix(sourceId) + "')",
                        (row, number) -> row.getString(1))
                .forEach(table -> database.execute("DROP TABLE IF EXISTS " + table));
    }

    /** Returns the table of these rows as if it were a mirror, for a writer that is to apply changes to it. */
    public Mirror asMirror() {
        return mirror.withName(rows);
    }

    /** Returns whether any view reads the mirror. */
    public boolean isMirrorRead() {
        return views.anyReads(mirror.name());
    }

    /** Copies rows straight into the mirror, which has none of them and which no view reads. Returns their number. */
    public long fillMirror(Supplier<byte @Nullable []> text) {
        database.execute("SELECT " + Mirrors.AS_WRITER);
        return database.copy(mirror.sql() + " (" + TypedColumn.names(columns) + ")", text);
    }

    /** Copies rows into a table that lasts until the transaction ends, and returns their number. */
    public long fillTemporaryTable(Supplier<byte @Nullable []> text) {
        database.execute(
                "CREATE TEMP TABLE " + FRESH + " (" + Sql.list(columns, TypedColumn::definition) + ") ON COMMIT DROP");
        return database.copy(FRESH, text);
    }

    /** Adds all rows of the temporary table to the mirror, which has none of them, and to its log. The caller holds the source's lock. */
    public void addAll() {
        staged.add(FRESH);
    }

    /**
     * Keeps those of the filled rows that differ from the mirror's, with the keys that only one side has. A key that is the same on both
     * sides now stays right under the stream's changes, whether the snapshot has seen them or not. So most of the work needs no lock.
     */
    public void keepOnlyDiffering(String range) {
        expected = database.execute(Sql.of("""
                SET LOCAL work_mem = '64MB';
                        ${searchPath};
                        CREATE UNLOGGED TABLE ${keys} AS SELECT ${eitherKey}
                FROM ${copied} c FULL JOIN (SELECT * FROM ${mirror} WHERE ${range}) m ON ${sameKey} WHERE ${differ}""")
                .with("keys", keys.sql())
                .with(
                        "eitherKey",
                        Sql.list(key, column -> "coalesce(c.%1$s, m.%1$s) AS %1$s".formatted(Sql.name(column))))
                .with("copied", FRESH)
                .with("mirror", mirror.sql())
                .with("range", range)
                .with("searchPath", SearchPath.SET)
                .with("sameKey", StagedRows.sameKeyCondition(mirror, "c", "m"))
                .with("differ", rowsDifferCondition()));
        if (expected > 0) {
            database.execute(Sql.of("""
                    ANALYZE ${keys};
                    CREATE UNLOGGED TABLE ${rows} AS SELECT c.* FROM ${copied} c JOIN ${keys} k ON ${sameKey};
                    ALTER TABLE ${rows} ADD PRIMARY KEY (${key})""")
                    .with("keys", keys.sql())
                    .with("rows", rows.sql())
                    .with("copied", FRESH)
                    .with("sameKey", StagedRows.sameKeyCondition(mirror, "c", "k"))
                    .with("key", Sql.names(key)));
        }
    }

    /** Returns whether the rows that were read may differ from the mirror's. With no key, that is not known yet. */
    public boolean mayDiffer() {
        return key.isEmpty() || expected > 0;
    }

    /** Copies all rows of a table with no key into the unlogged table, and returns their number. */
    public long fillKeylessTable(Supplier<byte @Nullable []> text) {
        database.execute(
                "CREATE UNLOGGED TABLE " + rows.sql() + " (" + Sql.list(columns, TypedColumn::definition) + ")");
        expected = database.copy(rows.sql(), text);
        new RowMatch(columns)
                .index(rows)
                .ifPresent(index -> database.execute("CREATE INDEX ON " + rows.sql() + " " + index.definition()));
        return expected;
    }

    /** Throws if the rows are gone. PostgreSQL empties an unlogged table when it crashes, and the mirror would then be emptied too. */
    public void refuseIfLost() {
        if (expected > 0 && !database.exists("SELECT FROM " + (key.isEmpty() ? rows : keys).sql())) {
            throw ErrorCode.UNAVAILABLE.error("The database has restarted, and lost the rows that were copied.");
        }
    }

    /** Leaves the keys that meet a condition as they are in the mirror. */
    public void leaveOut(String condition) {
        database.execute("DELETE FROM " + keys.sql() + " WHERE " + condition);
    }

    /** Works out, in a temporary table, the changes that would make the mirror equal to these rows. Both must stand at one position of the stream. */
    public void compare() {
        database.execute("SET LOCAL work_mem = '64MB'; CREATE TEMP TABLE " + MENDS + " ON COMMIT DROP AS "
                + (key.isEmpty() ? differencesByContentSql() : differencesByKeySql()));
    }

    /** Takes all of the worked-out changes, or only the deletes, out of the repair. Returns the text of a SELECT of their keys. */
    public String postpone(boolean onlyDeletes) {
        database.execute(Sql.of("""
                CREATE TEMP TABLE postponed ON COMMIT DROP AS
                WITH taken AS (DELETE FROM ${mends} m WHERE ${which} RETURNING ${key} AS key) TABLE taken""")
                .with("mends", MENDS)
                .with("which", onlyDeletes ? StagedRows.DELETED : "true")
                .with("key", MirrorKeys.asText(mirror, "m")));
        return "TABLE pg_temp.postponed";
    }

    /** Counts the missing, extra and changed rows that the comparison has found, with a few of their keys. */
    public Differences differences() {
        String counts = key.isEmpty()
                ? "coalesce(sum(${copies}) FILTER (WHERE ${copies} > 0), 0), coalesce(-sum(${copies}) FILTER (WHERE ${copies} < 0), 0), 0, '{}'::text[]"
                : """
                count(*) FILTER (WHERE "freshet$missing"), count(*) FILTER (WHERE ${deleted}), count(*) FILTER (WHERE NOT "freshet$missing" AND NOT ${deleted}),
                ARRAY(SELECT left(ROW(${key})::text, 200) FROM ${mends} ORDER BY ${key} LIMIT ${examples})""";
        return database.query(
                        Sql.of("SELECT " + counts + " FROM ${mends}")
                                .with("copies", StagedRows.COPIES)
                                .with("deleted", StagedRows.DELETED)
                                .with("key", Sql.names(key))
                                .with("examples", Differences.EXAMPLES)
                                .with("mends", MENDS)
                                .text(),
                        (row, number) ->
                                new Differences(row.getLong(1), row.getLong(2), row.getLong(3), List.of((String[])
                                        row.getArray(4).getArray())))
                .get(0);
    }

    /** Applies the worked-out changes to the mirror and its log. The caller holds the source's lock. */
    public void repairMirror() {
        database.execute("ANALYZE " + MENDS + " (" + (key.isEmpty() ? StagedRows.COPIES : StagedRows.DELETED) + ")");
        if (key.isEmpty()) {
            staged.deleteOccurrences(MENDS);
            staged.insertOccurrences(MENDS);
        } else {
            staged.mergeByKey(MENDS);
        }
    }

    private String differencesByKeySql() {
        return Sql.of("""
                SELECT ${columns}, ${noCopy} AS ${deleted}, ${noRow} AS "freshet$missing"
                FROM ${keys} k LEFT JOIN ${rows} c ON ${copyKey} LEFT JOIN ${mirror} m ON ${mirrorKey}
                WHERE NOT (${noCopy} AND ${noRow}) AND ${differ}""")
                .with(
                        "columns",
                        Sql.list(
                                columns,
                                column -> key.contains(column.name())
                                        ? "coalesce(%s, %s) AS %s"
                                                .formatted(column.of("c"), column.of("k"), column.sql())
                                        : column.of("c")))
                .with("noCopy", "c.ctid IS NULL")
                .with("noRow", "m.ctid IS NULL")
                .with("deleted", StagedRows.DELETED)
                .with("keys", keys.sql())
                .with("rows", rows.sql())
                .with("mirror", mirror.sql())
                .with("copyKey", StagedRows.sameKeyCondition(mirror, "c", "k"))
                .with("mirrorKey", StagedRows.sameKeyCondition(mirror, "m", "k"))
                .with("differ", rowsDifferCondition())
                .text();
    }

    private String differencesByContentSql() {
        RowMatch match = new RowMatch(columns);
        return Sql.of("""
                SELECT ${grouped}, sum(${copies})::int AS ${copies}
                FROM (SELECT ${columns}, 1 AS ${copies} FROM ${rows} UNION ALL SELECT ${columns}, -1 FROM ${mirror}) both_sides
                GROUP BY ${grouping} HAVING sum(${copies}) <> 0""")
                .with("grouped", String.join(", ", match.grouped()))
                .with("copies", StagedRows.COPIES)
                .with("columns", TypedColumn.names(columns))
                .with("rows", rows.sql())
                .with("mirror", mirror.sql())
                .with("grouping", String.join(", ", match.grouping()))
                .text();
    }

    /** Returns the SQL condition that two rows differ in their bytes, which every type has, and which tell 1.0 from 1.00. */
    private String rowsDifferCondition() {
        return "NOT record_image_eq(ROW(%s), ROW(%s))"
                .formatted(Sql.list(columns, column -> column.of("c")), Sql.list(columns, column -> column.of("m")));
    }

    private static String tableNamePrefix(int sourceId) {
        return "copy_" + sourceId + "_";
    }
}
