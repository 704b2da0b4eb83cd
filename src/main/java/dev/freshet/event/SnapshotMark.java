package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.TableName;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot whose rows a mirror holds. Debezium reads a partitioned table twice where it captures both the table and
 * its partitions, so a mirror takes a snapshot's rows under one kind of name only, and prefers its own.
 *
 * @param fromPartitions whether the rows came under the names of the table's partitions
 * @param changedSince whether any change has been applied on top of them
 */
public record SnapshotMark(
        @JsonProperty("of") RowChange.Snapshot of,
        @JsonProperty("fromPartitions") boolean fromPartitions,
        @JsonProperty("changedSince") boolean changedSince) {
    /** What a row says of its snapshot, if it is of one, to the mirror that takes it. */
    public static @Nullable SnapshotMark of(RowChange row, TableName mirror) {
        return row.snapshot() == null
                ? null
                : new SnapshotMark(row.snapshot(), !row.table().equals(mirror), false);
    }

    public boolean supersedes(SnapshotMark other) {
        return of.isAfter(other.of) || (!other.of.isAfter(of) && !fromPartitions && other.fromPartitions);
    }
}
