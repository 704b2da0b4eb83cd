package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.event.DoubtCode;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.client.Topics;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.time.Clock;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;

/** Goes on past records that Kafka no longer has. */
@PerSource(ChangeOrigin.KafkaTopics.class)
@RequiredArgsConstructor
final class LostRecords {
    private final Source source;
    private final SourceStore store;
    private final Database database;
    private final SourceStates states;
    private final DeadLetters deadLetters;
    private final Cursors cursors;
    private final Topics topics;
    private final SourceTopics sourceTopics;
    private final Clock clock;

    /** Returns whether the source has halted because records are gone from Kafka. */
    static boolean isLoss(Halt halt) {
        return halt.code() == ErrorCode.STREAM_BROKEN && !halt.stored() && halt.place() != null;
    }

    /**
     * Notes the topics in which a partition has no cursor yet and has lost its first records. Call this before a cursor is created. A source
     * whose tables can be loaded again has no need of those records, and an operator who skipped them has accepted the loss.
     */
    void noteExpiredStarts() {
        if (source.schemaOrigin().canBackfill()) {
            return;
        }
        Set<KafkaPartition> read = cursors.byPartition(source).keySet();
        List<KafkaPartition> unread = sourceTopics.partitions().stream()
                .filter(partition -> !read.contains(partition) && mayCarryRows(partition.topic()))
                .toList();
        List<String> expired = topics.beginningOffsets(unread).entrySet().stream()
                .filter(start -> start.getValue() > 0 && !deadLetters.hasGap(source, start.getKey()))
                .map(start -> start.getKey().topic())
                .sorted()
                .toList();
        if (!expired.isEmpty()) {
            changeProgress(progress -> {
                progress.setExpiredStarts(progress.expiredStarts().withTopics(expired, clock.millis()));
                MirrorWriter writer = store.writer();
                for (Mirror mirror : writer.mirrors()) {
                    if ((read.isEmpty() || mirror.hasLeaves())
                            && (mirror.loadedAt() != null || !writer.isEmpty(mirror))) {
                        // Its export may be older than the records that have expired, or they may be of one of its
                        // partitions.
                        writer.addDoubt(mirror, DoubtCode.START_EXPIRED.of(expired.get(0)));
                    } else {
                        writer.doubtIfEmpty(mirror);
                    }
                }
            });
        }
    }

    /** Halts the source. But if only records were lost, and the source's tables can be loaded again, it goes on without them. */
    void haltOrGoOn(Halt halt) {
        if (!source.schemaOrigin().canBackfill() || !isLoss(halt)) {
            states.halt(source, halt);
            return;
        }
        changeProgress(progress -> {
            states.lockExclusively(source);
            skipLostRecords(halt, progress);
        });
    }

    /** Notes the gap as a dead letter, and deletes the cursor, so that the partition is read from its beginning. The caller holds the source's lock. */
    void skipLostRecords(Halt halt, Progress progress) {
        KafkaPlace place = requireNonNull(halt.place());
        var topic = topics.describe(List.of(place.topic())).get(place.topic());
        deadLetters.addGap(source, halt);
        cursors.deleteAll(cursors.findBySourceId(source.id()).stream()
                .filter(cursor -> cursor.partition().equals(place.kafkaPartition()) || cursor.isOfDeletedTopic(topic))
                .toList());
        progress.acceptLostEvents();
    }

    /** Debezium's transaction topic and its heartbeat topic carry no rows. */
    private boolean mayCarryRows(String topic) {
        return !topic.equals(source.options().transactionTopic()) && !topic.startsWith("__debezium-heartbeat.");
    }

    /** Waits only briefly for the source's lock, since a listener must come back to poll. */
    private void changeProgress(Consumer<Progress> change) {
        database.transaction(() -> {
            database.execute("SET LOCAL lock_timeout = '5s'");
            store.changeProgress(change);
        });
    }
}
