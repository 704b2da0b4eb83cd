package dev.freshet.source.order;

import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.kafka.Topics;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tells when everything that was in Kafka at some moment has been stored. It lives in memory: a publisher that starts
 * anew sets a later fence, which is as good.
 */
public final class ReadMark {
    private final Source source;
    private final Topics topics;
    private final Cursors cursors;
    private @Nullable Object subject;
    private @Nullable Map<TopicPartition, Long> ends;
    private long setAt;

    public ReadMark(Source source, Topics topics, Cursors cursors) {
        this.source = source;
        this.topics = topics;
        this.cursors = cursors;
    }

    /**
     * The fence is set when a subject is first asked about.
     *
     * @param beyond a partition that has brought a transaction's row past this position has nothing older left either
     * @param grace how long to let records that are on their way reach the brokers first
     */
    boolean isPassed(Object about, long beyond, Duration grace) {
        if (!about.equals(subject)) {
            subject = about;
            ends = null;
            setAt = System.nanoTime();
        }
        if (ends == null) {
            if (System.nanoTime() - setAt < grace.toNanos()) {
                return false;
            }
            ends = topics.filledEnds(source);
        }
        Map<TopicPartition, KafkaCursor> stored = cursors.of(source);
        return ends.entrySet().stream().allMatch(end -> {
            KafkaCursor cursor = stored.get(end.getKey());
            return end.getKey().topic().equals(source.options().transactionTopic())
                    || (cursor != null && (cursor.nextOffset() >= end.getValue() || cursor.isPast(beyond)));
        });
    }

    void lift() {
        subject = null;
    }
}
