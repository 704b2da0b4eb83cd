package dev.freshet.source.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.format.json.JsonInput;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.client.RawRecords;
import dev.freshet.source.order.KafkaPartition;
import dev.freshet.source.order.KafkaPlace;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The records that were passed over, each with its place and its cause. */
@Component
@RequiredArgsConstructor
public final class DeadLetters {
    /** A SELECT of the {@code source_id} of each that is not mended. */
    static final String OPEN = "SELECT source_id FROM freshet.dead_letter WHERE NOT mended";

    private static final int LISTED = 100;
    private static final int SHOWN_BYTES = 64 << 10;

    /**
     * A dead letter.
     *
     * @param record null where Kafka no longer had it, or where skipped columns could not be taken out of it
     * @param mended whether its table has been loaded since
     */
    public record Letter(
            long id,
            String topic,
            int partition,
            long offset,
            @Nullable String table,
            String code,
            String cause,
            @Nullable String record,
            boolean mended,
            Instant storedAt) {}

    private final Database database;
    private final RawRecords records;
    private final Limits limits;

    /** Makes a bad record a dead letter, if the source's options allow that. Returns the halt that remains, which is none if the record is passed over. */
    public Optional<Halt> deadLetterOrHalt(Source source, Halt halt, byte @Nullable [] record) {
        KafkaPlace place = requireNonNull(halt.place());
        boolean known = has(source, place);
        if (known || !ErrorPolicy.mayBecomeDeadLetter(source, halt)) {
            return known ? Optional.empty() : Optional.of(halt);
        }
        if (isFull(source)) {
            return Optional.of(new Halt(
                    ErrorCode.LIMIT_EXCEEDED,
                    "The source has %d dead letters (freshet.limits.dead-letters). Load their tables or acknowledge them, then resume. This record's fault: %s"
                            .formatted(limits.deadLetters(), halt.cause()),
                    place,
                    halt.table(),
                    halt.stored()));
        }
        add(source, halt, record == null ? records.fetch(place) : record);
        return Optional.empty();
    }

    /** Returns whether the record at this place is a dead letter already. */
    boolean has(Source source, KafkaPlace place) {
        return database.sql(
                        "SELECT EXISTS (SELECT FROM freshet.dead_letter WHERE source_id = ? AND topic = ? AND kafka_partition = ? AND kafka_offset = ?)")
                .params(source.id(), place.topic(), place.partition(), place.offset())
                .query(Boolean.class)
                .single();
    }

    /** Stores the record of a halt as a dead letter, with its text if Kafka still has that. */
    public void add(Source source, Halt halt) {
        add(source, halt, records.fetch(requireNonNull(halt.place())));
    }

    /** Stores a dead letter for records that are lost. Its offset is negative, so that no record of a new topic is taken for skipped. */
    public void addGap(Source source, Halt halt) {
        KafkaPlace from = requireNonNull(halt.place());
        add(
                source,
                Halt.ofStream(halt.message(), new KafkaPlace(from.topic(), from.partition(), -1 - from.offset())),
                null);
    }

    /** Returns whether lost records of this partition were skipped. */
    public boolean hasGap(Source source, KafkaPartition partition) {
        return database.number(
                        "SELECT count(*) FROM freshet.dead_letter WHERE source_id = ? AND topic = ? AND kafka_partition = ? AND kafka_offset < 0",
                        source.id(),
                        partition.topic(),
                        partition.number())
                > 0;
    }

    /** Returns whether the source has as many open dead letters as it may. The ids at the two ends of an index mostly spare the count. */
    private boolean isFull(Source source) {
        String open = "FROM freshet.dead_letter WHERE NOT mended AND source_id = " + source.id();
        return database.number("SELECT coalesce(max(id) - min(id) + 1, 0) " + open) >= limits.deadLetters()
                && database.number("SELECT count(*) " + open) >= limits.deadLetters();
    }

    /** Deletes the dead letters that were mended and are a week old. Until then, one also marks a record that is still to be passed over. */
    public void prune() {
        database.execute("DELETE FROM freshet.dead_letter WHERE mended AND stored_at < now() - interval '7 days'");
    }

