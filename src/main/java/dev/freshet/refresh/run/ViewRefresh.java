package dev.freshet.refresh.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.plan.delta.Delta;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.Outcome.RefreshMode;
import dev.freshet.refresh.queue.Outcome.Step;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.run.Attempts.Attempt;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionState;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.UnappliedChanges;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The steps and attempts of one view's refresh, inside a transaction that holds its lock and has taken its snapshot. */
final class ViewRefresh {
    private final Database database;
    private final PlannedView planned;
    private final TaskRequest request;
    private final RunningTask running;
    private final Baseline baseline;
    private final UnappliedChanges unapplied;
    private final StoredRows rows;
    private final PartitionWork partitions;
    private final Retention retention;
    private final List<Step> steps = new ArrayList<>();
    private @Nullable RefreshMode mode;
    private @Nullable ErrorCode reason;
    private boolean recomputed;
    private boolean hasHiddenTables = true;
    private Baseline.Costs costs;

    ViewRefresh(
            Database database,
            PlannedView planned,
            Baseline baseline,
            UnappliedChanges unapplied,
            StoredRows rows,
            Retention retention,
            TaskRequest request,
            RunningTask running) {
        this.retention = retention;
        this.costs = baseline.isBuiltFor(planned.view().revision()) ? baseline.costs() : Baseline.Costs.UNKNOWN;
        this.database = database;
        this.planned = planned;
        this.baseline = baseline;
        this.unapplied = unapplied;
        this.rows = rows;
        this.request = request;
        this.running = running;
        this.partitions = new PartitionWork(database, planned, unapplied, baseline);
    }

    void run(PendingBarrier barrier) {
        retention.applyLastChanges(rows);
        if (baseline.structure() == null && baseline.isBuiltFor(planned.view().revision()) && isDeltaTooLarge()) {
            reason = ErrorCode.DELTA_TOO_LARGE;
            recompute(rows, Step.Kind.COMPLETE);
        } else if (isFirstBuild(barrier)) {
            build();
        } else {
            Attempts attempts = Attempts.of(request, planned, barrier);
            reason = attempts.reason();
            boolean prepared = !attempts.preStep() || syncAndPreStep(barrier);
            attempt(prepared ? attempts.order() : List.of(Attempt.COMPLETE));
        }
        if (!retention.arriving().isEmpty()) {
            step(Step.Kind.RETAIN, retention.arriving(), () -> retention.compute(rows));
        }
        retention.store();
    }

    /** In place of {@link #run}, for a view that gets another table. It is refused where that would be. */
    void fillNextTable(PendingBarrier barrier) {
        if (isFirstBuild(barrier)) {
            refuseStrictBuildWithoutDelta();
        } else {
            reason = Attempts.of(request, planned, barrier).reason();
        }
        step(Step.Kind.COMPLETE, List.of(), rows::fillNextTable);
    }

    /** Whether {@link #run} would change anything. */
    boolean hasWork(PendingBarrier barrier) {
        return !baseline.isBuiltBy(planned)
                || planned.readsClock()
                || !unapplied.changed().isEmpty()
                || barrier.isRaised()
                || partitions.hasCoveredStale()
                || retention.hasWork();
    }

    Outcome outcome(@Nullable AuditResult audit) {
        return new Outcome(
                mode, reason, null, null, List.copyOf(steps), audit, planned.readsClock() ? unapplied.instant() : null);
    }

    @Nullable
    ErrorCode reason() {
        return reason;
    }

    boolean hasRecomputed() {
        return recomputed;
    }

    /** Whether the rows that it replaced may have been wrong. */
    boolean isRepair(PendingBarrier barrier) {
        boolean asked = request.method() == ViewOptions.Method.COMPLETE
                && planned.view().options().method() != ViewOptions.Method.COMPLETE;
        return asked
                || reason == ErrorCode.STATE_INCONSISTENT
                || barrier.entries().stream().anyMatch(entry -> entry.cause() == BarrierEntry.Cause.WRONG_ROWS);
    }

