package dev.freshet.refresh.partition;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.ErrorCode;
import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.view.InputState;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionLayout;
import dev.freshet.view.partition.PartitionState;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Partition sync: sets a view's partitions by the followed table's, and sorts out what one task does with each range.
 * A range is recomputed because its partition is gone, rebuilt by the pre-step, passed over, or left to the attempts.
 */
public final class PartitionWork {
    /** Ranges of the view, with the names to report them under. */
    public record Ranges(List<String> names, List<Bounds> bounds) {
        public static Ranges of(Collection<Partition> partitions) {
            return new Ranges(
                    partitions.stream().map(Partition::name).distinct().toList(),
                    partitions.stream().map(Partition::bounds).distinct().toList());
        }

        public boolean isEmpty() {
            return bounds.isEmpty();
        }

        /** Returns what makes the SQL condition that a column's value lies within these ranges. */
        public UnaryOperator<String> inside() {
            return column -> Bounds.predicate(bounds, List.of(column));
        }
    }

    private final Database database;
    private final PlannedView planned;
    private final UnappliedChanges unapplied;
    private final PartitionState before;
    private final @Nullable UUID followedVersion;
    private final List<Partition> current;
    private final @Nullable PartitionLayout layout;
    private final List<Partition> passedOver = new ArrayList<>();
    private final List<Partition> removed = new ArrayList<>();
    private final List<Partition> broken = new ArrayList<>();

    public PartitionWork(Database database, PlannedView planned, UnappliedChanges unapplied, Baseline baseline) {
        this.database = database;
        this.planned = planned;
        this.unapplied = unapplied;
        this.before = baseline.partitions();
        FollowedPartitions following = planned.plan().following();
        this.layout = following == null ? null : new PartitionLayout(database, following);
        Optional<InputState> followed = unapplied.inputs().stream()
                .filter(input -> following != null && input.name().equals(following.table()))
                .findFirst();
        this.followedVersion = followed.map(InputState::partitionsVersion).orElse(null);
        List<Partition> base = followed.map(InputState::partitions).orElse(List.of());
        boolean unchanged = baseline.follows(followedVersion) && baseline.isBuiltBy(planned) && hasSameScheme();
        this.current = layout == null ? List.of() : unchanged ? before.partitions() : layout.follow(base);
    }

    /** Returns whether partitions were marked stale under another partitioning. They cannot be placed, so everything must be recomputed. */
    public boolean hasLostStaleMarks() {
        return !hasSameScheme() && !before.stale().isEmpty();
    }

    /** Whether a task with the view's own options would rebuild a stale partition. */
    public boolean hasCoveredStale() {
        return hasLostStaleMarks() || !partitionsOutsideWindow().containsAll(before.stale());
    }

    private List<Partition> partitionsOutsideWindow() {
        int window = requireNonNullElse(planned.view().options().partitionWindow(), current.size());
        return current.subList(0, Math.max(0, current.size() - window));
    }

    /** Decides for each range whether the task removes it, rebuilds it or passes over it. {@code vacated} are ranges whose rows have left the table with no barrier. */
    public void classifyRanges(TaskRequest request, PendingBarrier barrier, List<Partition> vacated) {
        removed.addAll(vacated);
        for (String name : request.partitions()) {
            if (current.stream().noneMatch(partition -> partition.name().equals(name))) {
                throw ErrorCode.INVALID_REQUEST.error(
                        "The view " + planned.view().name() + " has no partition " + name + ".");
            }
        }
        if (layout == null || !planned.plan().hasLocalPartitions()) {
            return;
        }

        if (!request.partitions().isEmpty()) {
            current.stream()
                    .filter(partition -> !request.partitions().contains(partition.name()))
                    .forEach(passedOver::add);
        } else {
            passedOver.addAll(partitionsOutsideWindow());
        }
        if (barrier.isRaised() || !before.stale().isEmpty()) {
            layout.prepare(Stream.concat(current.stream(), before.stale().stream())
                    .map(Partition::bounds)
                    .toList());
        }
        for (Partition entry : barrier.partitions()) {
            layout.widen(entry.bounds()).forEach(range -> classifyBrokenRange(entry.name(), range, layout));
        }
        before.stale().stream()
                .filter(stale -> passedOver.stream()
                        .noneMatch(partition -> partition.bounds().equals(stale.bounds())))
                .forEach(stale -> classifyBrokenRange(stale.name(), stale.bounds(), layout));
    }

    /**
     * Counts a range under a barrier as removed if its partition is gone, and otherwise as broken. MySQL widens a partition over a dropped
     * one's range, which is still gone.
     */
    private void classifyBrokenRange(String name, Bounds range, PartitionLayout compare) {
        List<Partition> overlapping = current.stream()
                .filter(partition -> compare.overlap(partition.bounds(), range))
                .toList();
        boolean wasPartition = before.partitions().stream()
                .anyMatch(partition -> partition.bounds().equals(range));
        if (overlapping.isEmpty()
                || (wasPartition
                        && overlapping.stream()
                                .allMatch(partition -> !compare.contains(range, partition.bounds())
                                        && !partition.name().equals(name)))) {
            removed.add(new Partition(name, range));
        } else {
            overlapping.forEach(partition -> broken.add(partition.with(range)));
        }
    }

