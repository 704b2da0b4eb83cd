package dev.freshet.refresh.task;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.view.View;
import java.util.List;
import java.util.Set;

/**
 * Why a task failed, and in which view's refresh.
 *
 * @param isFinal whether the same task would fail again, because the query is at fault and not the request or a server
 */
record TaskFailure(View view, Outcome outcome, boolean isFinal) {
    private static final Set<ErrorCode> PASSING =
            Set.of(ErrorCode.BASE_CHANGED, ErrorCode.UNAVAILABLE, ErrorCode.ABANDONED, ErrorCode.INVALID_REQUEST);

    /** Turns the error that has ended a task into the outcome that its report shows. */
    static TaskFailure of(View asked, RunningTask running, Throwable error) {
        RunningTask.Culprit culprit = requireNonNullElse(running.culprit, new RunningTask.Culprit(asked, null));
        View view = culprit.view();
        TaskAborted.Reason reason = TaskAborted.reasonOf(error);
        if (running.stopReason() == RunningTask.Stop.CANCELED) {
            return new TaskFailure(asked, Outcome.failure(null, "The task was cancelled, and changed nothing."), false);
        } else if (running.stopReason() == RunningTask.Stop.TIMED_OUT) {
            String message = "The task ran past freshet.refresh.time-limit, and changed nothing.";
            return new TaskFailure(view, Outcome.failure(ErrorCode.TIMED_OUT, message), true);
        } else if (reason instanceof TaskAborted.Held held) {
            return new TaskFailure(
                    view, Outcome.refusal(null, ErrorCode.HELD, "The view is held. " + held.message()), false);
        } else if (reason instanceof TaskAborted.Refused refused) {
            return new TaskFailure(view, Outcome.refusal(refused.code(), refused.code(), refused.message()), false);
        }
        boolean outdated = reason instanceof TaskAborted.PlanOutdated;
        ErrorCode code = error instanceof FreshetException own
                ? own.code()
                : outdated
                        ? ErrorCode.BASE_CHANGED
                        : SqlErrors.isUnreachable(error) ? ErrorCode.UNAVAILABLE : ErrorCode.EXECUTION_FAILED;
        boolean isFinal =
                !PASSING.contains(code) && !SqlErrors.state(error).matches("40...|" + SqlErrors.LOCK_NOT_AVAILABLE);
        String message =
                outdated ? "The columns of a table kept changing while the task ran." : SqlErrors.message(error);
        ErrorCode fallback = code == ErrorCode.BASE_CHANGED ? code : culprit.fallbackReason();
        return new TaskFailure(view, new Outcome(null, fallback, code, message, List.of(), null, null), isFinal);
    }

    /** Returns the outcome for the task of a view that reads the one which failed. */
    Outcome seenFromDownstream() {
        String message =
                "The view " + view.name() + ", which this one reads, could not be refreshed: " + outcome.error();
        return new Outcome(
                outcome.refreshMode(),
                outcome.fallbackReason(),
                ErrorCode.UPSTREAM_FAILED,
                message,
                List.of(),
                null,
                null);
    }
}
