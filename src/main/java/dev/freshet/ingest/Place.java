package dev.freshet.ingest;

import org.apache.kafka.common.TopicPartition;

/** Where a record is in Kafka. */
public record Place(String topic, int partition, long offset) {
    TopicPartition topicPartition() {
        return new TopicPartition(topic, partition);
    }

    @Override
    public String toString() {
        return "topic " + topic + ", partition " + partition + ", offset " + offset;
    }
}
