package dev.freshet.source.intake;

import dev.freshet.ErrorCode;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Consumers;
import dev.freshet.source.order.Facts;
import dev.freshet.source.order.Progress;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Collection;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Holds a source's spill near its limit, by pausing every Kafka partition that the oldest transaction does not wait for.
 * A transaction that is past the limit on its own halts the source.
 */
public final class BackPressure {
    private static final Duration INTERVAL = Duration.ofMillis(500);
    private long checkedAt;
    private boolean holding;

    private final Source source;
    private final Spill spill;
    private final StoredFacts facts;
    private final SourceStates states;
    private final long limit;

    public BackPressure(Source source, Spill spill, StoredFacts facts, SourceStates states, long limit) {
        this.source = source;
        this.spill = spill;
        this.facts = facts;
        this.states = states;
        this.limit = limit;
    }

    boolean isHolding() {
        return holding;
    }

    void apply(MessageListenerContainer container, Collection<TopicPartition> assigned) {
        if (!holding && System.nanoTime() - checkedAt < INTERVAL.toNanos()) {
            return;
        }
        checkedAt = System.nanoTime();
        boolean full = spill.holdsMoreThan(source.id(), limit);
        if (full || holding) {
            Progress progress = states.of(source).progress();
            Facts known = facts.of(source);
            for (TopicPartition partition : assigned) {
                if (full && !source.ordering().awaits(Consumers.toOurs(partition), progress, known)) {
                    container.pausePartition(partition);
                } else {
                    container.resumePartition(partition);
                }
            }
        }
        holding = full;
        if (full && spill.holdsTransactionOfMoreThan(source, limit)) {
            String cause = "One transaction has more than " + limit
                    + " events. Raise freshet.limits.spill-events, restart, and resume; nothing is lost.";
            states.halt(source, new Halt(ErrorCode.LIMIT_EXCEEDED, cause, null, null, false));
        }
    }
}
