package dev.freshet.source.kafka.debezium;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.format.TableRules;
import dev.freshet.format.json.JsonInput;
import dev.freshet.source.kafka.order.Compaction;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.kafka.order.MarkerTracking;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.kafka.order.SnapshotTracking;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.order.Transaction;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * For Debezium with its transaction topic. A transaction is complete when as many distinct events have come as its END counts, and
 * transactions apply in the order of their ENDs. Snapshot rows belong to none, and go first.
 */
public final class CountedTransactions implements Ordering {
    private static final int TRANSACTIONS_AT_ONCE = 5_000;
    private static final Duration LEFTOVERS_INTERVAL = Duration.ofSeconds(1);
    private static final Duration FORGET_INTERVAL = Duration.ofMinutes(10);

    private final TableRules rules;
    private final String transactionTopic;
    private final Predicate<String> subscribes;
    private final SnapshotTracking snapshots;
    private final WholeTransactions whole;
    private final BinlogOrder binlog = new BinlogOrder();
    private final Compaction compaction = new Compaction();
    private final MarkerTracking heartbeats = new MarkerTracking();
    private volatile Set<String> topics = Set.of();
    private long leftoversDue = Long.MIN_VALUE;
    private long forgettingDue = Long.MIN_VALUE;

    /** The predicate says whether the source would read a topic. */
    public CountedTransactions(TableRules rules, String transactionTopic, Predicate<String> subscribes) {
        this.rules = rules;
        this.transactionTopic = transactionTopic;
        this.subscribes = subscribes;
        this.snapshots = new SnapshotTracking(transactionTopic);
        this.whole = new WholeTransactions(transactionTopic);
    }

    @Override
    public void check(List<Event> events) {
        for (Event event : events) {
            if (event instanceof Event.Changes changes
                    && !changes.order().isCounted()
                    && !changes.order().equals(Event.Order.TOMBSTONE)
                    && changes.changes().stream()
                            .anyMatch(change -> change instanceof RowChange row
                                    && row.kind() != RowChange.Kind.INSERT
                                    && row.snapshot() == null)) {
                throw JsonInput.bad(
                        "The record belongs to no transaction. Set the connector's provide.transaction.metadata, or take transaction-topic off the source");
            }
        }
    }

    @Override
    public void place(List<Received> events, PollPlacement placement) {
        Set<String> named = new HashSet<>();
        for (Received received : events) {
            if (received.event() instanceof Event.Begin begin) {
                named.add(Transaction.storableId(begin.transaction()));
            } else if (received.event() instanceof Event.End end) {
                named.add(Transaction.storableId(end.transaction()));
            }
        }
        placement.transactions().putAll(placement.earlier.transactions(named));
        Compaction.dropRedundantTombstones(events, false, placement)
                .forEach(received -> received.event().accept(new Placing(received, placement)));
    }

    @Override
    public Decision decide(Progress progress, Facts facts, Decision.Scope scope) {
        Decision decision = new Decision();
        int most = Math.min(TRANSACTIONS_AT_ONCE, scope.most());
        long compactions = progress.debezium().compactions;
        boolean compactedRead = compaction.isRead(progress, facts);
        // A connector that is behind sends heartbeats too. So one counts only if no transaction came between it and the
        // next.
        boolean heard = progress.debezium().markers.size() > 1 && heartbeats.isRead(progress, facts);
        List<Transaction> ended = facts.endedAfter(progress.published(), most);
        ended.forEach(transaction -> SnapshotTracking.noteSent(progress, transaction));
        // Transactions are chosen before the snapshot rows are. The other way round, a snapshot's row and then
        // an update of that row could be stored between the two, and the update would be published first.
        Optional<WholeTransactions.Chosen> chosen = progress.isSnapshotting() || ended.isEmpty()
                ? Optional.empty()
                : whole.chooseComplete(ended, subscription(facts), progress, facts, decision);
        List<StoredEvents.Statement> waiting = BinlogOrder.waitingStatements(facts, most);
        List<StoredEvents.Statement> due = binlog.dueStatements(waiting, chosen, most, progress, facts, decision);
        IncrementalRows incremental = new IncrementalRows(progress, facts);
        boolean clear = snapshots.publishArrived(
                progress,
                facts,
                scope.most(),
                (event, verdicts) -> {
                    event.markers()
                            .filter(TableChange.Marker::isHeartbeat)
                            .forEach(heartbeat -> MarkerTracking.note(heartbeat, progress, decision));
                    incremental.judge(event, verdicts);
                },
                decision);
        dropLeftovers(progress, facts, scope, decision);
        int published = 0;
        if (clear && !due.isEmpty()) {
            binlog.publishStatements(due, incremental, progress, facts, decision);
        } else if (clear && chosen.isPresent()) {
            if (progress.published() == null) {
                Compaction.noteGaps(progress, facts);
            }
            SnapshotTracking.dropBrokenOff(ended, progress, facts::withoutEnd, decision);
            published = publish(chosen.get(), waiting, progress, incremental, decision);
            decision.decideAgain(
                    published < ended.size() || ended.size() == most || !waiting.isEmpty()
                            ? Decision.Pace.AT_ONCE
                            : Decision.Pace.IDLE);
        }
        boolean drained = clear
                && published == ended.size()
                && ended.size() < most
                && waiting.isEmpty()
                && !progress.isSnapshotting();
        if (!ended.isEmpty()) {
            progress.debezium().markers = List.of();
        } else if (progress.debezium().markers.size() > 1 && waiting.isEmpty() && !progress.isSnapshotting()) {
            MarkerTracking.advance(heard && drained, progress, decision);
        }
        if (drained && compactedRead) {
            Compaction.end(progress, compactions, decision);
        }
        decision.addStep(steps ->
                decision.decideAgain(drained && progress.isCompacted() ? Decision.Pace.SHORTLY : Decision.Pace.IDLE));
        return decision;
    }

