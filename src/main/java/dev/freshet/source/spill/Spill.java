package dev.freshet.source.spill;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.MemorySpill;
import dev.freshet.source.order.Place;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.SpilledEvent;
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
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * The events that are stored and not yet visible, since their transaction is large, unfinished or held up. They are written in the transaction that advances their cursor, and deleted in the
 * one that publishes them. So a failed attempt takes back exactly what it wrote, by rolling back, and no code ever has to undo anything.
 */
@Component
@RequiredArgsConstructor
public final class Spill {
    private static final String COLUMNS =
            "freshet.spill (turn, ordinal, position, kafka_offset, produced_at, source_id, kafka_partition, "
                    + "identity, topic, transaction_id, collection, removes_rows, of_snapshot, record_key, changes)";

    /** Room for the events of one poll between two numbers of the sequence. */
    private static final int TURN_BITS = 22;

    private static final int LEAST_ROW_BYTES = 100;
    static final String READ =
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

    /** Returns a supplier of rising turns for the events of one poll. */
    public Supplier<Turn> turns() {
        AtomicLong next = new AtomicLong();
        return () -> {
            if (next.get() % (1 << TURN_BITS) == 0) {
                next.set(database.number("SELECT nextval('freshet.spill_turn')") << TURN_BITS);
            }
            return new Turn(next.getAndIncrement());
        };
    }

    /** Writes a batch's events to the spill, and ends or drops the waiting transactions that the batch has finished. */
    public void store(Source source, Placement placement) {
        store(source, placement.endings(), placement.events());
    }

    private void store(Source source, List<Placement.Ending> endings, List<Placement.Placed> events) {
        floors.lowerFor(source.id(), endings, events);
        for (Placement.Ending ending : endings) {
            String rows =
                    " WHERE " + waitingCondition(source) + " AND transaction_id = " + Sql.literal(ending.transaction());
            database.execute(
                    ending.turn() == null
                            ? "DELETE FROM freshet.spill" + rows
                            : "UPDATE freshet.spill SET turn = " + ending.turn().value() + rows);
        }

        SpillShapes.Collector named = shapes.newCollector();
        CopyRows rows = new CopyRows();
        for (Placement.Placed placed : events) {
            Event.Changes event = placed.event();
            KafkaPlace place = asColumns(placed.received().place());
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
                    .add(SpillCodec.encode(event, named::digest))
                    .endRow();
        }
        named.store();
        if (!rows.isEmpty()) {
            database.copy(COLUMNS, rows);
        }
    }

    /** Returns the source's events, for an ordering to ask about and for the publisher to take. */
    public Unpublished of(Source source) {
        return new SpilledEvents(this, database, source);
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

        /** Deletes the published events from the spill, writes the batch's unpublished ones to it, and returns whether any are left. */
        public boolean writeBack() {
            List<Placement.Placed> left = events.events();
            List<Placement.Placed> fresh = new ArrayList<>();
            for (Placement.Placed event : left) {
                if (places.remove(event.received()) == null) {
                    fresh.add(event);
                }
            }
            notePublished(source, places.size());
            deleteRows(new ArrayList<>(places.values()));
            store(source, fresh.size() < left.size() ? endings : List.of(), fresh);
            return !left.isEmpty();
        }
    }

    /** Reads a source's events into memory, unless there are too many. The transaction must keep publishers and other listeners out. */
    public Optional<InMemory> readIntoMemory(Source source) {
        long[] size = database.read(
                        "SELECT count(*), coalesce(sum(octet_length(changes)), 0) FROM (SELECT changes FROM %s LIMIT %d) first"
                                .formatted(allEventsFromItem(source.id()), FEW + 1),
                        (row, number) -> new long[] {row.getLong(1), row.getLong(2)})
                .get(0);
        InMemory few = new InMemory(source);
        if (size[0] > FEW || size[1] > FEW_BYTES) {
            return Optional.empty();
        } else if (size[0] > 0) {
            database.stream(READ + "(SELECT * FROM " + allEventsFromItem(source.id()) + ") s", 0, row -> {
                Placement.Placed event = readEvent(row);
                few.places.put(event.received(), row.getString(1));
                few.events.add(event);
            });
        }
        return Optional.of(few);
    }

    /** Counts published events toward the next raising of the source's floor, once the transaction commits. */
    void notePublished(Source source, long events) {
        database.afterCommit(() -> publishedPastFloor.merge(source.id(), events, Long::sum));
    }

    /** Raises the floor of each source that has published enough events since the last time. */
    public void raiseFloors() {
        publishedPastFloor.forEach((sourceId, events) -> {
            if (events >= LEAST_RISE && raiseFloor(sourceId)) {
                publishedPastFloor.merge(sourceId, -events, Long::sum);
            }
        });
    }

    /** Raises a source's floor to its first event. Returns false if a listener is in the way. */
    boolean raiseFloor(int sourceId) {
        return floors.raise(sourceId, selectFirstTurn(sourceId), selectFirstTransaction(sourceId));
    }

    /** Deletes the waiting rows that came before these tombstones with their keys, in one pass however many there are. */
    public void dropSuperseded(Source source, List<SpilledEvent> tombstones) {
        if (!tombstones.isEmpty()) {
            database.execute(
                    "DELETE FROM freshet.spill WHERE " + allWaitingCondition(source.id())
                            + " AND kafka_offset < ((SELECT jsonb_object(?::text[], ?::text[])) ->> (topic || '/' || kafka_partition || '/' || record_key))::bigint",
                    tombstones.stream()
                            .map(each -> each.kafkaPlace().topic() + "/"
                                    + each.kafkaPlace().partition() + "/" + each.key())
                            .toArray(String[]::new),
                    tombstones.stream()
                            .map(each -> String.valueOf(each.place().offset()))
                            .toArray(String[]::new));
        }
    }

