package dev.freshet.benchmark;

import dev.freshet.rig.Flink;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * From the same Debezium records in Kafka to the three views in PostgreSQL, by Freshet and by Flink SQL. Both are held while
 * the records are sent, and then run in turn.
 */
final class FlinkRace {
    private static final int BATCH = 150_000;
    private static final int BATCHES = 3;

    private static final String JOB = """
            SET parallelism.default = 1;
            SET pipeline.object-reuse = true;
            SET execution.checkpointing.interval = 1min;
            SET table.exec.mini-batch.enabled = true;
            SET table.exec.mini-batch.size = 20000;
            SET table.exec.mini-batch.allow-latency = 200ms;
            SET table.exec.sink.upsert-materialize = NONE;
            CREATE TABLE orders (id BIGINT, customer_id BIGINT, dt INT, amount DECIMAL(12, 2), PRIMARY KEY (id) NOT ENFORCED)
              WITH ('topic' = 'dbz.cdc.orders', %1$s);
            CREATE TABLE customers (id BIGINT, name STRING, region STRING, PRIMARY KEY (id) NOT ENFORCED)
              WITH ('topic' = 'dbz.cdc.customers', %1$s);
            CREATE TABLE by_day (dt DATE, region STRING, orders BIGINT, revenue DECIMAL(38, 2), PRIMARY KEY (dt, region) NOT ENFORCED)
              WITH ('table-name' = 'flink_rollup', %2$s);
            CREATE TABLE joined (id BIGINT, dt DATE, amount DECIMAL(12, 2), name STRING, region STRING, PRIMARY KEY (id) NOT ENFORCED)
              WITH ('table-name' = 'flink_join', %2$s);
            CREATE TABLE extremes (customer_id BIGINT, smallest DECIMAL(12, 2), largest DECIMAL(12, 2), PRIMARY KEY (customer_id) NOT ENFORCED)
              WITH ('table-name' = 'flink_extremes', %2$s);
            CREATE VIEW pairs AS SELECT o.id, TIMESTAMPADD(DAY, o.dt, DATE '1970-01-01') AS dt, o.amount, c.name, c.region
              FROM orders o JOIN customers c ON c.id = o.customer_id;
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO by_day SELECT dt, region, count(*), sum(amount) FROM pairs GROUP BY dt, region; \
              INSERT INTO joined SELECT * FROM pairs; \
              INSERT INTO extremes SELECT customer_id, min(amount), max(amount) FROM orders GROUP BY customer_id; \
            END""";

    private final Bench bench;
    private final Orders orders;

    FlinkRace(Bench bench, Orders orders) {
        this.bench = bench;
        this.orders = orders;
    }

    void run() {
        prepare();
        try (Flink flink = new Flink(JOB.formatted(
                "'connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json', 'debezium-json.schema-include' = 'true'"
                        .formatted(bench.kafka.address()),
                "'connector' = 'jdbc', 'url' = '%s&reWriteBatchedInserts=true', 'sink.buffer-flush.max-rows' = '5000', 'sink.buffer-flush.interval' = '200ms'"
                        .formatted(bench.db.url())))) {
            Timings[] first = {new Timings(), new Timings()};
            Timings[] mixed = {new Timings(), new Timings()};
            race(flink, first, () -> bench.debezium.snapshot(bench.db, orders.source));
            for (int batch = 0; batch < BATCHES; batch++) {
                race(flink, mixed, () -> {
                    List<OrderTables.Change> changes = orders.next(BATCH);
                    orders.stage(changes);
                    bench.debezium.send(changes, orders.beforeStaged());
                    orders.write(orders.source);
                });
            }
            bench.report.table("From Kafka to three right views, in ms", "Work", "Freshet", "Flink SQL", "Lead");
            row("The first load of %,d orders".formatted(orders.size), first);
            row("%,d mixed changes".formatted(BATCH), mixed);
        }
    }

    private void prepare() {
        for (String table : List.of("customers", "orders")) {
            // The records have the amount as text, and an empty load gives the mirror its types.
            bench.db.execute(
                    "CREATE TABLE %1$s.no_%2$s (LIKE %1$s.%2$s INCLUDING INDEXES)".formatted(orders.source, table));
            bench.load(Bench.DEBEZIUM, "cdc." + table, orders.source + ".no_" + table);
        }
        for (Workload view : Workload.values()) {

            bench.db.execute("CREATE TABLE %1$s AS %2$s WITH NO DATA; ALTER TABLE %1$s ADD PRIMARY KEY (%3$s)"
                    .formatted(view.named("flink"), view.query(orders.source), view.key));
            bench.api.define(view.named("raced"), view.query("cdc"), "{}");
        }
    }

    private void race(Flink flink, Timings[] times, Runnable send) {
        flink.hold();
        bench.api.act(Bench.DEBEZIUM, "pause");
        send.run();
        bench.kafka.flush();
        Map<Workload, String> expected = new EnumMap<>(Workload.class);
        Stream.of(Workload.values()).forEach(view -> expected.put(view, bench.digest(view.query(orders.source))));
        bench.settle();
        double[] before = bench.jvmSeconds();
        times[0].add(untilRight("views.raced", expected, () -> bench.api.act(Bench.DEBEZIUM, "resume")));
        double[] after = bench.jvmSeconds();
        bench.report.text(
                "Freshet's JVM took %.1f s of processor time. It compiled for %.1f s, and paused for %.1f s to collect garbage."
                        .formatted(after[0] - before[0], after[1] - before[1], after[2] - before[2]));
        bench.settle();
        times[1].add(untilRight("flink", expected, flink::release));
        bench.report.progress("Freshet %s, Flink %s".formatted(times[0], times[1]));
    }

    /** The roll-up is small, and every change is in it, so it is watched. The time ends when the check that all three pass begins. */
    private double untilRight(String prefix, Map<Workload, String> expected, Runnable start) {
        long began = System.nanoTime();
        long[] checked = {0};
        start.run();
        Wait.patiently(Duration.ofMinutes(10))
                .pollInterval(Duration.ofMillis(100))
                .until(() -> {
                    checked[0] = System.nanoTime();
                    return Stream.of(Workload.ROLLUP, Workload.EXTREMES, Workload.JOIN)
                            .allMatch(view ->
                                    bench.digest("TABLE " + view.named(prefix)).equals(expected.get(view)));
                });
        return (checked[0] - began) / 1e6;
    }

    private void row(String work, Timings[] times) {
        bench.report.row(work, times[0], times[1], Report.ratio(times[1].median() / times[0].median()));
    }
}