    /** What the rows reflect once it has run. */
    Baseline baseline(Instant now, @Nullable Instant asOf, @Nullable String functions) {
        Instant instant = unapplied.instant();
        Instant dueAt = planned.slides()
                ? instant.plus(requireNonNull(planned.plan().delta()).untilNextCrossing(unapplied))
                : planned.view().options().trigger() == ViewOptions.Trigger.ON_COMMIT
                        ? instant.plus(Rests.untilRecomputed(running.elapsed()))
                        : null;
        PartitionState after = partitions.after(recomputed);
        return baseline.advanced(
                planned,
                partitions.followedVersion(),
                after.withIgnored(retention.ignored(after.partitions())),
                now,
                asOf,
                planned.readsClock() ? new Baseline.ClockState(instant, dueAt) : null,
                functions,
                hasHiddenTables,
                costs);
    }

    /** Also where only the hidden tables are of another plan, as after an upgrade, and no barrier explains it. */
    private boolean isFirstBuild(PendingBarrier barrier) {
        return !baseline.isBuiltFor(planned.view().revision())
                || retention.discards()
                || (!barrier.isComplete() && (!baseline.isBuiltBy(planned) || partitions.hasLostStaleMarks()));
    }

    /** Never refused by a barrier. Where a delta was asked for and the query has one, it counts as one. */
    private void build() {
        refuseStrictBuildWithoutDelta();
        boolean incremental = asksForDelta();
        boolean asDelta = incremental && planned.plan().delta() != null;
        reason = incremental && !asDelta ? ErrorCode.PLAN_UNSUPPORTED : null;
        recompute(rows, asDelta ? Step.Kind.INITIAL_LOAD : Step.Kind.COMPLETE);
        mode = asDelta ? null : RefreshMode.COMPLETE;
    }

    private boolean asksForDelta() {
        return request.method() == ViewOptions.Method.INCREMENTAL || request.method() == ViewOptions.Method.AUTO;
    }

    private void refuseStrictBuildWithoutDelta() {
        if (asksForDelta() && !request.fallback()) {
            Attempts.refuseWithoutDelta(planned);
        }
    }

    /** Never the end of a task: the partitions that it leaves alone still have their changes to take. */
    private boolean syncAndPreStep(PendingBarrier barrier) {
        partitions.sortOut(request, barrier, retention.vacated());
        PartitionWork.Ranges removed = partitions.removed();
        PartitionWork.Ranges broken = partitions.broken();
        LongSupplier sync = () -> removed.isEmpty() ? 0 : rows.rebuild(removed.inside());
        Runnable both = () -> {
            if (!partitions.synced().isEmpty()) {
                step(Step.Kind.SYNC, partitions.synced(), sync);
            }
            if (!broken.isEmpty() || barrier.isRaised()) {
                step(Step.Kind.PRE_STEP, broken.names(), () -> broken.isEmpty() ? 0 : rows.rebuild(broken.inside()));
            }
        };
        mode = broken.isEmpty() ? null : RefreshMode.PARTIAL;
        return tried(both, request.fallback() && !(removed.isEmpty() && broken.isEmpty()));
    }

    private void attempt(List<Attempt> order) {
        for (Attempt attempt : order) {
            boolean last = attempt == order.get(order.size() - 1);
            if (!last && isPointless(attempt)) {
                continue;
            }
            StoredRows fork = rows.fork();
            Runnable work = switch (attempt) {
                case DELTA ->
                    () -> costs = deltaCost()
                            .afterDelta(step(Step.Kind.DELTA, List.of(), () -> fork.applyDelta(partitions.open())));
                case PARTITIONS -> () -> rebuildChanged(fork);
                case COMPLETE -> () -> recompute(fork, Step.Kind.COMPLETE);
            };
            if (tried(work, !last)) {
                return;
            }
        }
    }

    private DeltaCost deltaCost() {
        return DeltaCost.of(requireNonNull(planned.plan().delta()), unapplied, costs);
    }

    private boolean isDeltaTooLarge() {
        return request.method() == ViewOptions.Method.AUTO
                && planned.plan().delta() != null
                && deltaCost().isTooLarge(rows::size);
    }

    private boolean isPointless(Attempt attempt) {
        if (attempt == Attempt.DELTA && isDeltaTooLarge()) {
            reason = requireNonNullElse(reason, ErrorCode.DELTA_TOO_LARGE);
            return true;
        }
        // Impossible state may be anywhere, not only where rows have changed.
        return attempt == Attempt.PARTITIONS
                && (reason == ErrorCode.STATE_INCONSISTENT
                        || (request.method() != ViewOptions.Method.PARTITIONS
                                && partitions.isEverythingChanged()
                                && !partitions.passesOverAny()));
    }

