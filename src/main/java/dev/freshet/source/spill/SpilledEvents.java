package dev.freshet.source.spill;

import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Turn;
import dev.freshet.source.order.Unpublished;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;

/**
 * Answers an ordering's questions from the spill, and hands over the events that it selects. The source's id is written
 * into each statement, since a plan that was made for any source would not use the floors.
 */
@RequiredArgsConstructor
final class SpilledEvents implements Unpublished {
    private static final int FETCH_BYTES = 4 << 20;
    private static final int DELETED_AT_ONCE = 20_000;

    private final Spill spill;
    private final Database database;
    private final Source source;

    @Override
    public long drain(Selection selection, Consumer<SpilledEvent> consumer) {
        Sorted sorted = selection.accept(new Selecting(source));
        long longest = database.number("SELECT coalesce(max(octet_length(s.changes)), -1) FROM " + sorted.from());
        if (longest < 0) {
            return 0;
        }
        List<String> places = new ArrayList<>();
        AtomicLong count = new AtomicLong();
        database.stream(
                Spill.READ + sorted.from() + " ORDER BY " + sorted.order(),
                (int) Math.max(1, FETCH_BYTES / (longest + 400)),
                row -> {
                    places.add(row.getString(1));
                    count.incrementAndGet();
                    consumer.accept(spill.readEvent(row).toSpilledEvent());
                    if (places.size() == DELETED_AT_ONCE) {
                        spill.deleteRows(places);
                    }
                });
        spill.deleteRows(places);
        spill.notePublished(source, count.get());
        return count.get();
    }

    @Override
    public Optional<Turn> firstTurn() {
        return database.first(Spill.selectFirstTurn(source.id()), (row, number) -> new Turn(row.getLong(1)));
    }

    @Override
    public Optional<Turns> oldestTurns(Turn below, int most) {
        return database.sql("""
                        WITH first AS (SELECT turn, of_snapshot FROM freshet.spill WHERE %s AND turn < :below ORDER BY turn LIMIT :events),
                        taken AS (SELECT turn, bool_or(of_snapshot) AS of_snapshot FROM first GROUP BY turn ORDER BY turn LIMIT :turns)
                        SELECT max(turn), max(turn) < (SELECT max(turn) FROM first) OR (SELECT count(*) FROM first) = :events, bool_or(of_snapshot)
                        FROM taken HAVING count(*) > 0""".formatted(Spill.completeCondition(source.id())))
                .param("below", below.value())
                .param("events", Decision.EVENTS_AT_ONCE)
                .param("turns", most)
                .query((row, number) -> new Turns(new Turn(row.getLong(1)), row.getBoolean(2), row.getBoolean(3)))
                .optional();
    }

    @Override
    public Optional<Waiting> anyWaiting() {
        return database.first(
                "SELECT transaction_id, topic, kafka_partition, kafka_offset FROM freshet.spill WHERE "
                        + Spill.allWaitingCondition(source.id()) + " ORDER BY 1 LIMIT 1",
                (row, number) -> new Waiting(row.getString(1), Spill.readPlace(row, 2)));
    }

