package dev.freshet.mirror.rows;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A temporary table through which rows reach a mirror. Each table holds its locks until the commit, even when it is dropped, and
 * PostgreSQL's lock table is small. So a transaction makes one for each list of columns, and empties it for the next rows.
 */
public final class StagingTable {
    /** Making a table takes as long as reading some thousand values from a statement's text. */
    private static final int INLINE_CELLS = 10_000;

    private static final int INLINE_CHARACTERS = 500_000;

    /**
     * A FROM item that holds a few rows of a keyed mirror in its own text, and so leaves no dead rows in the catalog. Reading it fails if two have one key.
     *
     * @param rows each has the mirror's columns, and then whether it is deleted
     */
    static Optional<String> inline(Mirror mirror, List<List<@Nullable String>> rows) {
        List<TypedColumn> columns = mirror.definition().typed();
        if ((long) rows.size() * columns.size() > INLINE_CELLS
                || !columns.stream().map(TypedColumn::type).allMatch(StagingTable::isReadAlikeByCast)
                || hasPaddedKey(mirror, rows)
                || rows.stream()
                                .flatMap(List::stream)
                                .mapToLong(value -> value == null
                                        ? 0
                                        : value.indexOf('\0') < 0 ? value.length() : INLINE_CHARACTERS)
                                .sum()
                        >= INLINE_CHARACTERS) {
            return Optional.empty();
        }
        return Optional.of(Sql.of("""
                (SELECT * FROM (
                   SELECT *, count(*) OVER (PARTITION BY ${key}) AS "freshet$twins"
                   FROM (SELECT ${typed}, ${deleted}::boolean FROM unnest(${arrays}) t (${names}, ${deleted})) t) t
                 WHERE "freshet$twins" = 1 OR freshet.inconsistent('One key is written in two ways')) stage""")
                .with("key", Sql.names(mirror.key()))
                .with(
                        "typed",
                        Sql.list(
                                columns,
                                column -> column.sql() + "::"
                                        + unbounded(column.type()).sql() + " AS " + column.sql()))
                .with("deleted", StagedRows.DELETED)
                .with(
                        "arrays",
                        IntStream.rangeClosed(0, columns.size())
                                .mapToObj(at -> Sql.array(
                                        rows.stream().map(row -> row.get(at)).toList()))
                                .collect(joining(", ")))
                .with("names", TypedColumn.names(columns))
                .text());
    }

    /**
     * Returns whether a cast reads a type's text exactly as COPY does. A cast cuts a value that is too long, where COPY refuses it. That may
     * happen inside a domain or an array, and to bits. COPY also reads 5 in an interval of hours as five hours.
     */
    private static boolean isReadAlikeByCast(ColumnType type) {
        return type.name().equals(type.underlying())
                && !type.name().startsWith("interval ")
                && (type.isString()
                        || type.isShort()
                        || type.isJson()
                        || type.name().equals("bytea"));
    }

    /** Returns whether a varchar key ends in a blank. Blanks past its length are cut off when it is stored, so a delete would not find the row. */
    private static boolean hasPaddedKey(Mirror mirror, List<List<@Nullable String>> rows) {
        List<TypedColumn> columns = mirror.definition().typed();
        return mirror.key().stream()
                .map(mirror.definition().names()::indexOf)
                .filter(at -> columns.get(at).type().base().equals("character varying"))
                .anyMatch(at -> rows.stream()
                        .anyMatch(row -> requireNonNullElse(row.get(at), "").endsWith(" ")));
    }

    /** Returns a string type without its length, which is checked when the value is stored. */
    private static ColumnType unbounded(ColumnType type) {
        String name = !type.isString() ? type.name() : type.base().equals("character") ? "bpchar" : type.base();
        return new ColumnType(name, type.collation(), type.deterministic(), name, type.enumerated());
    }

    /** Copies rows into an emptied staging table with these columns, and returns its name. */
    public static String fill(Database database, String columns, CopyRows rows) {
        String table = createOrEmpty(database, columns);
        database.copy(table, rows);
        return table;
    }

    /** Creates or empties the transaction's staging table with these columns, and returns its name. */
    public static String createOrEmpty(Database database, String columns) {
        String table = "pg_temp." + Sql.name("stage_" + Sql.digest(columns));
        database.execute(
                Sql.of("CREATE TEMP TABLE IF NOT EXISTS ${stage} (${columns}) ON COMMIT DROP; TRUNCATE ${stage}")
                        .with("stage", table)
                        .with("columns", columns));
        return table;
    }
}
