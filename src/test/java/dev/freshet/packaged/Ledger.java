package dev.freshet.packaged;

import dev.freshet.rig.Db;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A plain and a partitioned table, which several writers change at once. What a writer's n-th transaction does depends only on the seed,
 * the writer and n, and the transactions of different writers commute. So the tables' rows follow from their <em>position</em>: how many
 * transactions each writer has committed. Each view shows its own position, which tells every row that it must have.
 */
final class Ledger {
    static final int WRITERS = 4;

    private static final int ACCOUNTS = 300;
    private static final int DAYS = 3;

    /** A transfer moves to another partition so many transactions after it was made. */
    private static final int MOVES_AFTER = 3;

    private static final int GOES_AFTER = 20;

    /** {@code position} selects each writer's n from the view's rows, for which {@code shown} stands. */
    record View(String name, String options, String query, String position) {}

    private static final String BY_DAY = "partitionBy: 'day', onBarrier: 'REBUILD'";
    private static final String LATEST = "SELECT writer, max(n) FROM shown GROUP BY 1";
    private static final View TURNOVER = new View(
            "turnover",
            BY_DAY,
            "SELECT day, writer, count(*), sum(amount), max(n) AS n FROM ledger.transfers GROUP BY 1, 2",
            LATEST);

    /** In the order in which they can be made. No index serves the join's lookup of transfers. */
    static final List<View> VIEWS = List.of(
            new View(
                    "branches",
                    "",
                    "SELECT branch, count(*), sum(balance), min(balance) FROM ledger.accounts GROUP BY 1",
                    "SELECT -branch, sum::int FROM shown WHERE branch < 0"),
            new View(
                    "balances",
                    "",
                    "SELECT id, balance FROM ledger.accounts WHERE balance <> 1000 OR id < 0",
                    "SELECT -id, balance::int FROM shown WHERE id < 0"),
            TURNOVER,
            new View(
                    "payers",
                    BY_DAY,
                    "SELECT t.day, t.writer, t.n, a.balance FROM ledger.transfers t JOIN ledger.accounts a ON a.id = t.payer",
                    LATEST),
            new View("writers", "", "SELECT writer, sum(sum), max(n) AS n FROM views.turnover t GROUP BY 1", LATEST));

    /** The account with a writer's number as its negative id counts that writer's transactions. */
    static final String POSITION =
            "SELECT string_agg(balance::text, ' ' ORDER BY id DESC) FROM ledger.accounts WHERE id < 0";

    /** The tables' rows at the position that the common table {@code reached} has. */
    private static final String TABLES = """
            accounts AS (
                SELECT id, id %% 7 AS branch, 1000 + coalesce(sum(change), 0) AS balance
                FROM generate_series(0, %1$d - 1) id LEFT JOIN (
                    SELECT side.* FROM reached, generate_series(1, last) n, ledger.planned(writer, n) p,
                        LATERAL (VALUES (payer, -amount), (payee, amount)) side (id, change)) changes USING (id)
                GROUP BY id
                UNION ALL SELECT -writer, -writer, last FROM reached),
            transfers AS (
                SELECT writer, n, (day + (n <= last - %3$d)::int) %% %2$d AS day, payer, amount
                FROM reached, generate_series(last - %4$d + 1, last) n, ledger.planned(writer, n) p)
            """.formatted(ACCOUNTS, DAYS, MOVES_AFTER, GOES_AFTER);

    private Ledger() {}

    static void create(Db db, long seed) {
        db.execute("""
                CREATE SCHEMA ledger;
                CREATE FUNCTION ledger.planned(writer int, n int) RETURNS TABLE (payer int, payee int, amount int, day int)
                    IMMUTABLE LANGUAGE sql AS $$
                    SELECT h %% %1$d, h / 1000 %% %1$d, 1 + h %% 97, h / 7 %% %2$d
                    FROM (SELECT (hashint4extended(n * 16 + writer, %3$d) & 2147483647)::int) hashed (h) $$;
                CREATE TABLE ledger.accounts (id int PRIMARY KEY, branch int, balance bigint);
                CREATE TABLE ledger.transfers (writer int, n int, day int, payer int, amount int) PARTITION BY RANGE (day)""".formatted(ACCOUNTS, DAYS, seed));
        IntStream.range(0, DAYS).forEach(day -> db.execute(addDay(day)));
        Stream.of("accounts", "transfers")
                .forEach(table -> db.execute(
                        "WITH reached (writer, last) AS (SELECT generate_series(1, %d), 0), %s INSERT INTO ledger.%3$s TABLE %3$s"
                                .formatted(WRITERS, TABLES, table)));
    }