    /** Adds the chosen transactions to the decision, for MySQL only as far as no DDL comes between them. Returns how many it has added. */
    private int publish(
            WholeTransactions.Chosen chosen,
            List<StoredEvents.Statement> waiting,
            Progress progress,
            IncrementalRows incremental,
            Decision decision) {
        if (!chosen.counted().get(0).transaction().hasSourcePosition()) {
            return binlog.publish(chosen, waiting, progress, incremental, decision);
        }
        chosen.publish(progress, incremental, null, decision);
        return chosen.counted().size();
    }

    @Override
    public Optional<Transaction> afterSkip(KafkaPlace place, Progress progress, Facts facts) {
        if (!place.topic().equals(transactionTopic)) {
            progress.debezium().lostEvents++;
            return Optional.empty();
        }
        return facts.withoutEnd().stream().findFirst().map(open -> {
            Position lastChange =
                    facts.summarize(List.of(open), any -> Set.of()).get(0).lastChange();
            boolean numbered = isNumbered(open.id());
            long last = Stream.of(progress.published(), facts.lastEnd(), numbered ? null : lastChange)
                    .filter(Objects::nonNull)
                    .mapToLong(Position::value)
                    .max()
                    .orElse(0);
            return open.withSkippedEnd(numbered ? new Position.Arrival(last + 1) : new Position.Lsn(last + 1));
        });
    }

    /** Returns whether the transaction is MySQL's. Its END is numbered as it arrives, and so cannot be compared with its rows' binlog positions. */
    private static boolean isNumbered(String transactionId) {
        return !transactionId.chars().allMatch(Character::isDigit);
    }

    @Override
    public Optional<String> waitingFor(Progress progress, Facts facts) {
        List<Transaction> oldest = facts.endedAfter(progress.published(), 1);
        if (oldest.isEmpty()) {
            return facts.anyWaiting()
                    .map(event -> event.transaction().equals(Selection.Statements.WAITING)
                            ? "the records that were sent before the DDL at " + event.place()
                            : "the END of the transaction " + event.transaction() + ", on " + transactionTopic);
        }
        Transaction transaction = oldest.get(0);
        Subscription subscription = subscription(facts);
        long missing = subscription.awaitedEvents(transaction)
                - facts.summarize(oldest, subscription::notAwaited).get(0).events();
        return Optional.of(
                missing > 0
                        ? "%d more events of the transaction %s, which changed %s"
                                .formatted(
                                        missing,
                                        transaction.id(),
                                        transaction.counts().tables().keySet())
                        : "the records that were sent before the transaction " + transaction.id());
    }

    @Override
    public boolean awaits(KafkaPartition partition, Progress progress, Facts facts) {
        List<Transaction> oldest = facts.endedAfter(progress.published(), 1);
        boolean ofEnds = partition.topic().equals(transactionTopic);
        if (facts.firstTurn().isPresent()) {
            return snapshots.awaitsDdl(partition.topic(), progress, facts);
        }
        Cursor cursor = facts.cursors().getOrDefault(partition, Cursor.START);
        Progress.SnapshotState snapshot = progress.debezium().snapshot;
        if (snapshot != null && !snapshot.finished()) {
            // No transaction goes before the snapshot's end, which may lie far past the oldest one.
            return !cursor.isPast(snapshot.snapshot().takenAt());
        }
        if (oldest.isEmpty()) {
            return ofEnds || !facts.statements(1).isEmpty();
        }
        return ofEnds
                ? progress.debezium().lostEvents > 0
                        || oldest.get(0).repeated()
                        || facts.summarize(oldest, any -> Set.of()).get(0).renumbered()
                : !cursor.isPast(oldest.get(0).position())
                        || Compaction.mayHaveRemovedRowsOf(
                                oldest.get(0), subscription(facts).topics(), facts.cursors());
    }

