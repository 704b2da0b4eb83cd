package dev.freshet.source.spill;

import dev.freshet.event.Event;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.CopyRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Received;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * The events that are stored and not yet visible. They are written in the transaction that advances their cursor, and
 * deleted in the one that publishes them. So a failed attempt takes back exactly what it wrote, by rolling back, and no
 * code ever has to undo or clean up anything.
 */
@Component
public final class Spill {
    private static final StoredFormat<Shape> SHAPE = StoredFormat.of("shape", 1, Shape.class);
    private static final String COLUMNS =
            "freshet.spill (turn, ordinal, position, kafka_offset, produced_at, source_id, kafka_partition, identity, topic, transaction_id, collection, removes_rows, changes)";
    /** Room for the events of one poll between two numbers of the sequence. */
    private static final int TURN_BITS = 22;

    private static final int FETCH_BYTES = 4 << 20;
    private static final int REMEMBERED_FIELDS = 30_000;
    private static final int DELETED_AT_ONCE = 20_000;
    private static final int IDLE_SHAPES = 500;

    /**
     * Some of the spill's rows, in the order in which to apply them.
     *
     * @param from a FROM clause with its WHERE, in which the spill is {@code s}
     * @param unit the same for the events that must be published together
     * @param position their commit position, if the stream has one
     * @param copy whether the row repeats another, besides being next to one with its identity
     */
    public record Selection(String from, String unit, String position, String copy, String order) {}

    public record Row(
            long unit,
            @Nullable Long position,
            long ordinal,
            @Nullable String identity,
            boolean copy,
            KafkaPlace place,
            long producedAt,
            String changes) {}

    private final Database database;
    private final Map<String, Shape> shapes = new ConcurrentHashMap<>();
    private final AtomicInteger rememberedFields = new AtomicInteger();

    Spill(Database database) {
        this.database = database;
    }

    /** The events of one poll, on their way in. */
    public final class Fragment {
        private final Source source;
        private final CopyRows rows = new CopyRows();
        private final IdentityHashMap<Shape, String> digests = new IdentityHashMap<>();
        private final Map<String, String> described = new TreeMap<>();
        private long nextTurn;

        private Fragment(Source source) {
            this.source = source;
        }

        /** A turn after that of every event stored so far from this listener's partitions. */
        public long turn() {
            if (nextTurn % (1 << TURN_BITS) == 0) {
                nextTurn = database.number("SELECT nextval('freshet.spill_turn')") << TURN_BITS;
            }
            return nextTurn++;
        }

        public void add(Received received, @Nullable Long turn, long ordinal, @Nullable String transaction) {
            Event.Changes event = (Event.Changes) received.event();
            rows.addOptional(turn)
                    .add(ordinal)
                    .addOptional(event.order().position())
                    .add(received.place().offset())
                    .add(received.producedAt())
                    .add(source.id())
                    .add(received.place().partition())
                    .addOptional(event.order().identity())
                    .add(received.place().topic())
                    .add(transaction)
                    .add(
                            event.order().collection() == null
                                    ? null
                                    : Sql.storable(event.order().collection()))
                    .add(event.changes().stream().anyMatch(TableChange::removesRows) ? "t" : "f")
                    .add(SpillCodec.write(event, shape -> digests.computeIfAbsent(shape, this::describe)))
                    .endRow();
        }

        public void write() {
            if (!described.isEmpty()) {
                // In this order: if the update had to wait for a shape's pruning, the insert brings it back.
                database.sql("""
        UPDATE freshet.spill_shape SET used_at = now() WHERE digest = ANY (:digests::uuid[]) AND used_at < now() - interval '1 min';
        INSERT INTO freshet.spill_shape SELECT * FROM unnest(:digests::uuid[], :shapes::text[]) ON CONFLICT DO NOTHING""")
                        .param("digests", described.keySet().toArray(String[]::new))
                        .param("shapes", described.values().toArray(String[]::new))
                        .update();
            }
            if (!rows.isEmpty()) {
                database.copy(COLUMNS, rows);
            }
        }

        private String describe(Shape shape) {
            String json = SHAPE.write(shape);
            String digest = Sql.digest(json).toString().replace("-", "");
            described.put(digest, json);
            return digest;
        }
    }

