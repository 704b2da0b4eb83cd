package dev.freshet.format.debezium;

import dev.freshet.postgres.sql.TableName;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What a source's configuration says of its topics.
 *
 * @param tables the table, by the source's name, that a topic is declared to carry
 * @param keyed the mirrors whose key is declared
 * @param flat whether a transform has taken the envelope off the rows
 * @param counted whether the source reads the transaction topic
 * @param heartbeats whether heartbeats are to tell the source's time
 */
public record DebeziumTopics(
        Predicate<String> subscribed,
        Map<String, TableName> tables,
        Set<TableName> keyed,
        boolean flat,
        boolean counted,
        boolean heartbeats) {

    /** The topic that Debezium gives a table, unless a transformation routes it elsewhere. */
    public static String topic(String prefixWithDot, String table) {
        return prefixWithDot + table.replaceAll("[^\\w.-]", "_");
    }

    boolean delivers(Payload payload, TableName table) {
        return payload.isOfView()
                || subscribed.test(topic(payload.topicPrefix + ".", table.toString()))
                || tables.containsValue(table);
    }
}
