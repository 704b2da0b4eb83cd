package dev.freshet.source.spill;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.CopyRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Facts;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.MemorySpill;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.order.Unpublished;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * The events that are stored and not yet visible, since their transaction is large, unfinished or held up. They are written in the transaction that advances their cursor, and deleted in the
 * one that publishes them. So a failed attempt takes back exactly what it wrote, by rolling back, and no code ever has to undo anything.
 */
@Component
public final class Spill {
    private static final String COLUMNS =
            "freshet.spill (turn, ordinal, position, kafka_offset, produced_at, source_id, kafka_partition, "
                    + "identity, topic, transaction_id, collection, removes_rows, of_snapshot, record_key, changes)";

    /** Room for the events of one poll between two numbers of the sequence. */
    private static final int TURN_BITS = 22;

    private static final int FETCH_BYTES = 4 << 20;
    private static final int DELETED_AT_ONCE = 20_000;
    private static final int LEAST_ROW_BYTES = 100;
    private static final String READ =
            "SELECT s.ctid, s.turn, s.transaction_id, s.ordinal, s.position, s.identity, s.topic, s.kafka_partition, s.kafka_offset, s.produced_at, s.changes, s.record_key, s.collection FROM ";
    /** A spill of more is not read into memory. */
    private static final int FEW = 2_000;

    private static final int FEW_BYTES = 1 << 20;

    /** Passing over fewer published events costs less than raising the floor. */
    private static final int LEAST_RISE = 1_000;

    private final Database database;
    private final SpillShapes shapes;
    private final SpillFloors floors;

    /** By the source's id, the events that this replica has published since it raised the floor. */
    private final Map<Integer, Long> publishedPastFloor = new ConcurrentHashMap<>();

    Spill(Database database, SpillShapes shapes, SpillFloors floors) {
        this.floors = floors;
        this.database = database;
        this.shapes = shapes;
    }

    /** For one poll. */
    public Supplier<Turn> turns() {
        AtomicLong next = new AtomicLong();
        return () -> {
            if (next.get() % (1 << TURN_BITS) == 0) {
                next.set(database.number("SELECT nextval('freshet.spill_turn')") << TURN_BITS);
            }
            return new Turn(next.getAndIncrement());
        };
    }

    public void store(Source source, Placement placement) {
        store(source, placement.endings(), placement.events());
    }

    private void store(Source source, List<Placement.Ending> endings, List<Placement.Placed> events) {
        floors.lowerFor(source.id(), endings, events);
        for (Placement.Ending ending : endings) {
            String rows = " WHERE " + waiting(source) + " AND transaction_id = " + Sql.literal(ending.transaction());
            database.execute(
                    ending.turn() == null
                            ? "DELETE FROM freshet.spill" + rows
                            : "UPDATE freshet.spill SET turn = " + ending.turn().value() + rows);
        }

        SpillShapes.Named named = shapes.named();
        CopyRows rows = new CopyRows();
        for (Placement.Placed placed : events) {
            Event.Changes event = placed.event();
            KafkaPlace place = placed.received().place();
            rows.addOptional(placed.turn() == null ? null : placed.turn().value())
                    .add(placed.ordinal())
                    .addOptional(Position.toStored(event.order().position()))
                    .add(place.offset())
                    .add(placed.received().producedAt())
                    .add(source.id())
                    .add(place.partition())
                    .addOptional(event.order().identity())
                    .add(place.topic())
                    .add(placed.transaction())
                    .add(
                            event.order().collection() == null
                                    ? null
                                    : Sql.storable(event.order().collection()))
                    .add(placed.removesRows() ? "t" : "f")
                    .add(placed.isOfSnapshot() ? "t" : "f")
                    .addOptional(placed.received().key())
                    .add(SpillCodec.write(event, named::digest))
                    .endRow();
        }
        named.store();
        if (!rows.isEmpty()) {
            database.copy(COLUMNS, rows);
        }
    }

