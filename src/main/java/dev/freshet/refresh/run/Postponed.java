package dev.freshet.refresh.run;

import dev.freshet.postgres.SqlErrors;
import java.util.Optional;
import org.springframework.core.NestedExceptionUtils;

/** A task cannot go on yet. It goes back to the queue, so that no worker waits with it. */
final class Postponed extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Postponed(String waitingFor) {
        super(waitingFor, null, false, false);
    }

    /** What a task that ended with this error waits for, unless it has failed. */
    static Optional<String> waitingFor(Throwable error) {
        if (NestedExceptionUtils.getMostSpecificCause(error) instanceof Postponed postponed) {
            return Optional.ofNullable(postponed.getMessage());
        }
        if (SqlErrors.lacksReplicaIdentity(error)) {
            return Optional.of("a replica identity for a table that has been published");
        }
        return SqlErrors.state(error).equals(SqlErrors.LOCK_NOT_AVAILABLE)
                ? Optional.of("a lock on the view or on what it reads")
                : Optional.empty();
    }
}
