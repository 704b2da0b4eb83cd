package dev.freshet.refresh.partition;

import static java.util.Objects.requireNonNull;

import dev.freshet.capture.Capture;
import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionLayout;
import dev.freshet.view.partition.RetainedRanges.Range;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.List;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/**
 * What a view had not yet seen of the partitions that a table in place has dropped. Their rows are gone, so the view's
 * own rows can only be brought forward by one last delta, and only if they were right but for these changes.
 */
@RequiredArgsConstructor
final class DroppedChanges {
    private final Database database;
    private final PlannedView planned;
    private final Baseline baseline;
    private final UnappliedChanges unapplied;
    private final PendingBarrier barrier;
    private final Capture table;

    /** Returns whether the view was never built, or has no row in the dropped range and no unapplied change that would add one. */
    boolean hasNothingToRetain(Range range) {
        return baseline.meaning() == null
                || (range.doubt() == null
                        && baseline.isBuiltBy(planned)
                        && !isBroken(range.bounds())
                        && !hasChanges(List.of(range))
                        && !database.exists("SELECT FROM %s WHERE %s"
                                .formatted(
                                        planned.view().table().sql(),
                                        Bounds.predicate(
                                                layout().widen(range.bounds().get(0)),
                                                List.of(Sql.name(following().output()))))));
    }

    /** Applies the dropped partitions' last changes to the view, outside the {@code earlier} ranges. It aborts the task if the result cannot be known. */
    void apply(StoredRows rows, List<Range> arriving, List<Bounds> earlier) {
        List<Bounds> bounds =
                arriving.stream().flatMap(range -> range.bounds().stream()).toList();
        if (isBroken(bounds) || hasLostRowsElsewhere(bounds)) {
            throw abortAsUnknown(
                    "the view had a barrier for the partition, or had passed over it, when it was dropped");
        }
        if (baseline.isBuiltBy(planned) && !barrier.isComplete()) {
            try {
                rows.applyLast(bounds, earlier, unapplied.with(table, asideTables(arriving)));
            } catch (RuntimeException error) {
                throw SqlErrors.state(error).matches("2[123].*|" + SqlErrors.INCONSISTENT)
                        ? abortAsUnknown("its last changes could not be applied (" + SqlErrors.message(error) + ")")
                        : error;
            }
        } else if (hasChanges(arriving)) {
            throw abortAsUnknown("the view had to be rebuilt before it had taken the partition's last changes");
        }
    }

    /** Whether the view's rows within these bounds lack more than the log has. */
    private boolean isBroken(List<Bounds> bounds) {
        PartitionLayout layout = layout();
        List<BarrierEntry> entries = barrier.entries().stream()
                .filter(entry -> following().table().toString().equals(entry.table()))
                .toList();
        return entries.stream().anyMatch(entry -> entry.partition().isEmpty())
                || Stream.concat(
                                entries.stream().flatMap(entry -> entry.partition().stream()),
                                baseline.partitions().stale().stream())
                        .map(Partition::bounds)
                        .anyMatch(broken -> bounds.stream().anyMatch(range -> layout.overlap(broken, range)));
    }

    /** Returns whether the log shows rows leaving these bounds, as from the default partition to make room for the one that is now dropped. */
    private boolean hasLostRowsElsewhere(List<Bounds> bounds) {
        String column = following().column().sql();
        return unapplied
                .unapplied(following().table(), "w", column + " AS value")
                .filter(log -> database.exists("SELECT FROM (%s) log WHERE %s GROUP BY value HAVING sum(w) < 0"
                        .formatted(log, Bounds.predicate(bounds, List.of("value")))))
                .isPresent();
    }

    /** Returns whether the dropped partitions had changes that the view has not seen. */
    private boolean hasChanges(List<Range> ranges) {
        return database.exists(unapplied.unseen(table, asideTables(ranges), "w", ""));
    }

    private static List<TableName> asideTables(List<Range> ranges) {
        return ranges.stream().map(Range::aside).toList();
    }

    private FollowedPartitions following() {
        return requireNonNull(planned.plan().following());
    }

    private PartitionLayout layout() {
        return new PartitionLayout(database, following());
    }

    private TaskAborted abortAsUnknown(String cause) {
        return new TaskAborted(
                new TaskAborted.RetainedRowsUnknown(planned.view().id(), cause));
    }
}