    /** The source's events, as the orderings ask about them. */
    public Unpublished of(Source source) {
        return new Unpublished() {
            @Override
            public Optional<Facts.Turns> oldestTurns(Turn below, int most) {
                return Spill.this.oldestTurns(source, below, most);
            }

            @Override
            public Optional<Turn> firstTurn() {
                return database.query(selectFirstTurn(source.id()), (row, number) -> new Turn(row.getLong(1))).stream()
                        .findFirst();
            }

            @Override
            public Optional<Facts.Waiting> anyWaiting() {
                return Spill.this.anyWaiting(source);
            }

            @Override
            public List<Facts.Statement> statements(int most) {
                return Spill.this.statements(source, most);
            }

            @Override
            public String waitingTransactions() {
                return Spill.this.waitingTransactions(source);
            }

            @Override
            public List<Facts.Held> held(
                    List<Transaction> transactions, Function<Transaction, Set<String>> notAwaited) {
                return Spill.this.held(source, transactions, notAwaited);
            }

            @Override
            public long drain(Selection selection, Consumer<SpilledEvent> consumer) {
                return Spill.this.drain(source, selection, consumer);
            }
        };
    }

    /** A source's few events, read into memory, where those of a new batch join them. */
    public final class InMemory {
        public final MemorySpill events = new MemorySpill();

        private final Source source;
        private final IdentityHashMap<Received, String> places = new IdentityHashMap<>();
        private final List<Placement.Ending> endings = new ArrayList<>();

        private InMemory(Source source) {
            this.source = source;
        }

        public void add(Placement placement) {
            endings.addAll(placement.endings());
            events.store(placement);
        }

        /** Leaves the spill with the events that were not drained, and returns whether there are any. */
        public boolean writeBack() {
            List<Placement.Placed> left = events.events();
            List<Placement.Placed> fresh = new ArrayList<>();
            for (Placement.Placed event : left) {
                if (places.remove(event.received()) == null) {
                    fresh.add(event);
                }
            }
            notePublished(source, places.size());
            delete(new ArrayList<>(places.values()));
            store(source, fresh.size() < left.size() ? endings : List.of(), fresh);
            return !left.isEmpty();
        }
    }

    /** Empty if there are too many. The transaction must keep publishers and other listeners out. */
    public Optional<InMemory> inMemory(Source source) {
        long[] size = database.read(
                        "SELECT count(*), coalesce(sum(octet_length(changes)), 0) FROM (SELECT changes FROM %s LIMIT %d) first"
                                .formatted(all(source.id()), FEW + 1),
                        (row, number) -> new long[] {row.getLong(1), row.getLong(2)})
                .get(0);
        InMemory few = new InMemory(source);
        if (size[0] > FEW || size[1] > FEW_BYTES) {
            return Optional.empty();
        } else if (size[0] > 0) {
            database.stream(READ + "(SELECT * FROM " + all(source.id()) + ") s", 0, row -> {
                Placement.Placed event = read(row);
                few.places.put(event.received(), row.getString(1));
                few.events.add(event);
            });
        }
        return Optional.of(few);
    }

    /** Hands over the selected events, a few at a time however many there are, and deletes them. */
    long drain(Source source, Selection selection, Consumer<SpilledEvent> consumer) {
        Sorted sorted = selection.accept(new Selecting(source));
        long longest = database.number("SELECT coalesce(max(octet_length(s.changes)), -1) FROM " + sorted.from());
        if (longest < 0) {
            return 0;
        }
        List<String> places = new ArrayList<>();
        AtomicLong count = new AtomicLong();
        database.stream(
                READ + sorted.from() + " ORDER BY " + sorted.order(),
                (int) Math.max(1, FETCH_BYTES / (longest + 400)),
                row -> {
                    places.add(row.getString(1));
                    count.incrementAndGet();
                    consumer.accept(read(row).spilled());
                    if (places.size() == DELETED_AT_ONCE) {
                        delete(places);
                    }
                });
        delete(places);
        notePublished(source, count.get());
        return count.get();
    }

    private void notePublished(Source source, long events) {
        database.afterCommit(() -> publishedPastFloor.merge(source.id(), events, Long::sum));
    }

    /** Of the sources that have published enough since the last time. */
    void raiseFloors() {
        publishedPastFloor.forEach((sourceId, events) -> {
            if (events >= LEAST_RISE && raiseFloor(sourceId)) {
                publishedPastFloor.merge(sourceId, -events, Long::sum);
            }
        });
    }

