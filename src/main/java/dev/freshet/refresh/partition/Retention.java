package dev.freshet.refresh.partition;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionLayout;
import dev.freshet.view.partition.RetainedRanges;
import dev.freshet.view.partition.RetainedRanges.Range;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one task does with a view's retained ranges. It computes each that has newly come from the rows that were set aside, lets go of those
 * past the view's number, and keeps every other step out of them all.
 */
public final class Retention {

    private final Database database;
    private final RetainedRanges store;
    private final PlannedView planned;
    private final Baseline baseline;

    /** The rows that wait, within the table's bounds. */
    private final List<Range> waiting = new ArrayList<>();

    /** Within the view's bounds, oldest first. */
    private final List<Range> kept = new ArrayList<>();

    private final List<Range> leaving = new ArrayList<>();
    private final List<Partition> vacated = new ArrayList<>();

    /** Null unless the followed table is in place. */
    private final @Nullable DroppedChanges inPlace;

    private final UnappliedChanges unapplied;
    private final PendingBarrier barrier;

    public Retention(
            Database database,
            RetainedRanges store,
            List<Range> ranges,
            PlannedView planned,
            Baseline baseline,
            UnappliedChanges unapplied,
            PendingBarrier barrier) {
        this.unapplied = unapplied;
        this.barrier = barrier;
        FollowedPartitions following = planned.plan().following();
        this.inPlace = unapplied.inputs().stream()
                .filter(input -> following != null && input.name().equals(following.table()))
                .flatMap(input -> Stream.ofNullable(input.capture()))
                .map(capture -> new DroppedChanges(database, planned, baseline, unapplied, barrier, capture))
                .findFirst()
                .orElse(null);
        this.baseline = baseline;
        this.database = database;
        this.store = store;
        this.planned = planned;
        ViewOptions options = planned.view().options();
        ranges.forEach(range -> (isDiscarded(range) ? leaving : range.waits() ? waiting : kept).add(range));
        if (!waiting.isEmpty() || kept.size() > options.mostRetained()) {
            PartitionLayout layout = layout();
            layout.prepare(boundsOf(kept.stream()));
            waiting.forEach(range -> admit(range, layout));
            kept.sort(Comparator.comparing(range ->
                    range.bounds().stream().mapToInt(layout::placeOf).max().orElse(0)));
        }
        while (kept.size() > options.mostRetained()) {
            kept.get(0).partitions().forEach(vacated::add);
            leaving.add(kept.remove(0));
        }
    }

    /** Returns the bounds of the retained ranges, which no step but {@link #compute} may touch. */
    public List<Bounds> keptBounds() {
        return Bounds.joined(boundsOf(kept.stream()));
    }

    /** Returns the ranges to recompute from the table, as far as they are not retained. */
    public List<Partition> vacated() {
        return vacated;
    }

    /** Returns the names of the ranges that this task is to compute and retain. */
    public List<String> newlyRetainedNames() {
        return kept.stream().filter(Range::waits).map(Range::name).toList();
    }

    /** Returns whether any range is newly to be retained, or to be given up. */
    public boolean hasWork() {
        return !waiting.isEmpty() || !leaving.isEmpty();
    }

    /** Whether a new definition gives up ranges, whose bounds may mean nothing to it. */
    public boolean discards() {
        return leaving.stream().anyMatch(this::isDiscarded);
    }

    /** Returns whether a range is given up because of a new definition, even one that the old definition's table dropped after that was given. */
    private boolean isDiscarded(Range range) {
        return range.discarded()
                || planned.view().options().retain() == null
                || (range.waits()
                        && !followedPartitions().table().sql().equals(range.asideOf())
                        && !baseline.partitions().hasRangesOf(followedPartitions()));
    }

    /** Applies the last changes of a table in place's dropped partitions to the view, before any other step. A doubted range keeps its rows as they are. */
    public void applyLastChanges(StoredRows rows) {
        Map<Boolean, List<Range>> moves =
                kept.stream().collect(Collectors.partitioningBy(range -> range.waits() && range.doubt() == null));
        List<Range> arriving = requireNonNull(moves.get(true));
        if (inPlace != null && !arriving.isEmpty()) {
            inPlace.apply(rows, arriving, Bounds.joined(boundsOf(requireNonNull(moves.get(false)).stream())));
        }
    }

