package dev.freshet.source.kafka;

import dev.freshet.ErrorCode;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.Progress;
import dev.freshet.source.state.Halt;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Holds a source's spill near its limit, by pausing every Kafka partition that the oldest transaction does not wait for.
 * A transaction that is past the limit on its own halts the source.
 */
public final class BackPressure {
    private static final Duration INTERVAL = Duration.ofMillis(500);

    private final Intake.Services services;
    private final Source source;
    private final Ordering sequencer;
    private long checkedAt;
    private boolean holding;

    public BackPressure(Intake.Services services, Source source, Ordering sequencer) {
        this.services = services;
        this.source = source;
        this.sequencer = sequencer;
    }

    void apply(MessageListenerContainer container, Collection<TopicPartition> assigned) {
        if (!holding && System.nanoTime() - checkedAt < INTERVAL.toNanos()) {
            return;
        }
        checkedAt = System.nanoTime();
        boolean full = isFull();
        if (full || holding) {
            Map<TopicPartition, KafkaCursor> cursors = services.cursors().of(source);
            Progress progress = services.states().of(source).progress();
            for (TopicPartition partition : assigned) {
                if (full && !sequencer.needs(partition, cursors, progress)) {
                    container.pausePartition(partition);
                } else {
                    container.resumePartition(partition);
                }
            }
        }
        holding = full;
        if (full) {
            haltIfOneTransaction();
        }
    }

    /** Counting takes as long as the spill is large, so its size on disk is asked first. No row is under 100 bytes. */
    private boolean isFull() {
        long limit = services.limits().spillEvents();
        return services.database().number("SELECT pg_relation_size('freshet.spill')") / 100 > limit
                && services.database()
                        .exists("SELECT FROM freshet.spill WHERE source_id = %d OFFSET %d"
                                .formatted(source.id(), limit));
    }

    private void haltIfOneTransaction() {
        long limit = services.limits().spillEvents();
        if (services.database()
                .exists(
                        "SELECT FROM freshet.spill WHERE source_id = %d GROUP BY turn, transaction_id HAVING count(*) > %d"
                                .formatted(source.id(), limit))) {
            services.states()
                    .halt(
                            source,
                            new Halt(
                                    ErrorCode.LIMIT_EXCEEDED,
                                    "One transaction has more than " + limit
                                            + " events. Raise freshet.limits.spill-events, restart, and resume; nothing is lost.",
                                    null,
                                    null,
                                    false));
        }
    }
}