    boolean raiseFloor(int sourceId) {
        return floors.raise(sourceId, selectFirstTurn(sourceId), selectFirstTransaction(sourceId));
    }

    /** One pass over the waiting rows, however many tombstones there are. */
    public void dropSuperseded(Source source, List<SpilledEvent> tombstones) {
        if (!tombstones.isEmpty()) {
            database.sql(
                            "DELETE FROM freshet.spill WHERE " + allWaiting(source.id())
                                    + " AND kafka_offset < ((SELECT jsonb_object(?::text[], ?::text[])) ->> (topic || '/' || kafka_partition || '/' || record_key))::bigint")
                    .param(tombstones.stream()
                            .map(each ->
                                    each.place().topic() + "/" + each.place().partition() + "/" + each.key())
                            .toArray(String[]::new))
                    .param(tombstones.stream()
                            .map(each -> String.valueOf(each.place().offset()))
                            .toArray(String[]::new))
                    .update();
        }
    }

    public Set<String> withWaitingEvents(Source source, Collection<String> transactions) {
        return transactions.isEmpty()
                ? Set.of()
                : Set.copyOf(database.query(
                        "SELECT id FROM unnest(%s) id, LATERAL (SELECT FROM freshet.spill WHERE %s AND transaction_id = id LIMIT 1) held"
                                .formatted(Sql.array(transactions), waiting(source)),
                        (row, number) -> row.getString(1)));
    }

    public long count(Source source) {
        return database.number("SELECT count(*) FROM " + all(source.id()));
    }

    /** Counting takes as long as the spill is large, so its size on disk is asked first. */
    public boolean holdsMoreThan(int sourceId, long events) {
        return database.number("SELECT pg_relation_size('freshet.spill')") / LEAST_ROW_BYTES > events
                && database.exists("SELECT FROM %s OFFSET %d".formatted(all(sourceId), events));
    }

    public boolean holdsTransactionOfMoreThan(Source source, long events) {
        return database.exists("SELECT FROM %s GROUP BY turn, transaction_id HAVING count(*) > %d"
                .formatted(all(source.id()), events));
    }

    public boolean holds(Source source, KafkaPlace place) {
        return database.sql("SELECT EXISTS (SELECT FROM " + all(source.id())
                        + " WHERE topic = ? AND kafka_partition = ? AND kafka_offset = ?)")
                .params(place.topic(), place.partition(), place.offset())
                .query(Boolean.class)
                .single();
    }

    public void pruneShapes() {
        shapes.prune(
                "SELECT found[1]::uuid FROM (SELECT changes FROM freshet.spill UNION ALL %s) stored, regexp_matches(changes, %s, 'g') found"
                        .formatted(HeldChanges.TEXTS, Sql.literal(SpillCodec.SHAPE_REFERENCE)));
    }

    public void discardWaiting(Source source) {
        database.execute("DELETE FROM freshet.spill WHERE " + allWaiting(source.id()));
    }

    public void clear(int sourceId) {
        database.execute("DELETE FROM freshet.spill WHERE source_id = " + sourceId);
    }

    private Optional<Facts.Turns> oldestTurns(Source source, Turn below, int most) {
        return database.sql("""
                        WITH first AS (SELECT turn, of_snapshot FROM freshet.spill WHERE %s AND turn < :below ORDER BY turn LIMIT :events),
                        taken AS (SELECT turn, bool_or(of_snapshot) AS of_snapshot FROM first GROUP BY turn ORDER BY turn LIMIT :turns)
                        SELECT max(turn), max(turn) < (SELECT max(turn) FROM first) OR (SELECT count(*) FROM first) = :events, bool_or(of_snapshot)
                        FROM taken HAVING count(*) > 0""".formatted(allWithTurn(source.id())))
                .param("below", below.value())
                .param("events", Ordering.EVENTS_AT_ONCE)
                .param("turns", most)
                .query((row, number) -> new Facts.Turns(new Turn(row.getLong(1)), row.getBoolean(2), row.getBoolean(3)))
                .optional();
    }

