package dev.freshet.source.kafka;

import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.data.jpa.repository.JpaRepository;

/** Stores how far each Kafka partition of each source has been read. */
public interface Cursors extends JpaRepository<KafkaCursor, Long> {
    List<KafkaCursor> findBySourceId(int sourceId);

    /** Reads a source's cursors. */
    default Map<KafkaPartition, Cursor> byPartition(Source source) {
        return findBySourceId(source.id()).stream()
                .collect(Collectors.toMap(KafkaCursor::partition, KafkaCursor::toCursor));
    }
}
