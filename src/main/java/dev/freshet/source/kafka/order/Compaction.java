package dev.freshet.source.kafka.order;

import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.order.Transaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * For Debezium's topics with {@code cleanup.policy=compact}. Kafka removes a record once a later one has its key, so a tombstone may be all
 * that is left of a delete, and a transaction may lack rows for good. The mirrors are right again once the later records are published.
 */
public final class Compaction {
    private final EndOffsetsMark caughtUp = new EndOffsetsMark(Duration.ZERO, null);

    /** Leaves out each tombstone that follows its delete. In an envelope, the delete may also have been routed elsewhere, so only a gap shows that it is gone. */
    public static List<Received> dropRedundantTombstones(
            List<Received> events, boolean unwrapped, PollPlacement placement) {
        List<Received> kept = new ArrayList<>(events.size());
        for (Received received : events) {
            if (!(received.event() instanceof Event.Changes event) || received.key() == null) {
                kept.add(received);
                continue;
            }
            boolean tombstone = event.order().equals(Event.Order.TOMBSTONE);
            UUID deleted = placement.cursorOf(received).deletedKey();
            if (!tombstone
                    || (!received.key().equals(deleted)
                            && (unwrapped || placement.cursorOf(received).gapAt() > 0))) {
                kept.add(received);
            }
            boolean deletes = !event.changes().isEmpty()
                    && event.changes().get(0) instanceof RowChange row
                    && row.kind() == RowChange.Kind.DELETE;
            if (deletes || deleted != null) {
                placement.moveCursor(received, cursor -> cursor.afterDeleting(deletes ? received.key() : null));
            }
        }
        return kept;
    }

    /** Whether a topic of one of the transaction's tables has lost records that were sent since it began. */
    public static boolean mayHaveRemovedRowsOf(
            Transaction transaction, TopicNames topics, Map<KafkaPartition, Cursor> cursors) {
        long begunAt =
                transaction.begunAt().stream().mapToLong(Long::longValue).min().orElse(1);
        return cursors.entrySet().stream()
                .anyMatch(cursor -> cursor.getValue().gapAt() >= begunAt
                        && transaction.counts().tables().keySet().stream()
                                .anyMatch(
                                        table -> topics.mayCarry(cursor.getKey().topic(), table)));
    }

    /**
     * Notes in the progress if any topic has gaps, at the end of a snapshot or before the first transaction. Rows of the snapshot may be gone,
     * with their replacements still to come.
     */
    public static void noteGaps(Progress progress, Facts facts) {
        progress.debezium().compactions +=
                facts.cursors().values().stream().anyMatch(cursor -> cursor.gapAt() > 0) ? 1 : 0;
    }

    /** Returns whether all that Kafka held when compaction was last found is stored. It must be asked before the transactions are. */
    public boolean isRead(Progress progress, Facts facts) {
        if (!progress.isCompacted()) {
            caughtUp.clear();
        }
        return progress.isCompacted() && caughtUp.isPassed(progress.debezium().compactions, null, facts);
    }

    /** Adds the step that ends the doubt of compaction, for a decision that leaves nothing behind. The step does nothing if an earlier one has found more. */
    public static void end(Progress progress, long found, Decision decision) {
        decision.addStep(steps -> progress.debezium().compactions =
                progress.debezium().compactions == found ? 0 : progress.debezium().compactions);
    }
}
