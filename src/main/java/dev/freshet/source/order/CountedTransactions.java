package dev.freshet.source.order;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.format.json.JsonInput;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.publish.Batch;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.spill.TransactionRecords.Ended;
import dev.freshet.source.spill.TransactionRows;
import dev.freshet.source.spill.TransactionRows.Held;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * For Debezium with its transaction topic. A transaction is complete when as many distinct events have come as its END
 * counts, and transactions apply in the order of their ENDs. Snapshot rows belong to none, and go first.
 *
 * <p>A connector that restarts in mid-transaction may send BEGIN again and number the remaining rows from 1. The count
 * then proves nothing, so such a transaction also waits until all that the connector had sent is stored; its rows are
 * put in the order of their own positions, and copies are told by their content.
 */
public final class CountedTransactions implements Ordering {
    private static final int TRANSACTIONS = 5_000;
    private static final Duration RESTART_GRACE = Duration.ofSeconds(1);
    private static final Duration PURGE_INTERVAL = Duration.ofSeconds(1);
    private static final Duration FORGET_INTERVAL = Duration.ofMinutes(10);

    /** How long after DDL a row may still come from a chunk that was read before it. */
    private static final Duration CHUNK_TIME = Duration.ofSeconds(5);

    private final Database database;
    private final Source source;
    private final Topics topics;
    private final Mirrors mirrors;
    private final TransactionRecords ledger;
    private final TransactionRows rows;
    private final Turns turns;
    private final Snapshots snapshots;
    private final ReadMark fence;
    private final ReadMark firstFence;
    private final ReadMark ddlFence;
    private volatile Set<String> topicNames = Set.of();
    private long purgedAt;
    private long forgotAt = System.nanoTime();
    /** Every repeated transaction up to this position was ended before the fence that is now set, or passed. */
    private long fencedUpTo = -1;

    public CountedTransactions(
            Database database,
            Source source,
            Topics topics,
            Mirrors mirrors,
            Snapshots snapshots,
            Supplier<ReadMark> fences) {
        this.database = database;
        this.source = source;
        this.topics = topics;
        this.mirrors = mirrors;
        this.ledger = new TransactionRecords(database, source);
        this.rows = new TransactionRows(database, source);
        this.turns = new Turns(database, source);
        this.snapshots = snapshots;
        this.fence = fences.get();
        this.firstFence = fences.get();
        this.ddlFence = fences.get();
    }

