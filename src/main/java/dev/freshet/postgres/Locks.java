package dev.freshet.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.runtime.Backoff;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Waits for locks without holding others up. A session that waits keeps its connection and the locks that it has, and new
 * readers queue behind its request. So every wait here is short, and a longer one is many short ones with nothing held between.
 */
@Component
@RequiredArgsConstructor
public final class Locks {
    private static final String BRIEF = "250ms";
    private static final Backoff PAUSE = new Backoff(Duration.ofMillis(50), Duration.ofMillis(500));
    private static final int TRIES_AGAINST_READERS = 10;

    private static final String WAITING_INDEX_BUILDS = """
            pg_stat_activity a JOIN pg_locks awaited ON awaited.pid = a.pid AND NOT awaited.granted
            WHERE a.usename = session_user AND a.datname = current_database()
                AND a.query ~ '^(CREATE|DROP) INDEX CONCURRENTLY .*"freshet_'""";

    /** Apart, so that a new request does not queue behind all those that are stuck. */
    private final Semaphore firstTries = new Semaphore(3, true);

    private final Semaphore laterTries = new Semaphore(2, true);
    private final Database database;

    /** A transaction that fails, as {@link SqlErrors#isLockBusy} tells, rather than wait long for a lock. */
    public <T> T withLockTimeout(Supplier<T> work) {
        return database.inTransaction(() -> {
            database.execute("SET LOCAL lock_timeout = '" + BRIEF + "'");
            return work.get();
        });
    }

    /** Outside any transaction: runs one {@link #withLockTimeout}, until it gets its locks. However many wait so, they use a few connections. */
    public <T> T retryOnLockTimeout(Supplier<T> work) {
        return retryOnLockTimeout(work, () -> {});
    }

    /** {@code makeWay} runs after each try that failed. */
    public <T> T retryOnLockTimeout(Supplier<T> work, Runnable makeWay) {
        return tryUntilDone(leaveRoom -> work.get(), makeWay);
    }

    /** For work that may be long: once it has taken its locks, it no longer counts among those that wait. */
    public void retryLockingThenRun(Runnable locking, Runnable work) {
        tryUntilDone(
                leaveRoom -> {
                    locking.run();
                    leaveRoom.run();
                    work.run();
                    return true;
                },
                () -> {});
    }

    private <T> T tryUntilDone(Function<Runnable, T> work, Runnable makeWay) {
        for (int tries = 1; ; tries++) {
            Semaphore room = tries == 1 ? firstTries : laterTries;
            room.acquireUninterruptibly();
            AtomicInteger permits = new AtomicInteger(1);
            Runnable leaveRoom = () -> room.release(permits.getAndSet(0));
            try {
                return withLockTimeout(() -> work.apply(leaveRoom));
            } catch (RuntimeException error) {
                if (!SqlErrors.isLockBusy(error)) {
                    throw error;
                }
            } finally {
                leaveRoom.run();
            }
            makeWay.run();
            Signal.sleep(PAUSE.after(tries));
        }
    }

    /** Locks tables against everybody until the transaction ends, or fails after a short wait. */
    public void lockExclusively(TableName... tables) {
        cancelIndexBuilds(tables);
        withTimeout(BRIEF, "LOCK TABLE " + Sql.list(List.of(tables), TableName::sql));
    }

    /**
     * Locks tables, views and materialized views against everybody, in this order. New readers queue behind the request, so it gives way to a
     * long reader and asks again. All of one try's waits stay below deadlock_timeout, so that no reader is chosen as a victim.
     */
    public void lockAgainstReaders(List<TableName> relations) {
        cancelIndexBuilds(relations.toArray(TableName[]::new));
        // LOCK TABLE refuses a materialized view, and for a plain view it would lock all the tables under it.
        String statements = relations.stream()
                .map(relation -> "ALTER TABLE %s OWNER TO %s"
                        .formatted(
                                relation.sql(),
                                database.text("SELECT relowner::regrole FROM pg_class WHERE oid = "
                                        + Sql.literal(relation.sql()) + "::regclass")))
                .collect(joining("; "));
        String timeout = Math.max(25, Math.min(250, 750 / relations.size())) + "ms";
        for (int tries = 1; ; tries++) {
            try {
                database.callUnderSavepoint(() -> withTimeout(timeout, statements));
                return;
            } catch (RuntimeException error) {
                if (!SqlErrors.isLockBusy(error) || tries == TRIES_AGAINST_READERS) {
                    throw error;
                }
                database.execute("SELECT pg_sleep(0.7)");
            }
        }
    }

    /** For a lock whose holders all wait only briefly themselves. */
    public void withoutTimeout(String statement) {
        withTimeout("0", statement);
    }

    /**
     * A concurrent index build waits for every older snapshot in the database, and keeps DDL off its table meanwhile. It gives way,
     * and the task that needs the index asks for it again.
     */
    public void cancelIndexBuilds(TableName... tables) {
        database.execute("""
                SELECT pg_stat_clear_snapshot();
                SELECT pg_cancel_backend(a.pid) FROM %s AND a.pid IN (SELECT pid FROM pg_locks WHERE relation IN (%s))""".formatted(
                        WAITING_INDEX_BUILDS,
                        Sql.list(List.of(tables), table -> "to_regclass(" + Sql.literal(table.sql()) + ")")));
    }

    /** How many locks the server has room for, in all. */
    public long capacity() {
        return database.number(
                "SELECT current_setting('max_locks_per_transaction')::bigint * current_setting('max_connections')::int");
    }

    /** Whether an index build, of any replica, has been waiting for somebody's transaction. */
    public boolean isIndexBuildHeldUp() {
        return database.exists(
                "SELECT FROM " + WAITING_INDEX_BUILDS + " AND awaited.waitstart < clock_timestamp() - interval '1 s'");
    }

    private long withTimeout(String timeout, String statement) {
        return database.execute("SET LOCAL lock_timeout = '%s'; %s; SET LOCAL lock_timeout = '%s'"
                .formatted(timeout, statement, database.text("SHOW lock_timeout")));
    }
}
