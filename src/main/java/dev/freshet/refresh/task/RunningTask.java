package dev.freshet.refresh.task;

import dev.freshet.ErrorCode;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.view.View;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** A task that this replica runs: where it is, and the means to stop it from another thread. */
@RequiredArgsConstructor
final class RunningTask {
    enum Stop {
        CANCELED,
        TIMED_OUT,
        /** Its worker is shutting down or is needed for another task, or the application waits for it. The task is handed on. */
        SHUTDOWN
    }

    /** The view whose refresh has failed, and the reason to fall back that it had found by then. */
    record Culprit(View view, @Nullable ErrorCode fallbackReason) {}

    /** A task with more changes would not be quick. */
    private static final long MOST_QUICK_CHANGES = 20_000;

    final Task task;

    /** Null unless it came with the task. */
    final @Nullable View definition;

    /** Null unless the last try has failed within the refresh of one view. */
    @Nullable
    Culprit culprit;

    /** Whether its changes have proved too large to be kept without tables. */
    boolean overflowed;

    /** Whether it has read the application's own tables, and so has shared a server with the application. */
    boolean readInPlace;

    /** Whether it has been queued again as a stored task, which a rest would withdraw. */
    boolean startsOver;

    /** The ids of the sources whose mirrors it has read. */
    final Set<Integer> sources = new HashSet<>();

    /** How many changes its views have had to take. */
    long changes;

    private final long started = System.nanoTime();
    private final AtomicInteger statements = new AtomicInteger();
    private volatile @Nullable Stop stop;
    private volatile @Nullable View view;
    private volatile Outcome.Step.@Nullable Kind step;
    private @Nullable Runnable canceller;
    private long initialBytes = -1;
    private final Map<View, Duration> recomputing = new HashMap<>();
    private long stepStarted;

    /** Sets what cancels the task's current statement. It must be null before the connection goes back to the pool, or a late cancel would hit another's. */
    synchronized void setStatementCanceller(@Nullable Runnable statementCanceller) {
        canceller = statementCanceller;
    }

    /** Tells the task to stop, from any thread, and cancels its current statement. */
    synchronized void stop(Stop reason) {
        if (stop == null) {
            stop = reason;
        }
        if (canceller != null) {
            canceller.run();
        }
    }

    @Nullable
    Stop stopReason() {
        return stop;
    }

    /** Counts the changes that a view is about to take. It aborts a task that is not stored if they are too many. */
    void addExpectedChanges(long changes) {
        this.changes += changes;
        if (!task.isStored() && changes > MOST_QUICK_CHANGES) {
            throw new TaskAborted(new TaskAborted.Stopped());
        }
    }

    /** Counts a statement, and aborts the task if it has been told to stop. */
    void checkpoint() {
        statements.incrementAndGet();
        if (stop != null) {
            throw new TaskAborted(new TaskAborted.Stopped());
        }
    }

    /** Notes which view and which step the task is now working on. */
    void enterStep(View current, Outcome.Step.@Nullable Kind kind) {
        endStep();
        view = current;
        step = kind;
    }

    /** The time that it has spent on each view that it recomputed, whole or by partitions. Called by its worker alone. */
    Map<View, Duration> recomputingTimes() {
        endStep();
        return recomputing;
    }

    /** Adds the time of the step that has just ended to its view's, if that step was a recomputation. */
    private void endStep() {
        long now = System.nanoTime();
        View current = view;
        if (current != null && (step == Outcome.Step.Kind.COMPLETE || step == Outcome.Step.Kind.PARTITIONS)) {
            recomputing.merge(current, Duration.ofNanos(now - stepStarted), Duration::plus);
        }
        stepStarted = now;
    }

    Outcome.Step.@Nullable Kind step() {
        return step;
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - started);
    }

    /** Returns the task's progress for its report, given a way to measure a view's table. Only the heartbeat calls it. */
    TaskReport.@Nullable Progress progress(ToLongFunction<View> bytes) {
        View current = view;
        if (current == null) {
            return null;
        }
        long size = bytes.applyAsLong(current);
        initialBytes = initialBytes < 0 ? size : initialBytes;
        return new TaskReport.Progress(
                current.name(), step, statements.get(), elapsed().toMillis(), Math.max(0, size - initialBytes));
    }
}
