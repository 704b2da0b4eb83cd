package dev.freshet.sink;

import dev.freshet.ErrorCode;
import dev.freshet.format.debezium.ViewShape;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.kafka.client.Consumers;
import dev.freshet.source.kafka.client.Topics;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.view.View;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Brings one view's topic level with the view, as of one snapshot. Only committed rows are in that, and a failure takes all of it back but the records. */
@Component
final class TopicRounds {
    /** Of a batch, once it is compressed. Some hosted Kafka services refuse a topic that allows more. */
    private static final int MESSAGE_BYTES = 8 << 20;

    private final Database database;
    private final ViewTopics store;
    private final Baselines baselines;
    private final Topics topics;
    private final Consumers consumers;
    private final TopicProducers producers;
    private final Clock clock;
    private final Supplier<String> installation;

    TopicRounds(
            Database database,
            ViewTopics store,
            Baselines baselines,
            Topics topics,
            Consumers consumers,
            TopicProducers producers,
            Clock clock) {
        this.producers = producers;
        this.database = database;
        this.store = store;
        this.baselines = baselines;
        this.topics = topics;
        this.consumers = consumers;
        this.clock = clock;
        this.installation = SingletonSupplier.of(store::installation);
    }

    /** Kafka is asked first, so that no lock is held while it is away. */
    void run(View view, String topic) {
        Collection<TopicDescription> both = describe(topic);
        database.transaction(() -> store.lock(view)
                .ifPresent(
                        known -> store.of(view).ifPresent(standing -> runLocked(view, topic, both, known, standing))));
    }

    /** The lock is checked after the transactional id is taken. If it still holds, any sender that gets it later takes the id later too, and so fences this one. */
    private void runLocked(
            View view,
            String topic,
            Collection<TopicDescription> both,
            ViewTopics.Sent stored,
            ViewTopics.Standing standing) {
        Map<KafkaPartition, Long> ends = topics.endOffsets(Topics.partitions(both));
        if (!standing.isBehind()
                && ids(both).equals(stored.topics())
                && offsets(ends).equals(stored.offsets())
                && shapeOf(view).equals(stored.shape())) {
            store.save(standing, stored);
            return;
        }
        String id = "freshet." + installation.get() + "." + topic;
        FencedProducer producer = producers
                .takeKept(id, ends)
                .orElseGet(() -> producers.takeOver(id, () -> topics.endOffsets(Topics.partitions(both))));
        try {
            store.advance(view, standing);
            requireLock();
            store.save(standing, send(view, topic, both, stored, standing, producer));
        } catch (RuntimeException error) {
            producer.close();
            throw error;
        }
        producers.keep(id, producer);
    }

