package dev.freshet.sink;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.source.order.KafkaPartition;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.stereotype.Component;

/** Makes a producer for each view's topic, and keeps a few for their next rounds. */
@Component
final class TopicProducers implements AutoCloseable {
    private static final int MOST_KEPT = 8;
    /** A producer never gives its buffers back, so one that may have filled many is not kept. */
    private static final long MOST_BYTES_OF_KEPT = 16 << 20;

    private final Map<String, Object> settings;
    /** By transactional id, the longest unused first. */
    private final Map<String, FencedProducer> kept = new LinkedHashMap<>();

    TopicProducers(ProducerFactory<?, ?> configured, Limits limits) {
        settings = new HashMap<>(configured.getConfigurationProperties());
        // As large a record as another installation reads.
        int largest = (int) Math.min(limits.recordSize().toBytes(), Integer.MAX_VALUE);
        settings.putIfAbsent(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, Math.max(largest, 1 << 20));
        settings.putIfAbsent(ProducerConfig.BUFFER_MEMORY_CONFIG, (long) Math.max(largest, 16 << 20));
        settings.putIfAbsent(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
        settings.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, 256 << 10);
        // Each transaction may have to wait a moment for the end of the last.
        settings.putIfAbsent(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 20);
        settings.put(ProducerConfig.ACKS_CONFIG, "all");
        settings.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
        // A new partition may refuse the first batch and take the second, after which the first never gets in.
        settings.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        // Well within the time for which a session may stay silent in its transaction.
        settings.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 10_000);
        settings.put(ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG, 10_000);
        settings.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, 15_000);
    }

    /** Takes the id from whoever has it. Kafka ends their transaction first, so only then are the {@code ends} asked for. */
    FencedProducer takeOver(String id, Supplier<Map<KafkaPartition, Long>> ends) {
        var own = new HashMap<>(settings);
        own.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, id);
        Producer<byte[], byte[]> producer =
                new KafkaProducer<>(own, new ByteArraySerializer(), new ByteArraySerializer());
        try {
            producer.initTransactions();
            return new FencedProducer(producer, ends.get());
        } catch (RuntimeException error) {
            producer.close(Duration.ZERO);
            throw error instanceof KafkaException ? refused(id, error) : error;
        }
    }

    /** The producer of the last round, if nobody has written since. */
    synchronized Optional<FencedProducer> takeKept(String id, Map<KafkaPartition, Long> ends) {
        FencedProducer producer = kept.remove(id);
        if (producer != null && !producer.ends().equals(ends)) {
            producer.close();
            return Optional.empty();
        }
        return Optional.ofNullable(producer);
    }

    synchronized void keep(String id, FencedProducer producer) {
        if (producer.bytes() > MOST_BYTES_OF_KEPT || !producer.isAlone()) {
            producer.close();
            return;
        }
        Optional.ofNullable(kept.put(id, producer)).ifPresent(FencedProducer::close);
        if (kept.size() > MOST_KEPT) {
            Optional.ofNullable(kept.remove(kept.keySet().iterator().next())).ifPresent(FencedProducer::close);
        }
    }

    @Override
    public synchronized void close() {
        kept.values().forEach(FencedProducer::close);
        kept.clear();
    }

    private static FreshetException refused(String id, RuntimeException error) {
        return ErrorCode.UNAVAILABLE.error("Kafka has not given the service the transactional id " + id
                + ". It needs the right to write with that id, "
                + "and as many brokers as their transaction.state.log.replication.factor says. "
                + error.getMessage());
    }
}
