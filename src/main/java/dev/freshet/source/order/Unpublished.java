package dev.freshet.source.order;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** A source's events that are not visible yet, in the spill or in memory. {@link Facts} describes the questions. */
public interface Unpublished {
    Optional<Facts.Turns> oldestTurns(Turn below, int most);

    Optional<Turn> firstTurn();

    Optional<Facts.Waiting> anyWaiting();

    List<Facts.Statement> statements(int most);

    /** A SELECT of the id of each transaction whose events wait. */
    String waitingTransactions();

    List<Facts.Held> held(List<Transaction> transactions, Function<Transaction, Set<String>> notAwaited);

    /** Hands over the selected events in their order, takes them out, and returns their number. */
    long drain(Selection selection, Consumer<SpilledEvent> consumer);
}
