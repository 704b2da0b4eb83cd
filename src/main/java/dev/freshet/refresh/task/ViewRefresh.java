package dev.freshet.refresh.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.plan.delta.Delta;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.partition.PartitionWork;
import dev.freshet.refresh.partition.PendingBarrier;
import dev.freshet.refresh.partition.Retention;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.Outcome.RefreshMode;
import dev.freshet.refresh.queue.Outcome.Step;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.task.Attempts.Attempt;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionState;
import dev.freshet.view.storage.Backlogs;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.UnappliedChanges;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The steps and attempts of one view's refresh, inside a transaction that holds its lock and has taken its snapshot. */
final class ViewRefresh {
    final PlannedView planned;
    final TaskRequest request;
    final RunningTask running;
    final Baseline baseline;
    final UnappliedChanges unapplied;
    final PendingBarrier barrier;
    final Retention retention;
    private final Database database;
    private final StoredRows rows;
    private final PartitionWork partitions;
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
            PendingBarrier barrier,
            StoredRows rows,
            Retention retention,
            TaskRequest request,
            RunningTask running) {
        this.barrier = barrier;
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

    /** Runs work, and if that fails, notes in the task that this view's refresh is at fault. */
    <T> T blamingThisView(Supplier<T> work) {
        try {
            return work.get();
        } catch (RuntimeException error) {
            running.culprit = new RunningTask.Culprit(planned.view(), reason);
            throw error;
        }
    }

    /** Applies what the view has not yet seen of dropped partitions that it retains, while its hidden tables are as the last task left them. */
    void applyLastChangesOfDroppedPartitions() {
        retention.applyLastChanges(rows);
    }

    /** Builds the view, or else syncs its partitions, rebuilds those under a barrier, and makes the request's attempts in turn. */
    void bringRowsUpToDate() {
        if (baseline.structure() == null && baseline.isBuiltFor(planned.view().revision()) && isDeltaTooLarge()) {
            reason = ErrorCode.DELTA_TOO_LARGE;
            recompute(rows, Step.Kind.COMPLETE);
        } else if (isFirstBuild()) {
            build();
        } else {
            Attempts attempts = Attempts.of(request, planned, barrier);
            reason = attempts.reason();
            boolean prepared = !attempts.preStep() || syncAndPreStep();
            tryInOrder(prepared ? attempts.order() : List.of(Attempt.COMPLETE));
        }
    }

    /** Computes the view's rows for the dropped partitions that it has newly come to retain, and stores which ranges it keeps. */
    void computeRetainedRanges() {
        if (!retention.newlyRetainedNames().isEmpty()) {
            runStep(Step.Kind.RETAIN, retention.newlyRetainedNames(), () -> retention.compute(rows));
        }
        retention.store();
    }

    /** Computes the view into the table that is to replace its own. It is refused wherever an ordinary refresh would be. */
    void fillNextTable() {
        if (isFirstBuild()) {
            refuseStrictBuildWithoutDelta();
        } else {
            reason = Attempts.of(request, planned, barrier).reason();
        }
        runStep(Step.Kind.COMPLETE, List.of(), rows::fillNextTable);
    }

    /** Returns whether a refresh would change nothing. */
    boolean isUpToDate() {
        Backlogs.Backlog backlog = new Backlogs.Backlog(
                planned.view().id(),
                unapplied.count(),
                !unapplied.changed().isEmpty() || barrier.isRaised() || retention.hasWork(),
                baseline.isBuiltBy(planned),
                planned.readsClock(),
                false,
                false);
        return baseline.hasSeen(planned.view()) && !backlog.hasWork() && !partitions.hasCoveredStale();
    }

    /** Returns the task's outcome, with the steps that it has taken. */
    Outcome outcome(@Nullable AuditResult audit) {
        return new Outcome(
                mode, reason, null, null, List.copyOf(steps), audit, planned.readsClock() ? unapplied.instant() : null);
    }

    /** Returns whether the task has computed all of the view's rows anew. */
    boolean hasRecomputed() {
        return recomputed;
    }

    /** Whether the rows that it replaced may have been wrong. */
    boolean isRepair() {
        boolean asked = request.method() == ViewOptions.Method.COMPLETE
                && planned.view().options().method() != ViewOptions.Method.COMPLETE;
        return asked
                || reason == ErrorCode.STATE_INCONSISTENT
                || barrier.entries().stream().anyMatch(entry -> entry.cause() == BarrierEntry.Cause.WRONG_ROWS);
    }

    /** Returns the baseline that says what the view's rows reflect after this refresh. */
    Baseline baselineAfter(Instant now, @Nullable Instant asOf, @Nullable String functions) {
        Instant instant = unapplied.instant();
        Instant dueAt = planned.slides()
                ? instant.plus(requireNonNull(planned.plan().delta()).untilNextCrossing(unapplied))
                : planned.view().options().trigger() == ViewOptions.Trigger.ON_COMMIT
                        ? instant.plus(RestPeriods.untilRecomputed(running.elapsed()))
                        : null;
        PartitionState after = partitions.stateAfterTask(recomputed);
        return baseline.advanced(
                planned,
                partitions.followedVersion(),
                after.withIgnored(retention.describeIgnoredRows(after.partitions())),
                now,
                asOf,
                planned.readsClock() ? new Baseline.ClockState(instant, dueAt) : null,
                functions,
                hasHiddenTables,
                costs);
    }

    /** Returns whether the view must be built from nothing: it is new or redefined, or its hidden tables are of another plan, as after an upgrade. */
    private boolean isFirstBuild() {
        return !baseline.isBuiltFor(planned.view().revision())
                || retention.discards()
                || (!barrier.isComplete() && (!baseline.isBuiltBy(planned) || partitions.hasLostStaleMarks()));
    }

    /** Computes the view for the first time, which no barrier refuses. It is reported as a delta if one was asked for and the query has one. */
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

    /**
     * Removes the rows of partitions that are gone, and rebuilds those under a barrier. Returns false if the task must fall back. The other
     * partitions still have their changes to take.
     */
    private boolean syncAndPreStep() {
        partitions.classifyRanges(request, barrier, retention.vacated());
        PartitionWork.Ranges removed = partitions.removed();
        PartitionWork.Ranges broken = partitions.broken();
        LongSupplier sync = () -> removed.isEmpty() ? 0 : rows.rebuild(removed.inside());
        Runnable both = () -> {
            if (!partitions.addedAndRemovedNames().isEmpty()) {
                runStep(Step.Kind.SYNC, partitions.addedAndRemovedNames(), sync);
            }
            if (!broken.isEmpty() || barrier.isRaised()) {
                runStep(Step.Kind.PRE_STEP, broken.names(), () -> broken.isEmpty() ? 0 : rows.rebuild(broken.inside()));
            }
        };
        mode = broken.isEmpty() ? null : RefreshMode.PARTIAL;
        return runOrFallBack(both, request.fallback() && !(removed.isEmpty() && broken.isEmpty()));
    }

    /** Makes the attempts in turn, until one has brought the view up to date. */
    private void tryInOrder(List<Attempt> order) {
        for (Attempt attempt : order) {
            boolean last = attempt == order.get(order.size() - 1);
            if (!last && isPointless(attempt)) {
                continue;
            }
            StoredRows fork = rows.fork();
            Runnable work = switch (attempt) {
                case DELTA ->
                    () -> costs = deltaCost()
                            .afterDelta(runStep(
                                    Step.Kind.DELTA, List.of(), () -> fork.applyDelta(partitions.deltaRegion())));
                case PARTITIONS -> () -> rebuildChangedPartitions(fork);
                case COMPLETE -> () -> recompute(fork, Step.Kind.COMPLETE);
            };
            if (runOrFallBack(work, !last)) {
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

    /** Returns whether an attempt is to be passed over, because it would cost more than the next one or could not repair the view. */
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

    private void rebuildChangedPartitions(StoredRows target) {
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
            runStep(Step.Kind.PARTITIONS, List.of(), () -> 0);
            mode = requireNonNullElse(mode, RefreshMode.NOT_REFRESH);
            return;
        }
        UnaryOperator<String> region = column -> "(%s OR %s)"
                .formatted(
                        changed.inside().apply(column),
                        implicit ? partitions.outsideAllPartitions().apply(column) : "false");
        runStep(Step.Kind.PARTITIONS, changed.names(), () -> target.rebuild(region));
        mode = RefreshMode.PARTIAL;
    }

    /**
     * Computes all of the view's rows anew. While changes come that are too large for the delta, hidden tables would be computed for nothing,
     * so the first task with fewer changes makes them again. Partitions and the clock's crossings are worked out from them in any task.
     */
    private void recompute(StoredRows target, Step.Kind kind) {
        Delta delta = planned.plan().delta();
        boolean needsNone = delta == null || delta.hiddenTables().isEmpty();
        hasHiddenTables = needsNone
                || reason != ErrorCode.DELTA_TOO_LARGE
                || planned.plan().following() != null
                || planned.slides();
        double millis = runStep(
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

    /** Runs work, and returns false if it has failed for a reason that allows a fallback. Any other error fails the task. */
    private boolean runOrFallBack(Runnable work, boolean mayFallBack) {
        int done = steps.size();
        try {
            if (mayFallBack) {
                database.underSavepoint(work);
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
                    || (state.equals("23505") && mayDuplicateKeyMeanwhile())) {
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

    /** Returns whether a duplicate key may be no fault: a row that has moved to a rebuilt partition is still in its old one until a later step. */
    private boolean mayDuplicateKeyMeanwhile() {
        ViewOptions options = planned.view().options();
        return running.step() != Step.Kind.COMPLETE
                && options.partitionBy() != null
                && !options.key().contains(options.partitionBy());
    }

    /** Runs one step, adds it to the task's report, and returns the milliseconds that it took. */
    private double runStep(Step.Kind kind, List<String> names, LongSupplier work) {
        running.enterStep(planned.view(), kind);
        long start = System.nanoTime();
        long count = work.getAsLong();
        double millis = (System.nanoTime() - start) / 1e6;
        steps.add(new Step(kind, names, count, (long) millis));
        return millis;
    }
}
