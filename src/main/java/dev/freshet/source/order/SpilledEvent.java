package dev.freshet.source.order;

import dev.freshet.event.Change;
import dev.freshet.event.Position;
import dev.freshet.event.TableChange;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An event as the spill gives it back.
 *
 * @param position that which its record had: a commitTs, or for Debezium the change's own
 * @param key a digest of its record's
 * @param statement the DDL that its changes were read from, to quote in an error
 */
public record SpilledEvent(
        @Nullable Turn turn,
        @Nullable String transaction,
        long ordinal,
        @Nullable Position position,
        @Nullable String identity,
        Place place,
        long producedAt,
        @Nullable UUID key,
        List<Change> changes,
        @Nullable String statement) {
    /** Returns its place, for code that handles only events from Kafka. */
    public KafkaPlace kafkaPlace() {
        return (KafkaPlace) place;
    }

    /** Returns the markers and heartbeats among its changes. */
    public Stream<TableChange.Marker> markers() {
        return changes.stream().filter(TableChange.Marker.class::isInstance).map(TableChange.Marker.class::cast);
    }
}
