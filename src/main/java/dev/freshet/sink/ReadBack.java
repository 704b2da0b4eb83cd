package dev.freshet.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.format.debezium.ViewRecords;
import dev.freshet.format.debezium.ViewShape;
import dev.freshet.source.kafka.client.Consumers;
import dev.freshet.source.order.KafkaPartition;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Learns what a topic holds beyond what the database knows of. A sender died before its commit, or the database was restored,
 * or the view is new and the topic is not. Those records cannot be taken back, so the next ones go on from them.
 */
final class ReadBack {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Consumers consumers;
    private final String installation;
    private final SentRows sent;
    private final Map<Long, TopicTransaction> open = new LinkedHashMap<>();
    private @Nullable ViewShape shape;
    private long position;

    ReadBack(Consumers consumers, String installation, SentRows sent, ViewTopics.Sent known) {
        this.consumers = consumers;
        this.installation = installation;
        this.sent = sent;
        this.shape = known.shape();
        this.position = known.position();
    }

    @Nullable
    ViewShape shape() {
        return shape;
    }

    long position() {
        return position;
    }

    /** One that has no END. Any later one is empty: its sender met this one's records, and stopped. */
    Optional<TopicTransaction> unfinished() {
        return open.values().stream().findFirst();
    }

    /**
     * Records that Kafka has aborted are sent again, as they were. Most consumers read uncommitted records, and have
     * those already. Nothing else gives them and the readers of committed records the same rows.
     */
    void read(String topic, Map<KafkaPartition, Long> from, FencedProducer producer) {
        Map<KafkaPartition, Long> ends = producer.ends();
        Map<KafkaPartition, Long> pastCommitted = new HashMap<>(from);
        poll(IsolationLevel.READ_COMMITTED, topic, from, ends, (partition, records) -> {
            learn(records);
            records.forEach(record -> pastCommitted.put(partition, record.offset() + 1));
        });
        // A sender that failed while it did this has left some records twice.
        Map<KafkaPartition, Long> resent = new HashMap<>();
        poll(IsolationLevel.READ_UNCOMMITTED, topic, pastCommitted, ends, (partition, records) -> {
            for (ConsumerRecord<byte[], byte[]> record : records) {
                long at = stampOf(record).position();
                if (at > resent.getOrDefault(partition, 0L)) {
                    resent.put(partition, at);
                    producer.send(new ProducerRecord<>(
                            record.topic(), record.partition(), record.key(), record.value(), record.headers()));
                }
            }
            producer.flush();
        });
        if (!resent.isEmpty()) {
            producer.commit();
            poll(IsolationLevel.READ_COMMITTED, topic, ends, producer.ends(), (partition, records) -> learn(records));
        }
    }

    /** The transaction topic goes first, since it says which shape the rows have, and which of them to count. */
    private void poll(
            IsolationLevel isolation,
            String topic,
            Map<KafkaPartition, Long> from,
            Map<KafkaPartition, Long> to,
            BiConsumer<KafkaPartition, List<ConsumerRecord<byte[], byte[]>>> reader) {
        try (Consumer<byte[], byte[]> consumer = consumers.forReadingBack(isolation)) {
            for (KafkaPartition partition : to.keySet().stream()
                    .sorted(Comparator.comparing(each -> each.topic().equals(topic)))
                    .toList()) {
                TopicPartition own = Consumers.toTopicPartition(partition);
                long end = requireNonNull(to.get(partition));
                long at = Math.max(
                        from.getOrDefault(partition, 0L),
                        requireNonNull(consumer.beginningOffsets(List.of(own), PATIENCE)
                                .get(own)));
                consumer.assign(List.of(own));
                consumer.seek(own, at);
                while (at < end) {
                    ConsumerRecords<byte[], byte[]> records = consumer.poll(PATIENCE);
                    long reached = consumer.position(own, PATIENCE);
                    if (reached == at) {
                        throw ErrorCode.UNAVAILABLE.error("Kafka does not answer with the records of " + own + ".");
                    }
                    at = reached;
                    reader.accept(
                            partition,
                            records.records(own).stream()
                                    .filter(record -> record.offset() < end)
                                    .toList());
                }
            }
        }
    }

    private Stamp stampOf(ConsumerRecord<byte[], byte[]> record) {
        return Stamp.in(record.headers())
                .filter(own -> own.installation().equals(installation))
                .orElseThrow(
                        () -> ErrorCode.NAME_TAKEN.error(
                                "The topic " + record.topic()
                                        + " holds records that this installation did not send. Give the view another topic, or delete this one."));
    }

    private void learn(List<ConsumerRecord<byte[], byte[]>> records) {
        Optional<ViewRecords> written = Optional.ofNullable(shape).map(ViewRecords::new);
        Map<String, Optional<String>> rows = new LinkedHashMap<>();
        for (ConsumerRecord<byte[], byte[]> record : records) {
            Stamp stamp = stampOf(record);
            position = Math.max(position, stamp.position());
            open.values().forEach(transaction -> transaction.count(stamp));
            switch (stamp.kind()) {
                case BEGIN -> open.computeIfAbsent(stamp.transaction(), TopicTransaction::new);
                case END -> open.remove(stamp.transaction());
                case ANNOUNCEMENT -> {
                    // Every row of the old shape was deleted before it.
                    shape = stamp.shape();
                    sent.forget();
                }
                case ROW, TOMBSTONE ->
                    written.flatMap(own -> own.keyIn(new String(record.key(), UTF_8)))
                            .ifPresent(key -> rows.put(
                                    key,
                                    Optional.ofNullable(record.value())
                                            .flatMap(value -> ViewRecords.afterIn(new String(value, UTF_8)))));
            }
        }
        sent.learn(rows);
    }
}
