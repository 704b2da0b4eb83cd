package dev.freshet.refresh.run;

import dev.freshet.ErrorCode;

/** A task will not start on its work. Nothing has changed. */
final class TaskRefusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    final ErrorCode reason;

    TaskRefusal(ErrorCode reason, String message) {
        super(message, null, false, false);
        this.reason = reason;
    }
}
