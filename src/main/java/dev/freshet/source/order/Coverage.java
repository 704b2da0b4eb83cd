package dev.freshet.source.order;

import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a mirror holds already, without the stream.
 *
 * @param loadedAt the position of the export that it was loaded from
 * @param snapshot the newest snapshot whose rows it holds
 */
public record Coverage(
        @Nullable Position loadedAt, @Nullable SnapshotMark snapshot) {
    /** For DDL that comes too late. Every mirror takes from it only what its rows cannot have brought, as after a load. */
    public static final Position OVERTAKEN = new Position.Plain(Long.MIN_VALUE);

    /** What a mirror stands for once the source's log has begun anew: a snapshot before all of it. */
    public static final SnapshotMark OF_EARLIER_LOG = new SnapshotMark(new RowChange.Snapshot(0, 0, true), false, true);

    /** No mirror holds it. */
    public static final Position UNREACHED = new Position.Plain(Long.MAX_VALUE);

    /** What must happen before a row is written to the mirror, if it is. */
    public enum Admission {
        WRITE,
        /** The mirror has it already, or a newer state. */
        DROP,
        /** It is the first change on top of the snapshot, which the mirror must note. */
        FIRST_CHANGE,
        /** It is of a new snapshot, so the mirror's rows go. */
        START_OVER,
        /** It is of the first snapshot. The mirror's rows came after that, on Kafka partitions that were read sooner, and stay. */
        JOIN_SNAPSHOT,
        /** It is of a new snapshot below what is published. Starting over would lose the transactions between. */
        HALT
    }

    /** Whether a load or a snapshot has brought what was committed at this position. */
    public boolean holds(@Nullable Position committed) {
        return committed != null
                && (committed.equals(OVERTAKEN)
                        || isLoadedPast(committed)
                        || (snapshot != null && !committed.isAfter(snapshot.of().takenAt())));
    }

    /**
     * Decides whether a row is written to the mirror, and what must happen first. A snapshot's rows have no commit position, and are judged by
     * their snapshot alone.
     *
     * @param of the row's snapshot, if it is of one
     * @param published before the publish that the row is part of
     * @param all that of each mirror of the source
     */
    public Admission admit(
            @Nullable SnapshotMark of,
            @Nullable Position committed,
            @Nullable Position published,
            BooleanSupplier isEmpty,
            Supplier<List<Coverage>> all) {
        if (holds(committed)) {
            return Admission.DROP;
        }
        if (of == null) {
            return snapshot == null || snapshot.changedSince() ? Admission.WRITE : Admission.FIRST_CHANGE;
        }
        if (isLoadedPast(of.of().takenAt()) || (snapshot != null && snapshot.supersedes(of))) {
            return Admission.DROP;
        }
        if (snapshot != null && !of.supersedes(snapshot)) {
            return Admission.WRITE;
        }
        if (published == null || !published.isAfter(of.of().takenAt()) || isEmpty.getAsBoolean()) {
            return Admission.START_OVER;
        }
        boolean first = snapshot == null
                && loadedAt == null
                && all.get().stream()
                        .noneMatch(other -> other.snapshot != null && of.of().isAfter(other.snapshot.of()));
        return first ? Admission.JOIN_SNAPSHOT : Admission.HALT;
    }

    /** Returns whether the mirror was loaded from an export at or after this position. */
    public boolean isLoadedPast(Position position) {
        return loadedAt != null && !position.isAfter(loadedAt);
    }
}
