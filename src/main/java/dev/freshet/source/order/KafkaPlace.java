package dev.freshet.source.order;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Where a record is in Kafka. */
public record KafkaPlace(
        @JsonProperty("topic") String topic,
        @JsonProperty("partition") int partition,
        @JsonProperty("offset") long offset)
        implements Place {
    public KafkaPartition kafkaPartition() {
        return new KafkaPartition(topic, partition);
    }

    @Override
    public String toString() {
        return kafkaPartition() + ", offset " + offset;
    }
}
