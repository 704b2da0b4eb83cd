package dev.freshet.capture;

import dev.freshet.postgres.Database;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Stops the service's work on the application's tables when the application waits for it. A query's lock makes DDL wait,
 * and every other statement on the table queues behind that. Its snapshot makes CREATE INDEX CONCURRENTLY wait.
 */
@Component
@RequiredArgsConstructor
public final class GiveWay extends Background {
    /** A select list, for a transaction that reads the application's tables. The timeout frees them if this process freezes or is cut off. */
    public static final String SETTINGS =
            "set_config('row_security', 'off', true), set_config('idle_in_transaction_session_timeout', '10s', true)";

    /** Work that is younger than this will soon end by itself. */
    private static final Duration INTERVAL = Duration.ofMillis(200);

    private record Work(long startedNanos, Runnable stop) {}

    private final Database database;
    private final Map<Integer, Work> running = new ConcurrentHashMap<>();

    /** Within a transaction. {@code stop} may be called from another thread, and more than once, but not after this has returned. */
    public <T> T during(Runnable stop, Supplier<T> work) {
        int session = database.backend();
        running.put(session, new Work(System.nanoTime(), stop));
        try {
            return work.get();
        } finally {
            running.remove(session);
        }
    }

    @Override
    protected Loop loop() {
        return Loop.every("give-way", INTERVAL, () -> {
            Map<Integer, Work> old = new HashMap<>(running);
            old.values().removeIf(work -> System.nanoTime() - work.startedNanos() < INTERVAL.toNanos());
            for (int session : old.isEmpty() ? List.<Integer>of() : blockers()) {
                running.computeIfPresent(session, (same, work) -> {
                    if (work.equals(old.get(session))) {
                        work.stop().run();
                    }
                    return work;
                });
            }
        });
    }

    /** Outlasts the tasks. */
    @Override
    public int getPhase() {
        return -1;
    }

    /** The sessions that keep anybody but the service from one of the application's relations, or for whose transaction one waits. A reader waits only for a swap, which is about to end. */
    private List<Integer> blockers() {
        return database.query("""
                SELECT unnest(pg_blocking_pids(l.pid)) FROM pg_locks l JOIN pg_stat_activity a USING (pid)
                WHERE NOT l.granted AND a.datname = current_database()
                  AND (a.usename, a.application_name) IS DISTINCT FROM (session_user, current_setting('application_name'))
                  AND (l.locktype = 'virtualxid' OR l.locktype = 'relation' AND l.mode <> 'AccessShareLock' AND NOT EXISTS (
                    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                    WHERE c.oid = l.relation AND n.nspname IN ('views', 'freshet')))""", (row, number) -> row.getInt(1));
    }
}
