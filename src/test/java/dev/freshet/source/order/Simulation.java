package dev.freshet.source.order;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.SnapshotMark;
import dev.freshet.format.TableRules;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.History;
import dev.freshet.source.kafka.arrival.ArrivalOrder;
import dev.freshet.source.kafka.debezium.CountedTransactions;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.kafka.order.PollPlacement;
import dev.freshet.source.kafka.ticdc.Watermarks;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One history, delivered at random through a real {@link Ordering}. Kafka partitions run ahead of each other, attempts fail, replicas
 * crash, and a listener stores between any two questions of a decision. Every published state must be a prefix of the history.
 */
final class Simulation implements Facts, PollPlacement.Earlier, Decision.Steps, Review.Verdicts {
    /** Faults that other systems, or this one, have had. */
    enum Plant {
        NONE,
        LOADED_ROW_COUNTS_FOR_ANOTHER,
        RETRY_DISCARDS_EARLIER_SPILL,
        REPLAY_BY_HIGHEST_POSITION,
        CONFIRMED_BEFORE_IT_IS_STORED,
        PART_OF_A_TRANSACTION_STAYS,
        STATEMENT_GOES_UNSEEN,
        LONE_TOMBSTONE_IS_DROPPED
    }

    private static final List<String> TABLES = List.of("keyed", "bag");
    private static final TableRules ALL_TABLES = new TableRules(null, null, Map.of(), Map.of(), Map.of());

    private record Sent(Producers.Send send, long at) {}

    private final Random random;
    private final Plant plant;
    private final List<History.Commit> commits;
    private final Producers producer;
    private final Supplier<Ordering> replica;
    private final boolean hasPositions;
    /** How many events the spill takes before back-pressure sets in. */
    private final int room;

    private final Map<KafkaPartition, List<Sent>> kafka = new LinkedHashMap<>();
    private final Map<KafkaPartition, Cursor> cursors = new HashMap<>();
    private final Map<String, Transaction> transactions = new HashMap<>();
    private final Map<KafkaPartition, Long> highestSeen = new HashMap<>();
    private final Set<String> identities = new HashSet<>();
    private final MemorySpill spill = new MemorySpill();
    private final MemoryMirrors mirrors = new MemoryMirrors();
    /** Null where the history goes through Kafka. */
    private final SimulatedSlot slot;

    private Ordering ordering;
    private Progress progress = new Progress(null, Progress.Notes.NONE);
    private String halt;
    private boolean deciding;
    private int sent;
    private int reached;
    private long now;
    private long turns;

    Simulation(long seed, Plant plant) {
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.plant = plant;
        int kind = random.nextInt(11);
        this.commits = kind > 8
                ? History.withStatements(random, 3 + random.nextInt(6))
                : History.random(random, 2 + random.nextInt(5));
        this.producer = new Producers(commits, random);
        this.slot = kind == 6 ? new SimulatedSlot(commits, random, plant, spill) : null;
        this.hasPositions = kind > 0;
        this.room = random.nextInt(4) == 0 ? 3 : Integer.MAX_VALUE;
        if (kind == 0) {
            producer.freshetJson();
            replica = () -> new ArrivalOrder(ArrivalOrder.Marks.COMMITS);
        } else if (slot != null) {
            replica = SlotOrdering::new;
        } else if (kind < 3) {
            producer.ticdc();
            replica = Watermarks::new;
        } else {
            if (kind > 8) {
                producer.mysql();
            } else {
                producer.debezium(kind > 6);
            }
            replica = () -> new CountedTransactions(ALL_TABLES, Producers.TRANSACTIONS, topic -> true);
        }
        this.ordering = replica.get();
    }

    /** Returns what went wrong, if anything did. */
    Optional<String> run() {
        try {
            for (int steps = 0;
                    halt == null
                            && (sent < producer.sends.size()
                                    || (slot != null && slot.hasMore())
                                    || unread().findAny().isPresent());
                    steps++) {
                require(steps < 20_000, "Back-pressure stalled it");
                step();
            }
            for (int rounds = 0;
                    halt == null
                            && rounds < 100
                            && (rounds == 0 || !spill.events().isEmpty() || !isAtEnd());
                    rounds++) {
                now += 700;
                publish(Integer.MAX_VALUE, true);
            }
            require(
                    halt != null || (spill.events().isEmpty() && isAtEnd()) || (slot != null && slot.diverged),
                    "It stalled");
            require(halt == null || producer.late || producer.damaged != null, "It halted with no true cause");
            return Optional.empty();
        } catch (AssertionError wrong) {
            return Optional.of("%s, at %s with %s and the halt %s. %s"
                    .formatted(
                            wrong.getMessage(),
                            progress.published(),
                            mirrors.rows,
                            halt,
                            ordering.waitingFor(progress, this)));
        }
    }

