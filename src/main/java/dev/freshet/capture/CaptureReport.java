package dev.freshet.capture;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.freshet.postgres.sql.TableName;
import java.util.List;

/**
 * A table in place, as the endpoints show it.
 *
 * @param columns those that are logged
 * @param logBytes the size that counts against the limit
 */
public record CaptureReport(
        String name,
        @JsonIgnore TableName table,
        State state,
        Triggers triggers,
        List<String> columns,
        long logBytes,
        long logLimitBytes,
        List<String> warnings) {
    public enum State {
        CAPTURING,
        /** It needs new triggers, and they need a lock. */
        INSTALLING,
        /** Its changes cannot be logged. */
        HELD,
        /** It was dropped or renamed. */
        MISSING
    }

    /** For what its triggers fire. */
    public enum Triggers {
        STATEMENT,
        ROW
    }
}
