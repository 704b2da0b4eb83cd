package dev.freshet.source.kafka.order;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the events that are complete on arrival, and follows the snapshots among them. A snapshot's {@code last} row may be read
 * before others, which lie in other Kafka partitions. So it is finished only once all that Kafka had by then is published.
 */
public final class SnapshotTracking {
    private final EndOffsetsMark mark;
    private final EndOffsetsMark beforeRows = new EndOffsetsMark(Duration.ZERO, null);
    private final @Nullable String transactionTopic;

    public SnapshotTracking(@Nullable String transactionTopic) {
        this.transactionTopic = transactionTopic;
        this.mark = new EndOffsetsMark(Duration.ZERO, transactionTopic);
    }

    /** Adds to the decision the events that are complete on arrival. Returns whether that leaves no such event behind, and begins no snapshot. */
    public boolean publishArrived(Progress progress, Facts facts, int most, Review review, Decision decision) {
        Progress.SnapshotState state = progress.debezium().snapshot;
        boolean ending = state != null && state.sent() && !state.finished();
        // The mark first: a row that is stored between the two questions would be in neither answer.
        boolean read = state != null
                && ending
                && mark.isPassed(state.snapshot(), state.snapshot().takenAt(), facts);
        Optional<StoredEvents.Turns> turns = facts.oldestTurns(Turn.NEVER, most);
        boolean clear =
                turns.filter(found -> found.more() || found.snapshotRows()).isEmpty();
        if (state != null) {
            beforeRows.clear();
        } else if (turns.filter(StoredEvents.Turns::snapshotRows).isPresent()
                && !beforeRows.isPassed(this, null, ddlTopics(facts), facts)) {
            decision.decideAgain(Decision.Pace.SHORTLY);
            return false;
        }
        if (state != null && read && clear) {
            finish(state, progress, facts, decision);
        }
        turns.ifPresent(found -> decision.addStep(steps -> steps.publish(
                new Selection.Arrived(found.last()), (event, verdicts) -> judge(event, verdicts, progress, review))));
        decision.decideAgain(
                read || !clear ? Decision.Pace.AT_ONCE : ending ? Decision.Pace.SHORTLY : Decision.Pace.IDLE);
        return clear;
    }

    /** Returns whether the first snapshot's rows may be waiting for MySQL's DDL on this topic, which says more of their tables than they do. */
    public boolean awaitsDdl(String topic, Progress progress, Facts facts) {
        return progress.debezium().snapshot == null && ddlTopics(facts).test(topic);
    }

    /**
     * Returns which topics may still bring the DDL that comes before the first snapshot. The schema change topic has the name with which the
     * others begin. In the transaction topic, that DDL comes before the first transaction.
     */
    private Predicate<String> ddlTopics(Facts facts) {
        Set<String> topics = facts.topics();
        boolean begun = !facts.withoutEnd().isEmpty() || facts.lastEnd() != null;
        return topic -> topic.equals(transactionTopic)
                ? !begun
                : topics.stream().anyMatch(other -> other.startsWith(topic + "."));
    }

    /** Notes that the producer has sent all of the snapshot, if the stream has gone on with a record later than that. */
    public static void noteSent(Progress progress, long sentAt) {
        Progress.SnapshotState known = progress.debezium().snapshot;
        if (known != null && !known.sent() && sentAt >= known.sentAt()) {
            progress.debezium().snapshot = known.with(true, false, known.earlier());
        }
    }

    /** Notes that the producer has sent all of the snapshot, if this transaction is later than that. */
    public static void noteSent(Progress progress, Transaction ended) {
        Progress.SnapshotState known = progress.debezium().snapshot;
        if (known != null
                && (!ended.hasSourcePosition()
                        || ended.position().isAfter(known.snapshot().takenAt()))) {
            noteSent(progress, ended.hasSourcePosition() ? Long.MAX_VALUE : ended.endedAt());
        }
    }

    /**
     * Drops, once for each snapshot, the transactions that the connector broke off before it. The connector sends one transaction after
     * another, so it will never end those once it has ended one that first began after the snapshot. No end is made up for them, so an
     * END that comes after all finds its rows missing, and does not pass for a replay.
     *
     * @param withoutEnd reads the transactions whose END has not come, and so is no older than {@code ended}
     */
    public static void dropBrokenOff(
            List<Transaction> ended, Progress progress, Supplier<List<Transaction>> withoutEnd, Decision decision) {
        Progress.SnapshotState known = progress.debezium().snapshot;
        if (known == null
                || !known.finished()
                || known.sentAt() == progress.debezium().droppedBefore
                || ended.stream()
                        .noneMatch(each ->
                                !each.begunAt().isEmpty() && each.begunAt().get(0) > known.sentAt())) {
            return;
        }
        progress.debezium().droppedBefore = known.sentAt();
        List<Transaction> brokenOff = withoutEnd.get().stream()
                .filter(each -> each.begunAt().stream().allMatch(begun -> begun < known.sentAt()))
                .toList();
        if (!brokenOff.isEmpty()) {
            decision.addStep(steps -> steps.publish(new Selection.Transactions(brokenOff), (event, verdicts) -> {}));
            decision.addStep(steps -> steps.forget(brokenOff));
        }
    }

