package dev.freshet.control.report;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.refresh.audit.LastAudits;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.partition.PartitionReport;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A view as the endpoints show it.
 *
 * @param stalenessMillis 0 if it has nothing to take; otherwise the time since its last refresh, an upper bound
 * @param buildMillis how long it took when it was last computed in full
 * @param heldBy why it does not move
 * @param adopted whether it has replaced a materialized view, which {@code revert} brings back
 * @param pendingChanges rows of its inputs' change logs that it has not seen
 * @param onlyExcluded whether all that it has to take is of excluded tables, and so starts no task
 * @param busyMillis for how long its oldest task that waits or runs has been open
 * @param warnings every reason why its rows may not be the query's on the source as of one commit
 * @param caveats those of the warnings that follow from how a source is set up, and call for no action
 * @param instant what the clock stood at for its rows, if its query reads it
 * @param nextCrossing when a row may next cross a bound of the clock
 * @param topicLagMillis 0 if its topic has all of its rows; otherwise the time since it last had, an upper bound
 * @param asOf the source's time up to which it is known to be whole
 */
public record ViewReport(
        String name,
        State state,
        List<Hold> heldBy,
        @JsonUnwrapped ViewOptions options,
        boolean adopted,
        @Nullable Long version,
        boolean configured,
        boolean paused,
        List<String> reads,
        @Nullable Instant refreshedAt,
        @Nullable Long buildMillis,
        @Nullable Long stalenessMillis,
        @Nullable Instant asOf,
        @Nullable Long ageMillis,
        long pendingChanges,
        boolean onlyExcluded,
        long busyMillis,
        int barriers,
        List<PartitionStatus> partitions,
        List<String> stalePartitions,
        List<PartitionReport> retainedPartitions,
        @Nullable Instant instant,
        @Nullable Instant nextCrossing,
        @Nullable Long topicLagMillis,
        @Nullable String topicError,
        List<String> warnings,
        List<String> caveats,
        @Nullable String error,
        @Nullable Instant nextRefresh,
        @Nullable Instant retryAt,
        @Nullable TaskReport lastTask,
        LastAudits.@Nullable Last lastAudit) {
    static ViewReport waiting(String name, ViewOptions options, String cause) {
        return new ViewReport(
                name,
                State.WAITING,
                List.of(),
                options.storedIn(options.tableOf(name)),
                false,
                null,
                true,
                false,
                List.of(),
                null,
                null,
                null,
                null,
                null,
                0,
                false,
                0,
                0,
                List.of(),
                List.of(),
                List.of(),
                null,
                null,
                null,
                null,
                List.of(),
                List.of(),
                cause,
                null,
                null,
                null,
                null);
    }

    public enum State {
        /** Of the configuration, and not yet created. */
        WAITING,
        UNBUILT,
        /** It shows its last right rows, and does not move. */
        HELD,
        /** Its last task failed. */
        FAILED,
        /** A barrier is pending. */
        BROKEN,
        /** It has changes to take, or stale partitions. */
        STALE,
        FRESH
    }

    record Hold(DoubtCode code, String table, @Nullable String column, String message) {
        Hold(TableDoubt doubt) {
            this(doubt.code(), doubt.table().toString(), doubt.column(), doubt.message());
        }
    }

    record PartitionStatus(@JsonUnwrapped PartitionReport partition, boolean stale, boolean barrier) {}
}