    private void step() {
        now += random.nextInt(300);
        int choice = random.nextInt(40);
        if (choice < 26) {
            deliver(true);
        } else if (choice < 38) {
            publish(random.nextInt(4) == 0 ? 1 + random.nextInt(2) : Integer.MAX_VALUE, random.nextInt(8) > 0);
        } else if (choice == 38) {
            ordering = replica.get();
        } else if (hasPositions
                && producer.snapshotted == 0
                && slot == null
                && !producer.compacted
                && !producer.failsOver) {
            load();
        }
        if (producer.compacted && random.nextInt(6) == 0 && (!producer.replays || sent == producer.sends.size())) {
            kafka.values()
                    .forEach(records ->
                            compact(records, producer.replays ? records.size() : random.nextInt(records.size() + 1)));
        }
    }

    /** Of the first records, keeps only the last of each key. */
    private static void compact(List<Sent> records, int end) {
        Set<UUID> seen = new HashSet<>();
        for (int offset = end - 1; offset >= 0; offset--) {
            if (records.get(offset) != null
                    && records.get(offset).send().key() != null
                    && !seen.add(records.get(offset).send().key())) {
                records.set(offset, null);
            }
        }
    }

    /** The producer sends, or a listener stores. */
    private void deliver(boolean maySkip) {
        if (slot != null) {
            slot.step();
            return;
        }
        List<KafkaPartition> behind = unread().toList();
        if (!behind.isEmpty() && random.nextInt(3) > 0) {
            KafkaPartition partition = behind.get(random.nextInt(behind.size()));
            if (spill.events().size() < room || (!deciding && ordering.awaits(partition, progress, this))) {
                poll(partition, maySkip);
            }
            return;
        }
        for (int left = 1 + random.nextInt(20); left > 0 && sent < producer.sends.size(); left--) {
            Producers.Send send = producer.sends.get(sent++);
            List<Sent> partition = kafka.computeIfAbsent(send.partition(), made -> new ArrayList<>());
            if (send.event() != null) {
                partition.add(new Sent(send, ++now));
            }
        }
    }

    private void poll(KafkaPartition partition, boolean maySkip) {
        Cursor cursor = cursors.getOrDefault(partition, Cursor.START);
        List<Sent> records = kafka.get(partition);
        List<Received> events = new ArrayList<>();
        int offset = (int) cursor.nextOffset();
        if (records.get(offset) != null && records.get(offset).send().unreadable()) {
            if (maySkip) {
                ordering.afterSkip(new KafkaPlace(partition.topic(), partition.number(), offset), progress, this);
                cursors.put(partition, cursor.withNextOffset(offset + 1L));
            }
            return;
        }
        for (int end = Math.min(records.size(), offset + 1 + random.nextInt(6));
                offset < end
                        && (records.get(offset) == null
                                || !records.get(offset).send().unreadable());
                offset++) {
            if (records.get(offset) == null) {
                offset = IntStream.range(offset, records.size())
                        .filter(at -> records.get(at) != null)
                        .findFirst()
                        .orElseThrow();
                cursor = cursor.withGap(records.get(offset).at());
            }
            Sent record = records.get(offset);
            if (plant != Plant.LONE_TOMBSTONE_IS_DROPPED
                    || !(record.send().event() instanceof Event.Changes changes
                            && changes.order().equals(Event.Order.TOMBSTONE))) {
                events.add(new Received(
                        record.send().event(),
                        new KafkaPlace(partition.topic(), partition.number(), offset),
                        record.at(),
                        record.send().key()));
            }
        }
        boolean fails = random.nextInt(10) == 0;
        if (plant == Plant.REPLAY_BY_HIGHEST_POSITION && ordering instanceof Watermarks && !fails) {
            events.removeIf(received -> received.event() instanceof Event.Changes changes
                    && highestSeen.merge(partition, changes.order().position().value(), Math::max)
                            > changes.order().position().value());
        }
        PollPlacement placement = new PollPlacement(this, Map.of(partition, cursor.withNextOffset(offset)));
        ordering.place(events, placement);
        if (!fails) {
            cursors.putAll(placement.cursors());
            transactions.putAll(placement.transactions());
            spill.store(placement);
        } else if (plant == Plant.RETRY_DISCARDS_EARLIER_SPILL) {
            spill.removeIf(row -> placement.events().stream()
                    .anyMatch(own -> Objects.equals(own.turn(), row.turn())
                            && Objects.equals(own.transaction(), row.transaction())));
        }
    }

