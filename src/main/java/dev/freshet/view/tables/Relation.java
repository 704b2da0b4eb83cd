package dev.freshet.view.tables;

import dev.freshet.Resources;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.DataClassRowMapper;

/**
 * A table, a view or a materialized view, as the statements that make it again.
 *
 * @param query null for a table
 * @param options its storage parameters, as they stand in {@code WITH (...)}
 * @param owned whether the service's role has its owner's rights
 */
record Relation(
        TableName name,
        Kind kind,
        String owner,
        boolean owned,
        boolean populated,
        @Nullable String query,
        @Nullable String options) {
    private static final String ATTACHMENTS = Resources.text("view/attachments.sql");
    private static final String BOUND = Resources.text("view/bound.sql");

    /** A longer chain of views can only be a cycle. */
    private static final String WITH_READERS = """
            WITH RECURSIVE reading (oid, depth) AS (
                SELECT ${relation}::regclass::oid, 0
                UNION
                SELECT r.ev_class, depth + 1 FROM reading JOIN pg_class c USING (oid)
                JOIN pg_depend d ON (d.refclassid, d.refobjid) IN ((c.tableoid, c.oid), ('pg_type'::regclass, c.reltype))
                JOIN pg_rewrite r ON (r.tableoid, r.oid) = (d.classid, d.objid) AND r.rulename = '_RETURN' AND r.ev_class <> c.oid WHERE depth < 100)
            SELECT n.nspname, c.relname, c.relkind, c.relowner::regrole::text, pg_has_role(c.relowner, 'USAGE'), c.relispopulated,
                CASE WHEN depth > 0 THEN rtrim(pg_get_viewdef(c.oid), ';') END,
                (SELECT string_agg(format('%I = %L', option_name, option_value), ', ') FROM pg_options_to_table(c.reloptions))
            FROM (SELECT oid, max(depth) AS depth FROM reading GROUP BY oid) reading JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace
            ORDER BY depth, c.oid""";

    enum Kind {
        TABLE,
        VIEW,
        MATERIALIZED_VIEW;

        String sql() {
            return name().replace('_', ' ');
        }
    }

    /** {@code late} says that it must wait until the old relation is gone. */
    record Attachment(String what, String statement, boolean late) {}

    /** A function or another table's policy that is bound to the relation. With no {@code binding}, it cannot be carried over. {@code policed} is a policy's table. */
    record Bound(
            String what,
            String freeing,
            @Nullable String binding,
            @Nullable String policed) {}

    /** The relation, and then the views that read it at any depth, each after those that it reads. */
    static List<Relation> withReaders(Database database, TableName name) {
        return qualifying(
                database,
                () -> database.query(
                        Sql.of(WITH_READERS)
                                .with("relation", Sql.literal(name.sql()))
                                .text(),
                        (row, number) -> new Relation(
                                new TableName(row.getString(1), row.getString(2)),
                                row.getString(3).equals("v")
                                        ? Kind.VIEW
                                        : row.getString(3).equals("m") ? Kind.MATERIALIZED_VIEW : Kind.TABLE,
                                row.getString(4),
                                row.getBoolean(5),
                                row.getBoolean(6),
                                row.getString(7),
                                row.getString(8))));
    }

    /** For a successor of this kind and with these columns. With no {@code storage} parameters, it gets this one's. */
    List<Attachment> attachments(
            Database database, Kind successor, List<TypedColumn> columns, @Nullable List<String> storage) {
        return qualifying(
                database,
                () -> database.query(
                        Sql.of(ATTACHMENTS)
                                .with("relation", Sql.literal(name.sql()))
                                .with("kind", Sql.literal(successor.sql()))
                                .with(
                                        "columns",
                                        Sql.array(columns.stream()
                                                .map(TypedColumn::name)
                                                .toList()))
                                .with("options", storage == null ? "NULL" : Sql.array(storage))
                                .with("ours", Sql.literal("^" + Index.PREFIX + "([0-9a-f]{16}|key_[0-9]+)$"))
                                .with("guard", Sql.literal(Replacement.GUARD))
                                .with("comment", Sql.literal(Replacement.OWN_COMMENT))
                                .text(),
                        new DataClassRowMapper<>(Attachment.class)));
    }

    List<Bound> bound(Database database) {
        return qualifying(
                database,
                () -> database.query(
                        Sql.of(BOUND).with("relation", Sql.literal(name.sql())).text(),
                        new DataClassRowMapper<>(Bound.class)));
    }

    String describe() {
        return "the " + kind.sql().toLowerCase(Locale.ROOT) + " " + name;
    }

    /** PostgreSQL prints a name with its schema unless that is on the path. Rolling back also frees the locks that printing takes. */
    private static <T> T qualifying(Database database, Supplier<T> reading) {
        return database.callAndRollBack(() -> {
            database.execute("SET LOCAL search_path = pg_catalog");
            return reading.get();
        });
    }
}
