package dev.freshet.source.kafka.order;

import dev.freshet.event.Event;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Received;
import dev.freshet.source.order.Transaction;
import java.util.List;
import java.util.Optional;

/**
 * One way of telling when a stream's events are complete, and in which order they apply. It reads facts and returns what is to be
 * done. All that it remembers between calls only saves waiting, so a crash may lose it. docs/ordering.md draws each one.
 */
public interface Ordering {

    /** Refuses a record's events if they lack what it orders them by. */
    default void check(List<Event> events) {}

    /** Says where each event of a poll goes in the order of publishing. */
    void place(List<Received> events, PollPlacement placement);

    /** Decides which stored events to publish next. It moves the progress to where the decision leads, so the two must commit together. */
    Decision decide(Progress progress, Facts facts, Decision.Scope scope);

    /** Keeps a transaction from waiting for a record that was skipped. Returns the transaction, if that has ended it and it is to be stored. */
    default Optional<Transaction> afterSkip(KafkaPlace place, Progress progress, Facts facts) {
        return Optional.empty();
    }

    /** Says in words what the oldest transaction waits for. */
    Optional<String> waitingFor(Progress progress, Facts facts);

    /** Whether the oldest transaction may be waiting for records of this partition, which must then be read however full the spill is. */
    boolean awaits(KafkaPartition partition, Progress progress, Facts facts);
}
