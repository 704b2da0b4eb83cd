package dev.freshet.source.kafka;

import dev.freshet.event.Position;
import dev.freshet.source.kafka.order.Cursor;
import dev.freshet.source.order.KafkaPartition;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.clients.admin.TopicDescription;
import org.jspecify.annotations.Nullable;

/** A stored {@link Cursor}. Its version stops a listener that has lost the partition from storing what another has stored. */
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
    private @Nullable Long watermark;
    private @Nullable Long retiredAt;
    private @Nullable Long schemaDroppedAt;
    private @Nullable UUID deletedKey;
    private long gapAt;
    private @Nullable Integer leaderEpoch;

    @Version
    private @Nullable Long version;

    protected KafkaCursor() {}

    public KafkaCursor(int sourceId, KafkaPartition partition, String topicId) {
        this.sourceId = sourceId;
        this.topic = partition.topic();
        this.kafkaPartition = partition.number();
        this.topicId = topicId;
    }

    KafkaPartition partition() {
        return new KafkaPartition(topic, kafkaPartition);
    }

    /** Returns whether the topic has been deleted and created again since this cursor was made. */
    boolean isOfDeletedTopic(@Nullable TopicDescription now) {
        return now != null
                && now.name().equals(topic)
                && !now.topicId().toString().equals(topicId);
    }

    Cursor toCursor() {
        return new Cursor(
                nextOffset,
                Position.ofStored(watermark),
                Position.ofStored(retiredAt),
                Position.ofStored(schemaDroppedAt),
                deletedKey,
                gapAt);
    }

    /** Returns the leader epoch under which the last stored record was written. */
    Optional<Integer> leaderEpoch() {
        return Optional.ofNullable(leaderEpoch);
    }

    void setLeaderEpoch(@Nullable Integer epoch) {
        leaderEpoch = epoch;
    }

    void copyFrom(Cursor cursor) {
        nextOffset = cursor.nextOffset();
        deletedKey = cursor.deletedKey();
        gapAt = cursor.gapAt();
        watermark = Position.toStored(cursor.watermark());
        retiredAt = Position.toStored(cursor.retiredAt());
        schemaDroppedAt = Position.toStored(cursor.schemaDroppedAt());
    }
}
