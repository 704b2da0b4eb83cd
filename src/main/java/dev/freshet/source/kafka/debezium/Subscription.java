package dev.freshet.source.kafka.debezium;

import dev.freshet.format.TableRules;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.order.Transaction;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which events of a Debezium transaction will reach this source. END counts all that the connector captures.
 *
 */
record Subscription(TableRules rules, TopicNames topics, Map<TableName, Coverage> mirrors) {
    /** The tables whose rows a transaction does not wait for: they will not come, or a load has brought them. */
    Set<String> notAwaited(Transaction transaction) {
        return transaction.counts().tables().keySet().stream()
                .filter(table -> isLoaded(table, transaction) || !delivers(table))
                .collect(Collectors.toSet());
    }

    /** Counts the events of a transaction that must come before it is complete. */
    long awaitedEvents(Transaction transaction) {
        Set<String> notAwaited = notAwaited(transaction);
        long rows = transaction.counts().tables().entrySet().stream()
                .filter(table -> !notAwaited.contains(table.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
        return rows + (hasMessages() ? transaction.counts().messages() : 0);
    }

    /** Returns whether a transaction has changed a table that was loaded after it. */
    boolean hasLoadedTable(Transaction transaction) {
        return transaction.counts().tables().keySet().stream().anyMatch(table -> isLoaded(table, transaction));
    }

    /** Returns whether the source reads the topic of logical messages. */
    boolean hasMessages() {
        return topics.hasMessages();
    }

    /** Returns whether the changes of a table reach this source. */
    private boolean delivers(String table) {
        return rules.includes(table) && (coverage(table).isPresent() || topics.delivers(table));
    }

    /** Returns whether a table's mirror was loaded after a transaction, and so has its changes. */
    private boolean isLoaded(String table, Transaction transaction) {
        return transaction.hasSourcePosition()
                && coverage(table)
                        .filter(mirror -> mirror.isLoadedPast(transaction.position()))
                        .isPresent();
    }

    private Optional<Coverage> coverage(String table) {
        return Optional.ofNullable(table.contains(".") ? mirrors.get(rules.mirror(TableName.parse(table))) : null);
    }
}
