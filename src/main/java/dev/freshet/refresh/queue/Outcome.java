package dev.freshet.refresh.queue;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.ErrorCode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a task ended. */
public record Outcome(
        @JsonProperty("refreshMode") @Nullable RefreshMode refreshMode,
        @JsonProperty("fallbackReason") @Nullable ErrorCode fallbackReason,
        @JsonProperty("errorCode") @Nullable ErrorCode errorCode,
        @JsonProperty("error") @Nullable String error,
        @JsonProperty("steps") List<Step> steps,
        @JsonProperty("audit") @Nullable AuditResult audit,
        @JsonProperty("instant") @Nullable Instant instant) {
    static final Outcome NONE = new Outcome(null, null, null, null, List.of(), null, null);

    /** The scope that was recomputed. */
    public enum RefreshMode {
        COMPLETE,
        PARTIAL,
        NOT_REFRESH
    }

    public record Step(
            @JsonProperty("kind") Kind kind,
            @JsonProperty("partitions") List<String> partitions,
            @JsonProperty("rows") long rows,
            @JsonProperty("millis") long millis) {
        public enum Kind {
            SYNC,
            PRE_STEP,
            INITIAL_LOAD,
            DELTA,
            PARTITIONS,
            COMPLETE,
            RETAIN
        }
    }

    /** Makes the outcome of a task that has not begun its work. */
    public static Outcome refusal(@Nullable ErrorCode fallbackReason, ErrorCode code, String error) {
        return new Outcome(RefreshMode.NOT_REFRESH, fallbackReason, code, error, List.of(), null, null);
    }

    /** Makes the outcome of a task that has ended with this error, and changed nothing. */
    public static Outcome failure(@Nullable ErrorCode code, String error) {
        return new Outcome(null, null, code, error, List.of(), null, null);
    }
}
