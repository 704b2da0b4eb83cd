package dev.freshet.source.kafka.debezium;

import dev.freshet.event.Position;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.Transaction;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Tells the duplicates among the events of a transaction that a restarted connector has numbered anew. Identical rows of one COPY share a
 * position, and are no duplicates. Each run of the connector sent some of them, and the run that sent most sent them all.
 */
@RequiredArgsConstructor
final class DuplicatesByContent implements Predicate<SpilledEvent> {
    /** Of the events with one position and one content. */
    private static final class Tally {
        int applied;
        long run = -1;
        long ordinal;
        int sentInRun;
    }

    private final Transaction transaction;
    private final Map<String, Tally> byIdentity = new HashMap<>();
    private @Nullable Position position;

    /** Returns whether an event is a duplicate of one that came before it. */
    @Override
    public boolean test(SpilledEvent event) {
        if (!Objects.equals(event.position(), position)) {
            position = event.position();
            byIdentity.clear();
        }
        Tally tally = byIdentity.computeIfAbsent(String.valueOf(event.identity()), identity -> new Tally());
        // It was sent after the END, by one of several runs whose BEGINs may be unread. Taken for one run, they would
        // count it twice.
        if (event.producedAt() > transaction.endedAt() && tally.applied > 0) {
            return true;
        }
        long run = transaction.runAt(event.producedAt());
        tally.sentInRun =
                run != tally.run ? 1 : event.ordinal() != tally.ordinal ? tally.sentInRun + 1 : tally.sentInRun;
        tally.run = run;
        tally.ordinal = event.ordinal();
        boolean copy = tally.sentInRun <= tally.applied;
        tally.applied = Math.max(tally.applied, tally.sentInRun);
        return copy;
    }
}
