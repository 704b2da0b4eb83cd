package dev.freshet.source.order;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.kafka.KafkaCursor;
import dev.freshet.source.kafka.Topics;
import dev.freshet.source.publish.Batch;
import dev.freshet.source.spill.Spill;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;

/**
 * For TiCDC. A commit is complete once every Kafka partition's watermark has passed it. Within one commitTs, duplicates
 * go, and then come the deletes, the updates, the inserts that key changes deferred, and last the DDL.
 */
public final class Watermarks implements Ordering {
    private static final String NO_ROW_KEYS =
            "The table has no key and its rows carry no _tidb.rowkey, so a replay by TiCDC would double rows. "
                    + "Set the changefeed's output-row-key.";
    /** Copies of a row come to lie side by side. DDL keeps the order in which it was sent. */
    private static final String ORDER = "s.turn, s.ordinal, CASE WHEN s.ordinal < " + Event.Order.DDL
            + " THEN s.identity END, s.produced_at, s.kafka_offset";

    private final Source source;
    private final Topics topics;
    private final Cursors cursors;
    private final Database database;
    private final Turns turns;

    public Watermarks(Database database, Source source, Topics topics, Cursors cursors) {
        this.database = database;
        this.source = source;
        this.topics = topics;
        this.cursors = cursors;
        this.turns = new Turns(database, source);
    }

    @Override
    public void check(List<Event> events) {
        if (events.stream()
                .anyMatch(event -> event instanceof Event.Changes changes
                        && changes.order().position() == null)) {
            throw JsonInput.bad(
                    "The record has no _tidb.commitTs. Set the changefeed's enable-tidb-extension, or take watermarks off the source");
        }
    }

    @Override
    public void store(List<Received> events, Spill.Fragment fragment, Function<KafkaPlace, KafkaCursor> cursorOf) {
        for (Received received : events) {
            KafkaCursor cursor = cursorOf.apply(received.place());
            if (received.event() instanceof Event.Watermark watermark) {
                cursor.mark(watermark.position());
            } else if (received.event() instanceof Event.TableGone gone && !cursor.isPast(gone.position())) {
                if (gone.anyTopic()) {
                    cursor.dropSchema(gone.position());
                } else {
                    cursor.retire(gone.position());
                }
            } else if (received.event() instanceof Event.Changes changes) {
                long commit = requireNonNull(changes.order().position());
                // Only the watermark tells a replay. CommitTs goes back and forth in a partition even without one.
                if (!cursor.isPast(commit)) {
                    fragment.add(received, commit, changes.order().ordinal(), null);
                }
                if (cursor.retiredAt() != null && commit > cursor.retiredAt()) {
                    cursor.retire(null);
                }
            }
        }
    }

    @Override
    public void release(Batch batch) {
        long published = requireNonNullElse(batch.progress().published(), -1L);
        Map<TopicPartition, KafkaCursor> stored = cursors.of(source);
        if (stored.values().stream().noneMatch(cursor -> cursor.isPast(published))) {
            return;
        }
        long below = Math.max(
                published + 1,
                awaited(stored).stream()
                        .mapToLong(partition -> watermark(stored, partition))
                        .min()
                        .orElse(0));
        Optional<Turns.Range> range = turns.next(below, batch);
        range.ifPresent(found -> apply(found, published, retired(stored), batch));
        boolean more = range.isPresent() && range.get().more();
        long reached = Math.max(published, more ? range.get().last() : below - 1);
        batch.progress(batch.progress().at(reached < 0 ? null : reached));
        batch.more(more);
    }

    @Override
    public Optional<String> waitingFor(Progress progress) {
        long oldest = oldest();
        Map<TopicPartition, KafkaCursor> stored = cursors.of(source);
        List<String> behind = awaited(stored).stream()
                .filter(partition -> watermark(stored, partition) <= oldest)
                .map(partition -> "topic " + partition.topic() + ", partition " + partition.partition())
                .toList();
        return behind.isEmpty()
                ? Optional.empty()
                : Optional.of("a watermark past " + oldest + " on " + String.join("; ", behind));
    }

    @Override
    public boolean needs(TopicPartition partition, Map<TopicPartition, KafkaCursor> stored, Progress progress) {
        return watermark(stored, partition) <= oldest();
    }

    private void apply(Turns.Range range, long published, Map<String, Long> retired, Batch batch) {
        Set<TableName> unidentified = new TreeSet<>();
        Set<String> seen = new HashSet<>();
        batch.apply(new Spill.Selection(turns.from(range), "s.turn", "s.turn", "false", ORDER), (row, event) -> {
            if (row.unit() <= published) {
                if (row.unit() <= retired.getOrDefault(row.place().topic(), -1L)) {
                    return false;
                }
                throw new FreshetException(
                        ErrorCode.STREAM_BROKEN,
                        "The record's commitTs %d is below the published %d, and its partition's watermark had not passed it, so it is no replay. Load the table."
                                .formatted(row.unit(), published));
            }
            if (row.identity() == null) {
                event.changes().stream()
                        .filter(change -> change instanceof RowChange changed
                                && List.of().equals(changed.shape().key()))
                        .forEach(change -> unidentified.add(change.table()));
                return true;
            }
            String identity = row.unit() + row.identity();
            if (row.ordinal() < Event.Order.DDL && !seen.contains(identity)) {
                seen.clear();
            }
            return seen.add(identity);
        });
        unidentified.forEach(table -> batch.writer().warnIfKeyless(table, NO_ROW_KEYS));
    }

    /**
     * Asked after the cursors were read, since a new topic or partition may hold earlier rows. A dropped table's topic gets
     * no more watermarks; it is not waited for while all of it is read.
     */
    private List<TopicPartition> awaited(Map<TopicPartition, KafkaCursor> stored) {
        List<TopicPartition> all = topics.partitions(source);
        Set<String> retired = retired(stored).keySet();
        Map<TopicPartition, Long> ends = topics.ends(all.stream()
                .filter(partition -> retired.contains(partition.topic()))
                .toList());
        List<TopicPartition> awaited = all.stream()
                .filter(partition -> !ends.containsKey(partition)
                        || !stored.containsKey(partition)
                        || requireNonNull(stored.get(partition)).nextOffset() < ends.get(partition))
                .toList();
        return all.size() == ends.size() ? all : awaited;
    }

    private static Map<String, Long> retired(Map<TopicPartition, KafkaCursor> stored) {
        Map<String, Long> retired = new HashMap<>();
        stored.forEach((partition, cursor) -> Optional.ofNullable(cursor.retiredAt())
                .ifPresent(at -> retired.merge(partition.topic(), at, Math::max)));
        // The topics of a dropped database are those whose watermarks stop there.
        long dropped = stored.values().stream()
                .mapToLong(KafkaCursor::schemaDroppedAt)
                .max()
                .orElse(-1);
        stored.forEach((partition, cursor) -> {
            if (cursor.watermark() != null && !cursor.isPast(dropped)) {
                retired.merge(partition.topic(), dropped, Math::max);
            }
        });
        return retired;
    }

    private static long watermark(Map<TopicPartition, KafkaCursor> stored, TopicPartition partition) {
        KafkaCursor cursor = stored.get(partition);
        return cursor == null ? 0 : requireNonNullElse(cursor.watermark(), 0L);
    }

    private long oldest() {
        return database.number(
                "SELECT min(turn) FROM freshet.spill WHERE turn IS NOT NULL AND source_id = " + source.id());
    }
}
