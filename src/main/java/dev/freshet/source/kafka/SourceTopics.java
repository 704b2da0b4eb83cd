package dev.freshet.source.kafka;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.format.TableRules;
import dev.freshet.source.catalog.PostgresStream;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.kafka.client.Topics;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.PerSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** The Kafka topics of one source: what the brokers say of them now, and how far each partition is stored. */
@PerSource(ChangeOrigin.KafkaTopics.class)
@RequiredArgsConstructor
final class SourceTopics implements PostgresStream {
    private final Source source;
    private final ChangeOrigin.KafkaTopics configured;
    private final Topics topics;
    private final Cursors cursors;

    /** Returns the configured topics, or those that match the configured pattern now. */
    Set<String> names() {
        return configured.pattern() == null ? Set.copyOf(configured.names()) : topics.names(configured::subscribes);
    }

    /** Asks the brokers for the partitions of all of the source's topics. */
    List<KafkaPartition> partitions() {
        return topics.partitions(configured::subscribes);
    }

    /** Asks the brokers for the end offsets of those of these partitions that hold any record. */
    Map<KafkaPartition, Long> filledEnds(Collection<KafkaPartition> partitions) {
        return topics.endOffsetsOfNonEmpty(partitions);
    }

    /** Reads how far each partition has been stored. */
    Map<KafkaPartition, Cursor> cursors() {
        return cursors.byPartition(source);
    }

    /** Asks the brokers for the offsets now. The supplier then counts the records past the stored cursors. */
    Supplier<ChangeStream.Lag> measureLag() {
        try {
            topics.outage().ifPresent(cause -> {
                throw ErrorCode.UNAVAILABLE.error(cause);
            });
            List<KafkaPartition> partitions = partitions();
            Map<KafkaPartition, Long> from = topics.beginningOffsets(partitions);
            Map<KafkaPartition, Long> ends = topics.endOffsets(partitions);
            return () -> {
                cursors().forEach((partition, cursor) -> from.put(partition, cursor.nextOffset()));
                return new ChangeStream.Lag(
                        ends.entrySet().stream()
                                .mapToLong(end -> Math.max(0, end.getValue() - from.getOrDefault(end.getKey(), 0L)))
                                .sum(),
                        null);
            };
        } catch (FreshetException error) {
            return () -> new ChangeStream.Lag(null, error.getMessage());
        }
    }

    @Override
    public TopicNames topicNames() {
        Set<String> names = names();
        String known = Optional.ofNullable(configured.transactionTopic())
                .or(() -> names.stream()
                        .filter(name -> name.endsWith(".message"))
                        .min(Comparator.comparing(String::length)))
                .orElse("");
        return TopicNames.beside(known, configured::subscribes, names);
    }

    @Override
    public TableRules rules() {
        return source.tables();
    }

    @Override
    public boolean hasConnector() {
        return true;
    }

    @Override
    public Optional<Long> generation() {
        return Optional.of(0L);
    }

    @Override
    public Object storedPosition() {
        return cursors();
    }

    @Override
    public boolean lacksItsStart() {
        return configured.hasCommitPositions()
                && topics.beginningOffsets(partitions()).values().stream().anyMatch(offset -> offset > 0);
    }

    @Override
    public String describeLateMarker() {
        return "A message that was sent down the source's log has not come through Kafka. Check that the connector runs with plugin.name=pgoutput, "
                + "that it reads the database of database.url, and that the source subscribes to its topic PREFIX.message.";
    }

    @Override
    public Optional<String> setupAdvice(SourceCatalog catalog) {
        String named = configured.publication() == null ? "" : " " + configured.publication();
        return Optional.of(
                        "The database has no publication" + named
                                + ". Start the connector with plugin.name=pgoutput, and check that database.url is the database that it reads.")
                .filter(advice -> catalog.publications().isEmpty());
    }
}