    @Override
    public void check(List<Event> events) {
        for (Event event : events) {
            if (event instanceof Event.Changes changes
                    && changes.order().transaction() == null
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
    public void store(List<Received> events, Spill.Fragment fragment, Function<KafkaPlace, KafkaCursor> cursors) {
        Map<String, TransactionRecords.Entry> entries = new LinkedHashMap<>();
        Function<String, TransactionRecords.Entry> entry =
                id -> entries.computeIfAbsent(Spill.transactionKey(id), key -> new TransactionRecords.Entry());
        for (Received received : events) {
            if (received.event() instanceof Event.Changes changes) {
                Event.Order order = changes.order();
                if (order.transaction() == null) {
                    fragment.add(received, fragment.turn(), 0, null);
                } else {
                    fragment.add(received, null, order.ordinal(), Spill.transactionKey(order.transaction()));
                    // MySQL's rows have positions and its ENDs have none, so there the two cannot be compared.
                    if (order.transaction().chars().allMatch(Character::isDigit)) {
                        cursors.apply(received.place()).mark(requireNonNullElse(order.position(), 0L));
                    }
                }
            } else if (received.event() instanceof Event.Begin begin) {
                entry.apply(begin.transaction()).begins.add(received.producedAt());
            } else if (received.event() instanceof Event.End end) {
                TransactionRecords.Entry ended = entry.apply(end.transaction());
                if (ended.ends++ == 0) {
                    ended.end = end;
                    ended.position = end.position() == null ? fragment.turn() : end.position();
                }
            }
        }
        if (!entries.isEmpty()) {
            ledger.note(entries);
        }
    }

    @Override
    public void release(Batch batch) {
        List<Ended> ended = ledger.after(batch.progress().published(), Math.min(TRANSACTIONS, batch.maxUnits()));
        Progress.SnapshotState snapshot = batch.progress().notes().snapshot();
        if (snapshot != null
                && ended.stream()
                        .anyMatch(end -> end.position() > snapshot.snapshot().position())) {
            batch.progress(batch.progress().snapshotSent());
        }
        // Chosen before the snapshot rows are, so that none which lies before a transaction's row is left behind.
        List<Ended> complete = batch.progress().isSnapshotting() ? List.of() : complete(ended, batch);
        boolean[] drained = {false};
        snapshots.finishIfRead(
                batch,
                () -> drained[0] = turns.releaseArrived(batch, (row, event) -> doubtIfOlderThanDdl(row, event, batch)));
        if (drained[0] && !batch.progress().isSnapshotting() && !complete.isEmpty()) {
            publish(complete, batch);
        }
        purge(batch);
    }

    @Override
    public Progress skipped(KafkaPlace place, Progress progress) {
        if (place.topic().equals(source.options().transactionTopic())) {
            ledger.endOpen(progress.published());
            return progress;
        }
        return progress.withLostEvents(progress.notes().lostEvents() + 1);
    }

    @Override
    public Optional<String> waitingFor(Progress progress) {
        List<Ended> oldest = ledger.after(progress.published(), 1);
        if (oldest.isEmpty()) {
            return database
                    .query(
                            "SELECT transaction_id FROM freshet.spill WHERE source_id = %d AND turn IS NULL LIMIT 1"
                                    .formatted(source.id()),
                            (row, number) -> "the END of the transaction " + row.getString(1) + ", on "
                                    + source.options().transactionTopic())
                    .stream()
                    .findFirst();
        }
        Ended transaction = oldest.get(0);
        Subscription subscription = subscription();
        long missing = expected(transaction, subscription)
                - held(oldest, subscription).get(0).events();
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
    public boolean needs(TopicPartition partition, Map<TopicPartition, KafkaCursor> cursors, Progress progress) {
        List<Ended> oldest = ledger.after(progress.published(), 1);
        if (database.exists("SELECT FROM freshet.spill WHERE turn IS NOT NULL AND source_id = " + source.id())) {
            return false;
        }
        if (oldest.isEmpty() || partition.topic().equals(source.options().transactionTopic())) {
            return oldest.isEmpty()
                    && (progress.isSnapshotting()
                            || partition.topic().equals(source.options().transactionTopic()));
        }
        KafkaCursor cursor = cursors.get(partition);
        return cursor == null || !cursor.isPast(oldest.get(0).position());
    }

    /** The oldest transactions, as far as each is whole. */
    private List<Ended> complete(List<Ended> ended, Batch batch) {
        if (ended.isEmpty()) {
            return ended;
        }
        // A snapshot that has not been read at all may lie before the very first transaction.
        if (batch.progress().published() == null && !firstFence.isPassed(ended.get(0), -1, Duration.ZERO)) {
            fencedUpTo = -1;
            batch.waiting();
            return List.of();
        }
        Subscription subscription = subscription();
        List<Ended> candidates = new ArrayList<>();
        for (long events = 0; candidates.size() < ended.size() && events < Batch.EVENTS; ) {
            candidates.add(ended.get(candidates.size()));
            events += expected(candidates.get(candidates.size() - 1), subscription);
        }
        List<Held> held = held(candidates, subscription);
        List<Ended> complete = new ArrayList<>();
        for (Ended transaction : candidates) {
            Held found = held.get(complete.size());
            long missing = expected(transaction, subscription) - found.events();
            boolean doubtful = transaction.repeated() || found.renumbered() || missing > 0;
            if (missing > batch.progress().notes().lostEvents()
                    || (doubtful && !isFenced(transaction, ended, RESTART_GRACE, batch))
                    // An incremental snapshot's row belongs to no transaction. Read after the drop of its partition, it
                    // would bring the row back.
                    || (found.removesRows() && !isFenced(transaction, ended, Duration.ZERO, batch))) {
                break;
            }
            if (doubtful && (missing > 0 || found.renumbered())) {
                // It gets a batch of its own.
                return complete.isEmpty()
                        ? List.of(new Ended(
                                transaction.id(),
                                transaction.position(),
                                transaction.fromSource(),
                                transaction.counts(),
                                transaction.committedAt(),
                                true))
                        : complete;
            }
            if (transaction.counts().messages() > 0 && !subscription.hasMessages()) {
                batch.progress(
                        batch.progress()
                                .withWarning(
                                        "A transaction held logical messages, and the source does not subscribe to the message topic: partition DDL and column changes are missed."));
            }
            complete.add(transaction);
        }
        return complete;
    }

    private boolean isFenced(Ended transaction, List<Ended> ended, Duration grace, Batch batch) {
        if (transaction.position() > fencedUpTo) {
            fencedUpTo = ended.get(ended.size() - 1).position();
        }
        boolean passed = (grace.isZero() ? ddlFence : fence).isPassed(fencedUpTo, transaction.position(), grace);
        if (!passed) {
            batch.waiting();
        }
        return passed;
    }

    private void publish(List<Ended> complete, Batch batch) {
        // Rows may have come since they were counted, so a doubtful transaction's numbering is looked at again.
        List<Ended> doubtful = complete.stream().filter(Ended::repeated).toList();
        Subscription subscription = subscription();
        List<Held> held = held(doubtful, subscription);
        int renumbered = IntStream.range(0, doubtful.size())
                .filter(at -> held.get(at).renumbered())
                .map(at -> complete.indexOf(doubtful.get(at)))
                .findFirst()
                .orElse(-1);
        List<Ended> taken = renumbered < 0 ? complete : complete.subList(0, Math.max(1, renumbered));
        taken.stream().filter(Ended::repeated).forEach(ledger::noteLastChange);
        if (taken.get(0).repeated()) {
            long missing = Math.max(
                    0, expected(taken.get(0), subscription) - held.get(0).events());
            batch.progress(batch.progress()
                    .withLostEvents((int) Math.max(0, batch.progress().notes().lostEvents() - missing)));
        }
        batch.progress(batch.progress()
                .committedBy(taken.stream().mapToLong(Ended::committedAt).max().orElse(0)));
        long above = requireNonNullElse(batch.progress().published(), -1L);
        long upTo = taken.get(taken.size() - 1).position();
        batch.apply(
                renumbered == 0 ? rows.byContent(above, upTo) : rows.byNumber(above, upTo),
                (row, event) -> noteRemovals(row, event, batch));
        ledger.published(
                above,
                upTo,
                taken.stream()
                        .filter(each -> each.counts().tables().keySet().stream()
                                .anyMatch(table -> subscription.isLoaded(table, each.position())))
                        .toList());
        batch.progress(batch.progress().at(upTo));
        batch.more(!ledger.after(upTo, 1).isEmpty());
    }

    private static boolean noteRemovals(Spill.Row row, Event.Changes event, Batch batch) {
        event.changes().stream()
                .filter(TableChange::removesRows)
                .forEach(change -> batch.progress(batch.progress()
                        .withRemoval(batch.writer().receiver(change.table()).toString(), row.producedAt())));
        return true;
    }

    /** An incremental snapshot's row that comes after a truncate or a drop may have been read before it, and nothing tells. */
    private static boolean doubtIfOlderThanDdl(Spill.Row row, Event.Changes event, Batch batch) {
        Map<String, Long> removals = batch.progress().notes().removals();
        for (Change change : event.changes()) {
            if (!removals.isEmpty() && change instanceof RowChange read && read.snapshot() == null) {
                TableName table = batch.writer().receiver(read.table());
                if (row.producedAt() - CHUNK_TIME.toMillis()
                        <= removals.getOrDefault(table.toString(), Long.MIN_VALUE)) {
                    batch.warn(
                            row,
                            table,
                            "An incremental snapshot ran while rows were truncated or dropped, and may have brought some back. Load the table.");
                }
            }
        }
        return true;
    }

    private List<Held> held(List<Ended> transactions, Subscription subscription) {
        return rows.held(transactions, transaction -> notAwaited(transaction, subscription));
    }

    private static Set<String> notAwaited(Ended transaction, Subscription subscription) {
        return transaction.counts().tables().keySet().stream()
                .filter(table ->
                        !subscription.has(table, transaction.fromSource() ? transaction.position() : Long.MAX_VALUE))
                .collect(Collectors.toSet());
    }

    private static long expected(Ended transaction, Subscription subscription) {
        Set<String> notAwaited = notAwaited(transaction, subscription);
        long changes = transaction.counts().tables().entrySet().stream()
                .filter(table -> !notAwaited.contains(table.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
        return changes + (subscription.hasMessages() ? transaction.counts().messages() : 0);
    }

    private Subscription subscription() {
        if (topicNames.isEmpty()) {
            topicNames = source.options().topicPattern() == null
                    ? Set.copyOf(source.options().topics())
                    : topics.names(source);
        }
        return new Subscription(source, topicNames, mirrors.ofSource(source.id()));
    }

    /** Drops replayed rows. One that is past all that its published transaction had is no replay. */
    private void purge(Batch batch) {
        Long published = batch.progress().published();
        if (published == null || (!batch.isThorough() && System.nanoTime() - purgedAt < PURGE_INTERVAL.toNanos())) {
            return;
        }
        purgedAt = System.nanoTime();
        topicNames = Set.of();
        batch.apply(ledger.replayed(published, batch.progress().notes().committedAt()), (row, event) -> {
            throw new FreshetException(
                    ErrorCode.STREAM_BROKEN,
                    "The row's transaction is at or below the published position, and yet the row is no replay. Either the source's log has gone back, "
                            + "as after a restore: reset the source. Or a restarted connector delivered the row too late: load the table.");
        });
        if (System.nanoTime() - forgotAt > FORGET_INTERVAL.toNanos()) {
            forgotAt = System.nanoTime();
            ledger.forgetOld(published);
        }
    }
}