    private Optional<Facts.Waiting> anyWaiting(Source source) {
        return database
                .query(
                        "SELECT transaction_id, topic, kafka_partition, kafka_offset FROM freshet.spill WHERE "
                                + allWaiting(source.id()) + " ORDER BY 1 LIMIT 1",
                        (row, number) -> new Facts.Waiting(
                                row.getString(1), new KafkaPlace(row.getString(2), row.getInt(3), row.getLong(4))))
                .stream()
                .findFirst();
    }

    private List<Facts.Statement> statements(Source source, int most) {
        return database.query(
                Sql.of("""
                SELECT identity, min(position), min(ordinal), min(produced_at) FROM freshet.spill
                WHERE ${statements} GROUP BY identity ORDER BY 4, 2, min(kafka_offset) LIMIT ${most}""")
                        .with("statements", statements(source))
                        .with("most", most)
                        .text(),
                (row, number) -> new Facts.Statement(row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4)));
    }

    /**
     * A SELECT of the id of each transaction with waiting events. It steps through the index from one to the next: the spill's
     * statistics are never current, and a plain join can then take quadratic time.
     */
    private String waitingTransactions(Source source) {
        return """
                WITH RECURSIVE held (id) AS (
                    SELECT (%s)
                    UNION ALL
                    SELECT (SELECT transaction_id FROM freshet.spill WHERE %s AND transaction_id > id ORDER BY 1 LIMIT 1) FROM held WHERE id IS NOT NULL)
                TABLE held""".formatted(selectFirstTransaction(source.id()), waiting(source));
    }

    private List<Facts.Held> held(
            Source source, List<Transaction> transactions, Function<Transaction, Set<String>> notAwaited) {
        List<Integer> numbers = new ArrayList<>();
        List<String> tables = new ArrayList<>();
        for (int at = 0; at < transactions.size(); at++) {
            for (String table : notAwaited.apply(transactions.get(at))) {
                numbers.add(at + 1);
                tables.add(Sql.storable(table));
            }
        }
        return database.sql("""
                        SELECT h.* FROM unnest(:ids::text[]) WITH ORDINALITY t (id, number), LATERAL (
                            SELECT count(*) FILTER (WHERE awaited), bool_or(mixed OR low <> high OR low < previous),
                            bool_or(low <> high) AND NOT bool_or(mixed), bool_or(low = previous), bool_or(removes_rows), max(high)
                            FROM (
                                SELECT min(identity::text) <> max(identity::text) AS mixed,
                                    min(position) AS low, max(position) AS high, lag(min(position)) OVER (ORDER BY ordinal) AS previous,
                                    bool_or(((t.number, collection) IN (SELECT * FROM unnest(:numbers::bigint[], :tables::text[]))) IS NOT TRUE) AS awaited,
                                    bool_or(removes_rows) AS removes_rows
                                FROM freshet.spill WHERE source_id = :source AND turn IS NULL AND transaction_id = t.id GROUP BY ordinal) o) h
                        ORDER BY t.number""")
                .param("ids", transactions.stream().map(Transaction::id).toArray(String[]::new))
                .param("numbers", numbers.toArray(Integer[]::new))
                .param("tables", tables.toArray(String[]::new))
                .param("source", source.id())
                .query((row, number) -> new Facts.Held(
                        row.getLong(1),
                        row.getBoolean(2),
                        row.getBoolean(3),
                        row.getBoolean(4),
                        row.getBoolean(5),
                        Position.ofStored(row.getObject(6, Long.class))))
                .list();
    }

    private Placement.Placed read(ResultSet row) throws SQLException {
        Long turn = row.getObject(2, Long.class);
        Event.Changes event = SpillCodec.read(row.getString(11), shapes::find);
        Event.Order order = new Event.Order(
                row.getString(3),
                row.getLong(4),
                Position.ofStored(row.getObject(5, Long.class)),
                row.getObject(6, UUID.class),
                row.getString(13));
        return new Placement.Placed(
                new Received(
                        new Event.Changes(event.changes(), order, event.statement()),
                        new KafkaPlace(row.getString(7), row.getInt(8), row.getLong(9)),
                        row.getLong(10),
                        row.getObject(12, UUID.class)),
                turn == null ? null : new Turn(turn),
                order.ordinal(),
                order.transaction());
    }

    private void delete(List<String> places) {
        if (!places.isEmpty()) {
            database.execute("DELETE FROM freshet.spill WHERE ctid = ANY (ARRAY(SELECT unnest('{\""
                    + String.join("\",\"", places) + "\"}'::tid[])))");
            places.clear();
        }
    }

    private static String statements(Source source) {
        return waiting(source) + " AND transaction_id = " + Sql.literal(Selection.Statements.WAITING);
    }

    private static String selectFirstTurn(int sourceId) {
        return "SELECT turn FROM freshet.spill WHERE " + allWithTurn(sourceId) + " ORDER BY 1 LIMIT 1";
    }

    private static String selectFirstTransaction(int sourceId) {
        return "SELECT transaction_id FROM freshet.spill WHERE " + allWaiting(sourceId) + " ORDER BY 1 LIMIT 1";
    }

    /** A FROM item of all the source's events. */
    private static String all(int sourceId) {
        return "(SELECT ctid, * FROM freshet.spill WHERE %s UNION ALL SELECT ctid, * FROM freshet.spill WHERE %s) events"
                .formatted(allWithTurn(sourceId), allWaiting(sourceId));
    }

    private static String allWithTurn(int sourceId) {
        return "source_id = " + sourceId + " AND " + SpillFloors.fromFirstTurn(sourceId);
    }

    private static String allWaiting(int sourceId) {
        return "source_id = " + sourceId + " AND turn IS NULL AND " + SpillFloors.fromFirstTransaction(sourceId);
    }

    /** For a statement that names its transactions, and so needs no floor. */
    private static String waiting(Source source) {
        return "source_id = " + source.id() + " AND turn IS NULL";
    }

    /** A FROM clause with its WHERE, in which the spill is {@code s}, and the sort keys. */
    private record Sorted(String from, String order) {}

    private record Selecting(Source source) implements Selection.Visitor<Sorted> {
        @Override
        public Sorted arrived(Turn last) {
            return new Sorted(
                    "freshet.spill s WHERE %s AND s.turn <= %d".formatted(allWithTurn(source.id()), last.value()),
                    "s.turn, s.ordinal");
        }

        @Override
        public Sorted committed(Turn last) {
            return new Sorted(
                    arrived(last).from(),
                    "s.turn, s.ordinal, CASE WHEN s.ordinal < " + Event.Order.DDL
                            + " THEN s.identity END, s.produced_at, s.kafka_offset");
        }

        @Override
        public Sorted transactions(List<Transaction> transactions) {
            return new Sorted(of(transactions), "t.number, s.ordinal, s.produced_at");
        }

        @Override
        public Sorted renumbered(Transaction transaction) {
            String run = "(SELECT count(*) FROM unnest(ARRAY%s::bigint[]) begun WHERE begun <= s.produced_at)"
                    .formatted(transaction.runsBegunAt());
            return new Sorted(of(List.of(transaction)), "s.position, " + run + ", s.ordinal");
        }

        @Override
        public Sorted leftovers(List<Transaction> published) {
            List<Long> ends = published.stream()
                    .map(each -> each.hasSourcePosition() ? each.position().value() : Long.MAX_VALUE)
                    .toList();
            return new Sorted(
                    of(published) + " WHERE coalesce(s.position, 0) <= (ARRAY%s::bigint[])[t.number]".formatted(ends),
                    "t.number, s.position");
        }

        @Override
        public Sorted statements(List<String> identities) {
            return new Sorted(
                    "unnest(%s::uuid[]) WITH ORDINALITY t (id, number) JOIN (SELECT ctid, * FROM freshet.spill WHERE %s OFFSET 0) s ON s.identity = t.id"
                            .formatted(Sql.array(identities), Spill.statements(source)),
                    "t.number, s.produced_at");
        }

        private String of(List<Transaction> transactions) {
            return "unnest(%s) WITH ORDINALITY t (id, number), LATERAL (SELECT ctid, * FROM freshet.spill WHERE %s AND transaction_id = t.id OFFSET 0) s"
                    .formatted(
                            Sql.array(transactions.stream().map(Transaction::id).toList()), waiting(source));
        }
    }
}
