package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What Debezium's transaction topic has said of a transaction. It is known until it is published, and longer where rows may follow.
 *
 * @param begunAt when each BEGIN was sent; a connector that restarts sends another
 * @param end its commit position, once its END has come
 * @param endedAt when its latest END was sent
 * @param repeated whether its BEGIN or its END came more than once
 * @param lastChange of a repeated one that is published: the position of its last row, past which no row is a replay
 */
public record Transaction(
        String id,
        List<Long> begunAt,
        @Nullable Position end,
        long endedAt,
        Counts counts,
        long committedAt,
        boolean repeated,
        @Nullable Position lastChange) {

    /** PostgreSQL's ids have 32 bits. An END that lies further on than this is that of another transaction with the same id. */
    private static final long ID_REUSED_AFTER = 1L << 32;

    /** How many events its END counts, for each table by the source's name, and as logical messages. */
    public record Counts(
            @JsonProperty("tables") Map<String, Long> tables,
            @JsonProperty("messages") long messages) {
        public static final Counts NONE = new Counts(Map.of(), 0);
    }

    /** Returns a producer's id as the spill can store it. That may be any text of any length, and an index entry may not. */
    public static String storableId(String given) {
        return given.length() <= 100 && given.indexOf('\0') < 0
                ? given
                : Sql.digest(given).toString();
    }

    /** Makes the record of a transaction of which neither BEGIN nor END has come. */
    public static Transaction unknown(String id) {
        return new Transaction(id, List.of(), null, Long.MAX_VALUE, Counts.NONE, 0, false, null);
    }

    /** Returns the commit position of a transaction that has ended. */
    public Position position() {
        return requireNonNull(end);
    }

    /** Returns whether its END had a position in the source's log. MySQL's has none, and gets a number as it arrives. */
    public boolean hasSourcePosition() {
        return end != null && !(end instanceof Position.Arrival);
    }

    /** When each run of the connector that is known began to send it. What is sent after the latest END is of a later run. */
    public List<Long> runsBegunAt() {
        return endedAt == Long.MAX_VALUE
                ? begunAt
                : Stream.concat(begunAt.stream(), Stream.of(endedAt + 1)).toList();
    }

    /** Returns the number of the connector's run that sent a row at this time. */
    public long runAt(long producedAt) {
        return runsBegunAt().stream().filter(begun -> begun <= producedAt).count();
    }

    public Transaction withBegin(long at) {
        List<Long> all = Stream.concat(begunAt.stream(), Stream.of(at)).toList();
        return new Transaction(
                id, all, end, endedAt, counts, committedAt, repeated || all.size() > 1 || end != null, lastChange);
    }

    /** Returns whether an END is of a later transaction with the same id, as after RESET BINARY LOGS. A replay has the old commit's time. */
    public boolean isAnotherThan(Event.End event) {
        return end instanceof Position.Arrival
                && committedAt > 0
                && requireNonNullElse(event.committedAt(), 0L) > committedAt + 1000;
    }

    /** Returns the record after an END. Only the first one's counts hold: after a restart, a second may count only the rows that were sent again. */
    public Transaction withEnd(Event.End event, Position position, long at) {
        if (end != null && !(hasSourcePosition() && position.value() > end.value() + ID_REUSED_AFTER)) {
            return new Transaction(id, begunAt, end, at, counts, committedAt, true, lastChange);
        }
        Counts counted = new Counts(event.tables(), event.messages());
        return new Transaction(
                id,
                begunAt,
                position,
                at,
                counted,
                requireNonNullElse(event.committedAt(), 0L),
                repeated || end != null,
                null);
    }

    /** Returns the record of a transaction whose END was skipped. It counts nothing, and is published with the rows that it has. */
    public Transaction withSkippedEnd(Position position) {
        return new Transaction(id, begunAt, position, endedAt, Counts.NONE, committedAt, true, null);
    }

    public Transaction withLastChange(Position change) {
        return new Transaction(id, begunAt, end, endedAt, counts, committedAt, repeated, change);
    }
}