    /** Follows the snapshot that an event belongs to, if any, and then hands the event to the review. */
    private static void judge(SpilledEvent event, Review.Verdicts verdicts, Progress progress, Review review) {
        if (event.markers().anyMatch(TableChange.Marker::isHeartbeat)) {
            noteSent(progress, event.producedAt());
        }
        if (!event.changes().isEmpty() && event.changes().get(0) instanceof RowChange row && row.snapshot() != null) {
            if (isOfAnotherLog(row.snapshot(), event.producedAt(), progress)) {
                verdicts.halt(
                        event,
                        Coverage.UNREACHED,
                        "A snapshot has a lower position than what came before it, so the source's log has gone back. "
                                + "Have the connector take a new snapshot into empty topics, and reset the source.");
                return;
            }
            noteSnapshotRow(row.snapshot(), event.producedAt(), progress);
            if (event.identity() != null && !verdicts.isNew(event)) {
                verdicts.warn(new OrderDoubt(row.table(), DoubtCode.SNAPSHOT_REPEATED, true));
            }
            if (row.isEndOfSnapshot()) {
                return;
            }
        }
        review.judge(event, verdicts);
    }

    /** Returns whether a snapshot's position contradicts what came before it, so that the source's log has gone back. */
    private static boolean isOfAnotherLog(RowChange.Snapshot of, long sentAt, Progress progress) {
        Progress.SnapshotState known = progress.debezium().snapshot;
        // None of MySQL's transactions is published while a snapshot that came before it lies unread.
        if (progress.debezium().binlog != null
                && of.position() < progress.debezium().binlog.rows()) {
            return true;
        }
        return known != null
                && known.sentAt() > 0
                && Long.signum(of.position() - known.snapshot().position()) * Long.signum(sentAt - known.sentAt()) < 0;
    }

    private static void noteSnapshotRow(RowChange.Snapshot of, long sentAt, Progress progress) {
        Progress.SnapshotState known = progress.debezium().snapshot;
        if (known != null && of.equals(known.snapshot())) {
            return;
        }
        if (known == null || (known.finished() && of.isAfter(known.snapshot()))) {
            progress.debezium().snapshot = new Progress.SnapshotState(of, of.last(), false, List.of(), sentAt);
        } else if (of.isAfter(known.snapshot())) {
            progress.debezium().snapshot = new Progress.SnapshotState(
                    of, of.last(), false, withAdded(known.earlier(), known.snapshot()), sentAt);
        } else if (known.snapshot().isAfter(of)) {
            progress.debezium().snapshot = known.with(known.sent(), known.finished(), withAdded(known.earlier(), of));
        } else if (of.last()) {
            progress.debezium().snapshot =
                    new Progress.SnapshotState(of, true, known.finished(), known.earlier(), sentAt);
        }
    }

    private static List<RowChange.Snapshot> withAdded(List<RowChange.Snapshot> earlier, RowChange.Snapshot one) {
        return earlier.contains(one)
                ? earlier
                : Stream.concat(earlier.stream(), Stream.of(one)).toList();
    }

    /** Returns whether rows of a snapshot have come, and its last one has not. */
    private static boolean wasAbandoned(RowChange.Snapshot snapshot, List<RowChange.Snapshot> earlier) {
        List<RowChange.Snapshot> seen = earlier.stream()
                .filter(old -> !old.isAfter(snapshot) && !snapshot.isAfter(old))
                .toList();
        return !seen.isEmpty() && seen.stream().noneMatch(RowChange.Snapshot::last);
    }

    /** Ends a snapshot. It empties or doubts the mirrors that an earlier snapshot filled, and that this one has overlapped or left out. */
    private void finish(Progress.SnapshotState state, Progress progress, Facts facts, Decision decision) {
        for (Facts.Table table : facts.tables()) {
            RowChange.Snapshot own = table.coverage().snapshot() == null
                    ? null
                    : table.coverage().snapshot().of();
            if (own != null && wasAbandoned(own, state.earlier())) {
                // A table that is empty by now sent no row to say that it starts over.
                decision.addStep(
                        steps -> steps.startOver(table.name(), new SnapshotMark(state.snapshot(), true, false)));
                // Or the earlier one did end, with a row of a table that the source leaves out.
                decision.addStep(
                        steps -> steps.warn(new OrderDoubt(table.name(), DoubtCode.SNAPSHOT_ABANDONED, false)));
            } else if (own != null
                    && (progress.published() != null || state.snapshot().isAfter(own))) {
                decision.addStep(steps -> steps.warn(
                        doubtOfSecondSnapshot(table.name(), state.snapshot().isAfter(own))));
            }
        }
        progress.debezium().snapshot = state.with(true, true, List.of());
        if (transactionTopic != null) {
            Compaction.noteGaps(progress, facts);
        }
        mark.clear();
    }

    /** Returns the doubt for a table after a snapshot in mid-stream, which may follow a gap or be later than its position says. */
    private static OrderDoubt doubtOfSecondSnapshot(TableName table, boolean leftOut) {
        return leftOut
                ? new OrderDoubt(table, DoubtCode.SNAPSHOT_SKIPPED_TABLE, false)
                : new OrderDoubt(table, DoubtCode.SNAPSHOT_OVERLAPPED, true);
    }
}
