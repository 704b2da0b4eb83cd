package dev.freshet.source.kafka;

import dev.freshet.ErrorCode;
import dev.freshet.Limits;
import dev.freshet.runtime.Deadline;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.client.Consumers;
import dev.freshet.source.kafka.order.Facts;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Collection;
import lombok.RequiredArgsConstructor;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Holds a source's spill near its limit, by pausing every Kafka partition that the oldest transaction does not wait for.
 * A transaction that is past the limit on its own halts the source.
 */
@PerSource(ChangeOrigin.KafkaTopics.class)
@RequiredArgsConstructor
final class BackPressure {
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private final Source source;
    private final KafkaStream stream;
    private final Spill spill;
    private final SourceStates states;
    private final Limits limits;
    private Deadline nextCheck = Deadline.now();
    private boolean holding;

    boolean isPausingPartitions() {
        return holding;
    }

    /** Pauses the partitions that are not needed now if the spill is full, and resumes them once it is not. */
    void pauseOrResumePartitions(MessageListenerContainer container, Collection<TopicPartition> assigned) {
        if (!holding && !nextCheck.hasPassed()) {
            return;
        }
        nextCheck = Deadline.in(INTERVAL);
        boolean full = spill.holdsMoreThan(source.id(), limits.spillEvents());
        if (full || holding) {
            Progress progress = states.of(source).progress();
            Facts known = stream.facts();
            for (TopicPartition partition : assigned) {
                if (full && !stream.ordering.awaits(Consumers.fromTopicPartition(partition), progress, known)) {
                    container.pausePartition(partition);
                } else {
                    container.resumePartition(partition);
                }
            }
        }
        holding = full;
        if (full && spill.holdsTransactionOfMoreThan(source, limits.spillEvents())) {
            String cause = "One transaction has more than " + limits.spillEvents()
                    + " events. Raise freshet.limits.spill-events, restart, and resume; nothing is lost.";
            states.halt(source, new Halt(ErrorCode.LIMIT_EXCEEDED, cause, null, null, false));
        }
    }
}
