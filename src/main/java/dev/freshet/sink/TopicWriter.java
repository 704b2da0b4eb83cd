package dev.freshet.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElseGet;

import dev.freshet.format.debezium.ViewRecords;
import dev.freshet.format.debezium.ViewShape;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Sends one transaction to a view's topic. Its BEGIN goes with its first record, so a refresh that changed nothing sends nothing.
 * It takes several of Kafka's own transactions: those time out, and do not become visible in all partitions at once.
 */
final class TopicWriter {
    private static final long BYTES_OF_A_COMMIT = 16 << 20;

    private final FencedProducer producer;
    private final Runnable requireLock;
    private final String topic;
    private final String installation;
    private final long time;
    private final TopicTransaction transaction;
    private long position;
    private boolean begun;

    /**
     * @param requireLock throws if the database has given the topic to another sender
     * @param position past that of every record in the topics
     */
    TopicWriter(
            FencedProducer producer,
            Runnable requireLock,
            String topic,
            String installation,
            long position,
            long time,
            @Nullable TopicTransaction unfinished) {
        this.producer = producer;
        this.requireLock = requireLock;
        this.topic = topic;
        this.installation = installation;
        this.position = position;
        this.time = time;
        this.begun = unfinished != null;
        this.transaction = requireNonNullElseGet(unfinished, () -> new TopicTransaction(position));
    }

    static String transactionTopic(String topic) {
        return topic + ".transaction";
    }

    SentRows.Changes rowsOf(ViewShape shape) {
        ViewRecords records = new ViewRecords(shape);
        return (key, before, after) -> {
            begin();
            send(Stamp.Kind.ROW, records.key(key), null, place -> records.change(before, after, place));
            if (after == null) {
                send(Stamp.Kind.TOMBSTONE, records.key(key), null, place -> null);
            }
            if (producer.uncommittedBytes() >= BYTES_OF_A_COMMIT) {
                commit();
            }
        };
    }

    /** Alone in its place, so that whoever reads the topic back finds no row of the old shape after it. */
    void announce(ViewShape shape) {
        begin();
        commit();
        send(Stamp.Kind.ANNOUNCEMENT, null, shape, new ViewRecords(shape)::announcement);
        commit();
    }

    /** The rows are committed first. A reader that saw the END without them would take them for compacted. */
    void end(ViewShape shape) {
        if (begun) {
            commit();
            send(
                    Stamp.Kind.END,
                    null,
                    null,
                    place -> new ViewRecords(shape).end(transaction.rows(), transaction.announcements(), place));
            commit();
        }
    }

    long position() {
        return position;
    }

    /** It is stored before any row, so that whoever reads the topic back knows the rows' transaction. */
    private void begin() {
        if (!begun) {
            begun = true;
            send(Stamp.Kind.BEGIN, null, null, ViewRecords::begin);
            producer.flush();
        }
    }

    private void commit() {
        requireLock.run();
        producer.commit();
    }

    private void send(
            Stamp.Kind kind,
            @Nullable String key,
            @Nullable ViewShape shape,
            Function<ViewRecords.Place, @Nullable String> value) {
        Stamp stamp = new Stamp(installation, kind, transaction.id, transaction.nextOrdinal(), ++position, shape);
        transaction.count(stamp);
        String text = value.apply(new ViewRecords.Place(transaction.id, position, stamp.ordinal(), time));
        byte[] bytes = text == null ? null : text.getBytes(UTF_8);
        ProducerRecord<byte[], byte[]> record = key == null
                ? new ProducerRecord<>(transactionTopic(topic), 0, null, bytes)
                : new ProducerRecord<>(topic, key.getBytes(UTF_8), bytes);
        stamp.addTo(record.headers());
        producer.send(record);
    }
}
