package dev.freshet.capture;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.DroppedPartition;
import dev.freshet.mirror.NarrowestBounds;
import dev.freshet.postgres.Database;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;

/**
 * Hands the partitions that have left a table in place to the views that retain them. Their rows are gone, so all that
 * such a view gets is their rows in the log, which its next task applies before it closes the range.
 */
@RequiredArgsConstructor
final class DroppedRanges {
    private final Database database;
    private final DependentViews views;
    private final Capture before;
    private final Capture after;

    /** Where the log is broken. After a restore every oid is new, so a partition goes by its bounds. */
    void keepUnknown() {
        Set<Bounds> present = after.partitions().stream().map(Partition::bounds).collect(Collectors.toSet());
        gone().entrySet().stream()
                .filter(gone -> !present.contains(gone.getValue().bounds()))
                .forEach(gone -> hand(gone.getValue(), gone.getKey(), "changes to the table were not logged"));
    }

    /** Returns the oids of the partitions that have gone and that a view can retain. */
    Set<Long> keep(Set<Long> truncated, Set<String> unreadable) {
        Map<Long, Partition> gone = gone();
        Optional<String> column = requireNonNull(after.table()).partitioning().followable();
        if (column.isEmpty() || !views.retains(after.name())) {
            return gone.keySet();
        }
        boolean readable = after.state().names().contains(column.get()) && !unreadable.contains(column.get());
        gone.forEach((oid, partition) -> {
            if (!readable) {
                hand(partition, oid, "the table was altered at the same time");
            } else if (truncated.contains(oid)) {
                hand(partition, oid, "the partition was truncated before it was dropped");
            } else {
                handWithChanges(partition, oid, within(List.of(partition), column.get()));
            }
        });
        if (readable) {
            keepUnseen(column.get());
        }
        return gone.keySet();
    }

    /** A partition that was made, written and dropped between two readings has left only its rows in the log. Their values must serve as its bounds. */
    private void keepUnseen(String column) {
        String outside = within(before.partitions(), column) + " IS NOT TRUE";
        for (long oid : database.query(
                "SELECT DISTINCT relid FROM " + strays(outside) + " ORDER BY 1", (row, number) -> row.getLong(1))) {
            String own = outside + " AND relid = " + oid;
            CapturedTable table = requireNonNull(after.table());
            new NarrowestBounds(
                            table.partitioning().kind(),
                            requireNonNull(table.partitionBy()).type(),
                            List.of())
                    .around(database, "(" + after.value(column) + ")", strays(own))
                    .ifPresent(bounds -> handWithChanges(new Partition("dropped_" + oid, bounds), oid, own));
        }
    }

    private Map<Long, Partition> gone() {
        Map<Long, Partition> gone = new TreeMap<>(before.state().partitions());
        gone.keySet().removeAll(after.state().partitions().keySet());
        gone.values().removeIf(partition -> !partition.bounds().isExplicit());
        return gone;
    }

    private void hand(Partition partition, long oid, String doubt) {
        views.partitionGoing(
                after.name(), new DroppedPartition(partition, "(SELECT) nothing WHERE false", true, oid, doubt));
    }

    private void handWithChanges(Partition partition, long oid, String condition) {
        views.partitionGoing(after.name(), new DroppedPartition(partition, strays(condition), true, oid, null));
    }

    /** A FROM clause for the log's rows of tables that are no members any more. */
    private String strays(String condition) {
        return "(SELECT * FROM %s WHERE relid <> ALL (%s) AND NOT %s OFFSET 0) strays WHERE %s"
                .formatted(
                        after.log().table().sql(),
                        requireNonNull(after.table()).memberOids(),
                        CaptureLog.MARKER,
                        condition);
    }

    private String within(List<Partition> partitions, String column) {
        return Bounds.predicate(
                partitions.stream()
                        .map(Partition::bounds)
                        .filter(Bounds::isExplicit)
                        .toList(),
                List.of("(" + after.value(column) + ")"));
    }
}
