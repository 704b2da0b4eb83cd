package dev.freshet.source.order;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import dev.freshet.event.RowChange;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a source's publisher has done. Written under the source's lock.
 *
 * @param published the commit position up to which everything is in the mirrors
 */
public record Progress(@Nullable Long published, Notes notes) {
    /**
     * What else the publisher must remember.
     *
     * @param lostEvents skipped records whose transaction is not known, by which one may fall short
     * @param committedAt the latest commit time that has been published; no replay has a later one
     * @param declared the tables of the configuration that have been made once, and so stay away when the stream drops them
     * @param removals when the producer last sent DDL by which rows left each table
     */
    public record Notes(
            @JsonProperty("snapshot") @Nullable SnapshotState snapshot,
            @JsonProperty("lostEvents") int lostEvents,
            @JsonProperty("committedAt") long committedAt,
            @JsonProperty("declared") List<String> declared,
            @JsonProperty("warnings") List<String> warnings,

            @JsonProperty("removals") @JsonSetter(nulls = Nulls.AS_EMPTY)
            Map<String, Long> removals) {
        public static final Notes NONE = new Notes(null, 0, 0, List.of(), List.of(), Map.of());
    }

    /**
     * The newest snapshot.
     *
     * @param sent whether the producer has sent all of it; its rows may still be unread, in any Kafka partition
     * @param abandoned earlier snapshots that never finished
     */
    record SnapshotState(
            @JsonProperty("snapshot") RowChange.Snapshot snapshot,
            @JsonProperty("sent") boolean sent,
            @JsonProperty("finished") boolean finished,
            @JsonProperty("abandoned") List<RowChange.Snapshot> abandoned) {}

    public boolean isSnapshotting() {
        return notes.snapshot() != null && !notes.snapshot().finished();
    }

    Progress at(@Nullable Long position) {
        return new Progress(position, notes);
    }

    Progress with(@Nullable SnapshotState snapshot) {
        return new Progress(
                published,
                new Notes(
                        snapshot,
                        notes.lostEvents(),
                        notes.committedAt(),
                        notes.declared(),
                        notes.warnings(),
                        notes.removals()));
    }

    public Progress withLostEvents(int count) {
        return new Progress(
                published,
                new Notes(
                        notes.snapshot(),
                        count,
                        notes.committedAt(),
                        notes.declared(),
                        notes.warnings(),
                        notes.removals()));
    }

    Progress committedBy(long time) {
        return new Progress(
                published,
                new Notes(
                        notes.snapshot(),
                        notes.lostEvents(),
                        Math.max(time, notes.committedAt()),
                        notes.declared(),
                        notes.warnings(),
                        notes.removals()));
    }

    public Progress acknowledged() {
        return new Progress(
                published,
                new Notes(notes.snapshot(), 0, notes.committedAt(), notes.declared(), List.of(), notes.removals()));
    }

    public Progress withDeclared(List<String> tables) {
        return new Progress(
                published,
                new Notes(
                        notes.snapshot(),
                        notes.lostEvents(),
                        notes.committedAt(),
                        tables,
                        notes.warnings(),
                        notes.removals()));
    }

    public Progress withWarning(String warning) {
        List<String> warnings = Stream.concat(notes.warnings().stream(), Stream.of(warning))
                .distinct()
                .toList();
        return new Progress(
                published,
                new Notes(
                        notes.snapshot(),
                        notes.lostEvents(),
                        notes.committedAt(),
                        notes.declared(),
                        warnings,
                        notes.removals()));
    }

    /** Forgets the removals that are a day older. */
    Progress withRemoval(String table, long sentAt) {
        Map<String, Long> removals = new TreeMap<>(notes.removals());
        removals.values()
                .removeIf(earlier -> earlier < sentAt - Duration.ofDays(1).toMillis());
        removals.put(table, sentAt);
        return new Progress(
                published,
                new Notes(
                        notes.snapshot(),
                        notes.lostEvents(),
                        notes.committedAt(),
                        notes.declared(),
                        notes.warnings(),
                        removals));
    }

    /** Takes note of a row of a snapshot. */
    public Progress seeing(RowChange.Snapshot row) {
        SnapshotState known = notes.snapshot();
        if (known == null || row.isAfter(known.snapshot())) {
            List<RowChange.Snapshot> abandoned = known == null || known.finished()
                    ? List.of()
                    : Stream.concat(known.abandoned().stream(), Stream.of(known.snapshot()))
                            .toList();
            return with(new SnapshotState(row, row.last(), false, abandoned));
        }
        return row.last() && !known.snapshot().isAfter(row) ? snapshotSent() : this;
    }

    public Progress snapshotSent() {
        SnapshotState known = notes.snapshot();
        return known == null || known.sent()
                ? this
                : with(new SnapshotState(known.snapshot(), true, false, known.abandoned()));
    }
}
