package dev.freshet.source.kafka.client;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.source.order.KafkaPartition;
import java.util.HashMap;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.stereotype.Component;

/** Kafka consumers with the user's settings, and over them those that the promises depend on. */
@Component
public final class Consumers {
    private final ConsumerFactory<byte[], byte[]> factory;
    private final String groupPrefix;

    Consumers(ConsumerFactory<?, ?> configured) {
        var settings = new HashMap<>(configured.getConfigurationProperties());
        this.groupPrefix =
                String.valueOf(requireNonNullElse(settings.remove(ConsumerConfig.GROUP_ID_CONFIG), "freshet"));
        settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        settings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        // Any other value jumps over expired records without a word.
        settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        if ("consumer".equalsIgnoreCase(String.valueOf(settings.get(ConsumerConfig.GROUP_PROTOCOL_CONFIG)))) {
            // Under that protocol the brokers set these, and a client that has them is refused.
            settings.remove(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG);
            settings.remove(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG);
        }
        this.factory =
                new DefaultKafkaConsumerFactory<>(settings, ByteArrayDeserializer::new, ByteArrayDeserializer::new);
    }

    public ConsumerFactory<byte[], byte[]> factory() {
        return factory;
    }

    public ConsumerFactory<byte[], byte[]> factory(Deserializer<byte[]> values) {
        return new DefaultKafkaConsumerFactory<>(
                factory.getConfigurationProperties(), new ByteArrayDeserializer(), values);
    }

    /** Creates a consumer with no group that fetches few records at a time, for reading back what the service has sent. */
    public Consumer<byte[], byte[]> forReadingBack(IsolationLevel isolation) {
        Properties few = new Properties();
        few.setProperty(ConsumerConfig.ISOLATION_LEVEL_CONFIG, isolation.toString());
        // A fetch that waits at one partition's end would hold up the next partition's.
        few.setProperty(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, "10");
        few.setProperty(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "500");
        return factory.createConsumer(null, null, null, few);
    }

    public String groupId(String name) {
        return groupPrefix + "." + name;
    }

    public static TopicPartition toTopicPartition(KafkaPartition partition) {
        return new TopicPartition(partition.topic(), partition.number());
    }

    public static KafkaPartition fromTopicPartition(TopicPartition partition) {
        return new KafkaPartition(partition.topic(), partition.partition());
    }
}
