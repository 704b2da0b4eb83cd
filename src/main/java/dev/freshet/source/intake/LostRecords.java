package dev.freshet.source.intake;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import org.springframework.stereotype.Component;

/** Goes on past records that Kafka no longer has. */
@Component
public final class LostRecords {
    private final Database database;
    private final Mirrors mirrors;
    private final SourceStates states;
    private final DeadLetters deadLetters;
    private final Cursors cursors;
    private final Topics topics;

    LostRecords(
            Database database,
            Mirrors mirrors,
            SourceStates states,
            DeadLetters deadLetters,
            Cursors cursors,
            Topics topics) {
        this.database = database;
        this.mirrors = mirrors;
        this.states = states;
        this.deadLetters = deadLetters;
        this.cursors = cursors;
        this.topics = topics;
    }

    public static boolean isLoss(Halt halt) {
        return halt.code() == ErrorCode.STREAM_BROKEN && !halt.stored() && halt.place() != null;
    }

    /** For a listener's halt. A source with a connection needs nobody's leave to go on, since it loads its tables again. */
    public void haltOrGoOn(Source source, Halt halt) {
        if (!source.isConnected() || !isLoss(halt)) {
            states.halt(source, halt);
            return;
        }
        database.transaction(() -> {
            database.execute("SET LOCAL lock_timeout = '5s'");
            mirrors.lockSource(source.id());
            Progress progress = states.locked(source).progress();
            giveUp(source, halt, progress);
            states.save(source, progress);
        });
    }

    /** Under the source's lock. A partition with no cursor is read from its beginning. */
    public void giveUp(Source source, Halt halt, Progress progress) {
        KafkaPlace place = requireNonNull(halt.place());
        var topic = topics.describe(List.of(place.topic())).get(place.topic());
        deadLetters.addGap(source, halt);
        cursors.deleteAll(cursors.findBySourceId(source.id()).stream()
                .filter(cursor -> cursor.partition().equals(place.kafkaPartition()) || cursor.isOfEarlier(topic))
                .toList());
        progress.acceptLostEvents();
    }
}
