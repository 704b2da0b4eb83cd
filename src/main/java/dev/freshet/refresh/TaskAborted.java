package dev.freshet.refresh;

import static java.util.stream.Collectors.joining;

import dev.freshet.ErrorCode;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.SqlErrors;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rolls a task's transaction back for a reason of the service's own. {@code TaskRunner} decides what becomes of the task. */
public final class TaskAborted extends RuntimeException {

    public sealed interface Reason {}

    /** The task's snapshot has doubts that keep its view from moving. */
    public record Held(List<TableDoubt> doubts) implements Reason {
        /** Returns whether all of the doubts will end by themselves. */
        public boolean willPass() {
            return doubts.stream().allMatch(doubt -> doubt.code().effect() == DoubtCode.Effect.WAITS);
        }

        /** Returns the sentences of the doubts, each once. */
        public String message() {
            return doubts.stream().map(TableDoubt::message).distinct().collect(joining(" "));
        }
    }

    /** The task cannot go on yet. It goes back to the queue, so that no worker waits with it. */
    public record Postponed(String waitingFor) implements Reason {}

    /** What was asked for would leave wrong rows, or the view's plan cannot do it. */
    public record Refused(ErrorCode code, String message) implements Reason {}

    /** An input's columns changed after the view was planned, or a function changed while the task ran. */
    public record PlanOutdated() implements Reason {}

    /** The rows of a dropped partition that the view retains cannot be worked out. */
    public record RetainedRowsUnknown(int viewId, String cause) implements Reason {}

    /** Another thread has stopped the task, or it has too much to do for one that is not stored. */
    public record Stopped() implements Reason {}

    private final transient Reason reason;

    public TaskAborted(Reason reason) {
        super(reason.toString(), null, false, false);
        this.reason = reason;
    }

    /** Returns why an error has ended a task, if that is one of these reasons. A busy lock counts as a reason to wait. */
    public static @Nullable Reason reasonOf(Throwable error) {
        if (error instanceof TaskAborted aborted) {
            return aborted.reason;
        } else if (SqlErrors.lacksReplicaIdentity(error)) {
            return new Postponed("a replica identity for a table that has been published");
        }
        return SqlErrors.state(error).equals(SqlErrors.LOCK_NOT_AVAILABLE)
                ? new Postponed("a lock on the view or on what it reads")
                : null;
    }
}
