package dev.freshet.source.order;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a source's publisher has done. Each transaction under the source's lock reads its own, changes it, and stores it. */
public final class Progress {
    /** Of events that transactions may lack, until somebody acknowledges the loss. */
    private static final int ANY_NUMBER = Integer.MAX_VALUE / 2;

    /**
     * All of it but the position, as it is stored.
     *
     * @param droppedBefore the {@code sentAt} of the last snapshot for which broken-off transactions have been dropped
     * @param lostEvents skipped records whose transaction is not known, by which one may fall short
     * @param committedAt the latest commit time that has been published; no replay has a later one
     * @param declared the tables of the configuration that have been made once, and so stay away when the stream drops them
     * @param removals when the producer last sent DDL by which rows left each table
     * @param marked the position of the last marker before which everything is published
     * @param markers those that have come, and may have overtaken rows
     * @param heardAt the time of the last heartbeat before which everything is published
     * @param compactions counts the finds of compacted records since the source last caught up
     * @param unconfirmed the logs of the mirrors whose tables the source's catalog did not show unchanged at the last publish
     * @param invisible the published transactions that the source's own readers could not see then
     * @param expired null if no topic lacked its start
     */
    public record Notes(
            @JsonProperty("snapshot") @Nullable SnapshotState snapshot,
            @JsonProperty("droppedBefore") long droppedBefore,
            @JsonProperty("lostEvents") int lostEvents,
            @JsonProperty("committedAt") long committedAt,
            @JsonProperty("declared") List<String> declared,
            @JsonProperty("doubts") List<Doubt> doubts,

            @JsonProperty("removals") Map<String, Long> removals,

            @JsonProperty("marked") long marked,

            @JsonProperty("markers") List<TableChange.Marker> markers,

            @JsonProperty("binlog") @Nullable BinlogState binlog,
            @JsonProperty("heardAt") long heardAt,
            @JsonProperty("compactions") long compactions,
            @JsonProperty("unconfirmed") List<Integer> unconfirmed,
            @JsonProperty("invisible") List<Long> invisible,

            @JsonProperty("expired") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            ExpiredStarts expired) {
        public static final Notes NONE = declaring(List.of());

        /** Makes empty notes, apart from the list of declared tables that have been created. */
        private static Notes declaring(List<String> declared) {
            return new Notes(
                    null, 0, 0, 0, declared, List.of(), Map.of(), 0, List.of(), null, 0, 0, List.of(), List.of(), null);
        }
    }

    /**
     * How far MySQL's binlog is published. Its transactions are numbered as they arrive, so {@code published} does not tell.
     *
     * @param rows the position of the last row; 0 before the first, and {@link #NOT_NOTED} where an earlier release published it
     * @param transaction the id of that row's
     * @param statement the position of the last statement, if no row has followed it
     *
     */
    public record BinlogState(
            @JsonProperty("rows") long rows,
            @JsonProperty("transaction") String transaction,
            @JsonProperty("statement") long statement) {
        public static final long NOT_NOTED = -1;
    }

    /**
     * The newest snapshot.
     *
     * @param sent whether the producer has sent all of it; its rows may still be unread, in any Kafka partition
     * @param earlier what the rows of earlier snapshots have said since one last finished
     * @param sentAt when one of its rows was sent
     */
    public record SnapshotState(
            @JsonProperty("snapshot") RowChange.Snapshot snapshot,
            @JsonProperty("sent") boolean sent,
            @JsonProperty("finished") boolean finished,
            @JsonProperty("abandoned") List<RowChange.Snapshot> earlier,
            @JsonProperty("sentAt") long sentAt) {
        /** Returns the state of the same snapshot with these flags and earlier snapshots. */
        public SnapshotState with(boolean allSent, boolean allPublished, List<RowChange.Snapshot> older) {
            return new SnapshotState(snapshot, allSent, allPublished, older, sentAt);
        }
    }

    /** The part that only the orderings of Debezium's streams change. {@link Notes} describes the fields. */
    public static final class OfDebezium {
        public @Nullable SnapshotState snapshot;
        public @Nullable BinlogState binlog;
        public long droppedBefore;
        public long compactions;
        public int lostEvents;
        public List<TableChange.Marker> markers;
        public final Map<String, Long> removals;

        private OfDebezium(Notes notes) {
            this.snapshot = notes.snapshot();
            this.droppedBefore = notes.droppedBefore();
            this.binlog = notes.binlog();
            this.compactions = notes.compactions();
            this.lostEvents = notes.lostEvents();
            this.markers = notes.markers();
            this.removals = new TreeMap<>(notes.removals());
        }
    }

    private final OfDebezium debezium;
    private @Nullable Position published;
    private long committedAt;
    private long marked;
    private long heardAt;
    private final Set<String> declared;
    private final Set<Doubt> doubts;
    private List<Integer> unconfirmed;
    private List<Long> invisible;
    private ExpiredStarts expired;

