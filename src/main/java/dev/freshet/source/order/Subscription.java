package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.format.debezium.DebeziumJson;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Which events of a Debezium transaction will reach this source. END counts all that the connector captures. */
record Subscription(Source source, Set<String> topics, List<Mirror> mirrors) {
    private String prefix() {
        String topic = requireNonNull(source.options().transactionTopic());
        return topic.substring(0, topic.lastIndexOf('.') + 1);
    }

    boolean hasMessages() {
        return source.options().subscribes(prefix() + "message")
                || topics.stream().anyMatch(topic -> topic.endsWith(".message"));
    }

    /** Whether a transaction at this position must wait for the table's rows. A load may have brought them already. */
    boolean has(String table, long position) {
        return source.tables().includes(table)
                && !isLoaded(table, position)
                && (source.options().subscribes(DebeziumJson.topic(prefix(), table))
                        || isRouted()
                        || mirror(table).isPresent());
    }

    boolean isLoaded(String table, long position) {
        return mirror(table)
                .map(Mirror::loadedAt)
                .filter(loaded -> position <= loaded)
                .isPresent();
    }

    private Optional<Mirror> mirror(String table) {
        return mirrors.stream()
                .filter(mirror -> table.contains(".")
                        && mirror.name().equals(source.tables().mirror(TableName.parse(table))))
                .findFirst();
    }

    /** Topics that are not named after tables may carry any table. */
    private boolean isRouted() {
        Pattern usual = Pattern.compile(Pattern.quote(prefix()) + "(message|.+\\..+)|__debezium.*");
        return topics.stream()
                .anyMatch(topic -> !topic.equals(source.options().transactionTopic())
                        && !usual.matcher(topic).matches());
    }
}
