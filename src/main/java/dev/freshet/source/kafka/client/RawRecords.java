package dev.freshet.source.kafka.client;

import dev.freshet.source.order.KafkaPlace;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads one record from Kafka again. The spill keeps only what was decoded from it. */
@Component
@Slf4j
@RequiredArgsConstructor
public final class RawRecords implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final Consumers consumers;
    private @Nullable Consumer<byte[], byte[]> consumer;

    /** Reads the value of the record at a place. Returns null if it has expired, or Kafka is away. */
    public synchronized byte @Nullable [] fetch(KafkaPlace place) {
        try {
            if (consumer == null) {
                Properties single = new Properties();
                single.setProperty(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "1");
                single.setProperty(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, "10");
                single.setProperty(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, "1");
                consumer = consumers.factory().createConsumer(null, "freshet-records", null, single);
            }
            consumer.assign(List.of(Consumers.toTopicPartition(place.kafkaPartition())));
            consumer.seek(Consumers.toTopicPartition(place.kafkaPartition()), place.offset());
            for (ConsumerRecord<byte[], byte[]> record : consumer.poll(PATIENCE)) {
                if (record.offset() == place.offset()) {
                    return record.value();
                }
            }
        } catch (KafkaException gone) {
            log.debug("The record at {} could not be read again", place, gone);
        }
        return null;
    }

    @Override
    public synchronized void close() {
        if (consumer != null) {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
