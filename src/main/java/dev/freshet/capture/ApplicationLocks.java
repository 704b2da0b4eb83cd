package dev.freshet.capture;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/**
 * Takes a lock that blocks the application on one of its tables. The application's statements queue behind the request, so
 * each try is short. A table whose writers always overlap needs a longer one, so the tries grow, and so do the pauses
 * between them. None is made while a transaction that defeated the last is still open.
 */
@Component
final class ApplicationLocks {
    private static final long FIRST_WAIT_MILLIS = 100;

    /** Three doublings stay below deadlock_timeout, so that no transaction of the application is chosen as a victim. */
    private static final int MOST_DOUBLINGS = 3;

    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
    private static final int MOST_DOUBLINGS_OF_THE_PAUSE = 9;

    /** {@code holders} are the transactions that held a conflicting lock all through the try. */
    private record Failure(int count, long nextNanos, Set<String> holders) {}

    private record Holder(String transaction, String table, boolean autovacuum) {}

    private final Database database;
    private final Map<String, Failure> failures = new ConcurrentHashMap<>();

    ApplicationLocks(Database database) {
        this.database = database;
    }

    /**
     * Runs work in a transaction whose snapshot is taken after the lock. Empty if the lock is not to be had now.
     *
     * @param members the oids of the table and of all that is locked with it
     */
    <T> Optional<T> with(TableName table, List<Long> members, String mode, Supplier<Optional<T>> work) {
        String key = table.sql() + mode;
        Failure last = failures.getOrDefault(key, new Failure(0, 0, Set.of()));
        List<Holder> holders = holders(members, mode);
        if (holders.stream().anyMatch(holder -> last.holders().contains(holder.transaction()))
                || (last.count() > 0 && !holders.isEmpty() && System.nanoTime() - last.nextNanos() < 0)) {
            return Optional.empty();
        }
        long wait = FIRST_WAIT_MILLIS << Math.min(last.count(), MOST_DOUBLINGS);
        try {
            holders.stream().filter(Holder::autovacuum).forEach(this::oust);
            Optional<T> result = database.inTransaction(() -> {
                // The first timeout bounds the wait for all partitions together. The last frees the table if this
                // process freezes.
                database.execute(Sql.of("""
                        SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL statement_timeout = ${wait};
                        SET LOCAL idle_in_transaction_session_timeout = '2s';
                        LOCK TABLE ${table} IN ${mode} MODE;
                        SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = ${brief}""")
                        .with("wait", wait)
                        .with("brief", FIRST_WAIT_MILLIS)
                        .with("table", table.sql())
                        .with("mode", mode)
                        .text());
                return work.get();
            });
            failures.remove(key);
            return result;
        } catch (RuntimeException error) {
            if (!SqlErrors.isLockBusy(error) && !SqlErrors.state(error).equals(SqlErrors.CANCELED)) {
                throw error;
            }
            Set<String> throughout = holders(members, mode).stream()
                    .filter(holder -> !holder.autovacuum() && holders.contains(holder))
                    .map(Holder::transaction)
                    .collect(Collectors.toSet());
            long pause = FIRST_PAUSE.toNanos() << Math.min(last.count(), MOST_DOUBLINGS_OF_THE_PAUSE);
            failures.put(key, new Failure(last.count() + 1, System.nanoTime() + pause, throughout));
            return Optional.empty();
        }
    }

    /** Whether a request for this lock would have to wait now. */
    boolean isHeld(List<Long> members, String mode) {
        return !holders(members, mode).isEmpty();
    }

    /** Autovacuum gives way only to a request that has waited for deadlock_timeout. This one blocks no reader and no writer. */
    private void oust(Holder autovacuum) {
        database.transaction(() -> database.execute("SET LOCAL lock_timeout = '1500ms'; LOCK TABLE ONLY "
                + autovacuum.table() + " IN SHARE UPDATE EXCLUSIVE MODE"));
    }

    /** Readers count only against the strongest lock. */
    private List<Holder> holders(List<Long> members, String mode) {
        return database.sql("""
                SELECT l.virtualtransaction AS transaction, l.relation::regclass::text AS table, a.pid IS NOT NULL AND a.usesysid IS NULL AS autovacuum
                FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
                WHERE l.database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND l.relation = ANY (?::oid[])
                  AND l.granted AND l.mode <> 'SIReadLock' AND (? OR l.mode NOT IN ('AccessShareLock', 'RowShareLock'))""")
                .param(members.toArray(Long[]::new))
                .param(mode.equals("ACCESS EXCLUSIVE"))
                .query(Holder.class)
                .list();
    }
}
