package dev.freshet.benchmark;

import dev.freshet.rig.Db;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** pgbench's tables in one database, and its load on them. */
record Pgbench(Db db) {
    /** The view {@code by_branch}, over a schema. */
    static final String VIEW =
            "SELECT bid, count(*) AS accounts, sum(abalance) AS balance FROM %s.pgbench_accounts GROUP BY bid";

    private static final int SCALE = 10;
    private static final int PROBES_PER_SECOND = 20;
    private static final int WARM_UP_PROBES = 20 * PROBES_PER_SECOND;
    private static final int PROBES = WARM_UP_PROBES + 40 * PROBES_PER_SECOND;

    void load() {
        run("-i", "-s", String.valueOf(SCALE));
    }

    /**
     * Tells how long a commit takes to show in the view, in another database or in this one. pgbench makes four changes a
     * transaction. A probe adds an account to a branch that nobody else writes, twenty times a second.
     */
    String latency(Db views) {
        CompletableFuture<String> load = CompletableFuture.supplyAsync(
                () -> run(
                        "-n",
                        "-M",
                        "prepared",
                        "-c",
                        "4",
                        "-R",
                        "500",
                        "-T",
                        String.valueOf(PROBES / PROBES_PER_SECOND + 1)),
                new SimpleAsyncTaskExecutor());
        Map<Long, Long> committedAt = new ConcurrentHashMap<>();
        CompletableFuture<Void> prober =
                CompletableFuture.runAsync(() -> probe(committedAt), new SimpleAsyncTaskExecutor());
        Timings latency = new Timings();
        long[] seen = {WARM_UP_PROBES};
        Wait.patiently(Duration.ofMinutes(10))
                .pollInterval(Duration.ofMillis(5))
                .until(() -> {
                    for (long shown = views.number(
                                    "SELECT coalesce(sum(accounts), 0) FROM views.by_branch WHERE bid = 0");
                            seen[0] < shown; ) {
                        latency.add((System.nanoTime() - committedAt.get(++seen[0])) / 1e6);
                    }
                    return seen[0] == PROBES;
                });
        prober.join();
        return "From commit to view at %s changes a second: p50 %s ms, p99 %s ms."
                .formatted(
                        Report.number(4 * rate(load.join())),
                        Report.number(latency.median()),
                        Report.number(latency.percentile(0.99)));
    }

    private void probe(Map<Long, Long> committedAt) {
        try (Db own = db.another()) {
            long start = System.nanoTime();
            for (long probe = 1; probe <= PROBES; probe++) {
                Signal.sleep(Duration.ofNanos(start + probe * 1_000_000_000 / PROBES_PER_SECOND - System.nanoTime()));
                committedAt.put(probe, System.nanoTime());
                own.execute("INSERT INTO pgbench_accounts VALUES (" + -probe + ", 0, 0)");
            }
        }
    }

    /** The transactions a second, in what pgbench has printed. */
    static double rate(String output) {
        return Double.parseDouble(output.replaceFirst("(?s).*tps = ([\\d.]+).*", "$1"));
    }

    String run(String... arguments) {
        return Programs.run(Stream.of(Stream.of("pgbench"), Stream.of(arguments), Stream.of(CopyRate.address(db)))
                        .flatMap(Function.identity())
                        .toArray(String[]::new))
                .ok();
    }
}
