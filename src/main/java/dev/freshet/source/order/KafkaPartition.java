package dev.freshet.source.order;

/** A partition of a Kafka topic, as against one of a table. */
public record KafkaPartition(String topic, int number) {
    @Override
    public String toString() {
        return "topic " + topic + ", partition " + number;
    }
}