    /** Returns the ranges whose partitions are gone. They are normally empty in the mirror, but a late row may have come. */
    public Ranges removed() {
        return Ranges.of(removed);
    }

    /** Returns the ranges that the pre-step rebuilds: those under a barrier, and the stale ones that the task covers. */
    public Ranges broken() {
        return Ranges.of(broken);
    }

    /** The names of the partitions that came and went. */
    public List<String> addedAndRemovedNames() {
        Set<Bounds> known = before.partitions().stream().map(Partition::bounds).collect(Collectors.toSet());
        Set<Bounds> kept = current.stream().map(Partition::bounds).collect(Collectors.toSet());
        return Stream.of(
                        removed.stream(),
                        before.partitions().stream().filter(partition -> !kept.contains(partition.bounds())),
                        current.stream().filter(partition -> !known.contains(partition.bounds())))
                .flatMap(Function.identity())
                .map(Partition::name)
                .distinct()
                .toList();
    }

    /** Returns the SQL condition for the rows that the delta may touch, or null for all. It leaves out the ranges that are rebuilt or passed over. */
    public @Nullable UnaryOperator<String> deltaRegion() {
        Ranges closed = Ranges.of(
                Stream.of(removed, broken, passedOver).flatMap(List::stream).toList());
        return closed.isEmpty() ? null : column -> "(" + closed.inside().apply(column) + " IS NOT TRUE)";
    }

    /** Returns whether the task leaves some partitions as they are, by the view's window or by request. */
    public boolean passesOverAny() {
        return !passedOver.isEmpty();
    }

    /** Whether a change can have reached any partition, whatever the followed table's log says. */
    public boolean isEverythingChanged() {
        FollowedPartitions following = planned.plan().following();
        return planned.readsClock()
                || unapplied.changed().stream()
                        .anyMatch(table -> following == null || !following.local() || !table.equals(following.table()));
    }

    /** Returns the partitions that the task covers: all of them, or only those with changes to take. */
    public List<Partition> covered(boolean all) {
        List<Partition> covered = current.stream()
                .filter(partition -> !passedOver.contains(partition))
                .toList();
        return all ? covered : partitionsWithChanges(covered, deltaRegion());
    }

    /** Returns the SQL condition for the rows outside every partition, which form an implicit one. */
    public UnaryOperator<String> outsideAllPartitions() {
        return column -> "(" + Ranges.of(current).inside().apply(column) + " IS NOT TRUE)";
    }

    /** Returns whether the log has changes of rows outside every partition. */
    public boolean isImplicitChanged() {
        UnaryOperator<String> open = requireNonNullElse(deltaRegion(), column -> "true");
        return unappliedPartitionValues()
                .filter(log -> database.exists("SELECT FROM (%s) log WHERE %s AND %s"
                        .formatted(log, outsideAllPartitions().apply("value"), open.apply("value"))))
                .isPresent();
    }

    public @Nullable UUID followedVersion() {
        return followedVersion;
    }

    /** Returns the view's partitions after the task, with those marked stale that it passed over and that have changes. */
    public PartitionState stateAfterTask(boolean recomputed) {
        List<Partition> stale = new ArrayList<>();
        if (!recomputed && !passedOver.isEmpty()) {
            List<Partition> changed = isEverythingChanged() ? passedOver : partitionsWithChanges(passedOver, null);
            passedOver.stream()
                    .filter(partition -> changed.contains(partition)
                            || before.stale().stream()
                                    .anyMatch(old -> old.bounds().equals(partition.bounds())))
                    .filter(partition -> broken.stream()
                            .noneMatch(range -> requireNonNull(layout).contains(range.bounds(), partition.bounds())))
                    .forEach(stale::add);
        }
        return new PartitionState(PartitionState.schemeOf(planned.plan().following()), current, stale, null);
    }

    /** Returns those of these partitions that the log has unapplied changes for. */
    private List<Partition> partitionsWithChanges(List<Partition> among, @Nullable UnaryOperator<String> within) {
        Optional<String> log = unappliedPartitionValues();
        if (among.isEmpty() || log.isEmpty()) {
            return List.of();
        }
        String which = IntStream.range(0, among.size())
                .mapToObj(at -> "WHEN %s THEN %d"
                        .formatted(Bounds.predicate(List.of(among.get(at).bounds()), List.of("value")), at))
                .collect(joining(" ", "CASE ", " ELSE -1 END"));
        List<Integer> found = database.query(
                "SELECT DISTINCT %s FROM (SELECT DISTINCT value FROM (%s) log WHERE %s) t ORDER BY 1"
                        .formatted(which, log.get(), within == null ? "true" : within.apply("value")),
                (row, number) -> row.getInt(1));
        return found.stream().filter(at -> at >= 0).map(among::get).toList();
    }

    /** Returns the text of a SELECT of the weight and the partition column of each unapplied change, if there are any. */
    private Optional<String> unappliedPartitionValues() {
        FollowedPartitions following = requireNonNull(planned.plan().following());
        return unapplied.unapplied(following.table(), "w", following.column().sql() + " AS value");
    }

    /** Returns whether the view still follows the same table and column in the same way as at its last task. */
    private boolean hasSameScheme() {
        return before.scheme().equals(PartitionState.schemeOf(planned.plan().following()));
    }
}