    /** Returns what tells which of a transaction's events will reach this source. */
    private Subscription subscription(Facts facts) {
        if (topics.isEmpty()) {
            topics = facts.topics();
        }
        return new Subscription(
                rules,
                TopicNames.beside(transactionTopic, subscribes, topics),
                facts.tables().stream().collect(Collectors.toMap(Facts.Table::name, Facts.Table::coverage)));
    }

    /** Drops the replayed rows of transactions that are published already, which would wait for ever. A row that is no replay halts the source. */
    private void dropLeftovers(Progress progress, Facts facts, Decision.Scope scope, Decision decision) {
        Position published = progress.published();
        if (published == null || (!scope.thorough() && facts.nowMillis() < leftoversDue)) {
            return;
        }
        leftoversDue = facts.nowMillis() + LEFTOVERS_INTERVAL.toMillis();
        topics = Set.of();
        long committedAt = progress.committedAt();
        List<Transaction> replayed = facts.withEventsUpTo(published);
        Map<String, Transaction> byId =
                replayed.stream().collect(Collectors.toMap(Transaction::id, Function.identity()));
        if (!replayed.isEmpty()) {
            decision.addStep(steps -> steps.publish(new Selection.Leftovers(replayed), (event, verdicts) -> {
                Transaction of = requireNonNull(byId.get(event.transaction()));
                if (of.committedAt() > committedAt
                        || (of.lastChange() != null
                                && event.position() != null
                                && event.position().isAfter(of.lastChange()))) {
                    verdicts.halt(
                            event,
                            of.position(),
                            "The row's transaction is at or below the published position, and yet the row is no replay. Either the source's log has gone back, "
                                    + "as after a restore: reset the source. Or a restarted connector delivered the row too late: load the table.");
                }
            }));
        }
        if (facts.nowMillis() >= forgettingDue) {
            forgettingDue = facts.nowMillis() + FORGET_INTERVAL.toMillis();
            decision.addStep(steps -> steps.forgetOld(published));
        }
    }

    private record Placing(Received received, PollPlacement placement) implements Event.Visitor {
        @Override
        public void changes(Event.Changes event) {
            Event.Order order = event.order();
            if (order.isStatement()) {
                placement
                        .events()
                        .add(new Placement.Placed(received, null, order.ordinal(), Selection.Statements.WAITING));
                return;
            }
            if (order.equals(Event.Order.TOMBSTONE)) {
                // The transactions of its key's earlier rows will lack them.
                placement.moveCursor(received, cursor -> cursor.withGap(received.producedAt()));
            }
            if (order.transaction() == null || !order.isCounted()) {
                placement.onArrival(received, order, null);
                return;
            }
            placement
                    .events()
                    .add(new Placement.Placed(
                            received, null, order.ordinal(), Transaction.storableId(order.transaction())));
            if (order.position() instanceof Position.Lsn position && !isNumbered(order.transaction())) {
                placement.moveCursor(received, cursor -> cursor.withWatermark(position));
            }
        }

        @Override
        public void begin(Event.Begin event) {
            updateTransaction(event.transaction(), known -> known.withBegin(received.producedAt()));
        }

        @Override
        public void end(Event.End event) {
            Position position = event.position() == null
                    ? new Position.Arrival(placement.earlier.nextTurn().value())
                    : event.position();
            updateTransaction(event.transaction(), known -> {
                if (known.isAnotherThan(event)) {
                    placement.onArrival(
                            received.withEvent(IncrementalRows.haltingEvent(BinlogOrder.GONE_BACK)),
                            Event.Order.ARRIVAL,
                            null);
                }
                return known.withEnd(event, position, received.producedAt());
            });
        }
        /** Changes the record of a transaction, which is made if this is its first mention. */
        private void updateTransaction(String given, UnaryOperator<Transaction> change) {
            placement
                    .transactions()
                    .compute(
                            Transaction.storableId(given),
                            (id, known) -> change.apply(known == null ? Transaction.unknown(id) : known));
        }
    }
}