    public Progress(@Nullable Position published, Notes notes) {
        this.published = published;
        this.debezium = new OfDebezium(notes);
        this.marked = notes.marked();
        this.heardAt = notes.heardAt();
        this.committedAt = notes.committedAt();
        this.declared = new TreeSet<>(notes.declared());
        this.doubts = new LinkedHashSet<>(notes.doubts());
        this.unconfirmed = notes.unconfirmed();
        this.invisible = notes.invisible();
        this.expired = requireNonNullElse(notes.expired(), ExpiredStarts.NONE);
    }

    /** Returns the commit position up to which everything is in the mirrors. */
    public @Nullable Position published() {
        return published;
    }

    /** Notes that everything up to this commit position is in the mirrors. */
    public void advanceTo(@Nullable Position position) {
        published = position;
    }

    /** Returns the latest commit time that has been published, in milliseconds. */
    public long committedAt() {
        return committedAt;
    }

    public void noteCommitTime(long millis) {
        committedAt = Math.max(committedAt, millis);
    }

    /** Returns the state that Debezium's orderings keep, which they change in place. */
    public OfDebezium debezium() {
        return debezium;
    }

    /** Returns the published position in the terms of snapshots and loads, which for MySQL is one in the binlog. */
    public @Nullable Position reached() {
        BinlogState binlog = debezium.binlog;
        return binlog == null ? published : new Position.Plain(Math.max(binlog.rows(), binlog.statement()));
    }

    /** Whether the mirrors lack rows that compaction has removed, until the records that replaced them are published. */
    public boolean isCompacted() {
        return debezium.compactions > 0;
    }

    public boolean hasHeartbeats() {
        return heardAt > 0;
    }

    /** Returns all of the progress but its position, in the form in which it is stored. */
    public Notes notes() {
        return new Notes(
                debezium.snapshot,
                debezium.droppedBefore,
                debezium.lostEvents,
                committedAt,
                List.copyOf(declared),
                List.copyOf(doubts),
                new TreeMap<>(debezium.removals),
                marked,
                List.copyOf(debezium.markers),
                debezium.binlog,
                heardAt,
                debezium.compactions,
                unconfirmed,
                invisible,
                expired.isEmpty() ? null : expired);
    }

    /** The source's time up to which all of its commits are published. */
    public @Nullable Instant asOf() {

        long time = Math.max(committedAt, heardAt);
        return time == 0 ? null : Instant.ofEpochMilli(time);
    }

    /** Whether all that was committed before the marker is published. Where no marker can come, the commit that carried it must do. */
    public boolean isPast(TableChange.Marker marker, boolean markersCome) {
        return markersCome ? marked >= marker.position() : published != null && published.value() > marker.position();
    }

    /** Forgets the position of the last marker, for a source whose log has begun anew. */
    public void forgetMarkers() {
        marked = 0;
    }

    /** Notes that all which was committed before a marker or a heartbeat is published. */
    public void noteMarkerReached(TableChange.Marker marker) {
        if (TableChange.Marker.isHeartbeat(marker)) {
            heardAt = Math.max(heardAt, marker.sentAt());
            return;
        }
        marked = Math.max(marked, marker.position());
        // A stream with positions has the times of its commits, and judges replays by them.
        committedAt = published == null ? Math.max(committedAt, marker.sentAt()) : committedAt;
    }

    public boolean isSnapshotting() {
        return debezium.snapshot != null && !debezium.snapshot.finished();
    }

    /** Notes that a table of the configuration has been created, and returns whether this is the first time. */
    public boolean declare(TableName table) {
        return declared.add(table.toString());
    }

    public ExpiredStarts expiredStarts() {
        return expired;
    }

    public void setExpiredStarts(ExpiredStarts starts) {
        expired = starts;
    }

    /** Notes that the mirror with this log has been doubted for the topics that lack their start, or is whole in spite of them. */
    public void settleExpiredStarts(int log) {
        expired = expired.withSettled(log);
    }

    public void addDoubt(Doubt doubt) {
        doubts.add(doubt);
    }

    public void removeDoubts(DoubtCode code) {
        doubts.removeIf(doubt -> doubt.code() == code);
    }

    /** Whether all that is published is known to hold no DDL that the mirrors lack. */
    public boolean isConfirmed() {
        return unconfirmed.isEmpty() && invisible.isEmpty();
    }

    /**
     * Notes a reading of the source's catalog that was taken after these transactions had come. It says nothing of one that it does not
     * see, which may hold DDL.
     *
     * @param unseen null if the source did not answer
     */
    public void confirm(List<Integer> changedLogs, Collection<Long> transactions, @Nullable LongPredicate unseen) {
        unconfirmed = changedLogs;
        if (unseen != null) {
            invisible = Stream.concat(invisible.stream(), transactions.stream())
                    .filter(unseen::test)
                    .distinct()
                    .toList();
        }
    }

    /** Lets any number of transactions be published with events missing, until that is acknowledged. */
    public void acceptLostEvents() {
        debezium.lostEvents = ANY_NUMBER;
    }

    /** Ends the tolerance of missing events, and clears the source's doubts. */
    public void acknowledge() {
        debezium.lostEvents = 0;
        doubts.clear();
    }

    /** Returns the progress for reading the stream again from its beginning. It keeps only which declared tables were created. */
    public Progress afterReset() {
        return new Progress(null, Notes.declaring(List.copyOf(declared)));
    }
}
