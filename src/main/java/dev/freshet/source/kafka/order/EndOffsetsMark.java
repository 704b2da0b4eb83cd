package dev.freshet.source.kafka.order;

import dev.freshet.event.Position;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.Transaction;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells when everything that was in Kafka at some moment has been stored. It lives in memory: a publisher that starts anew sets a later mark, which is as good. */
public final class EndOffsetsMark {
    private final Duration grace;
    private final @Nullable String ignoredTopic;
    private @Nullable Object subject;
    private @Nullable Map<KafkaPartition, Long> ends;
    private long setAt;

    /** {@code grace} lets records that are on their way reach the brokers first. */
    public EndOffsetsMark(Duration grace, @Nullable String ignoredTopic) {
        this.grace = grace;
        this.ignoredTopic = ignoredTopic;
    }

    /**
     * Returns whether all that Kafka held when this subject was first asked about has been stored.
     *
     * @param beyond a partition that has brought a transaction's row past this position has nothing older left either
     */
    public boolean isPassed(Object about, @Nullable Position beyond, Facts facts) {
        return isPassed(about, beyond, topic -> !topic.equals(ignoredTopic), facts);
    }

    /** Returns whether all that these topics held when this subject was first asked about has been stored. */
    boolean isPassed(Object about, @Nullable Position beyond, Predicate<String> awaitedTopics, Facts facts) {
        if (!about.equals(subject)) {
            subject = about;
            ends = null;
            setAt = facts.nowMillis();
        }
        if (ends == null && facts.nowMillis() - setAt < grace.toMillis()) {
            return false;
        }
        ends = ends == null ? facts.ends(facts.partitions()) : ends;
        Map<KafkaPartition, Cursor> cursors = facts.cursors();
        return ends.entrySet().stream().allMatch(end -> {
            Cursor cursor = cursors.getOrDefault(end.getKey(), Cursor.START);
            return !awaitedTopics.test(end.getKey().topic())
                    || cursor.nextOffset() >= end.getValue()
                    || cursor.isPast(beyond);
        });
    }

    /**
     * Returns whether all that Kafka held when a transaction's END came has been stored. One mark serves all the transactions whose END had
     * come when it was set. {@code newest} is the last of those now. Where compaction has been, the only copy of a row may be a replay, behind
     * those of later transactions.
     */
    public boolean isPassedFor(Transaction transaction, Transaction newest, boolean compacted, Facts facts) {
        Position covered =
                subject instanceof Position set && !transaction.position().isAfter(new Position.Plain(set.value()))
                        ? set
                        : newest.position();
        return isPassed(covered, compacted ? Coverage.UNREACHED : transaction.position(), facts);
    }

    /** Returns what the mark was last set for. */
    public Optional<Object> subject() {
        return Optional.ofNullable(subject);
    }

    public void clear() {
        subject = null;
    }
}
