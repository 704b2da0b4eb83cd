package dev.freshet.source.spill;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.spill.TransactionRecords.Ended;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** The spill's rows of Debezium transactions: how many there are, their order, and which are copies. */
public record TransactionRows(Database database, Source source) {
    /**
     * What the spill holds of a transaction.
     *
     * @param events those that it waits for. A row of a table that has been loaded must not stand in for one of another table.
     */
    public record Held(long events, boolean renumbered, boolean removesRows) {}

    public List<Held> held(List<Ended> transactions, Function<Ended, Set<String>> notAwaited) {
        List<Integer> numbers = new ArrayList<>();
        List<String> collections = new ArrayList<>();
        for (int at = 0; at < transactions.size(); at++) {
            for (String collection : notAwaited.apply(transactions.get(at))) {
                numbers.add(at + 1);
                collections.add(Sql.storable(collection));
            }
        }
        return transactions.isEmpty()
                ? List.of()
                : database.sql("""
                SELECT h.* FROM unnest(?::text[]) WITH ORDINALITY t (id, number), LATERAL (
                    SELECT count(*) FILTER (WHERE NOT coalesce((t.number, collection) IN (SELECT * FROM unnest(?::bigint[], ?::text[])), false)),
                                        coalesce(bool_or(mixed), false), coalesce(bool_or(removes_rows), false) FROM (
                        SELECT min(identity::text) <> max(identity::text) OR min(position) <> max(position)
                                   OR min(position) < lag(min(position)) OVER (ORDER BY ordinal) AS mixed,
                                            min(collection) AS collection, bool_or(removes_rows) AS removes_rows
                        FROM freshet.spill WHERE source_id = ? AND turn IS NULL AND transaction_id = t.id GROUP BY ordinal) o) h
                ORDER BY t.number""")
                        .param(transactions.stream().map(Ended::id).toArray(String[]::new))
                        .param(numbers.toArray(Integer[]::new))
                        .param(collections.toArray(String[]::new))
                        .param(source.id())
                        .query((row, number) -> new Held(row.getLong(1), row.getBoolean(2), row.getBoolean(3)))
                        .list();
    }

    public Spill.Selection byNumber(long above, long upTo) {
        return new Spill.Selection(
                from(above, upTo),
                "t.position",
                "CASE WHEN t.from_source THEN t.position ELSE s.position END",
                "coalesce(lag(s.ordinal) OVER (PARTITION BY t.position ORDER BY s.ordinal) = s.ordinal, false)",
                "t.position, s.ordinal");
    }

    /**
     * Identical rows of one COPY share a position. Each run of the connector sent some of those copies, and the run that
     * sent most sent them all; the time at which a row was produced tells its run.
     */
    public Spill.Selection byContent(long above, long upTo) {
        String from = """
                (SELECT *, row_number() OVER (PARTITION BY position, identity, nth ORDER BY run, ordinal) > 1 AS copy FROM (
                    SELECT *, dense_rank() OVER (PARTITION BY position, identity, run ORDER BY ordinal) AS nth FROM (
                        SELECT s.*, t.position AS commit_position, t.from_source,
                               (SELECT count(*) FROM unnest(t.begun_at) begun WHERE begun <= s.produced_at) AS run
                        FROM %s) runs) numbered) s""".formatted(from(above, upTo));
        return new Spill.Selection(
                from,
                "s.commit_position",
                "CASE WHEN s.from_source THEN s.commit_position ELSE s.position END",
                "s.copy",
                "s.position, s.run, s.ordinal");
    }

    private String from(long above, long upTo) {
        return """
                freshet.spill_transaction t, LATERAL (
                    SELECT ctid, ordinal, position, kafka_offset, produced_at, kafka_partition, identity, topic, changes
                    FROM freshet.spill WHERE source_id = t.source_id AND turn IS NULL AND transaction_id = t.transaction_id OFFSET 0) s
                WHERE t.source_id = %d AND t.position > %d AND t.position <= %d""".formatted(source.id(), above, upTo);
    }
}