    /** Returns those of these transactions that have events waiting in the spill. */
    public Set<String> withWaitingEvents(Source source, Collection<String> transactions) {
        return transactions.isEmpty()
                ? Set.of()
                : Set.copyOf(database.query(
                        "SELECT id FROM unnest(%s) id, LATERAL (SELECT FROM freshet.spill WHERE %s AND transaction_id = id LIMIT 1) held"
                                .formatted(Sql.array(transactions), waitingCondition(source)),
                        (row, number) -> row.getString(1)));
    }

    public long count(Source source) {
        return database.number("SELECT count(*) FROM " + allEventsFromItem(source.id()));
    }

    /** Returns whether a source has more than so many events in the spill. Counting is slow, so the table's size on disk is asked first. */
    public boolean holdsMoreThan(int sourceId, long events) {
        return database.number("SELECT pg_relation_size('freshet.spill')") / LEAST_ROW_BYTES > events
                && database.exists("SELECT FROM %s OFFSET %d".formatted(allEventsFromItem(sourceId), events));
    }

    public boolean holdsTransactionOfMoreThan(Source source, long events) {
        return database.exists("SELECT FROM %s GROUP BY turn, transaction_id HAVING count(*) > %d"
                .formatted(allEventsFromItem(source.id()), events));
    }

    /** Returns whether the spill still has the event at this place. */
    public boolean holds(Source source, Place event) {
        KafkaPlace place = asColumns(event);
        return database.exists(
                "SELECT FROM " + allEventsFromItem(source.id())
                        + " WHERE topic = ? AND kafka_partition = ? AND kafka_offset = ?",
                place.topic(),
                place.partition(),
                place.offset());
    }

    /** Returns what the spill's columns hold for a place. An event from a slot has no topic. */
    private static KafkaPlace asColumns(Place place) {
        return place instanceof KafkaPlace kafka ? kafka : new KafkaPlace("", 0, place.offset());
    }

    /** Reads a place from the three columns that begin at this one. */
    static Place readPlace(ResultSet row, int first) throws SQLException {
        String topic = row.getString(first);
        return topic.isEmpty()
                ? new Place.InLog(row.getLong(first + 2))
                : new KafkaPlace(topic, row.getInt(first + 1), row.getLong(first + 2));
    }

    /** Deletes the stored column lists that no spilled or buffered row refers to any more. */
    public void pruneShapes() {
        shapes.prune(
                "SELECT found[1]::uuid FROM (SELECT changes FROM freshet.spill UNION ALL %s) stored, regexp_matches(changes, %s, 'g') found"
                        .formatted(BufferedChanges.TEXTS, Sql.literal(SpillCodec.SHAPE_REFERENCE)));
    }

    /** Deletes the source's events whose transaction has not ended. */
    public void discardWaiting(Source source) {
        database.execute("DELETE FROM freshet.spill WHERE " + allWaitingCondition(source.id()));
    }

    public void clear(int sourceId) {
        database.execute("DELETE FROM freshet.spill WHERE source_id = " + sourceId);
    }

    Placement.Placed readEvent(ResultSet row) throws SQLException {
        Long turn = row.getObject(2, Long.class);
        Event.Changes event = SpillCodec.decode(row.getString(11), shapes::findByDigest);
        Event.Order order = new Event.Order(
                row.getString(3),
                row.getLong(4),
                Position.ofStored(row.getObject(5, Long.class)),
                row.getObject(6, UUID.class),
                row.getString(13));
        return new Placement.Placed(
                new Received(
                        new Event.Changes(event.changes(), order, event.statement()),
                        readPlace(row, 7),
                        row.getLong(10),
                        row.getObject(12, UUID.class)),
                turn == null ? null : new Turn(turn),
                order.ordinal(),
                order.transaction());
    }

    void deleteRows(List<String> places) {
        if (!places.isEmpty()) {
            database.execute("DELETE FROM freshet.spill WHERE ctid = ANY (ARRAY(SELECT unnest('{\""
                    + String.join("\",\"", places) + "\"}'::tid[])))");
            places.clear();
        }
    }

    static String selectFirstTurn(int sourceId) {
        return "SELECT turn FROM freshet.spill WHERE " + completeCondition(sourceId) + " ORDER BY 1 LIMIT 1";
    }

    static String selectFirstTransaction(int sourceId) {
        return "SELECT transaction_id FROM freshet.spill WHERE " + allWaitingCondition(sourceId)
                + " ORDER BY 1 LIMIT 1";
    }

    /** A FROM item of all the source's events. */
    private static String allEventsFromItem(int sourceId) {
        return "(SELECT ctid, * FROM freshet.spill WHERE %s UNION ALL SELECT ctid, * FROM freshet.spill WHERE %s) events"
                .formatted(completeCondition(sourceId), allWaitingCondition(sourceId));
    }

    /** Returns the SQL condition for a source's complete events, from its floor on. */
    static String completeCondition(int sourceId) {
        return "source_id = " + sourceId + " AND " + SpillFloors.fromFirstTurn(sourceId);
    }

    /** Returns the SQL condition for a source's events whose transaction has not ended, from its floor on. */
    static String allWaitingCondition(int sourceId) {
        return "source_id = " + sourceId + " AND turn IS NULL AND " + SpillFloors.fromFirstTransaction(sourceId);
    }

    /** Returns the SQL condition for a source's events whose transaction has not ended. It has no floor, so it suits only a statement that names its transactions. */
    static String waitingCondition(Source source) {
        return "source_id = " + source.id() + " AND turn IS NULL";
    }
}
