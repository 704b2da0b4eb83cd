package dev.freshet.refresh;

import dev.freshet.ErrorCode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a task ended. */
public record Outcome(
        @Nullable RefreshMode refreshMode,
        @Nullable ErrorCode fallbackReason,
        @Nullable ErrorCode errorCode,
        @Nullable String error,
        List<Step> steps,
        Audit.@Nullable Result audit) {
    static final Outcome NONE = new Outcome(null, null, null, null, List.of(), null);

    /** The scope that was recomputed. */
    public enum RefreshMode {
        COMPLETE,
        PARTIAL,
        NOT_REFRESH
    }

    public record Step(Kind kind, List<String> partitions, long rows, long millis) {
        public enum Kind {
            SYNC,
            PRE_STEP,
            INITIAL_LOAD,
            DELTA,
            PARTITIONS,
            COMPLETE
        }
    }

    static Outcome failure(ErrorCode code, String error) {
        return new Outcome(null, null, code, error, List.of(), null);
    }
}
