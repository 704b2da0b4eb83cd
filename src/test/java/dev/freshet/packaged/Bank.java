package dev.freshet.packaged;

import static java.util.stream.Collectors.joining;

import dev.freshet.rig.Db;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A source whose transfers keep the total of all balances, with DDL, large transactions and a table with no key. It remembers what each view's query gave at each commit. */
final class Bank {
    static final int ACCOUNTS = 4_000;
    static final long TOTAL = 1_000L * ACCOUNTS;

    /** In the order in which they can be made. The view {@code branches} stands for its query in the last. */
    static final List<Map.Entry<String, String>> VIEWS = List.of(
            Map.entry("total", "SELECT sum(balance) AS total FROM bank.accounts"),
            Map.entry(
                    "branches",
                    "SELECT branch, sum(balance) AS total, min(balance) FROM bank.accounts GROUP BY branch"),
            Map.entry(
                    "turnover",
                    "SELECT t.day, a.branch, count(*), sum(t.amount) FROM bank.transfers t JOIN bank.accounts a ON a.id = t.payer GROUP BY 1, 2"),
            Map.entry("stamps", "SELECT n, count(*) FROM bank.stamps GROUP BY n"),
            Map.entry(
                    "all_three",
                    "SELECT (SELECT sum(balance * id) FROM bank.accounts) AS a, (SELECT sum(amount) FROM bank.transfers) AS b, count(*) FROM bank.stamps"),
            Map.entry("of_branches", "SELECT sum(total) AS total FROM views.branches b"));

    private static final int DAYS = 3;

    private final Random random;

    private final Set<String> states = ConcurrentHashMap.newKeySet();
    private final boolean often;
    private long steps;

    /** Without the source script each {@link #rotate} costs a load, which must have time to end. So it is not done {@code often} then. */
    Bank(Db db, long seed, boolean often) {
        this.often = often;

        this.random = new Random(seed);
        db.execute("""
                CREATE SCHEMA bank;
                CREATE TABLE bank.accounts (id int PRIMARY KEY, branch int, balance bigint);
                CREATE TABLE bank.transfers (id bigserial, day int, payer int, amount bigint, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
                CREATE TABLE bank.stamps (n int); ALTER TABLE bank.stamps REPLICA IDENTITY FULL; INSERT INTO bank.stamps VALUES (0);
                INSERT INTO bank.accounts SELECT id, id %% 7, 1000 FROM generate_series(0, %d - 1) id""".formatted(ACCOUNTS));
        IntStream.range(0, DAYS).forEach(day -> db.execute(addDay(day)));
        transfer(db, DAYS - 1);
    }

    /** A view's query, as the source can run it. */
    static String onSource(String query) {
        return query.replace("views.branches", "(" + VIEWS.get(1).getValue() + ")");
    }

    /** A SELECT of one line for each view: its name and a digest of its rows, or the name alone if it has none. */
    static String states(Function<Map.Entry<String, String>, String> rows) {
        return VIEWS.stream()
                .map(view -> "SELECT concat_ws(' ', '%s', md5(string_agg(r::text, ' ' ORDER BY r::text))) FROM (%s) r"
                        .formatted(view.getKey(), rows.apply(view)))
                .collect(joining(" UNION ALL "));
    }

    boolean hasHad(String state) {
        return states.contains(state);
    }

    /** The accounts are rebuilt beside the table, in other branches, and take its name. */
    synchronized void swap(Db db) {
        commit(
                db,
                "CREATE TABLE bank.fresh (LIKE bank.accounts INCLUDING ALL); INSERT INTO bank.fresh SELECT id, (branch + 1) % 7, balance FROM bank.accounts");
        commit(
                db,
                "ALTER TABLE bank.accounts RENAME TO old; ALTER TABLE bank.fresh RENAME TO accounts; DROP TABLE bank.old");
    }

    /** Changes every balance, and sends no row. */
    synchronized void rewrite(Db db) {
        commit(
                db,
                "ALTER TABLE bank.accounts ADD note int DEFAULT 1, ALTER balance TYPE bigint USING balance + id % 2 * 10 - 5");
        step(db);
        commit(db, "ALTER TABLE bank.accounts DROP note");
    }

    /** Adds a day's partition, drops the oldest and truncates another. */
    synchronized void rotate(Db db) {
        int today = today(db);
        commit(
                db,
                addDay(today + 1)
                        + "; DROP TABLE bank.day_%d; TRUNCATE bank.day_%d"
                                .formatted(today + 1 - DAYS, today - random.nextInt(2)));
    }

    /** Every three hundredth is a transaction over all accounts. */
    synchronized void step(Db db) {
        steps++;

        if (steps % 300 == 50) {
            commit(db, """
                    UPDATE bank.accounts SET balance = balance + CASE WHEN id < %1$d / 2 THEN -3 ELSE 3 END;
                    INSERT INTO bank.stamps SELECT n %% 5 FROM generate_series(1, %1$d) n""".formatted(ACCOUNTS));
        } else if (often && steps % 100 == 0) {
            rotate(db);
        } else {
            transfer(db, today(db));
        }
    }

    /** Asked each time, since a source that has failed over may lack its last transactions. */
    private static int today(Db db) {
        return (int)
                db.number(
                        "SELECT max(substr(tablename, 5)::int) FROM pg_tables WHERE schemaname = 'bank' AND tablename LIKE 'day%'");
    }

    private void commit(Db db, String statements) {
        db.execute("BEGIN; " + statements);
        states.addAll(db.column(states(view -> onSource(view.getValue()))));
        db.execute("COMMIT");
    }

    private void transfer(Db db, int today) {
        commit(db, """
                UPDATE bank.accounts SET balance = balance - %1$d WHERE id = %2$d;
                INSERT INTO bank.transfers (day, payer, amount) VALUES (%4$d, %2$d, %1$d);
                INSERT INTO bank.stamps VALUES (%1$d);
                UPDATE bank.accounts SET balance = balance + %1$d, branch = %1$d %% 7 WHERE id = %3$d""".formatted(
                random.nextInt(100), random.nextInt(ACCOUNTS), random.nextInt(ACCOUNTS), today - random.nextInt(DAYS)));
    }

    private static String addDay(int day) {
        return "CREATE TABLE bank.day_%1$d PARTITION OF bank.transfers FOR VALUES FROM (%1$d) TO (%2$d)"
                .formatted(day, day + 1);
    }
}
