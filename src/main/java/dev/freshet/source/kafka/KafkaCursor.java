package dev.freshet.source.kafka;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** How far a Kafka partition has been stored. Its version fences a listener that has lost the partition. */
@Entity
public class KafkaCursor {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private long id;

    @SuppressWarnings("UnusedVariable") // Queries read it.
    private int sourceId;

    private String topic;
    private int kafkaPartition;
    private String topicId;
    private long nextOffset;
    /** TiCDC's highest watermark; for Debezium, the highest position of a row that belongs to a transaction. */
    private @Nullable Long watermark;
    /** Where the last table on this partition was dropped. */
    private @Nullable Long retiredAt;

    /** Where a database was last dropped, by DDL on this partition. */
    private @Nullable Long schemaDroppedAt;

    @Version
    private @Nullable Long version;

    protected KafkaCursor() {}

    KafkaCursor(int sourceId, TopicPartition partition, String topicId) {
        this.sourceId = sourceId;
        this.topic = partition.topic();
        this.kafkaPartition = partition.partition();
        this.topicId = topicId;
    }

    public TopicPartition partition() {
        return new TopicPartition(topic, kafkaPartition);
    }

    public String topicId() {
        return topicId;
    }

    public long nextOffset() {
        return nextOffset;
    }

    @Nullable
    public Long watermark() {
        return watermark;
    }

    @Nullable
    public Long retiredAt() {
        return retiredAt;
    }

    public boolean isPast(long position) {
        return watermark != null && watermark > position;
    }

    void advance(long offset) {
        nextOffset = offset;
    }

    public void mark(long position) {
        watermark = watermark == null ? position : Math.max(watermark, position);
    }

    public long schemaDroppedAt() {
        return schemaDroppedAt == null ? -1 : schemaDroppedAt;
    }

    public void dropSchema(long position) {
        schemaDroppedAt = position;
    }

    public void retire(@Nullable Long position) {
        retiredAt = position;
    }
}
