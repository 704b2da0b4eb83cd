package dev.freshet.view.storage;

import dev.freshet.ErrorCode;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.tables.Replacement;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * The table that takes a view's place when its columns change, or when it is adopted from a materialized view.
 *
 * <p>A reader whose snapshot is older than a table's rows would find that table empty. So one transaction fills the table and commits. Once all older
 * snapshots have ended, the task brings its rows up to date and swaps it in.
 */
@Component
@RequiredArgsConstructor
public final class NextTables {
    /** How far the next table has come. */
    public enum Stage {
        UNFILLED,
        AWAITS_OLD_SNAPSHOTS,
        /** The task may rebuild the view, whether into its own table or into the next. */
        READY
    }

    /** The service's own transactions lock a view before they take their snapshot. A standby tells of its snapshots if it has hot_standby_feedback. */
    private static final String OLD_SNAPSHOTS = """
            SELECT FROM pg_class c, (
                SELECT backend_xmin FROM pg_stat_activity WHERE coalesce(datname = current_database(), true) AND usesysid IS NOT NULL
                  AND (usename, application_name) IS DISTINCT FROM (session_user, current_setting('application_name'))
                UNION ALL SELECT xmin FROM pg_replication_slots WHERE active AND slot_type = 'physical') oldest (snapshot)
            WHERE c.oid = %s::regclass AND age(snapshot) >= age(c.xmin)""";

    /**
     * The columns whose domain a task can store. Storing a value runs the domain's checks as the service, so its owner must be one whom the
     * service trusts. A check that was never validated, or NOT NULL, could refuse a value that the query rightly gives.
     */
    private static final String STORABLE_DOMAINS = """
            WITH RECURSIVE under (name, type) AS (
                SELECT attname::text, atttypid FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped
                UNION ALL SELECT name, typbasetype FROM under JOIN pg_type t ON t.oid = type AND typtype = 'd')
            SELECT name FROM under JOIN pg_type t ON t.oid = type JOIN pg_roles r ON r.oid = typowner GROUP BY name
            HAVING count(*) > 1 AND bool_and(CASE typtype
                WHEN 'd' THEN (r.rolsuper OR pg_has_role(r.oid, 'USAGE')) AND NOT (typnotnull AND ?)
                    AND NOT EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND NOT convalidated)
                ELSE typnamespace = 'pg_catalog'::regnamespace END)""";

    private final Database database;
    private final Locks locks;
    private final ViewTables tables;
    private final PlanIndexes indexes;
    private final ChangeLogs logs;
    private final Barriers barriers;
    private final Views views;

    /** In a task. Nobody can miss the rows of a view that has never had any. */
    public Stage stage(PlannedView planned, Baseline baseline) {
        View view = planned.view();
        if (tables.fits(planned) || (baseline.meaning() == null && !tables.isMaterializedView(view.table()))) {
            return Stage.READY;
        }
        return !isFilled(planned, baseline)
                ? Stage.UNFILLED
                : database.exists(OLD_SNAPSHOTS.formatted(
                                Sql.literal(view.nextTable().sql())))
                        ? Stage.AWAITS_OLD_SNAPSHOTS
                        : Stage.READY;
    }

    /** Refuses what the swap would refuse, and leaves nothing behind. */
    public void rehearse(PlannedView planned) {
        if (!onlyAddsColumns(planned)) {
            tryToReplace(planned);
        }
    }

    /** A task may be at work in the schema that the real table uses. */
    private void tryToReplace(PlannedView planned) {
        TableName next =
                new TableName(TableName.NEXT + "trial", planned.view().table().table());
        database.callAndRollBack(() -> {
            database.execute(planned.view().revision().entering());
            create(planned, next);
            new Replacement(database, locks, planned.view().table(), next).prepare(null, false);
            return true;
        });
    }

    /** Makes the table, empty, unless it has been filled for this very plan and nothing has moved the view since. */
    TableName open(PlannedView planned, Baseline baseline) {
        TableName next = planned.view().nextTable();
        if (!isFilled(planned, baseline)) {
            tables.dropNext(planned.view());
            create(planned, next);
            database.execute(
                    "COMMENT ON SCHEMA " + Sql.name(next.schema()) + " IS " + Sql.literal(purpose(planned, baseline)));
        }
        return next;
    }

