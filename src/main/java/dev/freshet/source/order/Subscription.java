package dev.freshet.source.order;

import dev.freshet.format.TableRules;
import dev.freshet.format.debezium.DebeziumJson;
import dev.freshet.postgres.TableName;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Which events of a Debezium transaction will reach this source. END counts all that the connector captures.
 *
 * @param subscribes whether the source would read a topic of this name
 * @param topics those that it reads now
 */
record Subscription(
        TableRules rules,
        String transactionTopic,
        Predicate<String> subscribes,
        Set<String> topics,
        Map<TableName, Coverage> mirrors) {
    /** The tables whose rows a transaction does not wait for: they will not come, or a load has brought them. */
    Set<String> notAwaited(Transaction transaction) {
        return transaction.counts().tables().keySet().stream()
                .filter(table -> isLoaded(table, transaction) || !delivers(table))
                .collect(Collectors.toSet());
    }

    long awaitedEvents(Transaction transaction) {
        Set<String> notAwaited = notAwaited(transaction);
        long rows = transaction.counts().tables().entrySet().stream()
                .filter(table -> !notAwaited.contains(table.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
        return rows + (hasMessages() ? transaction.counts().messages() : 0);
    }

    boolean hasLoadedTable(Transaction transaction) {
        return transaction.counts().tables().keySet().stream().anyMatch(table -> isLoaded(table, transaction));
    }

    boolean hasMessages() {
        return subscribes.test(prefix() + "message") || topics.stream().anyMatch(topic -> topic.endsWith(".message"));
    }

    private boolean delivers(String table) {
        return rules.includes(table)
                && (coverage(table).isPresent() || subscribes.test(DebeziumJson.topic(prefix(), table)) || isRouted());
    }

    private boolean isLoaded(String table, Transaction transaction) {
        return transaction.hasSourcePosition()
                && coverage(table)
                        .filter(mirror -> mirror.isLoadedAt(transaction.position()))
                        .isPresent();
    }

    private Optional<Coverage> coverage(String table) {
        return Optional.ofNullable(table.contains(".") ? mirrors.get(rules.mirror(TableName.parse(table))) : null);
    }

    private String prefix() {
        return transactionTopic.substring(0, transactionTopic.lastIndexOf('.') + 1);
    }

    /** Topics that are not named after tables may carry any table. */
    private boolean isRouted() {
        Pattern usual = Pattern.compile(Pattern.quote(prefix()) + "(message|.+\\..+)|__debezium.*");
        return topics.stream()
                .anyMatch(topic ->
                        !topic.equals(transactionTopic) && !usual.matcher(topic).matches());
    }
}
