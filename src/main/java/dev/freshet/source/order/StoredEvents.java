package dev.freshet.source.order;

import dev.freshet.event.Position;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What an ordering may ask about the events that are stored and not yet published. */
public interface StoredEvents {
    /**
     * Some of the oldest turns.
     *
     * @param more whether others follow
     * @param snapshotRows whether any of their events is a row of a full snapshot
     */
    record Turns(Turn last, boolean more, boolean snapshotRows) {}

    /** An event that waits for the end of its transaction. */
    record Waiting(String transaction, Place place) {}

    /**
     * A summary of the stored events of one Debezium transaction.
     *
     * @param events how many different ordinals the awaited events have. After a restart, one may stand on rows of two tables.
     * @param renumbered whether one ordinal has two contents, or a higher ordinal a lower position
     * @param moved whether each ordinal has one content, and some have two positions, as in a replay from another MySQL server
     * @param sharesPositions whether two ordinals in a row have one position
     * @param removesRows whether it has DDL by which rows go
     */
    record Summary(
            long events,
            boolean renumbered,
            boolean moved,
            boolean sharesPositions,
            boolean removesRows,
            @Nullable Position lastChange) {}

    /** A DDL statement of MySQL's that waits. Its duplicates count as one, sent when the first was. */
    record Statement(String identity, long position, long time, long sentAt) {}

    /** Chooses the oldest turns below a bound: no more than {@code most}, and about as many events as one publish takes. */
    Optional<Turns> oldestTurns(Turn below, int most);

    /** Returns the turn of the oldest complete event. */
    default Optional<Turn> firstTurn() {
        return oldestTurns(Turn.NEVER, 1).map(Turns::last);
    }

    /** Returns one of the events whose transaction has not ended yet. */
    Optional<Waiting> anyWaiting();

    /** Returns the oldest DDL statements that wait, by the time of sending, then by position, then by offset. */
    List<Statement> statements(int most);

    /** Summarizes the stored events of each transaction. The rows of the tables in {@code notAwaited} are not counted. */
    List<Summary> summarize(List<Transaction> transactions, Function<Transaction, Set<String>> notAwaited);
}