    /** Readers wait only from the exchange to the commit. */
    void swapIn(PlannedView planned) {
        View view = planned.view();
        if (onlyAddsColumns(planned)
                && database.refusalOf(() -> tryToReplace(planned)).isPresent()) {
            widen(planned);
        } else {
            replace(planned);
        }
        logs.reshape(view.log(), planned.columns());
        tables.notifyOfChange(view);
        barriers.tableChanged(view.table(), "The columns of the view " + view.name() + " changed");
    }

    /** For a table to which something is bound that the service cannot make again, such as another role's view. Readers wait while the rows are copied. */
    private void widen(PlannedView planned) {
        View view = planned.view();
        List<TypedColumn> added = planned.columns()
                .subList(
                        database.columns(view.table().sql()).size(),
                        planned.columns().size());
        tables.lockAgainstReaders(view);
        database.execute("ALTER TABLE %1$s %2$s; DELETE FROM %1$s; INSERT INTO %1$s TABLE %3$s"
                .formatted(
                        view.table().sql(),
                        Sql.list(added, column -> "ADD " + column.definition()),
                        view.nextTable().sql()));
        tables.dropNext(view);
        indexes.onOwnTables(planned);
    }

    /** Not under a foreign key, whose action would reach the user's rows when those of the view are deleted. */
    private boolean onlyAddsColumns(PlannedView planned) {
        List<TypedColumn> old = planned.view().log().columns(database);
        return old.size() < planned.columns().size()
                && planned.columns().subList(0, old.size()).equals(old)
                && !tables.isMaterializedView(planned.view().table())
                && !database.exists("SELECT FROM pg_constraint WHERE confrelid = to_regclass("
                        + Sql.literal(planned.view().table().sql()) + ")");
    }

    private void replace(PlannedView planned) {
        View view = planned.view();
        TableName next = view.nextTable();
        if (tables.isMaterializedView(view.table())) {
            if (!views.isAdopting(view)) {
                throw ErrorCode.CONFLICT.error(
                        "The materialized view %s is not the one that was adopted, and may have another query. Revert the view %s, and adopt it again."
                                .formatted(view.table(), view.name()));
            }
            database.execute("""
                    CREATE TRIGGER %s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s FOR EACH STATEMENT
                    WHEN (coalesce(current_setting('freshet.schema_version', true), '') = '') EXECUTE FUNCTION freshet_capture.refuse_write()""".formatted(Replacement.GUARD, next.sql()));
        }
        if (!view.options().key().isEmpty()) {
            database.execute("ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s)"
                    .formatted(
                            next.sql(),
                            ViewKeys.name(view),
                            Sql.names(view.options().key())));
        }
        indexes.onOwnTables(planned, next);
        Replacement replacement = new Replacement(database, locks, view.table(), next);
        replacement.prepare(null, true);
        database.execute("ANALYZE " + next.sql());
        replacement.exchange(view.log().table());
    }

    private boolean isFilled(PlannedView planned, Baseline baseline) {
        return database.sql("SELECT obj_description(to_regnamespace(?), 'pg_namespace') IS NOT DISTINCT FROM ?")
                .params(planned.view().nextTable().schema(), purpose(planned, baseline))
                .query(Boolean.class)
                .single();
    }

    private static String purpose(PlannedView planned, Baseline baseline) {
        return "Freshet fills the next table of a view here. "
                + Sql.digest(
                        planned.view().version() + planned.structure() + planned.functions() + baseline.refreshedAt());
    }

    /** A column that has a domain keeps it, although the plan has its base type. */
    private void create(PlannedView planned, TableName next) {
        String old = planned.view().table().sql();
        List<String> storable = database.sql(STORABLE_DOMAINS)
                .params(old, planned.makesNull())
                .query((row, number) -> row.getString(1))
                .list();
        List<TypedColumn> declared = database.columns(old);
        List<TypedColumn> based = database.columnsWithoutDomains(old);
        database.execute("CREATE SCHEMA " + Sql.name(next.schema()));
        tables.createTable(
                next,
                planned.columns().stream()
                        .map(column -> storable.contains(column.name()) && based.contains(column)
                                ? declared.get(based.indexOf(column))
                                : column)
                        .toList());
    }
}
