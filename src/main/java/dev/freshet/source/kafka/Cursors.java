package dev.freshet.source.kafka;

import dev.freshet.source.config.Source;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.springframework.data.jpa.repository.JpaRepository;

public interface Cursors extends JpaRepository<KafkaCursor, Long> {
    List<KafkaCursor> findBySourceId(int sourceId);

    default Map<TopicPartition, KafkaCursor> of(Source source) {
        Map<TopicPartition, KafkaCursor> cursors = new HashMap<>();
        findBySourceId(source.id()).forEach(cursor -> cursors.put(cursor.partition(), cursor));
        return cursors;
    }
}
