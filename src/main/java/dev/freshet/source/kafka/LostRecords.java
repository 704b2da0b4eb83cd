package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.client.Topics;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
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

    /** Returns whether the source has halted because records are gone from Kafka. */
    static boolean isLoss(Halt halt) {
        return halt.code() == ErrorCode.STREAM_BROKEN && !halt.stored() && halt.place() != null;
    }

    /** Halts the source. But if only records were lost, and the source's tables can be loaded again, it goes on without them. */
    void haltOrGoOn(Halt halt) {
        if (!source.schemaOrigin().canBackfill() || !isLoss(halt)) {
            states.halt(source, halt);
            return;
        }
        database.transaction(() -> {
            database.execute("SET LOCAL lock_timeout = '5s'");
            store.changeProgress(progress -> {
                states.lockExclusively(source);
                skipLostRecords(halt, progress);
            });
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
}
