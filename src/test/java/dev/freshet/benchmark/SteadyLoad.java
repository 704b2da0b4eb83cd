package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * 2,000 changes a second under the three views, which refresh on commit. Every 50 ms a probe goes with them: an order of
 * customer 0, whose amount is the probe's number. A reader notes when each view shows it.
 */
final class SteadyLoad {
    private static final int PROBES_PER_SECOND = 20;
    private static final int CHANGES_PER_PROBE = 99;
    private static final int WARM_UP_PROBES = 10 * PROBES_PER_SECOND;
    private static final Map<Workload, String> NEWEST_PROBE = Map.of(
            Workload.ROLLUP, "SELECT revenue FROM views.live_rollup WHERE dt = '2025-12-31'",
            Workload.JOIN, "SELECT amount FROM views.live_join WHERE id = 0",
            Workload.EXTREMES, "SELECT largest FROM views.live_extremes WHERE customer_id = 0");

    private final Bench bench;
    private final Orders orders;
    private final Map<Integer, Long> sentAt = new ConcurrentHashMap<>();
    private final Map<Workload, Integer> seen = new EnumMap<>(Workload.class);
    private final Timings all = new Timings();

    SteadyLoad(Bench bench, Orders orders) {
        this.bench = bench;
        this.orders = orders;
    }

    void run(int minutes) {
        for (Workload view : Workload.values()) {
            bench.api.define(
                    view.named("live"),
                    view.query(orders.mirror),
                    "{method: 'INCREMENTAL', indexes: '(" + view.key + ")'}");
            bench.refresh(view.named("live"), "{}");
            seen.put(view, 0);
        }
        bench.settle();
        bench.report.table(
                "2,000 changes a second",
                "Minute",
                "p50 ms",
                "p99 ms",
                "Median task ms",
                "Heap MB after GC",
                "Control, spill, logs, hidden MB",
                "Catalog MB",
                "Mirrors and views MB");
        int perMinute = 60 * PROBES_PER_SECOND;
        CompletableFuture<Void> producer =
                CompletableFuture.runAsync(() -> produce(WARM_UP_PROBES + minutes * perMinute));
        watch(WARM_UP_PROBES, new Timings());
        for (int minute = 1; minute <= minutes; minute++) {
            Timings latency = new Timings();
            // Beside the reader, whose wait for it would count as latency.
            CompletableFuture<Double> heap = CompletableFuture.supplyAsync(this::heap, new SimpleAsyncTaskExecutor());
            watch(WARM_UP_PROBES + minute * perMinute, latency);
            bench.report.row(
                    minute,
                    latency.median(),
                    latency.percentile(0.99),
                    tasks().median(),
                    heap.join(),
                    megabytes("'freshet', 'freshet_data'"),
                    megabytes("'pg_catalog'"),
                    megabytes("'views', '" + orders.mirror + "'"));
        }
        producer.join();
        bench.report.text("From record to row, over all: p50 %s ms, p99 %s ms."
                .formatted(Report.number(all.median()), Report.number(all.percentile(0.99))));
        for (Workload view : Workload.values()) {
            bench.refresh(view.named("live"), "{catchUp: true}");
            bench.check("views." + view.named("live"), bench.digest(view.query(orders.mirror)));
        }
        assertThat(bench.db.number("SELECT count(*) FROM " + orders.mirror + ".orders WHERE id > 0"))
                .isEqualTo(orders.size);
        // The oracle has not had these changes.
        bench.db.execute("TRUNCATE %1$s.orders; INSERT INTO %1$s.orders TABLE %2$s.orders"
                .formatted(orders.source, orders.mirror));
    }

    /** A probe counts from when it was due, so a producer that falls behind hides nothing. */
    private void produce(int probes) {
        long start = System.nanoTime();
        for (int probe = 1; probe <= probes; probe++) {
            long due = start + probe * 1_000_000_000L / PROBES_PER_SECOND;
            Signal.sleep(Duration.ofNanos(due - System.nanoTime()));
            sentAt.put(probe, due);
            orders.next(CHANGES_PER_PROBE).forEach(orders::send);
            orders.send(new OrderTables.Change("insert", 0, 0, OrderTables.FIRST_DAY.minusDays(1), probe * 100L));
        }
    }

    private void watch(int lastProbe, Timings latency) {
        Wait.patiently(Duration.ofMinutes(5)).until(() -> {
            NEWEST_PROBE.forEach((view, select) -> {
                int newest = (int) bench.db.number("SELECT coalesce((" + select + "), 0)::int");
                long now = System.nanoTime();
                for (int probe = Math.max(WARM_UP_PROBES, seen.get(view)) + 1; probe <= newest; probe++) {
                    latency.add((now - sentAt.get(probe)) / 1e6);
                    all.add((now - sentAt.get(probe)) / 1e6);
                }
                seen.put(view, newest);
            });
            return Collections.min(seen.values()) >= lastProbe;
        });
    }

    private Timings tasks() {
        Timings tasks = new Timings();
        bench.db
                .column(
                        "SELECT extract(epoch FROM finished_at - started_at) * 1000 FROM freshet.task WHERE finished_at > now() - interval '1 min'")
                .forEach(millis -> tasks.add(Double.parseDouble(millis)));
        return tasks;
    }

    private double heap() {
        bench.collectGarbage();
        return bench.api
                        .get("metrics/jvm.gc.live.data.size")
                        .at("/measurements/0/value")
                        .asDouble()
                / 1e6;
    }

    private double megabytes(String schemas) {
        return bench.db.number(
                        "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ("
                                + schemas + ")")
                / 1e6;
    }
}
