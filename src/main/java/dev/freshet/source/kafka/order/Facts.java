package dev.freshet.source.kafka.order;

import dev.freshet.event.Position;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.StoredEvents;
import dev.freshet.source.order.Transaction;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an {@link Ordering} may ask about its source. Listeners go on storing while it asks, so a later answer may know more than
 * an earlier one, and the order of the questions matters.
 */
public interface Facts extends StoredEvents {

    /** A mirror. The rows of its {@code leaves} come under their own names. */
    record Table(TableName name, Set<TableName> leaves, Coverage coverage) {}

    long nowMillis();

    /** Returns the names of the topics that the source reads. */
    Set<String> topics();

    /** Asks Kafka for all partitions of the source's topics. */
    List<KafkaPartition> partitions();

    /** The end offsets that Kafka has now, of those partitions that hold any record. */
    Map<KafkaPartition, Long> ends(Collection<KafkaPartition> partitions);

    /** Reads how far each partition has been stored. */
    Map<KafkaPartition, Cursor> cursors();

    /** Returns what an ordering needs to know of each mirror. */
    List<Table> tables();

    /** Returns up to so many transactions that committed after a position, in the order of their ENDs. */
    List<Transaction> endedAfter(@Nullable Position position, int most);

    /** Returns the transactions at or below a position of which the spill still holds events. */
    List<Transaction> withEventsUpTo(Position position);

    /** Returns the transactions whose END has not come, from the one that began last. */
    List<Transaction> withoutEnd();

    /** Returns the position of the last END that has come. */
    @Nullable
    Position lastEnd();
}
