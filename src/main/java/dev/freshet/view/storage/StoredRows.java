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

        public StoredRows open(PlannedView planned, UnappliedChanges pending) {
            return new StoredRows(
                    this,
                    planned,
                    pending,
                    planned.plan().delta() == null
                            ? null
                            : planned.plan().delta().pass(pending));
        }
    }

    private final Opener services;
    private final PlannedView planned;
    private final View view;
    private final UnappliedChanges pending;
    private final @Nullable Evaluation pass;
    private final String names;

    private StoredRows(Opener services, PlannedView planned, UnappliedChanges pending, @Nullable Evaluation pass) {
        this.services = services;
        this.planned = planned;
        this.view = planned.view();
        this.pending = pending;
        this.pass = pass;
        this.names = TypedColumn.names(planned.columns());
    }

    /** For an attempt that may be rolled back: it builds on what this one has done, and leaves no trace in it. */
    public StoredRows fork() {
        return new StoredRows(services, planned, pending, pass == null ? null : pass.within(null));
    }

    /** Recomputes everything, and returns the number of rows. */
    public long rebuild() {
        services.tables.dropHidden(view);
        Delta delta = planned.plan().delta();
        String rows = delta == null ? view.revision().resolved() : delta.build(pending);
        long count =
                services.tables.hasColumnsOf(planned) ? replace("true", rows) : services.tables.swap(planned, rows);
        services.indexes.onOwnTables(planned);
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
                        : delta.rebuild(requireNonNull(pass), region));
    }

    /** Applies the delta, within a region or everywhere, and returns the number of rows that it wrote. */
    public long applyDelta(@Nullable UnaryOperator<String> region) {
        if (pending.changed().isEmpty()) {
            return 0;
        }
        Consumer<String> log = select ->
                services.logs.advance(view.log(), pending.execute(view.log().append(names, select)));
        return requireNonNull(planned.plan().delta())
                .apply(
                        requireNonNull(pass).within(region),
                        view.table(),
                        planned.columns(),
                        services.tables.hasUniqueIndex(view),
                        services.barriers.any(view.table()) ? log : null);
    }

    /** About how many rows the view and its hidden tables hold. */
    public long size() {
        return services.tables.rows(view);
    }

    private long replace(String condition, String rows) {
        String delete = "DELETE FROM %s WHERE %s".formatted(view.table().sql(), condition);
        String insert = "INSERT INTO %s %s".formatted(view.table().sql(), rows);
        if (!services.barriers.any(view.table())) {
            pending.execute(delete);
            return pending.execute(insert);
        }
        long gone = pending.execute("WITH gone AS (%s RETURNING *) %s"
                .formatted(delete, view.log().append(names, "SELECT -1, * FROM gone")));
        long came = pending.execute("WITH came AS (%s RETURNING *) %s"
                .formatted(insert, view.log().append(names, "SELECT 1, * FROM came")));
        services.logs.advance(view.log(), gone + came);
        return came;
    }
}
