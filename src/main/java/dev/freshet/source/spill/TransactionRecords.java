package dev.freshet.source.spill;

import dev.freshet.event.Position;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Transaction;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Stores what Debezium's transaction topic has said of each transaction. */
@Component
@RequiredArgsConstructor
public final class TransactionRecords {
    private static final StoredFormat<Transaction.Counts> COUNTS =
            StoredFormat.of("counts", 1, Transaction.Counts.class);

    /** With no position in its END, a replay is known only by its id. This many ids are kept, far more than a replay spans. */
    private static final int REMEMBERED_IDS = 1_000_000;

    /** The table's size changes fast, so the source's id stands in the text, and each statement is planned anew. */
    private static final String OF_SOURCE = "SELECT * FROM freshet.spill_transaction WHERE source_id = ";

    private final Database database;

    /** Reads and locks the records of these transactions, for a listener that is about to change them. */
    public Map<String, Transaction> lock(Source source, Collection<String> ids) {
        return ids.isEmpty()
                ? Map.of()
                : database
                        .query(
                                OF_SOURCE + source.id() + " AND transaction_id = ANY (" + Sql.array(ids)
                                        + ") FOR UPDATE",
                                TransactionRecords::read)
                        .stream()
                        .collect(Collectors.toMap(Transaction::id, Function.identity()));
    }

    public void store(Source source, Collection<Transaction> transactions) {
        if (transactions.isEmpty()) {
            return;
        }
        database.execute(
                """
                        INSERT INTO freshet.spill_transaction (source_id, transaction_id, begun_at, position, ended_at, from_source, counts, committed_at, repeated, last_change)
                        SELECT ?, id, begun_at::bigint[], position, ended_at, from_source, counts, committed_at, repeated, last_change
                        FROM unnest(?::text[], ?::text[], ?::bigint[], ?::bigint[], ?::boolean[], ?::text[], ?::bigint[], ?::boolean[], ?::bigint[])
                            given (id, begun_at, position, ended_at, from_source, counts, committed_at, repeated, last_change)
                        ON CONFLICT (source_id, transaction_id) DO UPDATE SET
                            (begun_at, position, ended_at, from_source, counts, committed_at, repeated, last_change, stored_at) = (excluded.begun_at,
                            excluded.position, excluded.ended_at, excluded.from_source, excluded.counts, excluded.committed_at, excluded.repeated, excluded.last_change, now())""",
                source.id(),
                transactions.stream().map(Transaction::id).toArray(String[]::new),
                transactions.stream()
                        .map(each -> "{" + Sql.list(each.begunAt(), String::valueOf) + "}")
                        .toArray(String[]::new),
                transactions.stream().map(each -> Position.toStored(each.end())).toArray(Long[]::new),
                transactions.stream().map(Transaction::endedAt).toArray(Long[]::new),
                transactions.stream().map(Transaction::hasSourcePosition).toArray(Boolean[]::new),
                transactions.stream().map(each -> COUNTS.write(each.counts())).toArray(String[]::new),
                transactions.stream().map(Transaction::committedAt).toArray(Long[]::new),
                transactions.stream().map(Transaction::repeated).toArray(Boolean[]::new),
                transactions.stream()
                        .map(each -> Position.toStored(each.lastChange()))
                        .toArray(Long[]::new));
    }

    /** Deletes the records of published transactions. One that a listener has found repeated meanwhile stays, since the rows of the repeat are on their way. */
    public void forget(Source source, List<Transaction> transactions) {
        if (!transactions.isEmpty()) {
            database.execute(
                    "DELETE FROM freshet.spill_transaction WHERE source_id = ? AND transaction_id = ANY (?::text[]) AND NOT repeated",
                    source.id(),
                    transactions.stream().map(Transaction::id).toArray(String[]::new));
        }
    }

    /** Deletes the records of published transactions that are too old for any replay to reach. */
    public void forgetOld(Source source, Position published) {
        database.sql("""
                        DELETE FROM freshet.spill_transaction
                        WHERE source_id = :source AND position <= :published AND from_source AND stored_at < now() - interval '7 days';
                        DELETE FROM freshet.spill_transaction WHERE source_id = :source AND NOT from_source AND position <= (
                            SELECT position FROM freshet.spill_transaction WHERE source_id = :source AND position <= :published
                            ORDER BY position DESC OFFSET :remembered LIMIT 1)""")
                .param("source", source.id())
                .param("published", published.value())
                .param("remembered", REMEMBERED_IDS)
                .update();
    }

    public void clear(int sourceId) {
        database.execute("DELETE FROM freshet.spill_transaction WHERE source_id = " + sourceId);
    }

    /** Reads the transactions that committed after a position, in the order of their commits. */
    public List<Transaction> endedAfter(Source source, @Nullable Position position, int most) {
        return database.query(
                OF_SOURCE
                        + source.id()
                        + " AND position > %d ORDER BY position LIMIT %d"
                                .formatted(position == null ? -1 : position.value(), most),
                TransactionRecords::read);
    }

    /** Reads the transactions that committed at or below a position, among the ids that the SELECT {@code among} gives. */
    public List<Transaction> endedUpTo(Source source, Position position, String among) {
        return database.query(
                Sql.of("""
                SELECT t.* FROM (${among}) ids (id), LATERAL (SELECT * FROM freshet.spill_transaction WHERE source_id = ${source} AND transaction_id = ids.id OFFSET 0) t
                WHERE t.position <= ${position} ORDER BY t.position LIMIT 50000""")
                        .with("among", among)
                        .with("source", source.id())
                        .with("position", position.value())
                        .text(),
                TransactionRecords::read);
    }

    /** Reads the transactions whose END has not come, from the one that began last. */
    public List<Transaction> withoutEnd(Source source) {
        return database.query(
                OF_SOURCE + source.id()
                        + " AND position IS NULL ORDER BY begun_at[cardinality(begun_at)] DESC LIMIT 50000",
                TransactionRecords::read);
    }

    /** Reads the transaction with the highest commit position. */
    public Optional<Transaction> lastEnded(Source source) {
        return database.first(
                OF_SOURCE + source.id() + " AND position IS NOT NULL ORDER BY position DESC LIMIT 1",
                TransactionRecords::read);
    }

    private static Transaction read(ResultSet row, int number) throws SQLException {
        Long end = row.getObject("position", Long.class);
        String counts = row.getString("counts");
        return new Transaction(
                row.getString("transaction_id"),
                List.of((Long[]) row.getArray("begun_at").getArray()),
                end == null ? null : row.getBoolean("from_source") ? new Position.Lsn(end) : new Position.Arrival(end),
                row.getLong("ended_at"),
                counts == null ? Transaction.Counts.NONE : COUNTS.read(counts),
                row.getLong("committed_at"),
                row.getBoolean("repeated"),
                Position.ofStored(row.getObject("last_change", Long.class)));
    }
}