    private void add(Source source, Halt halt, byte @Nullable [] record) {
        KafkaPlace place = requireNonNull(halt.place());
        database.execute(
                """
                INSERT INTO freshet.dead_letter (source_id, topic, kafka_partition, kafka_offset, table_name, code, cause, record)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING""",
                source.id(),
                place.topic(),
                place.partition(),
                place.offset(),
                halt.table() == null ? null : Sql.storable(halt.table()),
                halt.code().name(),
                halt.cause(),
                withoutSkippedColumns(source, record));
    }

    /** Lists a source's newest dead letters below an id. */
    public List<Letter> list(Source source, long before) {
        return list(source, "id < " + before);
    }

    private List<Letter> list(Source source, String condition) {
        return database.query(
                Sql.of("""
                SELECT id, topic, kafka_partition, kafka_offset, table_name, code, cause, substring(record FOR ${shown}), mended, stored_at
                FROM freshet.dead_letter WHERE source_id = ${source} AND ${condition} ORDER BY id DESC LIMIT ${listed}""")
                        .with("shown", SHOWN_BYTES)
                        .with("source", source.id())
                        .with("condition", condition)
                        .with("listed", LISTED)
                        .text(),
                (row, number) -> new Letter(
                        row.getLong(1),
                        row.getString(2),
                        row.getInt(3),
                        row.getLong(4),
                        row.getString(5),
                        row.getString(6),
                        row.getString(7),
                        toDisplayText(row.getBytes(8)),
                        row.getBoolean(9),
                        row.getObject(10, OffsetDateTime.class).toInstant()));
    }

    /** Marks a dead letter whose record the producer has sent again. */
    public void noteResent(Source source, KafkaPlace place) {
        database.execute(
                "UPDATE freshet.dead_letter SET resent = true WHERE source_id = ? AND topic = ? AND kafka_partition = ? AND kafka_offset = ?",
                source.id(),
                place.topic(),
                place.partition(),
                place.offset());
    }

    /** Returns the texts of the newest dead letters that are neither mended nor sent again, by their places. */
    public Map<KafkaPlace, String> openRecords(Source source) {
        Map<KafkaPlace, String> open = new HashMap<>();
        list(source, "NOT mended AND NOT resent AND record IS NOT NULL")
                .forEach(letter -> open.put(
                        new KafkaPlace(letter.topic(), letter.partition(), letter.offset()),
                        String.valueOf(letter.record())));
        return open;
    }

    /** Counts the dead letters that are not mended, for each table. Those whose table is not known are under "". */
    public Map<String, Long> countOpenByTable(int sourceId) {
        Map<String, Long> counts = new TreeMap<>();
        database.stream(
                "SELECT coalesce(table_name, ''), count(*) FROM freshet.dead_letter WHERE NOT mended AND source_id = ? GROUP BY 1",
                0,
                row -> counts.put(row.getString(1), row.getLong(2)),
                sourceId);
        return counts;
    }

    /** Marks the dead letters of one table, or of all, as put right, so that they warn no more. */
    public void markMended(Source source, @Nullable TableName table) {
        database.execute(
                "UPDATE freshet.dead_letter SET mended = true WHERE source_id = ? AND (?::text IS NULL OR table_name = ?)",
                source.id(),
                table == null ? null : table.toString(),
                table == null ? null : table.toString());
    }

    public void clear(int sourceId) {
        database.execute("DELETE FROM freshet.dead_letter WHERE source_id = ?", sourceId);
    }

    /** Fetches a record from Kafka as it may be shown, without the skipped columns. Returns null if Kafka no longer has it. */
    @Nullable
    public String fetchForDisplay(Source source, KafkaPlace place) {
        return toDisplayText(withoutSkippedColumns(source, records.fetch(place)));
    }

    private static @Nullable String toDisplayText(byte @Nullable [] record) {
        return record == null ? null : new String(record, 0, Math.min(record.length, SHOWN_BYTES), UTF_8);
    }

    /** Returns a record with the skipped columns' values taken out, or null if that cannot be done. */
    private static byte @Nullable [] withoutSkippedColumns(Source source, byte @Nullable [] record) {
        if (record == null || !source.tables().skipsAny()) {
            return record;
        } else if (!source.tables().only().isEmpty()) {
            // Nothing tells the columns that it leaves out from the record's other fields.
            return null;
        }
        Set<String> skipped = source.tables().skippedAnywhere();
        try {
            return JsonInput.read(record, json -> json.isObject() ? json.json(skipped) : "null")
                    .getBytes(UTF_8);
        } catch (FreshetException unreadable) {
            return null;
        }
    }
}
