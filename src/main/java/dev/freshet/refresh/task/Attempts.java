package dev.freshet.refresh.task;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.refresh.partition.PendingBarrier;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.ViewOptions.Method;
import dev.freshet.view.inspect.PlannedView;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The table of requests: which attempts a task makes, and what it does at a barrier. */
record Attempts(
        List<Attempt> order, boolean preStep, @Nullable ErrorCode reason) {
    enum Attempt {
        DELTA,
        PARTITIONS,
        COMPLETE
    }

    /** Chooses the attempts for a request, given the view's barrier. It aborts the task where the request must be refused. */
    static Attempts of(TaskRequest request, PlannedView planned, PendingBarrier barrier) {
        boolean named = !request.partitions().isEmpty() && planned.plan().hasLocalPartitions();
        if (request.method() == Method.COMPLETE) {
            return named && !barrier.isComplete()
                    ? new Attempts(List.of(Attempt.PARTITIONS), true, null)
                    : new Attempts(List.of(Attempt.COMPLETE), false, null);
        }
        ErrorCode broken = barrier.isRaised() ? ErrorCode.BINLOG_BROKEN : null;
        if (barrier.isComplete()) {
            if (!request.fallback()) {
                throw barrier.refusal("Refresh it with fallback, or with the method COMPLETE.");
            }
            return new Attempts(List.of(Attempt.COMPLETE), false, broken);
        }
        if (request.method() == Method.PARTITIONS) {
            return new Attempts(
                    request.fallback() ? List.of(Attempt.PARTITIONS, Attempt.COMPLETE) : List.of(Attempt.PARTITIONS),
                    true,
                    broken);
        }
        if (request.fallback()) {
            return planned.plan().delta() == null
                    ? new Attempts(
                            List.of(Attempt.PARTITIONS, Attempt.COMPLETE),
                            true,
                            requireNonNullElse(broken, ErrorCode.PLAN_UNSUPPORTED))
                    : new Attempts(List.of(Attempt.values()), true, broken);
        }
        refuseWithoutDelta(planned);
        if (barrier.isRaised() && planned.view().options().onBarrier() == ViewOptions.OnBarrier.REFUSE) {
            throw barrier.refusal("Refresh it with fallback, or give the view the option onBarrier: REBUILD.");
        }
        return new Attempts(List.of(Attempt.DELTA), true, broken);
    }

    /** Aborts the task if the view's query has no delta. */
    static void refuseWithoutDelta(PlannedView planned) {
        if (planned.plan().delta() == null) {
            throw new TaskAborted(new TaskAborted.Refused(
                    ErrorCode.PLAN_UNSUPPORTED,
                    "The query has no delta, because of " + planned.plan().refusal() + ". Refresh it with fallback."));
        }
    }
}
