package dev.freshet.source.kafka;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes of one poll. The consumer bounds only what it fetches, and compressed records can be a thousand times
 * that. Past the budget a record's value is not kept, and the consumer goes back to it. Runs on the consumer's thread.
 */
final class PollBudget implements Deserializer<byte[]> {
    private static final int BYTES = 12 << 20;
    private static final byte[] LATER = new byte[0];

    private long spent;

    /** Passes a record's value through while the poll is within its budget, and replaces it with a placeholder after that. */
    @Override
    public byte @Nullable [] deserialize(String topic, byte @Nullable [] value) {
        if (value == null) {
            return null;
        }
        // The first always gets in, whatever its size.
        boolean first = spent == 0;
        spent += value.length;
        return first || spent <= BYTES ? value : LATER;
    }

    /** Returns the records that were within the budget, and moves the consumer back to the first of the others in each partition. */
    List<ConsumerRecord<byte[], byte[]>> keepWithinBudget(
            List<ConsumerRecord<byte[], byte[]>> records, Consumer<?, ?> consumer) {
        spent = 0;
        Map<TopicPartition, Long> later = new HashMap<>();
        List<ConsumerRecord<byte[], byte[]>> admitted = new ArrayList<>(records.size());
        for (ConsumerRecord<byte[], byte[]> record : records) {
            TopicPartition partition = new TopicPartition(record.topic(), record.partition());
            if (record.value() == LATER) {
                later.putIfAbsent(partition, record.offset());
            } else if (later.isEmpty() || !later.containsKey(partition)) {
                admitted.add(record);
            }
        }
        later.forEach(consumer::seek);
        return admitted;
    }
}
