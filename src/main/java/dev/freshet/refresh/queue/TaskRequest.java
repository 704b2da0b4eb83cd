package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a task is asked to do.
 *
 * @param partitions the only ones to bring up to date; empty for all
 * @param audit whether to compare the view with its query afterwards
 * @param id that of the message that asked for it
 */
public record TaskRequest(
        @JsonProperty("method") ViewOptions.Method method,
        @JsonProperty("fallback") boolean fallback,
        @JsonProperty("partitions") List<String> partitions,
        @JsonProperty("audit") boolean audit,
        @JsonProperty("id") @Nullable String id) {

    /** Makes the request that follows the view's own options. */
    public static TaskRequest of(View view) {
        return overriding(view, null, null, List.of());
    }

    /** Makes a request with these settings in place of the view's. A method alone has no fallback, and AUTO always has. */
    public static TaskRequest overriding(
            View view, ViewOptions.@Nullable Method method, @Nullable Boolean fallback, List<String> partitions) {
        ViewOptions.Method chosen = requireNonNullElse(method, view.options().method());
        boolean mayFallBack =
                requireNonNullElse(fallback, method == null && view.options().fallback());
        return new TaskRequest(chosen, mayFallBack || chosen == ViewOptions.Method.AUTO, partitions, false, null);
    }

    public TaskRequest withAudit() {
        return new TaskRequest(method, fallback, partitions, true, id);
    }

    public TaskRequest withRequestId(String requestId) {
        return new TaskRequest(method, fallback, partitions, audit, requestId);
    }
}
