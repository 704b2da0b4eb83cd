package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Event;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.WireFormat;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.publish.Batch;
import dev.freshet.source.spill.Spill;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * For a stream in which each Kafka partition speaks for itself. An event is complete on arrival, unless it names a
 * freshet-json transaction: then it waits for the commit on its partition, and takes the commit's place in the order.
 */
public final class ArrivalOrder implements Ordering {
    private final Database database;
    private final Source source;
    private final Turns turns;
    private final Snapshots snapshots;

    public ArrivalOrder(Database database, Source source, Snapshots snapshots) {
        this.database = database;
        this.source = source;
        this.turns = new Turns(database, source);
        this.snapshots = snapshots;
    }

    @Override
    public void store(List<Received> events, Spill.Fragment fragment, Function<KafkaPlace, KafkaCursor> cursors) {
        boolean commits = source.options().format() == WireFormat.FRESHET_JSON;
        Set<String> spilled = commits ? spilledAmong(events) : new HashSet<>();
        Map<String, List<Received>> open = new LinkedHashMap<>();
        for (Received received : events) {
            if (received.event() instanceof Event.Changes changes) {
                String transaction = changes.order().transaction();
                if (commits && transaction != null) {
                    open.computeIfAbsent(key(received, transaction), key -> new ArrayList<>())
                            .add(received);
                } else {
                    fragment.add(withoutChangePosition(received, changes), fragment.turn(), 0, null);
                }
            } else if (ended(received) != null) {
                String key = requireNonNull(ended(received));
                Long turn = received.event() instanceof Event.Commit ? Long.valueOf(fragment.turn()) : null;
                if (spilled.remove(key)) {
                    end(key, turn);
                }
                List<Received> held = requireNonNullElse(open.remove(key), List.of());
                held.stream()
                        .filter(event -> turn != null)
                        .forEach(
                                event -> fragment.add(event, turn, event.place().offset(), null));
            }
        }
        open.forEach((key, held) ->
                held.forEach(event -> fragment.add(event, null, event.place().offset(), key)));
    }

    @Override
    public void release(Batch batch) {
        snapshots.finishIfRead(batch, () -> turns.releaseArrived(batch));
    }

    @Override
    public Optional<String> waitingFor(Progress progress) {
        return database
                .query(
                        """
                SELECT topic, kafka_partition, kafka_offset FROM freshet.spill WHERE source_id = %d AND turn IS NULL LIMIT 1""".formatted(source.id()),
                        (row, number) -> "the commit of the transaction with a record at "
                                + new KafkaPlace(row.getString(1), row.getInt(2), row.getLong(3)))
                .stream()
                .findFirst();
    }

    @Override
    public boolean needs(TopicPartition partition, Map<TopicPartition, KafkaCursor> cursors, Progress progress) {
        return !database.exists("SELECT FROM freshet.spill WHERE turn IS NOT NULL AND source_id = " + source.id());
    }

    /** Debezium's is the position of the change, which says nothing of when it was committed. */
    private Received withoutChangePosition(Received received, Event.Changes changes) {
        return source.options().format() == WireFormat.DEBEZIUM_JSON
                ? new Received(
                        new Event.Changes(changes.changes(), Event.Order.ARRIVAL),
                        received.place(),
                        received.producedAt())
                : received;
    }

    /** Of the transactions that end in this poll, those that began in an earlier one. */
    private Set<String> spilledAmong(List<Received> events) {
        String[] ended = events.stream()
                .map(ArrivalOrder::ended)
                .filter(Objects::nonNull)
                .toArray(String[]::new);
        return ended.length == 0
                ? new HashSet<>()
                : new HashSet<>(database.sql("""
                        SELECT id FROM unnest(?::text[]) id,
                        LATERAL (SELECT FROM freshet.spill WHERE source_id = ? AND turn IS NULL AND transaction_id = id LIMIT 1) held""")
                        .param(ended)
                        .param(source.id())
                        .query((row, number) -> row.getString(1))
                        .list());
    }

    private void end(String key, @Nullable Long turn) {
        database.sql((turn == null ? "DELETE FROM freshet.spill" : "UPDATE freshet.spill SET turn = " + turn)
                        + " WHERE source_id = ? AND turn IS NULL AND transaction_id = ?")
                .params(source.id(), key)
                .update();
    }

    private static @Nullable String ended(Received received) {
        if (received.event() instanceof Event.Commit commit) {
            return key(received, commit.transaction());
        }
        return received.event() instanceof Event.Abort abort ? key(received, abort.transaction()) : null;
    }

    private static String key(Received received, String transaction) {
        return Spill.transactionKey(
                received.place().topic() + "/" + received.place().partition() + "/" + transaction);
    }
}
