package dev.freshet.source.order;

import java.util.function.Consumer;

/** A source's events that are not in the mirrors yet, in the spill or in memory. */
public interface Unpublished extends StoredEvents {
    /** Returns the text of a SELECT that gives the id of each transaction whose events wait. */
    String waitingTransactions();

    /** Hands over the selected events in their order, takes them out, and returns their number. */
    long drain(Selection selection, Consumer<SpilledEvent> consumer);
}
