package dev.freshet.source.kafka.arrival;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.kafka.order.Compaction;
import dev.freshet.source.kafka.order.DdlDoubts;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.kafka.order.MarkerTracking;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.kafka.order.SnapshotTracking;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * For a stream in which each Kafka partition speaks for itself. An event is complete on arrival, unless it names a freshet-json
 * transaction: then it waits for the commit on its partition, and takes the commit's place in the order.
 */
@RequiredArgsConstructor
public final class ArrivalOrder implements Ordering {
    /** What the events of a format say of their order. */
    public enum Marks {
        /** A transaction, which a commit or an abort ends. */
        COMMITS,
        /** A commit position, where they have one. A load can then drop them. */
        COMMIT_POSITIONS,
        /** Debezium's position is that of the change, which says nothing of when it was committed. */
        NOTHING,
        /** Nor is there an envelope, so a tombstone may be the only word of a delete. */
        UNWRAPPED;

        boolean isDebeziumStream() {
            return this == NOTHING || this == UNWRAPPED;
        }
    }

    private final Marks marks;
    private final SnapshotTracking snapshots = new SnapshotTracking(null);
    private final MarkerTracking markers = new MarkerTracking();

    @Override
    public void place(List<Received> events, PollPlacement placement) {
        List<String> ending = new ArrayList<>();
        for (Received received : events) {
            if (received.event() instanceof Event.Commit commit) {
                ending.add(partitionScopedId(received, commit.transaction()));
            } else if (received.event() instanceof Event.Abort abort) {
                ending.add(partitionScopedId(received, abort.transaction()));
            }
        }
        Set<String> begunEarlier = new HashSet<>(placement.earlier.withWaitingEvents(ending));
        Map<String, List<Received>> open = new LinkedHashMap<>();
        (marks.isDebeziumStream()
                        ? Compaction.dropRedundantTombstones(events, marks == Marks.UNWRAPPED, placement)
                        : events)
                .forEach(received -> received.event().accept(new Placing(received, placement, begunEarlier, open)));
        open.forEach((id, held) -> held.forEach(event -> placement
                .events()
                .add(new Placement.Placed(event, null, event.place().offset(), id))));
    }

    @Override
    public Decision decide(Progress progress, Facts facts, Decision.Scope scope) {
        Decision decision = new Decision();
        boolean read = markers.isRead(progress, facts);
        boolean clear = snapshots.publishArrived(
                progress,
                facts,
                scope.most(),
                (event, verdicts) -> {
                    event.markers().forEach(marker -> MarkerTracking.note(marker, progress, decision));
                    if (marks.isDebeziumStream() && event.statement() != null && event.identity() != null) {
                        judgeMysqlDdl(event, verdicts, progress, facts);
                    } else {
                        judge(event, verdicts, progress);
                    }
                },
                decision);
        MarkerTracking.advance(read && clear, progress, decision);
        return decision;
    }

    @Override
    public Optional<String> waitingFor(Progress progress, Facts facts) {
        return facts.anyWaiting().map(event -> "the commit of the transaction with a record at " + event.place());
    }

    @Override
    public boolean awaits(KafkaPartition partition, Progress progress, Facts facts) {
        return facts.firstTurn().isEmpty()
                || (marks.isDebeziumStream() && snapshots.awaitsDdl(partition.topic(), progress, facts));
    }

    /**
     * Applies one of MySQL's DDL statements once, and doubts its tables, since nothing orders it against their rows. The progress remembers
     * that for a table that starts over.
     */
    private static void judgeMysqlDdl(SpilledEvent event, Review.Verdicts verdicts, Progress progress, Facts facts) {
        if (verdicts.isNew(event)) {
            verdicts.apply(event, event.position());
        }
        for (Change change : event.changes()) {
            if (change instanceof TableChange.CreateTable || change instanceof TableChange.CreateTableLike) {
                warnIfChangedAfter(0, change.table(), verdicts, progress);
            }
        }
        for (OrderDoubt doubt : DdlDoubts.of(event, facts, DoubtCode.DDL_UNORDERED)) {
            verdicts.warn(doubt);
            progress.debezium().removals.put(doubt.table().toString(), event.producedAt());
        }
    }