    /**
     * Computes the view's rows in the newly retained ranges, and returns their number. Where that cannot be done, the ranges keep the rows
     * that the view has, or the task is aborted if those lack changes.
     */
    public long compute(StoredRows rows) {
        List<Bounds> arriving = Bounds.joined(boundsOf(kept.stream().filter(Range::waits)));
        List<Bounds> earlier = Bounds.joined(boundsOf(kept.stream().filter(range -> !range.waits())));
        if (inPlace != null) {
            rows.retain(arriving, earlier, null);
            return rows.count(arriving);
        }
        DroppedRows dropped = new DroppedRows(database, planned, waiting);
        Optional<String> obstacle = dropped.obstacle(baseline, unapplied, barrier);
        if (obstacle.isPresent()
                && waiting.stream().anyMatch(range -> range.doubt() == null)
                && !dropped.areInView(baseline, unapplied, barrier)) {
            throw new TaskAborted(
                    new TaskAborted.RetainedRowsUnknown(planned.view().id(), obstacle.get()));
        }
        return rows.retain(arriving, earlier, obstacle.isPresent() ? null : dropped.selectRowsSql());
    }

    /** Stores that the new ranges are computed, and deletes those that are given up. */
    public void store() {
        kept.stream().filter(Range::waits).forEach(store::settle);
        leaving.forEach(store::delete);
    }

    /** Says what the followed table has again within the retained ranges, which the view leaves out, or returns null if nothing. */
    public @Nullable String describeIgnoredRows(List<Partition> current) {
        List<Bounds> ranges = keptBounds();
        if (ranges.isEmpty()) {
            return null;
        }
        FollowedPartitions following = followedPartitions();
        String column = following.column().sql();
        PartitionLayout layout = layout();
        layout.prepare(Stream.concat(ranges.stream(), current.stream().map(Partition::bounds))
                .toList());
        return database.first(
                        "SELECT %1$s::text FROM %2$s WHERE %3$s ORDER BY %1$s LIMIT 1"
                                .formatted(column, following.table().sql(), Bounds.predicate(ranges, List.of(column))),
                        (row, number) -> "rows, such as one with the "
                                + following.column().name() + " " + row.getString(1))
                .or(() -> current.stream()
                        .filter(partition -> !isMysqlRange(partition.bounds())
                                && ranges.stream().anyMatch(range -> layout.overlap(range, partition.bounds())))
                        .map(partition -> "the partition " + partition.name())
                        .findFirst())
                .map(what -> following.table() + " has " + what)
                .orElse(null);
    }

    /** Adds a dropped partition's range to the retained ones, without what is retained already. One that is dropped a second time, as in a replay, keeps what it had. */
    private void admit(Range dropped, PartitionLayout layout) {
        List<Bounds> known = boundsOf(kept.stream());
        List<Bounds> widened = layout.widen(dropped.bounds().get(0));
        layout.prepare(widened);
        dropped.within(widened).partitions().forEach(vacated::add);
        List<Bounds> own = widened.stream()
                .map(range -> isMysqlRange(range) ? withoutEarlierRanges((Bounds.Range) range, known, layout) : range)
                .filter(range ->
                        !(range instanceof Bounds.Range rest && rest.from().equals(rest.to())))
                .filter(range -> Bounds.joined(known).stream().noneMatch(other -> layout.contains(other, range)))
                .toList();
        (own.isEmpty() || (inPlace != null && inPlace.hasNothingToRetain(dropped)) ? leaving : kept)
                .add(dropped.within(own));
    }

    /** Cuts from one of MySQL's ranges the retained ones that it had taken over when they were dropped, so that those can go without it. */
    private static Bounds withoutEarlierRanges(Bounds.Range range, List<Bounds> known, PartitionLayout layout) {
        return known.stream()
                .filter(other -> other instanceof Bounds.Range && layout.contains(range, other))
                .max(Comparator.comparing(layout::placeOf))
                .map(last -> new Bounds.Range(((Bounds.Range) last).to(), range.to(), true))
                .orElse(range);
    }

    /** Returns whether these are the bounds of a MySQL range partition, which takes over the range of the one before it when that is dropped. */
    private static boolean isMysqlRange(Bounds bounds) {
        return bounds instanceof Bounds.Range range && range.nullsFirst();
    }

    private static List<Bounds> boundsOf(Stream<Range> ranges) {
        return ranges.flatMap(range -> range.bounds().stream()).toList();
    }

    private PartitionLayout layout() {
        return new PartitionLayout(database, followedPartitions());
    }

    private FollowedPartitions followedPartitions() {
        return requireNonNull(planned.plan().following());
    }
}