    /**
     * The statements of a writer's next transaction. It locks accounts in the order of their ids, and the partitioned table before a
     * partition, so that no deadlock is the application's own. Some work is in a savepoint, and some in one that is rolled back.
     */
    static List<String> next(Db db, int writer, Random random) {
        long n = 1 + db.number("SELECT balance FROM ledger.accounts WHERE id = -" + writer);
        String planned = "ledger.planned(%d, %d) p".formatted(writer, n);
        String own = " WHERE writer = " + writer;
        List<String> steps = new ArrayList<>(List.of(
                "UPDATE ledger.accounts SET balance = balance - amount FROM " + planned + " WHERE id = payer",
                "UPDATE ledger.transfers SET day = (day + 1) % " + DAYS + own + " AND n = " + (n - MOVES_AFTER),
                "INSERT INTO ledger.%s SELECT %d, %d, day, payer, amount FROM %s"
                        .formatted(
                                random.nextBoolean() ? "transfers" : "day_" + db.number("SELECT day FROM " + planned),
                                writer,
                                n,
                                planned),
                "DELETE FROM ledger.transfers" + own + " AND n = " + (n - GOES_AFTER),
                "UPDATE ledger.accounts SET balance = balance + amount FROM " + planned + " WHERE id = payee",
                "UPDATE ledger.accounts SET balance = " + n + " WHERE id = -" + writer));
        int kept = random.nextInt(steps.size());
        steps.set(kept, "SAVEPOINT kept; " + steps.get(kept) + (random.nextBoolean() ? "; RELEASE kept" : ""));
        steps.add(
                random.nextInt(steps.size() + 1),
                "SAVEPOINT undone; UPDATE ledger.accounts SET balance = -7 WHERE id = -%d; DELETE FROM ledger.transfers%s; ROLLBACK TO undone"
                        .formatted(writer, own));
        steps.add(
                0,
                "SELECT FROM ledger.accounts a, " + planned
                        + " WHERE id IN (payer, payee) ORDER BY id FOR UPDATE OF a");
        return steps;
    }

    /** One transaction that truncates or drops a partition, and puts the same rows back. */
    static String refill(Random random) {
        int day = random.nextInt(DAYS);
        String partition = "ledger.day_" + day;
        return "BEGIN; LOCK ledger.transfers; CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE %s; %s; INSERT INTO ledger.transfers TABLE kept; COMMIT"
                .formatted(
                        partition,
                        random.nextBoolean()
                                ? "TRUNCATE " + partition
                                : "DROP TABLE " + partition + "; " + addDay(day));
    }

    /** One SELECT of three lines: the position that the view shows, its rows, and the rows of its query at that position. */
    static String check(View view) {
        return """
                WITH shown AS (TABLE views.%s), reached (writer, last) AS (%s), %s
                SELECT unnest(ARRAY[
                    (SELECT string_agg(last::text, ' ' ORDER BY writer) FROM reached),
                    (SELECT string_agg(r::text, ' ' ORDER BY r::text) FROM shown r),
                    (SELECT string_agg(r::text, ' ' ORDER BY r::text) FROM (%s) r)])""".formatted(
                        view.name(), view.position(), TABLES, onTables(view).replace("ledger.", ""));
    }

    /** A view's query, with other views written out. */
    static String onTables(View view) {
        return view.query().replace("views.turnover", "(" + TURNOVER.query() + ")");
    }

    private static String addDay(int day) {
        return "CREATE TABLE ledger.day_%1$d PARTITION OF ledger.transfers FOR VALUES FROM (%1$d) TO (%2$d)"
                .formatted(day, day + 1);
    }
}
