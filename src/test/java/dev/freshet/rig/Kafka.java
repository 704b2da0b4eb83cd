package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A producer and an admin client for one cluster. */
public final class Kafka implements AutoCloseable {
    private final String address;
    private final Admin admin;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Set<String> created = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Exception> failure = new AtomicReference<>();

    public Kafka(String address) {
        this.address = address;
        this.admin = Admin.create(settings(Map.of()));
        this.producer = producer(Map.of(
                "linger.ms",
                "2",
                "batch.size",
                "262144",
                "max.request.size",
                "33554432",
                "buffer.memory",
                "67108864",
                "retry.backoff.ms",
                "20",
                // A new partition may refuse the first batch and take the second, after which the first never gets in.
                "max.in.flight.requests.per.connection",
                "1"));
    }

    public String address() {
        return address;
    }

    public Admin admin() {
        return admin;
    }

    public KafkaProducer<byte[], byte[]> producer(Map<String, String> more) {
        return new KafkaProducer<>(settings(more), new ByteArraySerializer(), new ByteArraySerializer());
    }

    public Properties settings(Map<String, String> more) {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", address);
        settings.putAll(more);
        return settings;
    }

    /** Does nothing the second time. */
    public String topic(String name, int partitions) {
        return topic(name, partitions, Map.of());
    }

    public synchronized String topic(String name, int partitions, Map<String, String> settings) {
        if (created.add(name)) {
            done(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1).configs(settings)))
                    .all());
            Wait.patiently(Duration.ofSeconds(30))
                    .ignoreExceptions()
                    .until(() -> done(admin.listOffsets(
                                            Map.of(new TopicPartition(name, partitions - 1), OffsetSpec.latest()))
                                    .all())
                            != null);
        }
        return name;
    }

    public String idOf(String topic) {
        return done(admin.describeTopics(List.of(topic)).topicNameValues().get(topic))
                .topicId()
                .toString();
    }

    /** Deletes all that a topic of three partitions holds. Returns how many records it has ever had. */
    public long expire(String topic) {
        return admin
                .deleteRecords(IntStream.range(0, 3)
                        .boxed()
                        .collect(Collectors.toMap(
                                number -> new TopicPartition(topic, number),
                                number -> RecordsToDelete.beforeOffset(-1))))
                .lowWatermarks()
                .values()
                .stream()
                .mapToLong(deleted -> done(deleted).lowWatermark())
                .sum();
    }

    public void delete(String topic) {
        done(admin.deleteTopics(List.of(topic)).all());
        created.remove(topic);
    }

    public void send(String topic, int partition, String key, String value) {
        send(new ProducerRecord<>(
                topic,
                partition,
                key == null ? null : key.getBytes(UTF_8),
                value == null ? null : value.getBytes(UTF_8)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
    public void send(ProducerRecord<byte[], byte[]> record) {
        producer.send(record, (metadata, error) -> failure.compareAndSet(null, error));
    }

    /** Sends values to a topic's first partition, and waits until they are there. */
    public void sendAll(String topic, String... values) {
        Stream.of(values).forEach(value -> send(topic, 0, null, value));
        flush();
    }

    /** All that the topics which match hold now, partition by partition. */
    public List<ConsumerRecord<byte[], byte[]>> readAll(String topicPattern) {
        return readAll(topicPattern, IsolationLevel.READ_UNCOMMITTED);
    }

    public List<ConsumerRecord<byte[], byte[]>> readAll(String topicPattern, IsolationLevel isolation) {
        try (var consumer = new KafkaConsumer<>(
                settings(Map.of("isolation.level", isolation.toString())),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.listTopics().values().stream()
                    .flatMap(List::stream)
                    .filter(partition -> partition.topic().matches(topicPattern))
                    .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                consumer.poll(Duration.ofMillis(100)).forEach(records::add);
            }
            return records;
        }
    }

    public void flush() {
        producer.flush();
        Exception error = failure.getAndSet(null);
        if (error != null) {
            throw new IllegalStateException(error);
        }
    }

    public static <T> T done(Future<T> answer) {
        try {
            return answer.get();
        } catch (ExecutionException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ofSeconds(2));
        admin.close(Duration.ZERO);
    }
}