    public Fragment fragment(Source source) {
        return new Fragment(source);
    }

    /** A transaction's id may be any text, of any length; an index entry may not. */
    public static String transactionKey(String id) {
        return id.length() <= 100 && id.indexOf('\0') < 0 ? id : Sql.digest(id).toString();
    }

    /** Hands over the selected rows, a few at a time however many there are, and deletes them. */
    public long drain(Selection selection, Consumer<Row> consumer) {
        long longest = database.number("SELECT coalesce(max(octet_length(s.changes)), -1) FROM " + selection.from());
        if (longest < 0) {
            return 0;
        }
        List<String> places = new ArrayList<>();
        long[] count = {0};
        database.stream(
                """
                SELECT s.ctid, %s, %s, s.ordinal, s.identity, %s, s.topic, s.kafka_partition, s.kafka_offset, s.produced_at, s.changes
                FROM %s ORDER BY %s""".formatted(
                        selection.unit(), selection.position(), selection.copy(), selection.from(), selection.order()),
                (int) Math.max(1, FETCH_BYTES / (longest + 400)),
                row -> {
                    places.add(row.getString(1));
                    count[0]++;
                    consumer.accept(new Row(
                            row.getLong(2),
                            row.getObject(3, Long.class),
                            row.getLong(4),
                            row.getString(5),
                            row.getBoolean(6),
                            new KafkaPlace(row.getString(7), row.getInt(8), row.getLong(9)),
                            row.getLong(10),
                            row.getString(11)));
                    if (places.size() == DELETED_AT_ONCE) {
                        delete(places);
                    }
                });
        delete(places);
        return count[0];
    }

    public Event.Changes read(Row row) {
        return SpillCodec.read(row.changes(), this::shape);
    }

    public boolean holds(Source source, KafkaPlace place) {
        return database.exists(
                "SELECT FROM freshet.spill WHERE source_id = %d AND topic = %s AND kafka_partition = %d AND kafka_offset = %d"
                        .formatted(source.id(), Sql.literal(place.topic()), place.partition(), place.offset()));
    }

    /** Deletes the shapes that no event names. That reads the whole spill, so it waits until there are many to gain. */
    public void pruneShapes() {
        String idle = "used_at < now() - interval '5 min'";
        if (database.exists("SELECT FROM freshet.spill_shape WHERE " + idle + " OFFSET " + IDLE_SHAPES)) {
            database.execute("""
                WITH named AS MATERIALIZED (SELECT DISTINCT found[1]::uuid AS digest FROM freshet.spill, regexp_matches(changes, %s, 'g') found),
                kept AS (UPDATE freshet.spill_shape SET used_at = now() WHERE digest IN (TABLE named))
                DELETE FROM freshet.spill_shape s WHERE %s AND NOT EXISTS (SELECT FROM named WHERE digest = s.digest)""".formatted(Sql.literal(SpillCodec.SHAPE_REFERENCE), idle));
        }
    }

    public void clear(int sourceId) {
        database.execute(
                "DELETE FROM freshet.spill WHERE source_id = %1$d; DELETE FROM freshet.spill_transaction WHERE source_id = %1$d; DELETE FROM freshet.applied_swap WHERE source_id = %1$d"
                        .formatted(sourceId));
    }

    private void delete(List<String> places) {
        if (!places.isEmpty()) {
            database.execute("DELETE FROM freshet.spill WHERE ctid = ANY (ARRAY(SELECT unnest('{\""
                    + String.join("\",\"", places) + "\"}'::tid[])))");
            places.clear();
        }
    }

    private Shape shape(String digest) {
        Shape known = shapes.get(digest);
        if (known == null) {
            if (rememberedFields.get() > REMEMBERED_FIELDS) {
                shapes.clear();
                rememberedFields.set(0);
            }
            known = SHAPE.read(database.sql("SELECT shape FROM freshet.spill_shape WHERE digest = ?::uuid")
                    .param(digest)
                    .query(String.class)
                    .single());
            shapes.put(digest, known);
            rememberedFields.addAndGet(1 + known.fields().size());
        }
        return known;
    }
}