    private void rebuildChanged(StoredRows target) {
        boolean forced = request.method() == ViewOptions.Method.COMPLETE;
        boolean everything = partitions.isEverythingChanged();
        if (everything && !partitions.passesOverAny()) {
            recompute(target, Step.Kind.PARTITIONS);
            return;
        }
        boolean local = planned.plan().hasLocalPartitions();
        PartitionWork.Ranges changed =
                PartitionWork.Ranges.of(local ? partitions.covered(everything || forced) : List.of());
        boolean implicit = local && (everything || partitions.isImplicitChanged());
        if (changed.isEmpty() && !implicit) {
            step(Step.Kind.PARTITIONS, List.of(), () -> 0);
            mode = requireNonNullElse(mode, RefreshMode.NOT_REFRESH);
            return;
        }
        UnaryOperator<String> region = column -> "(%s OR %s)"
                .formatted(
                        changed.inside().apply(column),
                        implicit ? partitions.implicit().apply(column) : "false");
        step(Step.Kind.PARTITIONS, changed.names(), () -> target.rebuild(region));
        mode = RefreshMode.PARTIAL;
    }

    /**
     * While changes come that are too large for the delta, hidden tables would be computed for nothing, so the first task with fewer
     * changes makes them again. Partitions and the clock's crossings are worked out from them in any task.
     */
    private void recompute(StoredRows target, Step.Kind kind) {
        Delta delta = planned.plan().delta();
        boolean needsNone = delta == null || delta.hiddenTables().isEmpty();
        hasHiddenTables = needsNone
                || reason != ErrorCode.DELTA_TOO_LARGE
                || planned.plan().following() != null
                || planned.slides();
        double millis = step(
                kind,
                kind == Step.Kind.PARTITIONS
                        ? PartitionWork.Ranges.of(partitions.covered(true)).names()
                        : List.of(),
                hasHiddenTables ? target::rebuild : target::rebuildByQuery);
        boolean isAsQuickAsItGets = needsNone || reason == ErrorCode.DELTA_TOO_LARGE;
        costs = new Baseline.Costs(
                hasHiddenTables ? Double.valueOf(millis) : costs.buildMillis(),
                isAsQuickAsItGets ? Double.valueOf(millis) : costs.queryMillis(),
                costs.millisPerChange());
        mode = RefreshMode.COMPLETE;
        recomputed = true;
    }

    /** Only a classified reason falls back. Any other error fails the task, which then changes nothing. */
    private boolean tried(Runnable work, boolean mayFallBack) {
        int done = steps.size();
        try {
            if (mayFallBack) {
                database.attempt(() -> {
                    work.run();
                    return true;
                });
            } else {
                work.run();
            }
            return true;
        } catch (RuntimeException error) {
            String state = SqlErrors.state(error);
            boolean inDelta = running.step() != Step.Kind.COMPLETE && running.step() != Step.Kind.PARTITIONS;
            if (state.equals(SqlErrors.INCONSISTENT)) {
                reason = ErrorCode.STATE_INCONSISTENT;
            } else if ((state.matches("2[12].*") && inDelta && planned.plan().delta() != null)
                    || (state.equals("23505") && mayMeetItself())) {
                reason = ErrorCode.DELTA_FAILED;
            } else {
                throw error;
            }
            if (!mayFallBack) {
                throw new FreshetException(reason, SqlErrors.message(error), error);
            }
            steps.subList(done, steps.size()).clear();
            return false;
        }
    }

    /** A row that has moved to a partition that is rebuilt is still in its old one, under the same key, until a later step. */
    private boolean mayMeetItself() {
        ViewOptions options = planned.view().options();
        return running.step() != Step.Kind.COMPLETE
                && options.partitionBy() != null
                && !options.key().contains(options.partitionBy());
    }

    /** Returns the milliseconds that it took. */
    private double step(Step.Kind kind, List<String> names, LongSupplier work) {
        running.at(planned.view(), kind);
        long start = System.nanoTime();
        long count = work.getAsLong();
        double millis = (System.nanoTime() - start) / 1e6;
        steps.add(new Step(kind, names, count, (long) millis));
        return millis;
    }
}
