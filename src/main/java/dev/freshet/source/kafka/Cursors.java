package dev.freshet.source.kafka;

import dev.freshet.source.config.Source;
import dev.freshet.source.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.data.jpa.repository.JpaRepository;

public interface Cursors extends JpaRepository<KafkaCursor, Long> {
    List<KafkaCursor> findBySourceId(int sourceId);

    default Map<KafkaPartition, Cursor> of(Source source) {
        return findBySourceId(source.id()).stream()
                .collect(Collectors.toMap(KafkaCursor::partition, KafkaCursor::read));
    }
}
