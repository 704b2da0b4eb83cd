package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.log.ChangeLogs;
import dev.freshet.plan.delta.Delta;
import dev.freshet.plan.delta.rule.Evaluation;
import dev.freshet.plan.delta.rule.Workspace;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.View;
import dev.freshet.view.inspect.PlannedView;
import java.util.List;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Writes one view's rows, in its task's transaction: by INSERT, UPDATE and DELETE, which readers neither see in part nor wait
 * for. While another view or a topic reads it, every change goes to its change log too, also those of a rebuild.
 */
public final class StoredRows {
    /** Opens a view's rows for one task. */
    @Component
    @RequiredArgsConstructor
    public static final class Opener {
        private final ViewTables tables;
        private final PlanIndexes indexes;
        private final ChangeLogs logs;

        private final NextTables next;

        /** No step of it touches a row within the {@code retained} bounds. */
        public StoredRows open(
                PlannedView planned,
                Baseline baseline,
                Surroundings around,
                UnappliedChanges unapplied,
                List<Bounds> retained) {
            Delta delta = planned.plan().delta();
            return new StoredRows(
                    this,
                    planned,
                    baseline,
                    around,
                    unapplied,
                    retained,
                    delta == null ? null : delta.evaluation(unapplied));
        }
    }

    private final Opener opener;
    private final ViewTables tables;
    private final Baseline baseline;
    private final Surroundings around;
    private final PlannedView planned;
    private final View view;
    private final UnappliedChanges unapplied;
    private final @Nullable Evaluation evaluation;
    private final String names;
    private final List<Bounds> retained;

    private StoredRows(
            Opener opener,
            PlannedView planned,
            Baseline baseline,
            Surroundings around,
            UnappliedChanges unapplied,
            List<Bounds> retained,
            @Nullable Evaluation evaluation) {
        this.around = around;
        this.opener = opener;
        this.tables = opener.tables;
        this.baseline = baseline;
        this.retained = retained;
        this.planned = planned;
        this.view = planned.view();
        this.unapplied = unapplied;
        this.evaluation = evaluation;
        this.names = TypedColumn.names(planned.columns());
    }

    /** For an attempt that may be rolled back: it builds on what this one has done, and leaves no trace in it. */
    public StoredRows fork() {
        return new StoredRows(
                opener,
                planned,
                baseline,
                around,
                unapplied,
                retained,
                evaluation == null ? null : evaluation.within(null));
    }

    /** Recomputes everything, and returns the number of rows. */
    public long rebuild() {
        return rebuildBy(planned.plan().delta());
    }

    /** The same by the query alone, which leaves the view without its hidden tables. */
    public long rebuildByQuery() {
        return rebuildBy(null);
    }

    private long rebuildBy(@Nullable Delta delta) {
        tables.dropHidden(view);
        UnaryOperator<String> live = live(null);
        String rows = delta == null ? query(live) : delta.build(unapplied, live);
        if (tables.fits(planned)) {
            tables.dropNext(view);
            long count = replace(live == null ? "true" : live.apply(output()), rows);
            opener.indexes.onOwnTables(planned);
            return count;
        }
        long count = fillNext(rows);
        opener.next.swapIn(planned);
        return count;
    }

    /** Gives the table that is to take the view's place its first rows, and changes nothing else. */
    public long fillNextTable() {
        return fillNext(query(live(null)));
    }

    private long fillNext(String rows) {
        TableName next = opener.next.open(planned, baseline);
        write(next, "true", "SELECT * FROM (" + rows + ") computed" + carried(), false);
        return unapplied.number("SELECT count(*) FROM " + next.sql());
    }

    /** Recomputes the rows whose partition column meets a condition. */
    public long rebuild(UnaryOperator<String> region) {
        UnaryOperator<String> live = requireNonNull(live(region));
        Delta delta = planned.plan().delta();
        return replace(
                live.apply(output()), delta == null ? query(live) : delta.rebuild(requireNonNull(evaluation), live));
    }