    private void publish(int most, boolean commit) {
        Progress next = new Progress(progress.published(), progress.notes());
        deciding = true;
        Decision decision = ordering.decide(next, this, new Decision.Scope(most, false));
        meanwhile();
        deciding = false;
        if (commit) {
            decision.carryOut(this);
            progress = next;
            check();
        }
    }

    private void load() {
        History.Commit export = commits.get(random.nextInt(commits.size()));
        Position position = new Position.Plain(export.position());
        if (progress.reached() == null || !progress.reached().isAfter(position)) {
            mirrors.fill(TABLES.get(random.nextInt(2)), export.state(), new Coverage(position, null));
        }
    }

    private void check() {
        if (halt != null || progress.isSnapshotting() || progress.isCompacted() || producer.late) {
            return;
        }
        require(
                progress.notes().doubts().isEmpty(),
                "It warned with no cause: " + progress.notes().doubts());
        if (!hasPositions) {
            while (reached <= commits.size()
                    && !TABLES.stream().allMatch(table -> mirrors.equalsState(table, state(reached)))) {
                reached++;
            }
            require(reached <= commits.size(), "The mirrors are no later state of the source");
            return;
        }
        for (String table : TABLES) {
            long position = Stream.of(
                            progress.debezium().binlog == null
                                    ? progress.published()
                                    : new Position.Plain(
                                            progress.debezium().binlog.rows()),
                            progress.debezium().binlog == null
                                    ? null
                                    : new Position.Plain(
                                            progress.debezium().binlog.statement()),
                            mirrors.coverages.get(table).loadedAt(),
                            progress.debezium().snapshot == null
                                    ? null
                                    : progress.debezium().snapshot.snapshot().takenAt())
                    .filter(Objects::nonNull)
                    .mapToLong(each -> each.value() % Producers.OTHER_LOG)
                    .max()
                    .orElse(0);
            require(
                    table.equals(producer.damaged) || mirrors.equalsState(table, state((int) ((position + 99) / 100))),
                    "The table " + table + " is not the source's");
        }
    }

    /** A late row is either in, or has halted the source. */
    private boolean isAtEnd() {
        return TABLES.stream()
                        .allMatch(table -> table.equals(producer.damaged)
                                || (producer.late && table.equals("bag"))
                                || mirrors.equalsState(table, state(commits.size())))
                && !progress.isSnapshotting()
                && !progress.isCompacted();
    }

    private List<String> state(int afterCommits) {
        return afterCommits == 0 ? List.of() : commits.get(afterCommits - 1).state();
    }

    private Stream<KafkaPartition> unread() {
        return kafka.keySet().stream()
                .filter(partition ->
                        cursors.getOrDefault(partition, Cursor.START).nextOffset()
                                < kafka.get(partition).size());
    }

    private void meanwhile() {
        while (deciding && random.nextInt(4) == 0) {
            deliver(false);
        }
    }