    /** Doubts a table if unordered DDL on it was sent after this time. */
    private static void warnIfChangedAfter(long sentAt, TableName table, Review.Verdicts verdicts, Progress progress) {
        if (!progress.debezium().removals.isEmpty()
                && progress.debezium().removals.getOrDefault(table.toString(), 0L) > sentAt) {
            verdicts.warn(new OrderDoubt(table, DoubtCode.DDL_UNORDERED, false));
        }
    }

    /** Applies an event, unless it is the replay of DDL that swaps rows or names, which would put the old rows back. Replayed rows do no harm. */
    private static void judge(SpilledEvent event, Review.Verdicts verdicts, Progress progress) {

        boolean swap = reusesColumnName(event.changes());
        for (Change change : event.changes()) {
            if (change instanceof RowChange row && row.snapshot() != null) {
                warnIfChangedAfter(event.producedAt(), row.table(), verdicts, progress);
            }
            swap |= change instanceof TableChange.ExchangePartition || change instanceof TableChange.RenameTable;
            if (change instanceof TableChange.Marker || (change instanceof RowChange row && row.snapshot() == null)) {
                SnapshotTracking.noteSent(progress, event.producedAt());
            }
        }
        if (swap && event.identity() != null && !verdicts.isNew(event)) {
            verdicts.refuse(
                    event,
                    "The producer has replayed DDL that swaps rows, and the rows before it. Load its tables. The statement: "
                            + event.statement());
        } else {
            verdicts.apply(event, event.position());
        }
    }

    /** Whether one statement takes a name from a column, and gives it to another. */
    private static boolean reusesColumnName(List<Change> changes) {
        Set<String> freed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        List<String> given = new ArrayList<>();
        for (Change change : changes) {
            if (change instanceof TableChange.DropColumn drop) {
                freed.add(drop.column());
            } else if (change instanceof TableChange.AddColumn add) {
                given.add(add.column().name());
            } else if (change instanceof TableChange.RenameColumn rename
                    && !rename.column().equalsIgnoreCase(rename.to())) {
                freed.add(rename.column());
                given.add(rename.to());
            }
        }
        return given.stream().anyMatch(freed::contains);
    }

    /** Returns the id of a transaction in the spill. Its name holds on its own Kafka partition only. */
    private static String partitionScopedId(Received received, String transaction) {
        return Transaction.storableId(
                received.kafkaPlace().topic() + "/" + received.kafkaPlace().partition() + "/" + transaction);
    }

    @RequiredArgsConstructor
    private final class Placing implements Event.Visitor {
        private final Received received;
        private final PollPlacement placement;
        private final Set<String> begunEarlier;
        private final Map<String, List<Received>> open;

        @Override
        public void changes(Event.Changes event) {
            String transaction = event.order().transaction();
            if (marks == Marks.COMMITS && transaction != null) {
                open.computeIfAbsent(partitionScopedId(received, transaction), id -> new ArrayList<>())
                        .add(received);
            } else {
                Received kept = marks.isDebeziumStream() && event.statement() == null
                        ? received.withEvent(new Event.Changes(event.changes(), Event.Order.ARRIVAL))
                        : received;
                placement.onArrival(
                        kept, event.order(), transaction == null ? null : Transaction.storableId(transaction));
            }
        }

        @Override
        public void commit(Event.Commit event) {
            Turn turn = placement.earlier.nextTurn();
            endTransaction(event.transaction(), turn)
                    .forEach(held -> placement
                            .events()
                            .add(new Placement.Placed(held, turn, held.place().offset(), null)));
        }

        @Override
        public void abort(Event.Abort event) {
            endTransaction(event.transaction(), null);
        }
        /** Gives a transaction's stored events a turn, or with none drops them. Returns its events of this poll. */
        private List<Received> endTransaction(String transaction, @Nullable Turn turn) {
            String id = partitionScopedId(received, transaction);
            if (begunEarlier.remove(id)) {
                placement.endings().add(new Placement.Ending(id, turn));
            }
            return requireNonNullElse(open.remove(id), List.of());
        }
    }
}