    /** Computes newly retained ranges for the last time, from these rows of the followed table, and returns the number of the view's. With none, the view's rows stay as they are. */
    public long retain(List<Bounds> arriving, List<Bounds> earlier, @Nullable String followedRows) {
        UnaryOperator<String> region = newlyRetained(arriving, earlier);
        requireNonNull(planned.plan().delta()).forget(requireNonNull(evaluation), region);
        return followedRows == null
                ? 0
                : replace(region.apply(output()), within(planned.plan().overOtherRows(followedRows), region));
    }

    /** Brings newly retained ranges of a table in place up to its last changes, which {@code dropped} has. It must be a task's first step. */
    public long applyLast(List<Bounds> arriving, List<Bounds> earlier, Workspace dropped) {
        return apply((goneFirst, log) -> requireNonNull(planned.plan().delta())
                .applyLast(
                        requireNonNull(evaluation),
                        dropped,
                        newlyRetained(arriving, earlier),
                        view.table(),
                        planned.columns(),
                        goneFirst,
                        log));
    }

    /** The number of the view's rows within these bounds. */
    public long count(List<Bounds> bounds) {
        return unapplied.number("SELECT count(*) FROM %s WHERE %s"
                .formatted(view.table().sql(), Bounds.predicate(bounds, List.of(output()))));
    }

    private static UnaryOperator<String> newlyRetained(List<Bounds> arriving, List<Bounds> earlier) {
        return column -> "(%s AND %s IS NOT TRUE)"
                .formatted(Bounds.predicate(arriving, List.of(column)), Bounds.predicate(earlier, List.of(column)));
    }

    /** Applies the delta, within a region or everywhere, and returns the number of rows that it wrote. */
    public long applyDelta(@Nullable UnaryOperator<String> region) {
        if (unapplied.changed().isEmpty() && !planned.slides()) {
            return 0;
        }
        // Each recomputation stores its time, to the nanosecond.
        String build = baseline.costs().buildMillis() + " " + baseline.costs().queryMillis();
        return unapplied.withKeptPlans(
                build,
                () -> apply((goneFirst, log) -> requireNonNull(planned.plan().delta())
                        .apply(
                                requireNonNull(evaluation).within(live(region)),
                                view.table(),
                                planned.columns(),
                                goneFirst,
                                log)));
    }

    /** One of {@link Delta}'s ways to write the view. */
    private interface Application {
        long run(boolean goneFirst, Delta.@Nullable Log log);
    }

    private long apply(Application application) {
        boolean read = around.isRead();
        Delta.Log log = read || view.options().topic() != null
                ? new Delta.Log(read, select -> ChangeLogs.appending(view.log(), names, select))
                : null;
        Delta delta = requireNonNull(planned.plan().delta());
        // A row that keeps the query's own key is updated in place, and so never meets its old self in the primary key.
        List<String> key = view.options().key();
        boolean goneFirst = around.hasUniqueIndex()
                || (!key.isEmpty()
                        && delta.key(planned.columns())
                                .filter(own -> key.containsAll(own.columns()))
                                .isEmpty());
        long count = application.run(goneFirst, log);
        if (count > 0) {
            tables.notifyOfChange(view);
        }
        return count;
    }

    /** About how many rows the view and its hidden tables hold. */
    public long size() {
        return tables.rows(view);
    }

    /** The part of a region, or of all, that is not retained. Null for all. */
    private @Nullable UnaryOperator<String> live(@Nullable UnaryOperator<String> region) {
        return retained.isEmpty()
                ? region
                : column -> "(%s AND %s IS NOT TRUE)"
                        .formatted(
                                region == null ? "true" : region.apply(column),
                                Bounds.predicate(retained, List.of(column)));
    }

    /** The retained rows, for a table whose columns have other types since the source's changed. */
    private String carried() {
        return retained.isEmpty() || !tables.hasNamesOf(planned)
                ? ""
                : " UNION ALL SELECT %s FROM %s WHERE %s"
                        .formatted(
                                Sql.list(
                                        planned.columns(),
                                        column -> column.sql() + "::"
                                                + column.type().name()),
                                view.table().sql(),
                                Bounds.predicate(retained, List.of(output())));
    }