    @Override
    public List<Statement> statements(int most) {
        return database.query(
                """
                SELECT identity, min(position), min(ordinal), min(produced_at) FROM freshet.spill
                WHERE %s GROUP BY identity ORDER BY 4, 2, min(kafka_offset) LIMIT %s""".formatted(waitingStatements(source), most),
                (row, number) -> new Statement(row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4)));
    }

    /**
     * A SELECT of the id of each transaction with waiting events. It steps through the index from one to the next: the spill's
     * statistics are never current, and a plain join can then take quadratic time.
     */
    @Override
    public String waitingTransactions() {
        return """
                WITH RECURSIVE held (id) AS (
                    SELECT (%s)
                    UNION ALL
                    SELECT (SELECT transaction_id FROM freshet.spill WHERE %s AND transaction_id > id ORDER BY 1 LIMIT 1) FROM held WHERE id IS NOT NULL)
                TABLE held""".formatted(Spill.selectFirstTransaction(source.id()), Spill.waitingCondition(source));
    }

    @Override
    public List<Summary> summarize(List<Transaction> transactions, Function<Transaction, Set<String>> notAwaited) {
        List<Integer> numbers = new ArrayList<>();
        List<String> tables = new ArrayList<>();
        for (int at = 0; at < transactions.size(); at++) {
            for (String table : notAwaited.apply(transactions.get(at))) {
                numbers.add(at + 1);
                tables.add(Sql.storable(table));
            }
        }
        return database.sql("""
                        SELECT h.* FROM unnest(:ids::text[]) WITH ORDINALITY t (id, number), LATERAL (
                            SELECT count(*) FILTER (WHERE awaited), bool_or(mixed OR low <> high OR low < previous),
                            bool_or(low <> high) AND NOT bool_or(mixed), bool_or(low = previous), bool_or(removes_rows), max(high)
                            FROM (
                                SELECT min(identity::text) <> max(identity::text) AS mixed,
                                    min(position) AS low, max(position) AS high, lag(min(position)) OVER (ORDER BY ordinal) AS previous,
                                    bool_or(((t.number, collection) IN (SELECT * FROM unnest(:numbers::bigint[], :tables::text[]))) IS NOT TRUE) AS awaited,
                                    bool_or(removes_rows) AS removes_rows
                                FROM freshet.spill WHERE source_id = :source AND turn IS NULL AND transaction_id = t.id GROUP BY ordinal) o) h
                        ORDER BY t.number""")
                .param("ids", transactions.stream().map(Transaction::id).toArray(String[]::new))
                .param("numbers", numbers.toArray(Integer[]::new))
                .param("tables", tables.toArray(String[]::new))
                .param("source", source.id())
                .query((row, number) -> new Summary(
                        row.getLong(1),
                        row.getBoolean(2),
                        row.getBoolean(3),
                        row.getBoolean(4),
                        row.getBoolean(5),
                        Position.ofStored(row.getObject(6, Long.class))))
                .list();
    }

    /** A FROM clause with its WHERE, in which the spill is {@code s}, and the sort keys. */
    private record Sorted(String from, String order) {}

    private record Selecting(Source source) implements Selection.Visitor<Sorted> {
        @Override
        public Sorted arrived(Turn last) {
            return new Sorted(
                    "freshet.spill s WHERE %s AND s.turn <= %d"
                            .formatted(Spill.completeCondition(source.id()), last.value()),
                    "s.turn, s.ordinal");
        }

        @Override
        public Sorted committed(Turn last) {
            return new Sorted(
                    arrived(last).from(),
                    "s.turn, s.ordinal, CASE WHEN s.ordinal < " + Event.Order.DDL
                            + " THEN s.identity END, s.produced_at, s.kafka_offset");
        }

        @Override
        public Sorted transactions(List<Transaction> transactions) {
            return new Sorted(eventsOfTransactions(transactions), "t.number, s.ordinal, s.produced_at");
        }

        @Override
        public Sorted renumbered(Transaction transaction) {
            String run = "(SELECT count(*) FROM unnest(ARRAY%s::bigint[]) begun WHERE begun <= s.produced_at)"
                    .formatted(transaction.runsBegunAt());
            return new Sorted(eventsOfTransactions(List.of(transaction)), "s.position, " + run + ", s.ordinal");
        }

        @Override
        public Sorted leftovers(List<Transaction> published) {
            List<Long> ends = published.stream()
                    .map(each -> each.hasSourcePosition() ? each.position().value() : Long.MAX_VALUE)
                    .toList();
            return new Sorted(
                    eventsOfTransactions(published)
                            + " WHERE coalesce(s.position, 0) <= (ARRAY%s::bigint[])[t.number]".formatted(ends),
                    "t.number, s.position");
        }

        @Override
        public Sorted statements(List<String> identities) {
            return new Sorted(
                    "unnest(%s::uuid[]) WITH ORDINALITY t (id, number) JOIN (SELECT ctid, * FROM freshet.spill WHERE %s OFFSET 0) s ON s.identity = t.id"
                            .formatted(Sql.array(identities), waitingStatements(source)),
                    "t.number, s.produced_at");
        }

        /** Returns the FROM items for the waiting events of these transactions, numbered in the order given. */
        private String eventsOfTransactions(List<Transaction> transactions) {
            return "unnest(%s) WITH ORDINALITY t (id, number), LATERAL (SELECT ctid, * FROM freshet.spill WHERE %s AND transaction_id = t.id OFFSET 0) s"
                    .formatted(
                            Sql.array(transactions.stream().map(Transaction::id).toList()),
                            Spill.waitingCondition(source));
        }
    }

    /** Returns the SQL condition for the source's DDL statements of MySQL that wait in the spill. */
    private static String waitingStatements(Source source) {
        return Spill.waitingCondition(source) + " AND transaction_id = " + Sql.literal(Selection.Statements.WAITING);
    }
}
