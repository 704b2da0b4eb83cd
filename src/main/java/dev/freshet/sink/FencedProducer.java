package dev.freshet.sink;

import dev.freshet.ErrorCode;
import dev.freshet.source.order.KafkaPartition;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import lombok.Getter;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * Writes one view's two topics, in Kafka's transactions. Once another producer has taken its transactional id, Kafka
 * aborts what this one has not committed, and refuses all that it sends. So a sender that was frozen can add nothing when it wakes.
 */
final class FencedProducer {
    private final Producer<byte[], byte[]> producer;
    private final Map<KafkaPartition, Long> ends;
    private final Set<KafkaPartition> written = ConcurrentHashMap.newKeySet();
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private volatile boolean alone = true;

    @Getter
    private long uncommittedBytes;
    /** Of all that it has sent. */
    @Getter
    private long bytes;

    /** The producer has taken the id, and {@code ends} are the topics' offsets since then. */
    FencedProducer(Producer<byte[], byte[]> producer, Map<KafkaPartition, Long> ends) {
        this.producer = producer;
        this.ends = new ConcurrentHashMap<>(ends);
    }

    /** The topics' offsets after what it has committed. */
    Map<KafkaPartition, Long> ends() {
        return Map.copyOf(ends);
    }

    /** False once records of another program have come between its own. */
    boolean isAlone() {
        return alone;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
    void send(ProducerRecord<byte[], byte[]> record) {
        checked(() -> {
            if (uncommittedBytes == 0) {
                producer.beginTransaction();
            }
            long size = record.value() == null ? 1 : record.value().length;
            uncommittedBytes += size;
            bytes += size;
            producer.send(record, this::stored);
        });
    }

    void flush() {
        checked(producer::flush);
    }

    /** Kafka takes no record of the next transaction until readers can see all of this one. */
    void commit() {
        if (uncommittedBytes > 0) {
            checked(producer::commitTransaction);
            uncommittedBytes = 0;
            // The commit's marker takes one offset of each partition.
            written.forEach(partition -> ends.merge(partition, 1L, Long::sum));
            written.clear();
        }
    }

    /** What it has not committed is aborted by the next producer, or when the transaction times out. */
    void close() {
        producer.close(Duration.ZERO);
    }

    private void stored(RecordMetadata where, @Nullable Exception error) {
        if (error != null) {
            failure.compareAndSet(null, error);
            return;
        }
        KafkaPartition partition = new KafkaPartition(where.topic(), where.partition());
        written.add(partition);
        if (!Objects.equals(ends.put(partition, where.offset() + 1), where.offset())) {
            alone = false;
        }
    }

    private void checked(Runnable call) {
        try {
            call.run();
        } catch (KafkaException | IllegalStateException error) {
            failure.compareAndSet(null, error);
        }
        Exception error = failure.get();
        if (error != null) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(error);
            String cure = cause instanceof RecordTooLargeException
                    ? " An update holds the row twice. Raise the topic's max.message.bytes, and for max.request.size raise freshet.limits.record-size."
                    : "";
            throw ErrorCode.UNAVAILABLE.error("Kafka has not taken a record: " + cause.getMessage() + cure);
        }
    }
}
