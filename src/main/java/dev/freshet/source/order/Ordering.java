package dev.freshet.source.order;

import dev.freshet.event.Event;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.publish.Batch;
import dev.freshet.source.spill.Spill;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;

/** One way of telling when events are complete, and in which order they apply. */
public interface Ordering {
    /** Refuses a record's events if they lack what it orders them by. */
    default void check(List<Event> events) {}

    /** In the listener's transaction: puts a poll's events in the spill. It may mark the cursors of their partitions. */
    void store(List<Received> events, Spill.Fragment fragment, Function<KafkaPlace, KafkaCursor> cursors);

    /** In the publisher's transaction: publishes what is complete, or as much of it as makes one batch. */
    void release(Batch batch);

    /** A record that could not be read was skipped. Its transaction, if any, must not wait for it. */
    default Progress skipped(KafkaPlace place, Progress progress) {
        return progress;
    }

    /** What the oldest transaction waits for, in words. */
    Optional<String> waitingFor(Progress progress);

    /** Whether the oldest transaction may be waiting for records of this partition, which must then be read whatever the spill holds. */
    boolean needs(TopicPartition partition, Map<TopicPartition, KafkaCursor> cursors, Progress progress);
}