    private String query(@Nullable UnaryOperator<String> region) {
        return within(view.revision().resolved(), region);
    }

    private String within(String query, @Nullable UnaryOperator<String> region) {
        String timed = planned.readsClock() ? ClockReads.at(query, unapplied.instant()) : query;
        return region == null
                ? timed
                : "SELECT * FROM (%s) t (%s) WHERE %s".formatted(timed, names, region.apply(output()));
    }

    private String output() {
        return Sql.name(requireNonNull(planned.plan().following()).output());
    }

    /** Makes the view's rows that meet a condition equal to those of a SELECT, and returns their number. */
    private long replace(String condition, String rows) {
        boolean logged = view.options().topic() != null || around.isRead();
        long written = write(view.table(), condition, rows, logged);
        opener.logs.advance(view.log(), logged ? written : 0);
        if (written > 0) {
            tables.notifyOfChange(view);
        }
        return unapplied.number(
                "SELECT count(*) FROM %s WHERE %s".formatted(view.table().sql(), condition));
    }

    /** Returns the number of rows that it has inserted or deleted. */
    private long write(TableName table, String condition, String rows, boolean logged) {
        return unapplied.exists("SELECT FROM %s WHERE %s".formatted(table.sql(), condition))
                ? unapplied.number(difference(table, condition, rows, logged))
                : insert(table, rows, logged);
    }

    private long insert(TableName table, String rows, boolean logged) {
        String insert = "INSERT INTO %s %s".formatted(table.sql(), rows);
        return unapplied.execute(
                logged
                        ? "WITH came AS (%s RETURNING *) %s"
                                .formatted(insert, view.log().append(names, "SELECT 1, * FROM came"))
                        : insert);
    }

    /**
     * A statement that writes only the rows that differ, and gives their number. Whole rows are compared by their bytes, with the operator
     * {@code *<}. That needs no equality, matches NULL with NULL, and tells 1.0 from 1.00. The hash only spares the sort most such comparisons.
     * Of a row that stands three times and is wanted once, two go. All rows go before any comes, as a unique index needs.
     */
    private String difference(TableName table, String condition, String rows, boolean logged) {
        return Sql.of("""
                WITH difference AS MATERIALIZED (
                    SELECT whole, place, w FROM (
                        SELECT whole, place, w, sum(w) OVER alike AS net, row_number() OVER on_one_side - rank() OVER on_one_side AS before
                        FROM (
                            SELECT ROW(${names})::${view}, NULL::tid, 1 FROM (${rows}) wanted (${names})
                            UNION ALL
                            SELECT ROW(${names})::${view}, ctid, -1 FROM ${view} WHERE ${condition}) sides (whole, place, w)
                        WINDOW alike AS (PARTITION BY ${hash} ORDER BY whole USING *< RANGE CURRENT ROW),
                            on_one_side AS (PARTITION BY ${hash} ORDER BY whole USING *<, w)) counted
                    WHERE before < net * w),
                gone AS (DELETE FROM ${view} WHERE ctid IN (SELECT place FROM difference WHERE w < 0) AND ${condition} RETURNING 1),
                came AS (INSERT INTO ${view} SELECT (whole).* FROM difference WHERE w > 0 AND (SELECT count(*) FROM gone) >= 0)${logged}
                SELECT count(*) FROM difference""")
                .with("hash", new RowMatch(planned.columns()).hashOf("(whole)"))
                .with("names", names)
                .with("view", table.sql())
                .with("rows", rows)
                .with("condition", "(" + condition + ")")
                .with(
                        "logged",
                        logged
                                ? ", logged AS (%s)"
                                        .formatted(view.log().append(names, "SELECT w, (whole).* FROM difference"))
                                : "")
                .text();
    }
}
