package dev.freshet.capture;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.runtime.Backoff;
import dev.freshet.runtime.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Takes a lock that blocks the application on one of its tables. The application's statements queue behind the request, so
 * each try is short. A table whose writers always overlap needs a longer one, so the tries grow, and so do the pauses
 * between them. None is made while a transaction that defeated the last is still open.
 */
@Component
@RequiredArgsConstructor
final class ApplicationLocks {
    /** The longest try stays below deadlock_timeout, so that no transaction of the application is chosen as a victim. */
    private static final Backoff WAIT = new Backoff(Duration.ofMillis(100), Duration.ofMillis(800));

    private static final Backoff PAUSE = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(512));

    /** {@code holders} are the transactions that held a conflicting lock all through the try. */
    private record Failure(int count, Deadline nextTry, Set<String> holders) {}

    private record Holder(String transaction, String table, boolean autovacuum) {}

    private final Database database;
    private final Map<String, Failure> failures = new ConcurrentHashMap<>();

    /**
     * Runs work in a transaction whose snapshot is taken after the lock. Empty if the lock is not to be had now.
     *
     * @param members the oids of the table and of all that is locked with it
     */
    <T> Optional<T> with(TableName table, List<Long> members, String mode, Supplier<Optional<T>> work) {
        String key = table.sql() + mode;
        Failure last = failures.getOrDefault(key, new Failure(0, Deadline.now(), Set.of()));
        List<Holder> holders = holders(members, mode);
        if (holders.stream().anyMatch(holder -> last.holders().contains(holder.transaction()))
                || (!holders.isEmpty() && !last.nextTry().hasPassed())) {
            return Optional.empty();
        }
        int tries = last.count() + 1;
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
                        .with("wait", WAIT.after(tries).toMillis())
                        .with("brief", WAIT.first().toMillis())
                        .with("table", table.sql())
                        .with("mode", mode));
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
            failures.put(key, new Failure(tries, Deadline.in(PAUSE.after(tries)), throughout));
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
