package dev.freshet.refresh.run;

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
import org.jspecify.annotations.Nullable;

/** A task that this replica runs: where it is, and the means to stop it from another thread. */
final class RunningTask {
    enum Stop {
        CANCELED,
        TIMED_OUT,
        /** Its worker is shutting down or is needed for another task, or the application waits for it. The task is handed on. */
        SHUTDOWN
    }

    /** Ends a task between two statements. */
    static final class Stopped extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** A task with more changes would not be quick. */
    private static final long MOST_QUICK_CHANGES = 20_000;

    final Task task;

    /** Null unless it came with the task. */
    final @Nullable View definition;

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

    RunningTask(Task task, @Nullable View definition) {
        this.definition = definition;
        this.task = task;
    }

    /** Set to null before the connection goes back to the pool, or a late cancel would hit another's statement. */
    synchronized void using(@Nullable Runnable statementCanceller) {
        canceller = statementCanceller;
    }

    synchronized void stop(Stop reason) {
        if (stop == null) {
            stop = reason;
        }
        if (canceller != null) {
            canceller.run();
        }
    }

    @Nullable
    Stop stopped() {
        return stop;
    }

    /** Before a view's work begins. */
    void expect(long changes) {
        this.changes += changes;
        if (!task.isStored() && changes > MOST_QUICK_CHANGES) {
            throw new Stopped();
        }
    }

    void checkpoint() {
        statements.incrementAndGet();
        if (stop != null) {
            throw new Stopped();
        }
    }

    void at(View current, Outcome.Step.@Nullable Kind kind) {
        endStep();
        view = current;
        step = kind;
    }

    /** The time that it has spent on each view that it recomputed, whole or by partitions. Called by its worker alone. */
    Map<View, Duration> recomputing() {
        endStep();
        return recomputing;
    }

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

    /** Called by the heartbeat alone. */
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
