package dev.freshet.source.spill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.Database;
import dev.freshet.rig.Service;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.MemorySpill;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.order.Unpublished;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The spill's SQL and {@link MemorySpill} must answer every question alike, since a batch may take either way. */
class SpillAgreementIT {
    private static final List<String> IDS = List.of("1", "2", "3");

    private final Service service = Service.shared();
    private final Database database = service.bean(Database.class);
    private final Spill spill = service.bean(Spill.class);
    private final Source source =
            Source.of(2_000_000, "agreement", Service.sourceOptions("{format: freshet-json, topics: unread}"));

    @Test
    void randomEventsAreCountedAndSortedAlike() {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(new SplittableRandom(seed).nextLong());
            Placement placement = new Placement();
            IntStream.range(0, random.nextInt(16))
                    .forEach(offset -> placement.events().add(event(random, offset)));
            MemorySpill memory = new MemorySpill();
            memory.store(placement);
            long questions = random.nextLong();
            List<Object> stored = database.callAndRollBack(() -> {
                spill.store(source, placement);
                return answers(spill.of(source), new Random(questions));
            });
            assertThat(answers(memory, new Random(questions)))
                    .as("with the seed %d", seed)
                    .isEqualTo(stored);
        }
    }

    private static Placement.Placed event(Random random, int offset) {
        Turn turn = random.nextInt(3) == 0 ? new Turn(random.nextInt(4)) : null;
        String transaction = random.nextInt(4) == 0 ? Selection.Statements.WAITING : IDS.get(random.nextInt(3));
        int ordinal = 1 + random.nextInt(3);
        // The high bit tells a sort by bytes from one by signed numbers.
        UUID identity = new UUID(random.nextBoolean() ? 1 : -1, 0);
        Event.Order order = new Event.Order(
                transaction,
                ordinal,
                new Position.Plain(random.nextInt(3)),
                identity,
                random.nextBoolean() ? null : "t" + random.nextInt(2));
        Received received = new Received(
                new Event.Changes(List.of(), order),
                new KafkaPlace("unread", 0, offset),
                random.nextInt(1_000) * 100L + offset);
        return new Placement.Placed(received, turn, ordinal, transaction);
    }

    /** Of the drained events, it keeps what they are sorted by. Others may tie. */
    private static List<Object> answers(Unpublished events, Random random) {
        List<Transaction> transactions = IDS.stream()
                .map(id -> new Transaction(
                        id,
                        List.of(20_000L, 60_000L),
                        new Position.Lsn(1),
                        80_000,
                        Transaction.Counts.NONE,
                        0,
                        false,
                        null))
                .toList();
        List<StoredEvents.Statement> statements = events.statements(5);
        List<Object> answers = new ArrayList<>(List.of(
                events.oldestTurns(new Turn(3), 1 + random.nextInt(3)),
                events.firstTurn(),
                events.anyWaiting().isPresent(),
                statements,
                events.summarize(transactions, any -> Set.of("t0"))));
        BiConsumer<Selection, Function<SpilledEvent, Object>> drain = (selection, sortedBy) ->
                answers.add(events.drain(selection, event -> answers.add(sortedBy.apply(event))));
        drain.accept(new Selection.Arrived(new Turn(0)), event -> List.of(event.turn(), event.ordinal()));
        drain.accept(new Selection.Committed(new Turn(2)), event -> event);
        drain.accept(
                new Selection.Statements(statements.stream()
                        .map(StoredEvents.Statement::identity)
                        .toList()),
                event -> event);
        drain.accept(new Selection.Leftovers(transactions.subList(0, 1)), SpilledEvent::position);
        drain.accept(
                new Selection.Renumbered(transactions.get(1)),
                event -> List.of(event.position(), transactions.get(1).runAt(event.producedAt()), event.ordinal()));
        drain.accept(new Selection.Transactions(transactions), event -> event);
        return answers;
    }
}
