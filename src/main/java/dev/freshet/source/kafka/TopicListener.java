package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Liveness;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.client.Consumers;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.publish.WriteBehind;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.Halt;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import lombok.extern.slf4j.Slf4j;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Keeps a consumer where the stored cursors are. All but its start and stop runs on the consumer's thread.
 *
 * <p>It never throws to the container, whose error handler would skip records. After any failure it goes back to where it
 * believes the cursors are, and the next attempt checks that belief under the cursors' versions. So a commit whose
 * answer was lost, or a rollback that failed, is found out before anything more is stored.
 *
 * <p>Under a backlog, one poll is written while the next is decoded. That one is dropped unless the first was stored to its end.
 */
@PerSource(ChangeOrigin.KafkaTopics.class)
@Slf4j
final class TopicListener
        implements SourceWorker,
                BatchConsumerAwareMessageListener<byte[], byte[]>,
                ConsumerAwareRebalanceListener,
                CommonErrorHandler {
    private static final Duration IDLE = Duration.ofMillis(200);
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final int BACKLOG_RECORDS = 1_000;
    private static final int IDLE_CALLS_PER_TOPIC_CHECK = 10;
    /** For so long after anything has happened, each idle call looks at the stored state. Later, only those that check the topics do. */
    private static final Duration ALERT = Duration.ofSeconds(2);

    private final Source source;
    private final KafkaIntake intake;
    private final LostRecords lostRecords;
    private final BackPressure backPressure;

    private final Signal news;
    private final WriteBehind<KafkaIntake.Stored> writes;
    private final KafkaMessageListenerContainer<byte[], byte[]> container;
    private final Map<KafkaPartition, Long> believedOffsets = new HashMap<>();
    private final Map<KafkaPartition, Integer> epochs = new HashMap<>();
    private final PollBudget budget = new PollBudget();
    private volatile @Nullable String failure;
    private long idleCalls;

    private Deadline alertUntil = Deadline.now();
    private final Loop starter;
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private boolean stopping;

    TopicListener(
            Source source,
            ChangeOrigin.KafkaTopics topics,
            KafkaIntake intake,
            LostRecords lostRecords,
            BackPressure backPressure,
            Consumers consumers,
            CatalogWatches watches,
            Liveness liveness) {
        this.source = source;
        this.intake = intake;
        this.lostRecords = lostRecords;
        this.backPressure = backPressure;
        this.news = watches.workSignal(source);
        this.starter = Loop.every("listening-" + source.name(), Duration.ofSeconds(1), this::startUnlessRunning);
        this.writes = new WriteBehind<>(source);
        ContainerProperties properties = new ContainerProperties(topics.subscription());
        properties.setGroupId(consumers.groupId(source.name()));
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
                runOrRewind(idle.getConsumer(), () -> onIdle(idle.getConsumer()));
            } else if (event instanceof ConsumerStoppedEvent ended) {
                liveness.consumerStopped(ended);
            }
        });
    }

    @Override
    public Loop loop() {
        return starter;
    }

    /** Starts the consumer's own thread. That fails, and is tried again, while no broker's name resolves. */
    private synchronized void startUnlessRunning() {
        try {
            if (!stopping && !container.isRunning()) {
                container.start();
            }
        } catch (RuntimeException error) {
            throw ErrorCode.UNAVAILABLE.error("Kafka cannot be reached: "
                    + NestedExceptionUtils.getMostSpecificCause(error).getMessage());
        }
    }

    @Override
    public synchronized void interrupt() {
        stopping = true;
        container.stop(() -> stopped.complete(true));
    }

    @Override
    public void close() {
        stopped.completeOnTimeout(false, 10, TimeUnit.SECONDS).join();
    }

    @Override
    public @Nullable String failure() {
        return starter.failure() == null ? failure : starter.failure();
    }

    @Override
    public void onMessage(List<ConsumerRecord<byte[], byte[]>> records, @Nullable Consumer<?, ?> consumer) {
        Consumer<?, ?> own = requireNonNull(consumer);
        runOrRewind(own, () -> decodeAndStore(budget.keepWithinBudget(records, own), own));
    }

    @Override
    public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        runOrRewind(consumer, () -> finishWrite(consumer));
    }

    @Override
    public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        runOrRewind(consumer, () -> finishWrite(consumer));
        List<KafkaPartition> assigned =
                partitions.stream().map(Consumers::fromTopicPartition).toList();
        assigned.forEach(believedOffsets::remove);
        runOrRewind(consumer, () -> {
            KafkaIntake.Stored seen = intake.readCursors(
                    assigned.stream().map(KafkaPartition::topic).collect(Collectors.toSet()));
            Map<KafkaPartition, Long> offsets = seen.offsets();
            epochs.keySet().removeAll(assigned);
            assigned.stream()
                    .filter(seen.epochs()::containsKey)
                    .forEach(partition -> epochs.put(partition, seen.epochs().get(partition)));
            assigned.stream()
                    .filter(offsets::containsKey)
                    .forEach(partition -> believedOffsets.put(partition, offsets.get(partition)));
            seekToBelievedOffsets(consumer, partitions);
        });
    }

    /** Handles an error of the consumer's poll. It halts the source if records that it had not read are gone from Kafka. */
    @Override
    public void handleOtherException(
            Exception thrown, Consumer<?, ?> consumer, MessageListenerContainer failed, boolean batch) {
        runOrRewind(consumer, () -> {
            finishWrite(consumer);
            if (!(thrown instanceof OffsetOutOfRangeException outOfRange)) {
                throw new FreshetException(
                        ErrorCode.UNAVAILABLE, "Kafka could not be read: " + thrown.getMessage(), thrown);
            }
            KafkaIntake.Stored seen = intake.readCursors(assignedTopics(consumer));
            Halt halt = seen.halt();
            for (Map.Entry<TopicPartition, Long> lost :
                    outOfRange.offsetOutOfRangePartitions().entrySet()) {
                if (halt == null
                        && lost.getValue().equals(seen.offsets().get(Consumers.fromTopicPartition(lost.getKey())))) {
                    halt = Halt.ofStream(
                            (outOfRange instanceof LogTruncationException
                                            ? "Kafka has lost records that were read already, as after an unclean leader election, and others have their offsets."
                                            : "The records from here on have expired or are gone from Kafka.")
                                    + " Reset the source, load its tables, resume it and acknowledge that they are whole. Or skip, to go on without those records.",
                            new KafkaPlace(lost.getKey().topic(), lost.getKey().partition(), lost.getValue()));
                }
            }
            alignConsumer(seen.with(false, halt), consumer);
        });
    }

    /** Catches up with pauses, halts and moved cursors while no records come, and stores the consumer's position if that has moved. */
    private void onIdle(Consumer<?, ?> consumer) {
        finishWrite(consumer);
        boolean checksTopics = idleCalls++ % IDLE_CALLS_PER_TOPIC_CHECK == 0;
        if (!checksTopics
                && failure == null
                && !backPressure.isPausingPartitions()
                && alertUntil.hasPassed()
                && news.sinceRaised().compareTo(ALERT) > 0) {
            return;
        }
        KafkaIntake.Stored seen = intake.readCursors(checksTopics ? assignedTopics(consumer) : List.of());
        boolean agreed = consumer.assignment().stream()
                .map(Consumers::fromTopicPartition)
                .allMatch(partition -> Objects.equals(
                        believedOffsets.get(partition), seen.offsets().get(partition)));
        if (agreed
                && seen.reading()
                && seen.halt() == null
                && !container.isPauseRequested()
                && !believedOffsets
                        .entrySet()
                        .containsAll(consumerPositions(consumer).entrySet())) {
            decodeAndStore(List.of(), consumer);
        } else {
            alignConsumer(
                    seen.with(agreed && (!seen.reading() || !container.isPauseRequested()), seen.halt()), consumer);
        }
    }

    private void decodeAndStore(List<ConsumerRecord<byte[], byte[]>> records, Consumer<?, ?> consumer) {
        long lag = consumer.assignment().stream()
                .mapToLong(partition -> consumer.currentLag(partition).orElse(0))
                .sum();
        KafkaIntake.Poll poll =
                intake.decode(records, consumerPositions(consumer), !records.isEmpty() && lag >= BACKLOG_RECORDS);
        if (!finishWrite(consumer)) {
            return;
        }
        Map<KafkaPartition, Long> from = Map.copyOf(believedOffsets);
        if (poll.mayBeWrittenBehind()) {
            writes.start(() -> intake.store(poll, from));
        } else {
            afterWrite(intake.store(poll, from), consumer);
        }
    }

    /** Waits for the write that is under way, if any. Returns false if that did not store all of its poll, so that the consumer has gone back. */
    private boolean finishWrite(Consumer<?, ?> consumer) {
        Optional<KafkaIntake.Stored> last = writes.finish();
        last.ifPresent(result -> afterWrite(result, consumer));
        return last.map(KafkaIntake.Stored::whole).orElse(true);
    }

    /** Moves the consumer to where a write has left the cursors, and commits those offsets to Kafka for lag monitors. */
    private void afterWrite(KafkaIntake.Stored result, Consumer<?, ?> consumer) {
        failure = null;
        alertUntil = Deadline.in(ALERT);
        alignConsumer(result, consumer);
        // For lag monitors only: the service never reads them.
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        consumer.assignment().stream()
                .map(Consumers::fromTopicPartition)
                .filter(believedOffsets::containsKey)
                .forEach(partition -> offsets.put(
                        Consumers.toTopicPartition(partition),
                        new OffsetAndMetadata(requireNonNull(believedOffsets.get(partition)))));
        consumer.commitAsync(offsets, (committed, error) -> {});
    }

    /** Takes over the stored offsets, goes back to them if the poll was not stored whole, and halts, pauses or resumes as the result says. */
    private void alignConsumer(KafkaIntake.Stored result, Consumer<?, ?> consumer) {
        believedOffsets.clear();
        believedOffsets.putAll(result.offsets());
        epochs.clear();
        epochs.putAll(result.epochs());
        if (!result.whole()) {
            seekToBelievedOffsets(consumer, consumer.assignment());
        }
        if (result.halt() != null) {
            alertUntil = Deadline.in(ALERT);
            lostRecords.haltOrGoOn(result.halt());
        }
        if (!result.reading() || result.halt() != null) {
            container.pause();
        } else if (container.isPauseRequested()) {
            container.resume();
        } else {
            backPressure.pauseOrResumePartitions(container, consumer.assignment());
        }
    }

    private void seekToBelievedOffsets(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            Long offset = believedOffsets.get(Consumers.fromTopicPartition(partition));
            if (offset == null) {
                consumer.seekToBeginning(List.of(partition));
            } else {
                // With the epoch, the consumer asks the leader whether its log still has what was read.
                consumer.seek(
                        partition,
                        new OffsetAndMetadata(
                                offset, Optional.ofNullable(epochs.get(Consumers.fromTopicPartition(partition))), ""));
            }
        }
    }

    /** Runs work. If it fails, this notes the failure, moves the consumer back to the believed offsets, and waits a moment. */
    private void runOrRewind(Consumer<?, ?> consumer, Runnable work) {
        try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
            try {
                work.run();
                failure = writes.isStarted() ? failure : null;
            } catch (RuntimeException error) {
                if (failure == null && container.isRunning()) {
                    log.warn(
                            "The source {} could not store its records and will try again: {}",
                            source.name(),
                            SqlErrors.message(error));
                    log.debug("The failure", error);
                }
                failure = SqlErrors.message(error);
                // Its result would move the belief past where the consumer is about to stand.
                writes.abandon();
                seekToBelievedOffsets(consumer, consumer.assignment());
                Signal.sleep(RETRY);
            }
        }
    }

    private static Map<KafkaPartition, Long> consumerPositions(Consumer<?, ?> consumer) {
        Map<KafkaPartition, Long> polledTo = new HashMap<>();
        consumer.assignment()
                .forEach(partition -> polledTo.put(
                        Consumers.fromTopicPartition(partition), consumer.position(partition, Duration.ofSeconds(5))));
        return polledTo;
    }

    private static Set<String> assignedTopics(Consumer<?, ?> consumer) {
        return consumer.assignment().stream().map(TopicPartition::topic).collect(Collectors.toSet());
    }
}