    private <T> T answered(T answer) {
        meanwhile();
        return answer;
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    @Override
    public long nowMillis() {
        return now;
    }

    @Override
    public Set<String> topics() {
        return Set.of(Producers.TRANSACTIONS);
    }

    @Override
    public List<KafkaPartition> partitions() {
        return answered(List.copyOf(kafka.keySet()));
    }

    @Override
    public Map<KafkaPartition, Long> ends(Collection<KafkaPartition> partitions) {
        return answered(partitions.stream().collect(Collectors.toMap(Function.identity(), partition ->
                (long) kafka.get(partition).size())));
    }

    @Override
    public Map<KafkaPartition, Cursor> cursors() {
        return answered(new HashMap<>(cursors));
    }

    @Override
    public List<Table> tables() {
        return TABLES.stream()
                .map(table -> new Table(new TableName("shop", table), Set.of(), mirrors.coverages.get(table)))
                .toList();
    }

    @Override
    public Optional<Turns> oldestTurns(Turn below, int most) {
        return answered(spill.oldestTurns(below, most));
    }

    @Override
    public Optional<Turn> firstTurn() {
        return spill.firstTurn();
    }

    @Override
    public Optional<Waiting> anyWaiting() {
        return spill.anyWaiting();
    }

    @Override
    public List<Statement> statements(int most) {
        return answered(
                plant == Plant.STATEMENT_GOES_UNSEEN && random.nextBoolean() ? List.of() : spill.statements(most));
    }

    @Override
    public List<Transaction> endedAfter(Position position, int most) {
        return answered(
                ended().filter(each -> each.end().isAfter(position)).limit(most).toList());
    }

    @Override
    public List<Transaction> withEventsUpTo(Position position) {
        return answered(ended().filter(each -> !each.end().isAfter(position) && waits(each.id()))
                .toList());
    }

    @Override
    public List<Transaction> withoutEnd() {
        return transactions.values().stream()
                .filter(each -> each.end() == null)
                .sorted(Comparator.comparing(each -> -Collections.max(each.begunAt())))
                .toList();
    }

    @Override
    public Position lastEnd() {
        return ended().reduce((earlier, later) -> later).map(Transaction::end).orElse(null);
    }

    @Override
    public List<Summary> summarize(List<Transaction> among, Function<Transaction, Set<String>> notAwaited) {
        return answered(
                spill.summarize(among, plant == Plant.LOADED_ROW_COUNTS_FOR_ANOTHER ? any -> Set.of() : notAwaited));
    }

    private boolean waits(String transaction) {
        return spill.events().stream().anyMatch(row -> row.turn() == null && transaction.equals(row.transaction()));
    }

    private Stream<Transaction> ended() {
        return transactions.values().stream()
                .filter(each -> each.end() != null)
                .sorted(Comparator.comparing(each -> each.end().value()));
    }

    @Override
    public Turn nextTurn() {
        return new Turn(++turns);
    }

    @Override
    public Set<String> withWaitingEvents(Collection<String> ids) {
        return ids.stream().filter(this::waits).collect(Collectors.toSet());
    }

    @Override
    public Map<String, Transaction> transactions(Collection<String> ids) {
        return ids.stream()
                .filter(transactions::containsKey)
                .collect(Collectors.toMap(Function.identity(), transactions::get));
    }

    @Override
    public void publish(Selection selection, Review review) {
        spill.drain(selection, event -> review.judge(event, this));
    }

    @Override
    public void startOver(TableName table, SnapshotMark snapshot) {
        mirrors.fill(table.table(), List.of(), new Coverage(null, snapshot));
    }

    @Override
    public void warn(OrderDoubt doubt) {
        require(
                producer.late
                        || (producer.failsOver && doubt.onlyIfKeyless())
                        || (producer.snapshotted > 0
                                && mirrors.rows.get(doubt.table().table()).isEmpty()),
                "It warned with no cause: " + doubt.code());
    }

    @Override
    public void keep(List<Transaction> kept) {
        kept.forEach(each -> transactions.put(each.id(), each));
    }

    @Override
    public void forget(List<Transaction> forgotten) {
        forgotten.forEach(
                each -> transactions.computeIfPresent(each.id(), (id, stored) -> stored.repeated() ? stored : null));
    }

    @Override
    public void forgetOld(Position published) {}

    @Override
    public void apply(SpilledEvent event, Position committed) {
        if (!event.changes().stream().allMatch(change -> mirrors.apply(change, committed, progress.reached()))) {
            halt = "A new snapshot began below the published position";
        }
    }

    @Override
    public boolean isNew(SpilledEvent event) {
        return identities.add(event.identity());
    }

    @Override
    public void refuse(SpilledEvent event, String cause) {
        throw new AssertionError("No history swaps tables");
    }

    @Override
    public void supersede(SpilledEvent tombstone) {
        spill.removeIf(row -> row.turn() == null
                && tombstone.key().equals(row.received().key())
                && row.received().place().offset() < tombstone.place().offset());
    }

    @Override
    public void forgetCoverage() {
        TABLES.forEach(table -> mirrors.coverages.put(table, new Coverage(null, Coverage.OF_EARLIER_LOG)));
    }

    @Override
    public void halt(SpilledEvent event, Position committed, String cause) {
        if (event.changes().isEmpty()
                || !mirrors.coverages
                        .get(event.changes().get(0).table().table())
                        .holds(committed)) {
            halt = cause;
        }
    }
}