    private ViewTopics.Sent send(
            View view,
            String topic,
            Collection<TopicDescription> both,
            ViewTopics.Sent stored,
            ViewTopics.Standing standing,
            FencedProducer producer) {
        SentRows rows = new SentRows(database, view.id());
        Map<KafkaPartition, Long> ends = producer.ends();
        String ids = ids(both);
        boolean same = ids.equals(stored.topics())
                && ends.entrySet().stream().allMatch(end -> end.getValue() >= offset(stored, end.getKey()));
        ViewTopics.Sent known = same ? stored : new ViewTopics.Sent(ids, Map.of(), stored.position(), null);
        if (!same) {
            if (!ids.equals(stored.topics())
                    && both.stream()
                            .anyMatch(each ->
                                    stored.topics().contains(each.topicId().toString()))) {
                throw ErrorCode.CONFLICT.error(
                        "One of %s and %s was deleted, and neither is of use without the other. Delete the other too."
                                .formatted(topic, TopicWriter.transactionTopic(topic)));
            }
            rows.forget();
        }
        ReadBack found = new ReadBack(consumers, installation.get(), rows, known);
        Map<KafkaPartition, Long> from = ends.keySet().stream()
                .collect(Collectors.toMap(Function.identity(), partition -> offset(known, partition)));
        if (!from.equals(ends)) {
            found.read(topic, from, producer);
        }

        for (TopicDescription each : same ? List.<TopicDescription>of() : both) {
            if (topics.expires(each.name())) {
                throw ErrorCode.CONFLICT.error(
                        "The records of " + each.name()
                                + " expire, so rows that do not change would vanish. Set its retention.ms and retention.bytes to -1, or delete it.");
            }
        }

        // The clock is the positions' epoch: they go on rising in a topic that was deleted, and from a restored
        // database.
        Instant now = clock.instant();
        long position = Math.max(found.position(), ChronoUnit.MICROS.between(Instant.EPOCH, now));
        Instant asOf = baselines.find(view).map(Baseline::asOf).orElse(now);
        Map<KafkaPartition, Long> read = producer.ends();
        TopicWriter writer = new TopicWriter(
                producer,
                this::requireLock,
                topic,
                installation.get(),
                position,
                asOf.toEpochMilli(),
                found.unfinished().orElse(null));
        ViewShape shape = shapeOf(view);
        if (!shape.equals(found.shape())) {
            Optional.ofNullable(found.shape()).ifPresent(old -> rows.deleteAll(writer.rowsOf(old)));
            writer.announce(shape);
        }
        if (!standing.inStep() || !from.equals(ends) || !shape.equals(found.shape())) {
            rows.compareWithView(view, shape, writer.rowsOf(shape));
        } else if (standing.isBehind()) {
            rows.compareWithLog(view, shape, standing.applied(), writer.rowsOf(shape));
        }
        writer.end(shape);
        // Records that came between these are found by the next round.
        return new ViewTopics.Sent(ids, offsets(producer.isAlone() ? producer.ends() : read), writer.position(), shape);
    }

    /** PostgreSQL ends a session that has been silent for too long, and its lock with it. */
    private void requireLock() {
        database.execute("SELECT");
    }

    private ViewShape shapeOf(View view) {
        return ViewShape.of(
                view.name(),
                database.columns(view.table().sql()),
                view.options().key());
    }

    /** A reader that comes late needs the END of every row that compaction has left, so transactions are kept for good. */
    private Collection<TopicDescription> describe(String topic) {
        List<NewTopic> wanted = List.of(
                new NewTopic(topic, Optional.empty(), Optional.empty())
                        .configs(Map.of(
                                "cleanup.policy",
                                "compact",
                                "max.message.bytes",
                                String.valueOf(MESSAGE_BYTES),
                                "min.compaction.lag.ms",
                                String.valueOf(Duration.ofDays(1).toMillis()),
                                "delete.retention.ms",
                                String.valueOf(Duration.ofDays(365).toMillis()))),
                new NewTopic(TopicWriter.transactionTopic(topic), Optional.of(1), Optional.empty())
                        .configs(Map.of("retention.ms", "-1", "retention.bytes", "-1")));
        Map<String, TopicDescription> found =
                topics.describe(wanted.stream().map(NewTopic::name).toList());
        if (found.size() < wanted.size()) {
            wanted.stream().filter(each -> !found.containsKey(each.name())).forEach(topics::create);
            throw ErrorCode.UNAVAILABLE.error("The topic " + topic + " is being created.");
        }
        return found.values();
    }

    private static String ids(Collection<TopicDescription> both) {
        return Sql.list(both, each -> each.topicId().toString());
    }

    private static Map<String, Long> offsets(Map<KafkaPartition, Long> ends) {
        Map<String, Long> offsets = new TreeMap<>();
        ends.forEach((partition, end) -> offsets.put(name(partition), end));
        return offsets;
    }

    private static long offset(ViewTopics.Sent sent, KafkaPartition partition) {
        return sent.offsets().getOrDefault(name(partition), 0L);
    }

    private static String name(KafkaPartition partition) {
        return partition.topic() + "/" + partition.number();
    }
}
