package dev.freshet.source.spill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.Database;
import dev.freshet.rig.Db;
import dev.freshet.rig.Reads;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.order.Unpublished;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The test plays the listeners and the publisher of a source that has none, and so chooses when each commits. */
class SpillFloorsIT {
    private static final AtomicInteger IDS = new AtomicInteger(1_000_000);

    private final Service service = Service.shared();
    private final Database database = service.bean(Database.class);
    private final Spill spill = service.bean(Spill.class);
    private final TransactionRecords records = service.bean(TransactionRecords.class);
    private final Source source =
            Source.of(IDS.incrementAndGet(), "floors", Service.sourceOptions("{format: freshet-json, topics: unread}"));
    private final Unpublished facts = spill.of(source);

    @AfterEach
    void clear() {
        spill.clear(source.id());
        records.clear(source.id());
    }

    /** Statistics may be of an empty spill, or of a full one. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void underAnOldSnapshotAPublishReadsNothingThatWasPublished(boolean analyzedWhenFull) {
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class");
            store(100_000, 110_000);
            String analyze = "ANALYZE freshet.spill, freshet.spill_transaction";
            if (analyzedWhenFull) {
                service.db.execute(analyze);
            }
            assertThat(database.inTransaction(() -> publish(100_000))).isEqualTo(20_000);
            if (!analyzedWhenFull) {
                service.db.execute(analyze);
            }
            Wait.until(
                    "the floor has risen",
                    () -> !service.db
                            .column("SELECT turn FROM freshet.spill_floor WHERE source_id = " + source.id())
                            .isEmpty());
            assertThat(Reads.of(service, "^spill", () -> {
                        store(110_000, 110_002);
                        assertThat(spill.count(source)).isEqualTo(4);
                        assertThat(spill.holdsMoreThan(source.id(), 4)).isFalse();
                        assertThat(facts.anyWaiting()).isPresent();
                        assertThat(facts.firstTurn()).contains(new Turn(110_000));
                        assertThat(publish(110_000)).isEqualTo(4);
                    }))
                    .hasEntrySatisfying("spill", read -> assertThat(read).isPositive())
                    .allSatisfy(
                            (relation, read) -> assertThat(read).as(relation).isLessThan(150));
        }
    }

    @Test
    void aListenerThatCommitsLateIsNotMissed() {
        store(10, 11);
        assertThat(spill.raiseFloor(source.id())).isTrue();
        CompletableFuture<Boolean> stored = new CompletableFuture<>();
        CompletableFuture<Boolean> mayCommit = new CompletableFuture<>();
        CompletableFuture<Void> late = CompletableFuture.runAsync(() -> database.transaction(() -> {
            store(11, 12);
            stored.complete(true);
            mayCommit.join();
        }));
        try {
            CompletableFuture.anyOf(stored, late).join();
            store(12, 13);
            assertThat(database.inTransaction(() -> publish(10))).isEqualTo(4);
            spill.raiseFloor(source.id());
        } finally {
            mayCommit.complete(true);
        }
        late.join();
        assertThat(spill.count(source)).isEqualTo(2);
        assertThat(database.inTransaction(() -> publish(10))).isEqualTo(2);
    }

    @Test
    void eventsBelowTheFloorLowerIt() {
        store(50, 51);
        assertThat(spill.raiseFloor(source.id())).isTrue();
        store(20, 21);
        assertThat(facts.firstTurn()).contains(new Turn(20));
        assertThat(facts.anyWaiting().map(StoredEvents.Waiting::transaction)).contains("20");

        Placement ending = new Placement();
        ending.endings().add(new Placement.Ending("50", new Turn(-5)));
        database.transaction(() -> spill.store(source, ending));
        assertThat(facts.firstTurn()).contains(new Turn(-5));
        assertThat(spill.count(source)).isEqualTo(4);
    }

    @Test
    void whatAPublisherRollsBackStaysAboveTheFloor() {
        store(10, 13);
        database.transaction(() -> {
            assertThat(database.callAndRollBack(() -> {
                        long published = publish(10);
                        assertThat(CompletableFuture.supplyAsync(() -> spill.raiseFloor(source.id()))
                                        .join())
                                .isTrue();
                        return published;
                    }))
                    .isEqualTo(6);
            assertThat(spill.count(source)).isEqualTo(6);
            assertThat(publish(10)).isEqualTo(6);
        });
    }

    /** For each number, an event with that turn, and a transaction of that name and position with one event that waits. */
    private void store(long from, long to) {
        Placement placement = new Placement();
        List<Transaction> ended = new ArrayList<>();
        LongStream.range(from, to).forEach(number -> {
            Received received = new Received(
                    new Event.Changes(List.of(), Event.Order.ARRIVAL), new KafkaPlace("unread", 0, number), 0);
            placement.events().add(new Placement.Placed(received, new Turn(number), 0, null));
            placement.events().add(new Placement.Placed(received, null, 1, String.valueOf(number)));
            ended.add(new Transaction(
                    String.valueOf(number),
                    List.of(),
                    new Position.Lsn(number),
                    0,
                    Transaction.Counts.NONE,
                    0,
                    false,
                    null));
        });
        database.transaction(() -> {
            records.lock(source, ended.stream().map(Transaction::id).toList());
            records.store(source, ended);
            spill.store(source, placement);
        });
    }

    /** Asks what the orderings ask, takes everything from this position on, and returns the number of events. */
    private long publish(long first) {
        Position published = new Position.Lsn(first - 1);
        List<Transaction> ended = records.endedAfter(source, published, 50_000);
        assertThat(facts.summarize(ended, any -> Set.of())).allMatch(held -> held.events() == 1);
        assertThat(records.endedUpTo(source, published, facts.waitingTransactions()))
                .isEmpty();
        assertThat(facts.statements(1)).isEmpty();
        Turn last = facts.oldestTurns(Turn.NEVER, 50_000).orElseThrow().last();
        long events = facts.drain(new Selection.Arrived(last), event -> {})
                + facts.drain(new Selection.Transactions(ended), event -> {});
        records.forget(source, ended);
        return events;
    }
}
