package dev.freshet.source.kafka.ticdc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.format.json.JsonInput;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Turn;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * For TiCDC. A commit is complete once every Kafka partition's watermark has passed it. Within one commitTs, duplicates go, and then
 * come the deletes, the updates, the inserts that key changes deferred, and last the DDL.
 */
public final class Watermarks implements Ordering {

    @Override
    public void check(List<Event> events) {
        if (events.stream()
                .anyMatch(event -> event instanceof Event.Changes changes
                        && changes.order().position() == null)) {
            throw JsonInput.bad(
                    "The record has no _tidb.commitTs. Set the changefeed's enable-tidb-extension, or take watermarks off the source");
        }
    }

    @Override
    public void place(List<Received> events, PollPlacement placement) {
        events.forEach(received -> received.event().accept(new Placing(received, placement)));
    }

    @Override
    public Decision decide(Progress progress, Facts facts, Decision.Scope scope) {
        Decision decision = new Decision();
        Position before = progress.published();
        Map<KafkaPartition, Cursor> cursors = facts.cursors();
        if (cursors.values().stream().noneMatch(cursor -> cursor.isPast(before))) {
            return decision;
        }
        long lowest = awaitedPartitions(cursors, facts).stream()
                .mapToLong(partition -> watermarkOf(cursors, partition))
                .min()
                .orElse(0);
        Turn below = new Turn(Math.max(lowest, before == null ? 0 : before.value() + 1));
        Optional<StoredEvents.Turns> turns = facts.oldestTurns(below, scope.most());
        turns.ifPresent(found -> decision.addStep(steps -> steps.publish(
                new Selection.Committed(found.last()), new DropDuplicates(before, droppedTopics(cursors)))));
        Optional<StoredEvents.Turns> cutShort = turns.filter(StoredEvents.Turns::more);
        Position reached = cutShort.map(StoredEvents.Turns::last)
                .orElse(new Turn(below.value() - 1))
                .asCommitTs();
        progress.advanceTo(reached.value() >= 0 && reached.isAfter(before) ? reached : before);
        progress.noteCommitTime(Position.CommitTs.millis(reached));
        decision.decideAgain(cutShort.isPresent() ? Decision.Pace.AT_ONCE : Decision.Pace.IDLE);
        return decision;
    }

    @Override
    public Optional<String> waitingFor(Progress progress, Facts facts) {
        long oldest = oldestCommitTs(facts);
        Map<KafkaPartition, Cursor> cursors = facts.cursors();
        String behind = awaitedPartitions(cursors, facts).stream()
                .filter(partition -> watermarkOf(cursors, partition) <= oldest)
                .map(KafkaPartition::toString)
                .collect(joining("; "));
        return behind.isEmpty() ? Optional.empty() : Optional.of("a watermark past " + oldest + " on " + behind);
    }

    @Override
    public boolean awaits(KafkaPartition partition, Progress progress, Facts facts) {
        return watermarkOf(facts.cursors(), partition) <= oldestCommitTs(facts);
    }

    /**
     * Returns the partitions whose watermarks a commit must wait for. Kafka is asked after the cursors were read. Otherwise a table's new
     * topic could get its first row between the two, and the old topics a watermark past that row. A dropped table's topic gets no more
     * watermarks, and is not waited for while all of it is read.
     */
    private static List<KafkaPartition> awaitedPartitions(Map<KafkaPartition, Cursor> cursors, Facts facts) {
        List<KafkaPartition> all = facts.partitions();
        Set<String> retired = droppedTopics(cursors).keySet();
        List<KafkaPartition> ofRetired = all.stream()
                .filter(partition -> retired.contains(partition.topic()))
                .toList();
        if (ofRetired.size() == all.size()) {
            return all;
        }
        Map<KafkaPartition, Long> ends = facts.ends(ofRetired);
        return all.stream()
                .filter(partition -> !retired.contains(partition.topic())
                        || !cursors.containsKey(partition)
                        || requireNonNull(cursors.get(partition)).nextOffset() < ends.getOrDefault(partition, 0L))
                .toList();
    }

