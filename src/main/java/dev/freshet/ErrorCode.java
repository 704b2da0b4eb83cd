package dev.freshet;

/** Why a request was refused, a task failed or a source halted. Programs match on these names. */
public enum ErrorCode {
    // Requests
    INVALID_REQUEST,
    UNAUTHORIZED,
    FORBIDDEN,
    NOT_FOUND,
    CONFLICT,
    LIMIT_EXCEEDED,
    INVALID_QUERY,
    UNKNOWN_TABLE,
    VIEW_IN_USE,
    INEXACT,
    UNAVAILABLE,

    // Tasks; the first six are also the reasons for a fallback.
    BINLOG_BROKEN,
    BASE_CHANGED,
    PLAN_UNSUPPORTED,
    DELTA_TOO_LARGE,
    DELTA_FAILED,
    STATE_INCONSISTENT,
    EXECUTION_FAILED,
    UPSTREAM_FAILED,
    TIMED_OUT,
    ABANDONED,
    HELD,

    // Sources
    BAD_RECORD,
    CANNOT_APPLY,
    CANNOT_REPRODUCE,
    NAME_TAKEN,
    STREAM_BROKEN;

    /** Makes an error with this code. The message names the cause and, where there is one, the way out. */
    public FreshetException error(String message) {
        return new FreshetException(this, message);
    }
}
