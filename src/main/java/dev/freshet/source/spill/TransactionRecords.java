package dev.freshet.source.spill;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Event;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.source.config.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What Debezium's transaction topic has said of each transaction that is not yet published, or that has been replayed. */
public record TransactionRecords(Database database, Source source) {
    /** With no position in its END, a replay is known only by its id. This many ids are kept, far more than a replay spans. */
    private static final int REMEMBERED_IDS = 1_000_000;

    private static final StoredFormat<Counts> COUNTS = StoredFormat.of("counts", 1, Counts.class);

    public record Counts(
            @JsonProperty("tables") Map<String, Long> tables,
            @JsonProperty("messages") long messages) {}

    /**
     * A transaction whose END has come.
     *
     * @param fromSource whether the position is the source's, rather than a number in the order of arrival
     * @param repeated whether its BEGIN or its END came more than once
     */
    public record Ended(
            String id, long position, boolean fromSource, Counts counts, long committedAt, boolean repeated) {}

    /** What one poll says of one transaction. */
    public static final class Entry {
        public final List<Long> begins = new ArrayList<>();
        public Event.@Nullable End end;
        public long position;
        public int ends;
    }

    /**
     * The first END counts: after a restart a second one may count only the rows that were sent again. An id whose END
     * has a higher position than the one remembered has been used again by the source.
     */
    public void note(Map<String, Entry> entries) {
        List<Entry> values = List.copyOf(entries.values());
        database.sql("""
                INSERT INTO freshet.spill_transaction AS t (source_id, transaction_id, begun_at, position, from_source, counts, committed_at, repeated)
                        SELECT ?, id, begun_at::bigint[], position, from_source, counts, committed_at, repeated
                        FROM unnest(?::text[], ?::text[], ?::bigint[], ?::boolean[], ?::text[], ?::bigint[], ?::boolean[])
                            n (id, begun_at, position, from_source, counts, committed_at, repeated)
                        ON CONFLICT (source_id, transaction_id) DO UPDATE SET
                            (begun_at, position, from_source, counts, committed_at, repeated, last_change, stored_at) = (
                    SELECT t.begun_at || excluded.begun_at,
                           CASE WHEN renewed THEN excluded.position ELSE t.position END,
                           CASE WHEN renewed THEN excluded.from_source ELSE t.from_source END,
                           CASE WHEN renewed THEN excluded.counts ELSE t.counts END,
                                CASE WHEN renewed THEN excluded.committed_at ELSE t.committed_at END,
                           t.repeated OR excluded.repeated OR t.position IS NOT NULL OR cardinality(t.begun_at || excluded.begun_at) > 1,
                           CASE WHEN NOT renewed THEN t.last_change END,
                           now()
                    FROM (SELECT t.position IS NULL OR coalesce(t.from_source AND excluded.position > t.position + 2 ^ 32, false) AS renewed) r)""")
                .param(source.id())
                .param(entries.keySet().toArray(String[]::new))
                .param(values.stream()
                        .map(entry -> entry.begins.toString().replace('[', '{').replace(']', '}'))
                        .toArray(String[]::new))
                .param(values.stream()
                        .map(entry -> entry.end == null ? null : entry.position)
                        .toArray(Long[]::new))
                .param(values.stream()
                        .map(entry -> entry.end != null && entry.end.position() != null)
                        .toArray(Boolean[]::new))
                .param(values.stream()
                        .map(entry -> entry.end == null
                                ? null
                                : COUNTS.write(new Counts(entry.end.tables(), entry.end.messages())))
                        .toArray(String[]::new))
                .param(values.stream()
                        .map(entry -> entry.end == null ? 0L : requireNonNullElse(entry.end.committedAt(), 0L))
                        .toArray(Long[]::new))
                .param(values.stream()
                        .map(entry -> entry.ends > 1 || entry.begins.size() > 1)
                        .toArray(Boolean[]::new))
                .update();
    }

    public List<Ended> after(@Nullable Long published, int limit) {
        return database.query(
                """
                SELECT transaction_id, position, from_source, counts, committed_at, repeated FROM freshet.spill_transaction
                WHERE source_id = %d AND position > %d ORDER BY position LIMIT %d""".formatted(source.id(), requireNonNullElse(published, -1L), limit),
                (row, number) -> new Ended(
                        row.getString(1),
                        row.getLong(2),
                        row.getBoolean(3),
                        COUNTS.read(row.getString(4)),
                        row.getLong(5),
                        row.getBoolean(6)));
    }

