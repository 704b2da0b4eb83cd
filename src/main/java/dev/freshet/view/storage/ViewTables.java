package dev.freshet.view.storage;

import dev.freshet.ErrorCode;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.View;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.tables.Replacement;
import java.util.List;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Makes and drops the tables of a view. Nothing that a user has put on one is ever dropped with it. */
@Component
@RequiredArgsConstructor
public final class ViewTables {

    private final Database database;
    private final Locks locks;
    private final ChangeLogs logs;

    public void refuseTaken(TableName table) {
        if (database.hasRelation(table)) {
            throw ErrorCode.NAME_TAKEN.error(table
                    + (isMaterializedView(table)
                            ? " is a materialized view. Adopt it, or choose another name."
                            : " exists, and the service did not create it. Choose another name."));
        }
    }

    /** A view that is being adopted has one in its table's place until its first build. */
    public boolean isMaterializedView(TableName table) {
        return database.exists(
                "SELECT FROM pg_class WHERE relkind = 'm' AND oid = to_regclass(" + Sql.literal(table.sql()) + ")");
    }

    public ChangeLog createLog(List<TypedColumn> columns) {
        return logs.create(columns);
    }

    public void create(View view, List<TypedColumn> columns) {
        if (!isMaterializedView(view.table())) {
            MadeObjects.makeSchema(database, view.table().schema());
            createTable(view.table(), columns);
        }
        database.execute("CREATE TABLE " + view.lock().sql() + " ()");
    }

    /** It has none while its adoption has not ended, or if a user has dropped that table. */
    public boolean hasTable(View view) {
        return database.exists("SELECT FROM pg_class WHERE relkind = 'r' AND oid = to_regclass("
                + Sql.literal(view.table().sql()) + ")");
    }

    /** The table that its readers see. */
    public void drop(View view) {
        if (hasTable(view)) {
            refuseDependents(view);
            locks.lockExclusively(view.table());
            database.execute("DROP TABLE " + view.table().sql());
        }
    }

    /** The indexes stay, since readers may have come to rely on any of them. */
    public void disown(View view) {
        String table = "to_regclass(" + Sql.literal(view.table().sql()) + ")";
        if (database.exists("SELECT WHERE starts_with(obj_description(%s, 'pg_class'), %s)"
                .formatted(table, Sql.literal(Replacement.OWN_COMMENT)))) {
            database.execute("COMMENT ON TABLE " + view.table().sql() + " IS NULL");
        }
        for (String index : database.texts(
                "SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = %s AND starts_with(relname, '%s')"
                        .formatted(table, Index.PREFIX))) {
            database.execute("ALTER INDEX %s RENAME TO %s"
                    .formatted(
                            new TableName(view.table().schema(), index).sql(),
                            Sql.name(Sql.fit(view.table().table() + "_" + index.substring(Index.PREFIX.length())))));
        }
    }

    /** All its other tables. */
    public void dropOwn(View view) {
        dropHidden(view);
        dropNext(view);
        database.execute("DROP TABLE " + view.lock().sql());
        logs.drop(view.log());
    }

    public void dropNext(View view) {
        database.execute("DROP SCHEMA IF EXISTS " + Sql.name(view.nextTable().schema()) + " CASCADE");
    }

    /** Nobody reads a hidden table but the view's own task, so these can go by DROP. */
    void dropHidden(View view) {
        List<String> hidden = database.texts("""
                SELECT oid::regclass::text FROM pg_class
                WHERE relnamespace = 'freshet_data'::regnamespace AND relkind = 'r' AND relname >= ?::name AND relname < ?::name""", view.hiddenPrefix(), view.hiddenPrefix() + "z");
        if (!hidden.isEmpty()) {
            database.execute("DROP TABLE " + String.join(", ", hidden));
        }
    }

    /** As of the last ANALYZE of each. */
    long rows(View view) {
        return database.sql("""
                SELECT coalesce(sum(greatest(reltuples, 0)), 0)::bigint FROM pg_class
                WHERE oid = ?::regclass OR (relnamespace = 'freshet_data'::regnamespace AND relkind = 'r' AND relname >= ?::name AND relname < ?::name)""")
                .params(view.table().sql(), view.hiddenPrefix(), view.hiddenPrefix() + "z")
                .query(Long.class)
                .single();
    }

    /** Whether the plan can write the view's table as it is. A column may have a domain over the type that the plan has. */
    public boolean fits(PlannedView planned) {
        TableName table = planned.view().table();
        List<TypedColumn> declared = database.columns(table.sql());
        List<TypedColumn> wanted = planned.columns();
        List<TypedColumn> based = declared.equals(wanted) ? declared : database.columnsWithoutDomains(table.sql());
        return declared.size() == wanted.size()
                && IntStream.range(0, wanted.size())
                        .allMatch(at -> wanted.get(at).equals(declared.get(at))
                                || wanted.get(at).equals(based.get(at)))
                && planned.view().log().columns(database).equals(wanted)
                && !isMaterializedView(table);
    }

    boolean hasNamesOf(PlannedView planned) {
        return TypedColumn.names(database.columns(planned.view().table().sql()))
                .equals(TypedColumn.names(planned.columns()));
    }

    /** Tells listeners with the commit, once however often it is called. */
    void notifyOfChange(View view) {
        if (view.options().notifies()) {
            database.later("SELECT pg_notify('freshet', ?)", view.name());
        }
    }

    /** Refuses to drop a table that others have built on. Its indexes, triggers and grants go with it. */
    public void refuseDependents(View view) {
        List<String> dependents = database.texts("""
                SELECT DISTINCT CASE WHEN r.rulename = '_RETURN' THEN 'view ' || r.ev_class::regclass ELSE pg_describe_object(d.classid, d.objid, 0) END
                FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
                JOIN pg_class c ON c.oid = to_regclass(?)
                WHERE (d.refclassid, d.refobjid) IN ((c.tableoid, c.oid), ('pg_type'::regclass, c.reltype)) AND d.deptype = 'n'
                  AND NOT EXISTS (SELECT FROM pg_depend own WHERE (own.classid, own.objid, own.refobjid) = (d.classid, d.objid, d.refobjid) AND own.deptype = 'a')
                ORDER BY 1""", view.table().sql());
        if (!dependents.isEmpty() && hasTable(view)) {
            throw ErrorCode.VIEW_IN_USE.error("Dropping %s would take with it: %s. Drop those first."
                    .formatted(view.table(), String.join(", ", dependents)));
        }
    }

    void lockAgainstReaders(View view) {
        locks.lockAgainstReaders(List.of(view.table(), view.log().table()));
    }

    /** Room on a page keeps an update out of the indexes. By default, vacuum would let the table grow by a fifth. */
    void createTable(TableName table, List<TypedColumn> columns) {
        database.execute("CREATE TABLE %s (%s) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.05)"
                .formatted(table.sql(), Sql.list(columns, TypedColumn::definition)));
    }
}
