package dev.freshet.mirror.rows;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes a table of staged rows into a mirror, and into its change log if a view reads it. The log gets the key and the columns that views use, and NULL in the others.
 * A view that comes to use another is defined under the source's lock and then built, so it never reads a row that was logged without it.
 */
public final class StagedRows {
    /** In the stage of a keyed mirror: whether the key's row goes. */
    static final String DELETED = "\"freshet$deleted\"";

    /** In the stage of a keyless one: how many occurrences of the row come, or below 0, go. */
    static final String COPIES = "\"freshet$copies\"";

    private final Database database;
    private final ChangeLogs logs;
    private final Mirror mirror;
    private final List<TypedColumn> columns;
    private final String names;
    private final DependentViews views;

    public StagedRows(Database database, ChangeLogs logs, DependentViews views, Mirror mirror) {
        this.views = views;
        this.database = database;
        this.logs = logs;
        this.mirror = mirror;
        this.columns = mirror.definition().typed();
        this.names = TypedColumn.names(columns);
    }

    public static String sameKeyCondition(Mirror mirror, String left, String right) {
        return Sql.all(mirror.key(), column -> left + "." + Sql.name(column) + " = " + right + "." + Sql.name(column));
    }

    /** Computes the generated columns of the staged rows that meet a condition. */
    void computeGeneratedColumns(String stage, String condition) {
        List<ColumnDefinition> generated = mirror.columns().stream()
                .filter(column -> column.generated() != null)
                .toList();
        if (!generated.isEmpty()) {
            database.execute("UPDATE " + stage + " SET "
                    + Sql.list(generated, column -> Sql.name(column.name()) + " = (" + column.generated() + ")")
                    + " WHERE " + condition);
        }
    }

    /** Inserts, updates and deletes the mirror's rows as the staged ones say, and logs that. An update that changes nothing which views use is not logged. */
    void mergeByKey(String stage) {
        List<TypedColumn> logged = loggedColumns();
        String changes = Sql.of("""
                WITH found AS MATERIALIZED (
                  SELECT * FROM (SELECT * FROM ${stage} ORDER BY ${key}) s LEFT JOIN LATERAL (
                    SELECT ctid AS "freshet$place" FROM ${mirror} m WHERE ${sameKey} OFFSET 0) m ON true),
                gone AS (DELETE FROM ${mirror} WHERE ctid = ANY (ARRAY(SELECT "freshet$place" FROM found WHERE "freshet$deleted" AND "freshet$place" IS NOT NULL))),
                changed AS (UPDATE ${mirror} m SET ${assignments} FROM found s WHERE m.ctid = s."freshet$place" AND NOT s."freshet$deleted"),
                came AS (INSERT INTO ${mirror} (${columns}) SELECT ${columns} FROM found WHERE "freshet$place" IS NULL AND NOT "freshet$deleted")
                """)
                .with("mirror", mirror.sql())
                .with("stage", stage)
                .with("key", Sql.names(mirror.key()))
                .with("sameKey", sameKeyCondition(mirror, "m", "s"))
                .with("assignments", Sql.list(columns, column -> column.sql() + " = " + column.of("s")))
                .with("columns", names)
                .text();
        // The statement does not see its own writes, so it still finds the old row.
        String weighted = Sql.of("""
                SELECT pair.* FROM found s LEFT JOIN LATERAL (SELECT ${logged} FROM ${mirror} WHERE ctid = s."freshet$place" OFFSET 0) m ON true,
                    LATERAL (SELECT -1, ${old} WHERE s."freshet$place" IS NOT NULL UNION ALL SELECT 1, ${new} WHERE NOT s."freshet$deleted") pair
                WHERE s."freshet$deleted" OR NOT record_image_eq(ROW(${old}), ROW(${new}))""")
                .with("logged", TypedColumn.names(logged))
                .with("mirror", mirror.sql())
                .with("old", Sql.list(logged, column -> column.of("m")))
                .with("new", Sql.list(logged, column -> column.of("s")))
                .text();
        logs.advance(
                mirror.log(),
                database.execute(changes
                        + (logged.isEmpty() ? "SELECT" : mirror.log().append(TypedColumn.names(logged), weighted))));
    }

