package dev.freshet.refresh.run;

import static java.util.Objects.requireNonNull;

import dev.freshet.capture.Capture;
import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionLayout;
import dev.freshet.view.partition.RetainedRanges.Range;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a view had not yet seen of the partitions that a table in place has dropped. Their rows are gone, so the view's
 * own rows can only be brought forward by one last delta, and only if they were right but for these changes.
 */
final class DroppedChanges {
    private final Database database;
    private final PlannedView planned;
    private final Baseline baseline;
    private final UnappliedChanges unapplied;
    private final PendingBarrier barrier;
    private final Capture table;
    private final FollowedPartitions following;

    DroppedChanges(
            Database database,
            PlannedView planned,
            Baseline baseline,
            UnappliedChanges unapplied,
            PendingBarrier barrier,
            Capture table) {
        this.database = database;
        this.planned = planned;
        this.baseline = baseline;
        this.unapplied = unapplied;
        this.barrier = barrier;
        this.table = table;
        this.following = requireNonNull(planned.plan().following());
    }

    /** Whether there is nothing to retain: the view was never built, or it has no row in the range and none is to come. */
    boolean isEmpty(Range range) {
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
                                                List.of(Sql.name(following.output()))))));
    }

    /** {@code earlier} are the ranges that are not to change. Throws {@link Retention.Unknowable} where the view's rows cannot be brought forward. */
    void apply(StoredRows rows, List<Range> arriving, List<Bounds> earlier) {
        List<Bounds> bounds =
                arriving.stream().flatMap(range -> range.bounds().stream()).toList();
        if (isBroken(bounds) || hasLostRowsElsewhere(bounds)) {
            throw unknowable("the view had a barrier for the partition, or had passed over it, when it was dropped");
        }
        if (baseline.isBuiltBy(planned) && !barrier.isComplete()) {
            try {
                rows.applyLast(bounds, earlier, unapplied.with(table, asides(arriving)));
            } catch (RuntimeException error) {
                throw SqlErrors.state(error).matches("2[123].*|" + SqlErrors.INCONSISTENT)
                        ? unknowable("its last changes could not be applied (" + SqlErrors.message(error) + ")")
                        : error;
            }
        } else if (hasChanges(arriving)) {
            throw unknowable("the view had to be rebuilt before it had taken the partition's last changes");
        }
    }

    /** Whether the view's rows within these bounds lack more than the log has. */
    private boolean isBroken(List<Bounds> bounds) {
        PartitionLayout layout = layout();
        List<BarrierEntry> entries = barrier.entries().stream()
                .filter(entry -> following.table().toString().equals(entry.table()))
                .toList();
        return entries.stream().anyMatch(entry -> entry.partition().isEmpty())
                || Stream.concat(
                                entries.stream().flatMap(entry -> entry.partition().stream()),
                                baseline.partitions().stale().stream())
                        .map(Partition::bounds)
                        .anyMatch(broken -> bounds.stream().anyMatch(range -> layout.overlap(broken, range)));
    }

    /** Rows of the range left the default partition to make room for the one that is now dropped. The view has them still. */
    private boolean hasLostRowsElsewhere(List<Bounds> bounds) {
        String column = following.column().sql();
        return unapplied
                .unapplied(following.table(), "w", column + " AS value")
                .filter(log -> database.exists("SELECT FROM (%s) log WHERE %s GROUP BY value HAVING sum(w) < 0"
                        .formatted(log, Bounds.predicate(bounds, List.of("value")))))
                .isPresent();
    }

    private boolean hasChanges(List<Range> ranges) {
        return database.exists(unapplied.unseen(table, asides(ranges), "w", ""));
    }

    private static List<TableName> asides(List<Range> ranges) {
        return ranges.stream().map(Range::aside).toList();
    }

    private PartitionLayout layout() {
        return new PartitionLayout(database, following);
    }

    private Retention.Unknowable unknowable(String cause) {
        return new Retention.Unknowable(planned.view().id(), cause);
    }
}
