package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.ChangeLogs;
import dev.freshet.plan.delta.Delta;
import dev.freshet.plan.delta.Evaluation;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.view.View;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.inspect.PlannedView;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Writes one view's rows, in its task's transaction: by INSERT, UPDATE and DELETE, which readers neither see in part nor wait
 * for. While another view reads it, every change goes to its change log too, also those of a rebuild.
 */
public final class StoredRows {
    /** Opens a view's rows for one task. */
    @Component
    public static final class Opener {
        private final ViewTables tables;
        private final PlanIndexes indexes;
        private final ChangeLogs logs;
        private final Barriers barriers;

        Opener(ViewTables tables, PlanIndexes indexes, ChangeLogs logs, Barriers barriers) {
            this.tables = tables;
            this.indexes = indexes;
            this.logs = logs;
            this.barriers = barriers;
        }

        public StoredRows open(PlannedView planned, UnappliedChanges unapplied) {
            Delta delta = planned.plan().delta();
            return new StoredRows(
                    tables,
                    indexes,
                    logs,
                    barriers,
                    planned,
                    unapplied,
                    delta == null ? null : delta.evaluation(unapplied));
        }
    }

    private final ViewTables tables;
    private final PlanIndexes indexes;
    private final ChangeLogs logs;
    private final Barriers barriers;
    private final PlannedView planned;
    private final View view;
    private final UnappliedChanges unapplied;
    private final @Nullable Evaluation evaluation;
    private final String names;

    private StoredRows(
            ViewTables tables,
            PlanIndexes indexes,
            ChangeLogs logs,
            Barriers barriers,
            PlannedView planned,
            UnappliedChanges unapplied,
            @Nullable Evaluation evaluation) {
        this.tables = tables;
        this.indexes = indexes;
        this.logs = logs;
        this.barriers = barriers;
        this.planned = planned;
        this.view = planned.view();
        this.unapplied = unapplied;
        this.evaluation = evaluation;
        this.names = TypedColumn.names(planned.columns());
    }

    /** For an attempt that may be rolled back: it builds on what this one has done, and leaves no trace in it. */
    public StoredRows fork() {
        return new StoredRows(
                tables,
                indexes,
                logs,
                barriers,
                planned,
                unapplied,
                evaluation == null ? null : evaluation.within(null));
    }

    /** Recomputes everything, and returns the number of rows. */
    public long rebuild() {
        tables.dropHidden(view);
        Delta delta = planned.plan().delta();
        String rows = delta == null ? view.revision().resolved() : delta.build(unapplied);
        long count = tables.hasColumnsOf(planned) ? replace("true", rows) : tables.swap(planned, rows);
        indexes.onOwnTables(planned);
        return count;
    }

    /** Recomputes the rows whose partition column meets a condition. */
    public long rebuild(UnaryOperator<String> region) {
        String within =
                region.apply(Sql.name(requireNonNull(planned.plan().following()).output()));
        Delta delta = planned.plan().delta();
        return replace(
                within,
                delta == null
                        ? "SELECT * FROM (%s) t WHERE %s"
                                .formatted(view.revision().resolved(), within)
                        : delta.rebuild(requireNonNull(evaluation), region));
    }

    /** Applies the delta, within a region or everywhere, and returns the number of rows that it wrote. */
    public long applyDelta(@Nullable UnaryOperator<String> region) {
        if (unapplied.changed().isEmpty()) {
            return 0;
        }
        Consumer<String> log =
                select -> logs.advance(view.log(), unapplied.execute(view.log().append(names, select)));
        return requireNonNull(planned.plan().delta())
                .apply(
                        requireNonNull(evaluation).within(region),
                        view.table(),
                        planned.columns(),
                        tables.hasUniqueIndex(view),
                        barriers.any(view.table()) ? log : null);
    }

    /** About how many rows the view and its hidden tables hold. */
    public long size() {
        return tables.rows(view);
    }

    private long replace(String condition, String rows) {
        String delete = "DELETE FROM %s WHERE %s".formatted(view.table().sql(), condition);
        String insert = "INSERT INTO %s %s".formatted(view.table().sql(), rows);
        if (!barriers.any(view.table())) {
            unapplied.execute(delete);
            return unapplied.execute(insert);
        }
        long gone = unapplied.execute("WITH gone AS (%s RETURNING *) %s"
                .formatted(delete, view.log().append(names, "SELECT -1, * FROM gone")));
        long came = unapplied.execute("WITH came AS (%s RETURNING *) %s"
                .formatted(insert, view.log().append(names, "SELECT 1, * FROM came")));
        logs.advance(view.log(), gone + came);
        return came;
    }
}