    /** A repeated one stays, since more copies of its rows may be on their way; and so does one that did not wait for all its rows. */
    public void published(long above, long upTo, List<Ended> awaitingRows) {
        database.sql("""
            DELETE FROM freshet.spill_transaction
            WHERE source_id = ? AND position > ? AND position <= ? AND from_source AND NOT repeated AND transaction_id <> ALL (?::text[])""")
                .params(source.id(), above, upTo)
                .param(awaitingRows.stream().map(Ended::id).toArray(String[]::new))
                .update();
    }

    /** Notes the last row of a transaction whose numbering cannot be trusted, so that a row that comes too late is seen. */
    public void noteLastChange(Ended transaction) {
        database.sql("""
                UPDATE freshet.spill_transaction t SET last_change = (
                    SELECT coalesce(max(position), 0) FROM freshet.spill s WHERE s.source_id = t.source_id AND turn IS NULL AND s.transaction_id = t.transaction_id)
                WHERE source_id = ? AND transaction_id = ? AND from_source""").params(source.id(), transaction.id()).update();
    }

    /**
     * The rows of published transactions, which would otherwise wait for ever. It steps through the index from one
     * transaction to the next: the spill's statistics are never current, and a plain join can then take quadratic time.
     */
    public Spill.Selection replayed(long published, long committedAt) {
        String waiting = "freshet.spill WHERE source_id = " + source.id() + " AND turn IS NULL";
        String from = """
                (WITH RECURSIVE held (id) AS (
                   SELECT (SELECT transaction_id FROM %1$s ORDER BY 1 LIMIT 1)
                   UNION ALL SELECT (SELECT transaction_id FROM %1$s AND transaction_id > id ORDER BY 1 LIMIT 1) FROM held WHERE id IS NOT NULL)
                 TABLE held) held,
                LATERAL (SELECT * FROM freshet.spill_transaction WHERE source_id = %2$d AND transaction_id = held.id OFFSET 0) t,
                LATERAL (SELECT ctid, * FROM %1$s AND transaction_id = t.transaction_id OFFSET 0) s
                WHERE t.position <= %3$d AND (NOT t.from_source OR coalesce(s.position, 0) <= t.position)""".formatted(waiting, source.id(), published);
        return new Spill.Selection(
                from,
                "0::bigint",
                "t.position",
                "coalesce(s.position <= t.last_change, true) AND t.committed_at <= " + committedAt,
                "t.position, s.position");
    }

    public void forgetOld(long published) {
        database.execute("""
                DELETE FROM freshet.spill_transaction WHERE source_id = %1$d AND position <= %2$d AND from_source AND stored_at < now() - interval '7 days';
                DELETE FROM freshet.spill_transaction WHERE source_id = %1$d AND NOT from_source AND position <= (
                    SELECT position FROM freshet.spill_transaction WHERE source_id = %1$d AND position <= %2$d ORDER BY position DESC OFFSET %3$d LIMIT 1)""".formatted(source.id(), published, REMEMBERED_IDS));
    }

    /** An END was skipped: the transaction that had begun is released with whatever rows it has. */
    public void endOpen(@Nullable Long published) {
        database.execute("""
                UPDATE freshet.spill_transaction t SET counts = %2$s, repeated = true, from_source = true, position = 1 + greatest(
                    %3$d,
                    (SELECT max(position) FROM freshet.spill_transaction WHERE source_id = %1$d),
                    (SELECT max(position) FROM freshet.spill s WHERE source_id = %1$d AND turn IS NULL AND s.transaction_id = t.transaction_id))
                WHERE source_id = %1$d AND transaction_id = (
                    SELECT transaction_id FROM freshet.spill_transaction WHERE source_id = %1$d AND position IS NULL
                    ORDER BY begun_at[cardinality(begun_at)] DESC LIMIT 1)""".formatted(
                source.id(), Sql.literal(COUNTS.write(new Counts(Map.of(), 0))), requireNonNullElse(published, 0L)));
    }
}
