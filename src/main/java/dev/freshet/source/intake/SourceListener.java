package dev.freshet.source.intake;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Liveness;
import dev.freshet.Signal;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Consumers;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.state.Halt;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Keeps a consumer where the stored cursors are. Every method but the constructor runs on the consumer's thread.
 *
 * <p>It never throws to the container, whose error handler would skip records. After any failure it goes back to where it
 * believes the cursors are, and the next attempt checks that belief under the cursors' versions. So a commit whose
 * answer was lost, or a rollback that failed, is found out before anything more is stored.
 *
 * <p>Under a backlog, one poll is written while the next is decoded. That one is dropped unless the first was stored to its end.
 */
public final class SourceListener
        implements BatchConsumerAwareMessageListener<byte[], byte[]>,
                ConsumerAwareRebalanceListener,
                CommonErrorHandler {
    private static final Logger LOG = LoggerFactory.getLogger(SourceListener.class);
    private static final Duration IDLE = Duration.ofMillis(200);
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final int BACKLOG_RECORDS = 1_000;
    private static final int IDLE_CALLS_PER_TOPIC_CHECK = 10;
    /** For so long after anything has happened, each idle call looks at the stored state. Later, only those that check the topics do. */
    private static final Duration ALERT = Duration.ofSeconds(2);

    private final Source source;
    private final Intake intake;
    private final java.util.function.Consumer<Halt> onHalt;
    private final BackPressure backPressure;
    private final Publisher publisher;
    private final Signal news;
    private final WriteBehind<Intake.Stored> writes;
    private final KafkaMessageListenerContainer<byte[], byte[]> container;
    private final Map<KafkaPartition, Long> believed = new HashMap<>();
    private final Map<KafkaPartition, Integer> epochs = new HashMap<>();
    private final PollBudget budget = new PollBudget();
    private volatile @Nullable String failure;
    private long idleCalls;

    private long alertUntil = System.nanoTime();

    /** {@code news} is raised when the source may have been paused or resumed. */
    public SourceListener(
            Source source,
            Intake intake,
            java.util.function.Consumer<Halt> onHalt,
            BackPressure backPressure,
            Consumers consumers,
            Publisher publisher,
            Signal news,
            Liveness liveness) {
        this.source = source;
        this.intake = intake;
        this.onHalt = onHalt;
        this.backPressure = backPressure;
        this.publisher = publisher;
        this.news = news;
        this.writes = new WriteBehind<>(source);
        ContainerProperties properties =
                new ContainerProperties(source.options().subscription());
        properties.setGroupId(consumers.group(source.name()));
        properties.setAckMode(ContainerProperties.AckMode.MANUAL);
        properties.setAssignmentCommitOption(ContainerProperties.AssignmentCommitOption.NEVER);
        properties.setPollTimeout(IDLE.toMillis());
        properties.setIdleEventInterval(1L);
        properties.setIdleBeforeDataMultiplier(1);
        properties.setAuthExceptionRetryInterval(Duration.ofSeconds(5));
        properties.setMessageListener(this);
        properties.setConsumerRebalanceListener(this);
        container = new KafkaMessageListenerContainer<>(consumers.factory(budget), properties);
        container.setBeanName("listener-" + source.name());
        container.setCommonErrorHandler(this);
        container.setApplicationEventPublisher(event -> {
            if (event instanceof ListenerContainerIdleEvent idle) {
                guarded(idle.getConsumer(), () -> onIdle(idle.getConsumer()));
            } else if (event instanceof ConsumerStoppedEvent stopped) {
                liveness.consumerStopped(stopped);
            }
        });
    }

    public MessageListenerContainer container() {
        return container;
    }

    /** Why the last attempt failed, if it did. */
    @Nullable
    public String failure() {
        return failure;
    }

    @Override
    public void onMessage(List<ConsumerRecord<byte[], byte[]>> records, @Nullable Consumer<?, ?> consumer) {
        Consumer<?, ?> own = requireNonNull(consumer);
        guarded(own, () -> store(budget.admitted(records, own), own));
    }

    @Override
    public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        guarded(consumer, () -> finishWrite(consumer));
    }

    @Override
    public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        guarded(consumer, () -> finishWrite(consumer));
        List<KafkaPartition> assigned =
                partitions.stream().map(Consumers::toOurs).toList();
        assigned.forEach(believed::remove);
        guarded(consumer, () -> {
            Intake.Stored seen = intake.look(
                    source, assigned.stream().map(KafkaPartition::topic).collect(Collectors.toSet()));
            Map<KafkaPartition, Long> offsets = seen.offsets();
            epochs.keySet().removeAll(assigned);
            assigned.stream()
                    .filter(seen.epochs()::containsKey)
                    .forEach(partition -> epochs.put(partition, seen.epochs().get(partition)));
            assigned.stream()
                    .filter(offsets::containsKey)
                    .forEach(partition -> believed.put(partition, offsets.get(partition)));
            rewind(consumer, partitions);
        });
    }

    @Override
    public void handleOtherException(
            Exception thrown, Consumer<?, ?> consumer, MessageListenerContainer failed, boolean batch) {
        guarded(consumer, () -> {
            finishWrite(consumer);
            if (!(thrown instanceof OffsetOutOfRangeException outOfRange)) {
                throw new FreshetException(
                        ErrorCode.UNAVAILABLE, "Kafka could not be read: " + thrown.getMessage(), thrown);
            }
            Intake.Stored seen = intake.look(source, topicsOf(consumer));
            Halt halt = seen.halt();
            for (Map.Entry<TopicPartition, Long> lost :
                    outOfRange.offsetOutOfRangePartitions().entrySet()) {
                if (halt == null && lost.getValue().equals(seen.offsets().get(Consumers.toOurs(lost.getKey())))) {
                    halt = Halt.ofStream(
                            (outOfRange instanceof LogTruncationException
                                            ? "Kafka has lost records that were read already, as after an unclean leader election, and others have their offsets."
                                            : "The records from here on have expired or are gone from Kafka.")
                                    + " Reset the source and load its tables, or skip to go on without them.",
                            new KafkaPlace(lost.getKey().topic(), lost.getKey().partition(), lost.getValue()));
                }
            }
            follow(seen.with(false, halt), consumer);
        });
    }

    private void onIdle(Consumer<?, ?> consumer) {
        finishWrite(consumer);
        boolean checksTopics = idleCalls++ % IDLE_CALLS_PER_TOPIC_CHECK == 0;
        if (!checksTopics
                && failure == null
                && !backPressure.isHolding()
                && System.nanoTime() - alertUntil > 0
                && news.sinceRaised().compareTo(ALERT) > 0) {
            return;
        }
        Intake.Stored seen = intake.look(source, checksTopics ? topicsOf(consumer) : List.of());
        boolean agreed = consumer.assignment().stream()
                .map(Consumers::toOurs)
                .allMatch(partition ->
                        Objects.equals(believed.get(partition), seen.offsets().get(partition)));
        if (agreed
                && seen.reading()
                && seen.halt() == null
                && !container.isPauseRequested()
                && !believed.entrySet().containsAll(nextOffsets(consumer).entrySet())) {
            store(List.of(), consumer);
        } else {
            follow(seen.with(agreed && (!seen.reading() || !container.isPauseRequested()), seen.halt()), consumer);
        }
    }

    private void store(List<ConsumerRecord<byte[], byte[]>> records, Consumer<?, ?> consumer) {
        long lag = consumer.assignment().stream()
                .mapToLong(partition -> consumer.currentLag(partition).orElse(0))
                .sum();
        Intake.Poll poll =
                intake.decode(source, records, nextOffsets(consumer), !records.isEmpty() && lag >= BACKLOG_RECORDS);
        if (!finishWrite(consumer)) {
            return;
        }
        Map<KafkaPartition, Long> from = Map.copyOf(believed);
        if (poll.mayBeWrittenBehind()) {
            writes.start(() -> intake.store(source, poll, from, publisher));
        } else {
            afterWrite(intake.store(source, poll, from, publisher), consumer);
        }
    }

    /** Returns false if the consumer has gone back, because the write that was under way did not store all of its poll. */
    private boolean finishWrite(Consumer<?, ?> consumer) {
        Optional<Intake.Stored> last = writes.finish();
        last.ifPresent(result -> afterWrite(result, consumer));
        return last.map(Intake.Stored::whole).orElse(true);
    }

    private void afterWrite(Intake.Stored result, Consumer<?, ?> consumer) {
        failure = null;
        alertUntil = System.nanoTime() + ALERT.toNanos();
        follow(result, consumer);
        // For lag monitors only: the service never reads them.
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        consumer.assignment().stream()
                .map(Consumers::toOurs)
                .filter(believed::containsKey)
                .forEach(partition -> offsets.put(
                        Consumers.toKafkas(partition), new OffsetAndMetadata(requireNonNull(believed.get(partition)))));
        consumer.commitAsync(offsets, (committed, error) -> {});
    }

    private void follow(Intake.Stored result, Consumer<?, ?> consumer) {
        believed.clear();
        believed.putAll(result.offsets());
        epochs.clear();
        epochs.putAll(result.epochs());
        if (!result.whole()) {
            rewind(consumer, consumer.assignment());
        }
        if (result.halt() != null) {
            alertUntil = System.nanoTime() + ALERT.toNanos();
            onHalt.accept(result.halt());
        }
        if (!result.reading() || result.halt() != null) {
            container.pause();
        } else if (container.isPauseRequested()) {
            container.resume();
        } else {
            backPressure.apply(container, consumer.assignment());
        }
    }

    private void rewind(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            Long offset = believed.get(Consumers.toOurs(partition));
            if (offset == null) {
                consumer.seekToBeginning(List.of(partition));
            } else {
                // With the epoch, the consumer asks the leader whether its log still has what was read.
                consumer.seek(
                        partition,
                        new OffsetAndMetadata(
                                offset, Optional.ofNullable(epochs.get(Consumers.toOurs(partition))), ""));
            }
        }
    }

    private void guarded(Consumer<?, ?> consumer, Runnable work) {
        try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
            try {
                work.run();
                failure = writes.isStarted() ? failure : null;
            } catch (RuntimeException error) {
                if (failure == null && container.isRunning()) {
                    LOG.warn(
                            "The source {} could not store its records and will try again: {}",
                            source.name(),
                            SqlErrors.message(error));
                    LOG.debug("The failure", error);
                }
                failure = SqlErrors.message(error);
                // Its result would move the belief past where the consumer is about to stand.
                writes.abandon();
                rewind(consumer, consumer.assignment());
                Signal.sleep(RETRY);
            }
        }
    }

    private static Map<KafkaPartition, Long> nextOffsets(Consumer<?, ?> consumer) {
        Map<KafkaPartition, Long> polledTo = new HashMap<>();
        consumer.assignment()
                .forEach(partition ->
                        polledTo.put(Consumers.toOurs(partition), consumer.position(partition, Duration.ofSeconds(5))));
        return polledTo;
    }

    private static Set<String> topicsOf(Consumer<?, ?> consumer) {
        return consumer.assignment().stream().map(TopicPartition::topic).collect(Collectors.toSet());
    }
}
