package dev.freshet.source.kafka.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.source.order.KafkaPartition;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.stereotype.Component;

/** What the brokers say of a source's topics, asked afresh each time. */
@Component
public final class Topics implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 5_000;

    private final Properties settings = new Properties();
    private @Nullable Admin admin;
    private @Nullable Probe probe;

    private record Probe(KafkaFuture<String> answer, long deadline) {}

    /** It connects as the consumers do, so it needs no settings or rights of its own. */
    Topics(ConsumerFactory<?, ?> consumers) {
        consumers.getConfigurationProperties().forEach((name, value) -> {
            if (AdminClientConfig.configNames().contains(name)
                    || name.startsWith("sasl.")
                    || name.startsWith("ssl.")
                    || name.contains("SslBundle")) {
                settings.put(name, value);
            }
        });
        settings.put(AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
        settings.put(AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS);
    }

    /** Asks the brokers for the names of the existing topics that meet a condition. */
    public Set<String> names(Predicate<String> wanted) {
        return await(admin().listTopics().names()).stream()
                .filter(wanted)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** Asks the brokers to describe topics. One that does not exist is left out. */
    public Map<String, TopicDescription> describe(Collection<String> topics) {
        Map<String, TopicDescription> described = new TreeMap<>();
        if (topics.isEmpty()) {
            return described;
        }
        admin().describeTopics(topics).topicNameValues().forEach((topic, answer) -> {
            try {
                described.put(topic, await(answer));
            } catch (FreshetException error) {
                if (!(error.getCause() instanceof UnknownTopicOrPartitionException)) {
                    throw error;
                }
            }
        });
        return described;
    }

    /** Creates a topic, unless it exists already. */
    public void create(NewTopic topic) {
        try {
            await(admin().createTopics(List.of(topic)).all());
        } catch (FreshetException error) {
            if (!(error.getCause() instanceof TopicExistsException)) {
                throw error;
            }
        }
    }

    /** Returns whether the topic's records are deleted by their age or its size. */
    public boolean expires(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        Config config = requireNonNull(
                await(admin().describeConfigs(List.of(resource)).all()).get(resource));
        return config.get("cleanup.policy").value().contains("delete")
                && Stream.of("retention.ms", "retention.bytes")
                        .anyMatch(limit -> !config.get(limit).value().equals("-1"));
    }

    /** Says why Kafka does not answer, or nothing if it does. Once an outage is known, this does not wait to learn it again. */
    public Optional<String> outage() {
        try {
            Probe current = probe();
            current.answer().get(Math.max(0, current.deadline() - System.nanoTime()), TimeUnit.NANOSECONDS);
            return Optional.empty();
        } catch (FreshetException unresolved) {
            return Optional.of(unresolved.getMessage());
        } catch (ExecutionException | TimeoutException | InterruptedException error) {
            return Optional.of("Kafka does not answer: "
                    + (error.getCause() == null
                            ? "no broker has replied in time"
                            : error.getCause().getMessage()));
        }
    }

    /** Asks the brokers for the partitions of the topics that meet a condition. */
    public List<KafkaPartition> partitions(Predicate<String> wanted) {
        return partitions(describe(names(wanted)).values());
    }

    public static List<KafkaPartition> partitions(Collection<TopicDescription> topics) {
        return topics.stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(partition -> new KafkaPartition(topic.name(), partition.partition())))
                .toList();
    }

    /** Asks for the offsets up to which a reader of committed records can get now. */
    public Map<KafkaPartition, Long> endOffsets(Collection<KafkaPartition> partitions) {
        return listOffsets(partitions, OffsetSpec.latest());
    }

    public Map<KafkaPartition, Long> beginningOffsets(Collection<KafkaPartition> partitions) {
        return listOffsets(partitions, OffsetSpec.earliest());
    }

    /** Asks for the end offsets of those partitions that hold any record. */
    public Map<KafkaPartition, Long> endOffsetsOfNonEmpty(Collection<KafkaPartition> partitions) {
        Map<KafkaPartition, Long> beginnings = beginningOffsets(partitions);
        Map<KafkaPartition, Long> ends = endOffsets(partitions);
        ends.entrySet().removeIf(end -> end.getValue().equals(beginnings.get(end.getKey())));
        return ends;
    }

    @Override
    public synchronized void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }

    private Map<KafkaPartition, Long> listOffsets(Collection<KafkaPartition> partitions, OffsetSpec which) {
        Map<KafkaPartition, Long> offsets = new HashMap<>();
        if (!partitions.isEmpty()) {
            Map<TopicPartition, OffsetSpec> asked =
                    partitions.stream().collect(Collectors.toMap(Consumers::toTopicPartition, partition -> which));
            await(admin().listOffsets(asked, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                            .all())
                    .forEach((partition, answer) ->
                            offsets.put(Consumers.fromTopicPartition(partition), answer.offset()));
        }
        return offsets;
    }

    /** Returns the request that is testing whether the brokers answer, and starts one if none is under way. */
    private synchronized Probe probe() {
        if (probe == null || probe.answer().isDone()) {
            Duration patience =
                    Duration.ofMillis(probe != null && probe.answer().isCompletedExceptionally() ? 200 : 3_000);
            probe = new Probe(admin().describeCluster().clusterId(), System.nanoTime() + patience.toNanos());
        }
        return probe;
    }

    /** Returns the admin client, and creates it on first use. */
    private synchronized Admin admin() {
        try {
            admin = admin == null ? Admin.create(settings) : admin;
            return admin;
        } catch (KafkaException unresolved) {
            throw unavailableError(requireNonNullElse(unresolved.getCause(), unresolved));
        }
    }

    /** Waits for an answer from the brokers, and turns a failure into the service's own error. */
    private static <T> T await(Future<T> answer) {
        try {
            return answer.get();
        } catch (ExecutionException error) {
            throw unavailableError(requireNonNullElse(error.getCause(), error));
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw unavailableError(interrupted);
        }
    }

    private static FreshetException unavailableError(Throwable cause) {
        return new FreshetException(ErrorCode.UNAVAILABLE, "Kafka does not answer: " + cause.getMessage(), cause);
    }
}
