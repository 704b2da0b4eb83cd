package dev.freshet.source.order;

import dev.freshet.format.debezium.DebeziumTopics;
import dev.freshet.postgres.sql.TableName;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Which tables' records reach a Debezium source, as far as the names of its topics tell.
 *
 * @param prefix the connector's, with its dot
 * @param subscribes whether the source would read a topic of this name
 * @param topics those that it reads now
 */
public record TopicNames(String prefix, Predicate<String> subscribes, Set<String> topics) {
    /** For a replication slot, which brings every table and all messages. */
    public static final TopicNames EVERYTHING = new TopicNames("", topic -> true, Set.of());

    /** Derives the names from the transaction topic or the message topic, which is {@code known}, and from the topics that exist. */
    public static TopicNames beside(String known, Predicate<String> subscribes, Set<String> topics) {
        return new TopicNames(
                known.substring(0, known.lastIndexOf('.') + 1),
                subscribes,
                topics.stream()
                        .filter(topic -> !topic.equals(known) || topic.endsWith(".message"))
                        .collect(Collectors.toSet()));
    }

    /** Returns whether the source reads the topic of logical messages. */
    public boolean hasMessages() {
        return subscribes.test(prefix + "message") || topics.stream().anyMatch(topic -> topic.endsWith(".message"));
    }

    /** Returns whether the source reads a topic that carries this table, by the source's name for it. */
    public boolean delivers(String table) {
        return subscribes.test(DebeziumTopics.topic(prefix, table))
                || isRouted()
                || topicOfView(table).filter(subscribes).isPresent();
    }

    /** Returns whether a topic may carry the changes of a table. */
    public boolean mayCarry(String topic, String table) {
        return topic.equals(DebeziumTopics.topic(prefix, table))
                || isRouted()
                || topicOfView(table).filter(topic::equals).isPresent();
    }

    /** Returns the topic of another installation's view, if the table is one. The transaction topic is named after it. */
    private Optional<String> topicOfView(String table) {
        return Optional.of(prefix.replaceFirst("\\.$", "")).filter(topic -> table.startsWith(TableName.VIEWS + "."));
    }

    /** Returns the name of the topic that Debezium gives a table by default. */
    public String topic(TableName table) {
        return DebeziumTopics.topic(prefix, table.toString());
    }

    /** Returns whether some topics are not named after tables, and so may carry any table. */
    private boolean isRouted() {
        Pattern usual = Pattern.compile(Pattern.quote(prefix) + "(message|transaction|.+\\..+)|__debezium.*");
        return topics.stream().anyMatch(topic -> !usual.matcher(topic).matches() && !prefix.equals(topic + "."));
    }
}