    /** Returns, for each topic whose table was dropped, the position of the drop. The topics of a dropped database are those whose watermarks stop there. */
    private static Map<String, Position> droppedTopics(Map<KafkaPartition, Cursor> cursors) {
        BinaryOperator<Position> later = (one, other) -> one.isAfter(other) ? one : other;
        Optional<Position> schemaDropped = cursors.values().stream()
                .flatMap(cursor -> Stream.ofNullable(cursor.schemaDroppedAt()))
                .reduce(later);
        Map<String, Position> retired = new HashMap<>();
        cursors.forEach((partition, cursor) -> Stream.concat(
                        Stream.ofNullable(cursor.retiredAt()),
                        schemaDropped.filter(dropped -> cursor.watermark() != null && !cursor.isPast(dropped)).stream())
                .forEach(at -> retired.merge(partition.topic(), at, later)));
        return retired;
    }

    private static long watermarkOf(Map<KafkaPartition, Cursor> cursors, KafkaPartition partition) {
        return requireNonNullElse(
                Position.toStored(cursors.getOrDefault(partition, Cursor.START).watermark()), 0L);
    }

    private static long oldestCommitTs(Facts facts) {
        return facts.firstTurn().map(Turn::value).orElse(0L);
    }

    private record Placing(Received received, PollPlacement placement) implements Event.Visitor {
        /**
         * Gives an event its commit's turn, or drops it as a replay. Only the watermark tells a replay. Two tables share a partition: one
         * sends its commit 30, and then the other its commit 20. Judged by the highest commitTs seen, the second would be dropped, though it
         * has never been sent before.
         */
        @Override
        public void changes(Event.Changes event) {
            Position commit = requireNonNull(event.order().position());
            Cursor cursor = placement.cursorOf(received);
            if (!cursor.isPast(commit)) {
                placement
                        .events()
                        .add(new Placement.Placed(
                                received, Turn.of(commit), event.order().ordinal(), null));
            }
            if (cursor.retiredAt() != null && commit.isAfter(cursor.retiredAt())) {
                placement.moveCursor(received, retired -> retired.withTableDropped(null));
            }
        }

        @Override
        public void watermark(Event.Watermark event) {
            placement.moveCursor(received, cursor -> cursor.withWatermark(event.position()));
        }

        @Override
        public void tableGone(Event.TableGone event) {
            if (!placement.cursorOf(received).isPast(event.position())) {
                placement.moveCursor(
                        received,
                        cursor -> event.anyTopic()
                                ? cursor.withSchemaDropped(event.position())
                                : cursor.withTableDropped(event.position()));
            }
        }
    }

    /** Drops what a replay has sent twice before the watermark passed it. */
    @RequiredArgsConstructor
    private static final class DropDuplicates implements Review {
        private final @Nullable Position published;
        private final Map<String, Position> retired;
        private final Set<String> seen = new HashSet<>();

        @Override
        public void judge(SpilledEvent event, Verdicts verdicts) {
            Position commit = requireNonNull(event.turn()).asCommitTs();
            if (published != null && !commit.isAfter(published)) {
                if (commit.isAfter(retired.get(event.kafkaPlace().topic()))) {
                    verdicts.halt(
                            event,
                            commit,
                            "The record's commitTs %d is below the published %d, and its partition's watermark had not passed it, so it is no replay. Load the table."
                                    .formatted(commit.value(), published.value()));
                }
            } else if (event.identity() == null) {
                event.changes().stream()
                        .filter(change -> change instanceof RowChange row
                                && List.of().equals(row.shape().key()))
                        .forEach(change -> verdicts.warn(new OrderDoubt(change.table(), DoubtCode.NO_ROW_KEYS, true)));
                verdicts.apply(event, commit);
            } else if (isFirst(commit.value() + event.identity(), event)) {
                verdicts.apply(event, commit);
            }
        }

        /** Returns whether no event with this identity has come yet. A row's duplicates lie side by side, so only the last row is remembered. */
        private boolean isFirst(String identity, SpilledEvent event) {
            if (event.ordinal() < Event.Order.DDL && !seen.contains(identity)) {
                seen.clear();
            }
            return seen.add(identity);
        }
    }
}
