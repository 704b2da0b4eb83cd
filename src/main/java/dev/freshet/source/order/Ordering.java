package dev.freshet.source.order;

import dev.freshet.event.Event;
import java.util.List;
import java.util.Optional;

/**
 * One way of telling when a stream's events are complete, and in which order they apply. It reads facts and returns what is to be
 * done. All that it remembers between calls only saves waiting, so a crash may lose it. docs/ordering.md draws each one.
 */
public interface Ordering {
    /** About how many events one publish takes, unless one transaction has more. */
    int EVENTS_AT_ONCE = 50_000;

    /**
     * How much one decision may cover.
     *
     * @param most how many of the source's transactions: fewer than all, where a later one is known to be at fault
     * @param thorough whether somebody waits for everything to be done, so that nothing may be put off
     */
    record Scope(int most, boolean thorough) {}

    /** Refuses a record's events if they lack what it orders them by. */
    default void check(List<Event> events) {}

    /** For a listener: says where each event of a poll goes. */
    void place(List<Received> events, Placement placement);

    /** For the publisher. It moves the progress to where the decision leads, so the two must commit together. */
    Decision decide(Progress progress, Facts facts, Scope scope);

    /** A record that could not be read was skipped, and its transaction must not wait for it. Returns one that is to be stored. */
    default Optional<Transaction> skipped(KafkaPlace place, Progress progress, Facts facts) {
        return Optional.empty();
    }

    /** What the oldest transaction waits for, in words. */
    Optional<String> waitingFor(Progress progress, Facts facts);

    /** Whether the oldest transaction may be waiting for records of this partition, which must then be read however full the spill is. */
    boolean awaits(KafkaPartition partition, Progress progress, Facts facts);
}
