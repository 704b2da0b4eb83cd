package dev.freshet.refresh.run;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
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
final class Retention {
    /** The task is rolled back, and its ranges are doubted for this cause. */
    static final class Unknowable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final int viewId;

        Unknowable(int viewId, String cause) {
            super(cause, null, false, false);
            this.viewId = viewId;
        }
    }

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

    Retention(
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
            layout.prepare(bounds(kept.stream()));
            waiting.forEach(range -> admit(range, layout));
            kept.sort(Comparator.comparing(range ->
                    range.bounds().stream().mapToInt(layout::placeOf).max().orElse(0)));
        }
        while (kept.size() > options.mostRetained()) {
            kept.get(0).partitions().forEach(vacated::add);
            leaving.add(kept.remove(0));
        }
    }

    /** What no step but {@link #compute} may touch. */
    List<Bounds> kept() {
        return Bounds.joined(bounds(kept.stream()));
    }

    /** Ranges to recompute from the table, as far as they are not kept. */
    List<Partition> vacated() {
        return vacated;
    }

    List<String> arriving() {
        return kept.stream().filter(Range::waits).map(Range::name).toList();
    }

    boolean hasWork() {
        return !waiting.isEmpty() || !leaving.isEmpty();
    }

    /** Whether a new definition gives up ranges, whose bounds may mean nothing to it. */
    boolean discards() {
        return leaving.stream().anyMatch(this::isDiscarded);
    }

    /** Also one that the old definition's table dropped after the new one was given. */
    private boolean isDiscarded(Range range) {
        return range.discarded()
                || planned.view().options().retain() == null
                || (range.waits()
                        && !following().table().sql().equals(range.asideOf())
                        && !baseline.partitions().hasRangesOf(following()));
    }

    /** Before any other step, while the hidden tables are as the last task left them. A doubted range keeps its rows as they are. */
    void applyLastChanges(StoredRows rows) {
        Map<Boolean, List<Range>> moves =
                kept.stream().collect(Collectors.partitioningBy(range -> range.waits() && range.doubt() == null));
        List<Range> arriving = requireNonNull(moves.get(true));
        if (inPlace != null && !arriving.isEmpty()) {
            inPlace.apply(rows, arriving, Bounds.joined(bounds(requireNonNull(moves.get(false)).stream())));
        }
    }

    /** Returns the number of rows. Where the ranges cannot be computed, they keep the rows that the view has. If those lack changes, that takes an operator's word. */
    long compute(StoredRows rows) {
        List<Bounds> arriving = Bounds.joined(bounds(kept.stream().filter(Range::waits)));
        List<Bounds> earlier = Bounds.joined(bounds(kept.stream().filter(range -> !range.waits())));
        if (inPlace != null) {
            rows.retain(arriving, earlier, null);
            return rows.count(arriving);
        }
        DroppedRows dropped = new DroppedRows(database, planned, waiting);
        Optional<String> obstacle = dropped.obstacle(baseline, unapplied, barrier);
        if (obstacle.isPresent()
                && waiting.stream().anyMatch(range -> range.doubt() == null)
                && !dropped.areInView(baseline, unapplied, barrier)) {
            throw new Unknowable(planned.view().id(), obstacle.get());
        }
        return rows.retain(arriving, earlier, obstacle.isPresent() ? null : dropped.select());
    }

    void store() {
        kept.stream().filter(Range::waits).forEach(store::settle);
        leaving.forEach(store::delete);
    }

    /** What the followed table has again within the kept ranges, if anything. MySQL gives a dropped range to the next partition, which is nothing new. */
    @Nullable
    String ignored(List<Partition> current) {
        List<Bounds> ranges = kept();
        if (ranges.isEmpty()) {
            return null;
        }
        FollowedPartitions following = following();
        String column = following.column().sql();
        PartitionLayout layout = layout();
        layout.prepare(Stream.concat(ranges.stream(), current.stream().map(Partition::bounds))
                .toList());
        return database
                .query(
                        "SELECT %1$s::text FROM %2$s WHERE %3$s ORDER BY %1$s LIMIT 1"
                                .formatted(column, following.table().sql(), Bounds.predicate(ranges, List.of(column))),
                        (row, number) -> "rows, such as one with the "
                                + following.column().name() + " " + row.getString(1))
                .stream()
                .findFirst()
                .or(() -> current.stream()
                        .filter(partition -> !isMysqls(partition.bounds())
                                && ranges.stream().anyMatch(range -> layout.overlap(range, partition.bounds())))
                        .map(partition -> "the partition " + partition.name())
                        .findFirst())
                .map(what -> following.table() + " has " + what)
                .orElse(null);
    }

    /** A range that is dropped a second time, as in a replay, keeps what it had. */
    private void admit(Range dropped, PartitionLayout layout) {
        List<Bounds> known = bounds(kept.stream());
        List<Bounds> widened = layout.widen(dropped.bounds().get(0));
        layout.prepare(widened);
        dropped.within(widened).partitions().forEach(vacated::add);
        List<Bounds> own = widened.stream()
                .map(range -> isMysqls(range) ? beyond((Bounds.Range) range, known, layout) : range)
                .filter(range ->
                        !(range instanceof Bounds.Range rest && rest.from().equals(rest.to())))
                .filter(range -> Bounds.joined(known).stream().noneMatch(other -> layout.contains(other, range)))
                .toList();
        (own.isEmpty() || (inPlace != null && inPlace.isEmpty(dropped)) ? leaving : kept).add(dropped.within(own));
    }

    /** MySQL's partition had taken over the ranges that were dropped before it. They must be able to go without it. */
    private static Bounds beyond(Bounds.Range range, List<Bounds> known, PartitionLayout layout) {
        return known.stream()
                .filter(other -> other instanceof Bounds.Range && layout.contains(range, other))
                .max(Comparator.comparing(layout::placeOf))
                .map(last -> new Bounds.Range(((Bounds.Range) last).to(), range.to(), true))
                .orElse(range);
    }

    private static boolean isMysqls(Bounds bounds) {
        return bounds instanceof Bounds.Range range && range.nullsFirst();
    }

    private static List<Bounds> bounds(Stream<Range> ranges) {
        return ranges.flatMap(range -> range.bounds().stream()).toList();
    }

    private PartitionLayout layout() {
        return new PartitionLayout(database, following());
    }

    private FollowedPartitions following() {
        return requireNonNull(planned.plan().following());
    }
}
