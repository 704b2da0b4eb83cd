package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The database time of one shard, for the same stream cut into one, two and four shares. Its view is refreshed after every 20,000 changes. */
record Sharing(Bench bench, Orders orders) {
    private static final int BATCH = 20_000;
    private static final int WARM_UP = 3;
    private static final int BATCHES = 10;
    private static final String TOPIC = "shared";

    void run() {
        List<List<OrderTables.Change>> batches = Stream.generate(() -> orders.next(BATCH))
                .limit(WARM_UP + BATCHES)
                .toList();
        bench.report.table(
                "A shard's database time for %,d changes to %,d orders, in ms".formatted(BATCH * BATCHES, orders.size),
                "Shards",
                "Join",
                "Share",
                "Roll-up",
                "Share",
                "Roll-up, from Debezium's transactions",
                "Share");
        double[] whole = null;
        for (int count : List.of(1, 2, 4)) {
            double[] millis = measure(count, batches);
            whole = whole == null ? millis : whole;
            bench.report.row(
                    count,
                    millis[0],
                    Report.ratio(millis[0] / whole[0]),
                    millis[1],
                    Report.ratio(millis[1] / whole[1]),
                    millis[2],
                    Report.ratio(millis[2] / whole[2]));
        }
    }

    /** The hash makes the shares alike, so the first stands for all. */
    private double[] measure(int count, List<List<OrderTables.Change>> batches) {
        String topic = bench.kafka.topic(TOPIC + count, 1);
        String joined = bench.kafka.topic(topic + "-joined", 1);
        DebeziumStream debezium = new DebeziumStream(bench.kafka, null, "dbz" + count);
        List<String> arguments = new ArrayList<>(List.of(
                "--spring.kafka.consumer.group-id=shard" + count,
                "--freshet.sources.joined.format=freshet-json",
                "--freshet.sources.joined.topics=" + joined,
                "--freshet.sources.plain.format=freshet-json",
                "--freshet.sources.plain.topics=" + topic,
                "--freshet.sources.cdc.format=debezium-json",
                "--freshet.sources.cdc.topic-pattern=dbz" + count + "\\..*",
                "--freshet.sources.cdc.transaction-topic=dbz" + count + ".transaction"));
        Stream.of("joined", "plain", "cdc")
                .forEach(source -> Stream.of(
                                "name=" + source + ".orders",
                                "key=id",
                                "shard.column=id",
                                "shard.count=" + count,
                                "shard.index=0")
                        .forEach(option -> arguments.add("--freshet.sources." + source + ".tables[0]." + option)));
        try (Db db = bench.newDatabase("shard");
                Jar jar = new Jar(db, bench.kafka.address(), arguments.toArray(String[]::new)).start()) {
            OrderTables.create(db, "export", orders.size);
            db.execute(
                    "GRANT USAGE ON SCHEMA export TO service; GRANT SELECT ON ALL TABLES IN SCHEMA export TO service");
            for (String source : List.of("joined", "plain", "cdc")) {
                jar.api.act(source, "pause");
                Stream.of("orders", "customers")
                        .forEach(table -> jar.api.post(
                                "sources/" + source,
                                "{action: 'load', table: '%1$s.%2$s', from: 'export.%2$s', position: '1'}"
                                        .formatted(source, table)));
                jar.api.act(source, "resume");
                jar.api.define(
                        source,
                        (source.equals("joined") ? Workload.JOIN : Workload.ROLLUP).query(source),
                        Bench.MANUAL);
                jar.api.refreshed(source, "{}");
            }
            db.execute("VACUUM ANALYZE");
            db.execute("CHECKPOINT");
            double[] millis = {
                busy(
                        jar,
                        "joined",
                        batches,
                        batch -> batch.forEach(change -> bench.kafka.send(joined, 0, null, change.record("joined")))),
                busy(
                        jar,
                        "plain",
                        batches,
                        batch -> batch.forEach(change -> bench.kafka.send(topic, 0, null, change.record("plain")))),
                busy(jar, "cdc", batches, batch -> debezium.send(batch, Map.of()))
            };
            assertThat(db.rows("TABLE views.plain"))
                    .isEqualTo(db.rows("TABLE views.cdc"))
                    .isEqualTo(db.rows(Workload.ROLLUP.query("plain")));
            return millis;
        }
    }

    private double busy(
            Jar jar, String source, List<List<OrderTables.Change>> batches, Consumer<List<OrderTables.Change>> send) {
        double before = 0;
        for (int at = 0; at < batches.size(); at++) {
            before = at == WARM_UP ? activeMillis() : before;
            jar.api.act(source, "pause");
            send.accept(batches.get(at));
            bench.kafka.flush();
            jar.api.act(source, "resume");
            jar.api.refreshed(source, "{catchUp: true}");
        }
        return activeMillis() - before;
    }

    /** The processor time of the shard's sessions. Their waits for a core, which they share with Java here, would not be there on a server of their own. */
    private double activeMillis() {
        return bench
                .db
                .column(
                        "SELECT pid FROM pg_stat_activity WHERE datname LIKE '%\\_shard' AND backend_type = 'client backend'")
                .stream()
                .flatMap(pid ->
                        ProcessHandle.of(Long.parseLong(pid))
                                .flatMap(process -> process.info().totalCpuDuration())
                                .stream())
                .mapToLong(Duration::toMillis)
                .sum();
    }
}
