package dev.freshet.mirror;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import java.util.List;

/** Writes a table of staged rows into a mirror, and into its change log if a view reads it. */
final class StagedRows {
    /** In the stage of a keyed mirror: whether the key's row goes. */
    static final String DELETED = "\"freshet$deleted\"";

    /** In the stage of a keyless one: how many copies of the row come, or below 0, go. */
    static final String COPIES = "\"freshet$copies\"";

    private final Database database;
    private final ChangeLogs logs;
    private final Mirror mirror;
    private final List<TypedColumn> columns;
    private final String names;

    StagedRows(Database database, ChangeLogs logs, Mirror mirror) {
        this.database = database;
        this.logs = logs;
        this.mirror = mirror;
        this.columns = mirror.definition().typed();
        this.names = TypedColumn.names(columns);
    }

    static String sameKey(Mirror mirror, String left, String right) {
        return Sql.all(
                mirror.definition().key(),
                column -> left + "." + Sql.name(column) + " = " + right + "." + Sql.name(column));
    }

    /** Computes the generated columns of the staged rows that meet a condition. */
    void generate(String stage, String condition) {
        List<ColumnDefinition> generated = mirror.definition().columns().stream()
                .filter(column -> column.generated() != null)
                .toList();
        if (!generated.isEmpty()) {
            database.execute("UPDATE " + stage + " SET "
                    + Sql.list(generated, column -> Sql.name(column.name()) + " = (" + column.generated() + ")")
                    + " WHERE " + condition);
        }
    }

    /** Each key is looked up once, in the index's order, for the log too. */
    void byKey(String stage, boolean logged) {
        String changes = Sql.of("""
                WITH found AS MATERIALIZED (
                  SELECT * FROM (SELECT * FROM ${stage} ORDER BY ${key}) s LEFT JOIN LATERAL (
                    SELECT ctid AS "freshet$place"${oldRow} FROM ${mirror} m WHERE ${sameKey} OFFSET 0) m ON true),
                gone AS (DELETE FROM ${mirror} WHERE ctid = ANY (ARRAY(SELECT "freshet$place" FROM found WHERE "freshet$deleted" AND "freshet$place" IS NOT NULL))),
                changed AS (UPDATE ${mirror} m SET ${assignments} FROM found s WHERE m.ctid = s."freshet$place" AND NOT s."freshet$deleted"),
                came AS (INSERT INTO ${mirror} (${columns}) SELECT ${columns} FROM found WHERE "freshet$place" IS NULL AND NOT "freshet$deleted")
                """)
                .with("mirror", mirror.name().sql())
                .with("stage", stage)
                .with("key", Sql.names(mirror.definition().key()))
                .with("oldRow", logged ? ", coalesce(m.*) AS \"freshet$old\"" : "")
                .with("sameKey", sameKey(mirror, "m", "s"))
                .with("assignments", Sql.list(columns, column -> column.sql() + " = " + column.of("s")))
                .with("columns", names)
                .text();
        String weighted = Sql.of("""
                SELECT -1, ${oldColumns} FROM found WHERE "freshet$place" IS NOT NULL
                UNION ALL SELECT 1, ${columns} FROM found WHERE NOT "freshet$deleted\"""")
                .with("oldColumns", Sql.list(columns, column -> column.of("(\"freshet$old\")")))
                .with("columns", names)
                .text();
        logs.advance(
                mirror.log(), database.execute(changes + (logged ? mirror.log().append(names, weighted) : "SELECT")));
    }

    /** Returns how many of the copies that go were found. */
    long takeCopies(String stage, boolean logged) {
        RowMatch match = new RowMatch(columns);
        // Of rows that are equal, one that also looks the same goes first.
        boolean exact = columns.stream()
                .allMatch(column -> column.type().isExact() || !column.type().hasEquality());
        String delete = Sql.of("""
                DELETE FROM ${mirror} WHERE ctid = ANY (ARRAY(
                  SELECT found.ctid FROM (SELECT * FROM ${stage} WHERE ${copies} < 0 OFFSET 0) s,
                  LATERAL (SELECT ctid FROM ${mirror} m WHERE ${equivalent} ${order} LIMIT -s.${copies}) found))""")
                .with("mirror", mirror.name().sql())
                .with("stage", stage)
                .with("copies", COPIES)
                .with("equivalent", match.equivalent("m", "s"))
                .with("order", exact ? "" : "ORDER BY (" + match.identical("m", "s") + ") DESC")
                .text();
        long gone = database.execute(
                logged
                        ? "WITH gone AS (%s RETURNING %s) %s"
                                .formatted(delete, names, mirror.log().append(names, "SELECT -1, * FROM gone"))
                        : delete);
        logs.advance(mirror.log(), logged ? gone : 0);
        return gone;
    }

    void addCopies(String stage, boolean logged) {
        add(stage + ", generate_series(1, " + COPIES + ") \"freshet$copy\"", logged);
    }

    /** Adds all the rows of a FROM clause. */
    void add(String from, boolean logged) {
        String came = names + " FROM " + from;
        database.execute("INSERT INTO %s (%s) SELECT %s".formatted(mirror.name().sql(), names, came));
        if (logged) {
            logs.advance(mirror.log(), database.execute(mirror.log().append(names, "SELECT 1, " + came)));
        }
    }
}