    /** Puts the rows of a COPY in place of those that meet a condition on the key. */
    public void replace(String condition, Supplier<byte @Nullable []> copied) {
        String stage = StagingTable.createOrEmpty(
                database, Sql.list(columns, TypedColumn::definition) + ", " + DELETED + " boolean DEFAULT false");
        database.copy(stage + " (" + names + ")", copied);
        database.execute(Sql.of("""
                        INSERT INTO ${stage} (${key}, ${deleted})
                        SELECT ${key}, true FROM ${mirror} m WHERE ${condition} AND NOT EXISTS (SELECT FROM ${stage} s WHERE ${sameKey})""")
                .with("stage", stage)
                .with("key", Sql.names(mirror.key()))
                .with("deleted", DELETED)
                .with("mirror", mirror.sql())
                .with("condition", condition)
                .with("sameKey", sameKeyCondition(mirror, "m", "s")));
        mergeByKey(stage);
    }

    /** Deletes from a mirror with no key as many occurrences of each row as the staged counts say, and returns how many it found. */
    long deleteOccurrences(String stage) {
        RowMatch match = new RowMatch(columns);
        // Of rows that are equal, one that also looks the same goes first.
        boolean exact = columns.stream()
                .allMatch(column -> column.type().isExact() || !column.type().hasEquality());
        return remove(Sql.of("""
                SELECT found.ctid FROM (SELECT * FROM ${stage} WHERE ${copies} < 0 OFFSET 0) s,
                LATERAL (SELECT ctid FROM ${mirror} m WHERE ${equivalent} ${order} LIMIT -s.${copies}) found""")
                .with("mirror", mirror.sql())
                .with("stage", stage)
                .with("copies", COPIES)
                .with("equivalent", match.equivalent("m", "s"))
                .with("order", exact ? "" : "ORDER BY (" + match.identical("m", "s") + ") DESC")
                .text());
    }

    /** Deletes the rows whose ctids a SELECT gives, and returns their number. */
    public long remove(String places) {
        String logged = TypedColumn.names(loggedColumns());
        String delete = "DELETE FROM " + mirror.sql() + " WHERE ctid = ANY (ARRAY(" + places + "))";
        long gone = database.execute(
                logged.isEmpty()
                        ? delete
                        : "WITH gone AS (%s RETURNING %s) %s"
                                .formatted(delete, logged, mirror.log().append(logged, "SELECT -1, * FROM gone")));
        logs.advance(mirror.log(), logged.isEmpty() ? 0 : gone);
        return gone;
    }

    /** Inserts into a mirror with no key as many occurrences of each row as the staged counts say. */
    void insertOccurrences(String stage) {
        add(stage + ", generate_series(1, " + COPIES + ") \"freshet$copy\"");
    }

    /** Whether rows are whole as they come, and so need no stage. */
    boolean hasNoGeneratedColumns() {
        return mirror.columns().stream().allMatch(column -> column.generated() == null);
    }

    /** Adds rows to the mirror and its log by COPY, with no staging table. It fails if the mirror has one of their keys. */
    void copyIn(List<List<@Nullable String>> rows) {
        CopyRows copied = new CopyRows();
        for (List<@Nullable String> row : rows) {
            row.forEach(copied::add);
            copied.endRow();
        }
        database.copy(mirror.sql() + " (" + names + ")", copied);
        List<TypedColumn> logged = loggedColumns();
        List<Integer> places = logged.stream().map(columns::indexOf).toList();
        if (!logged.isEmpty()) {
            logs.addAll(
                    mirror.log(),
                    TypedColumn.names(logged),
                    rows,
                    (row, cells) -> places.forEach(at -> cells.add(row.get(at))));
        }
    }

    /** Adds all the rows of a FROM clause. That is read twice, and so must not read the mirror. */
    public void add(String from) {
        database.execute("INSERT INTO %s (%s) SELECT %s FROM %s".formatted(mirror.sql(), names, names, from));
        String logged = TypedColumn.names(loggedColumns());
        if (!logged.isEmpty()) {
            logs.advance(
                    mirror.log(),
                    database.execute(mirror.log().append(logged, "SELECT 1, " + logged + " FROM " + from)));
        }
    }

    /** Returns the columns that go to the change log: the key and those that views use. There are none if no view reads the mirror. */
    private List<TypedColumn> loggedColumns() {
        return views.usedColumns(mirror.name())
                .map(used -> columns.stream()
                        .filter(column ->
                                used.test(column.name()) || mirror.key().contains(column.name()))
                        .toList())
                .map(wanted -> wanted.isEmpty() ? columns.subList(0, 1) : wanted)
                .orElse(List.of());
    }
}
