package dev.freshet.refresh.partition;

import dev.freshet.ErrorCode;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.UserFunctions;
import dev.freshet.view.partition.PartitionState;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What breaks a view's baseline, in one task's snapshot.
 *
 * @param complete why all of it is broken, if it is
 */
public record PendingBarrier(
        List<BarrierEntry> entries, @Nullable String complete) {
    /** Works out from a view's barrier entries whether all of it is broken, or only some partitions. */
    public static PendingBarrier of(
            List<BarrierEntry> entries,
            PlannedView planned,
            UnappliedChanges unapplied,
            PartitionState partitions,
            boolean functionChanged) {
        FollowedPartitions following = planned.plan().following();
        String followed =
                following != null && following.local() ? following.table().toString() : null;
        // An entry's range means nothing to a view that has since come to follow something else, and nor does a stale
        // mark.
        boolean sameScheme = partitions.scheme().equals(PartitionState.schemeOf(following));
        String complete = entries.stream()
                .filter(entry -> entry.scope() == BarrierEntry.Scope.COMPLETE
                        || followed == null
                        || !followed.equals(entry.table())
                        || !sameScheme)
                .findFirst()
                .map(PendingBarrier::describe)
                .or(() -> unapplied
                        .cutOff()
                        .map(table ->
                                "The change log of " + table + " no longer reaches back to what the view has applied"))
                .orElse(functionChanged ? UserFunctions.CHANGED : null);
        return new PendingBarrier(entries, complete);
    }

    /** Returns whether the whole view must be recomputed. */
    public boolean isComplete() {
        return complete != null;
    }

    public boolean isRaised() {
        return complete != null || !entries.isEmpty();
    }

    /** Returns the partitions that the entries name. */
    List<Partition> partitions() {
        return entries.stream()
                .flatMap(entry -> entry.partition().stream())
                .distinct()
                .toList();
    }

    /** Makes the error that refuses a delta because of this barrier, with the way out. */
    public TaskAborted refusal(String wayOut) {
        String cause = complete != null ? complete : describe(entries.get(0));
        return new TaskAborted(new TaskAborted.Refused(
                ErrorCode.BINLOG_BROKEN,
                "A barrier is pending, so a delta would leave wrong rows. " + cause + ". " + wayOut));
    }

    private static String describe(BarrierEntry entry) {
        return entry.reason() + (entry.table() == null ? "" : " (" + entry.table() + ")");
    }
}
