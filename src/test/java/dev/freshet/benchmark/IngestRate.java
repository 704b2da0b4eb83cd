package dev.freshet.benchmark;

import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** From Kafka to the mirror and its change log, beside SQL alone applying the same changes from a staged table. */
record IngestRate(Bench bench, Orders orders) {
    private static final int ROUNDS = 3;
    private static final int WARM_UP = 4;

    void run() {
        bench.load(Bench.DEBEZIUM, "cdc.orders", orders.source + ".orders");
        bench.load(Bench.AVRO, "avro.orders", orders.source + ".orders");
        for (String schema : List.of(orders.mirror, "cdc", "avro")) {
            // A view makes the service keep a change log, and an index on customer_id as the oracle has.
            bench.api.define(
                    "reads_" + schema,
                    Workload.ROLLUP.query(orders.mirror).replace(orders.mirror + ".orders", schema + ".orders"),
                    Bench.MANUAL);
        }
        bench.db.execute(
                "CREATE TABLE %1$s.log (position bigint, w smallint, LIKE %1$s.orders); CREATE INDEX ON %1$s.log (position)"
                        .formatted(orders.source));
        bench.settle();
        int count = orders.size / 10;
        Timings sql = new Timings();
        Timings logged = new Timings();
        Timings plain = new Timings();
        Timings debezium = new Timings();
        Timings avro = new Timings();
        for (int round = -WARM_UP; round < ROUNDS; round++) {
            bench.report.progress(
                    round < 0 ? "Ingest, warming up" : "Ingest, round %d of %d".formatted(round + 1, ROUNDS));
            List<OrderTables.Change> changes = orders.next(round < 0 ? count / 4 : count);
            orders.stage(changes);
            double logging = Timings.millis(() -> bench.db.execute("""
                    INSERT INTO %1$s.log SELECT 1, -1, o.* FROM %1$s.orders o JOIN %1$s.changes USING (id)
                    UNION ALL SELECT 1, 1, id, customer_id, dt, status, amount FROM %1$s.changes WHERE op <> 'delete'""".formatted(orders.source)));
            double alone = orders.write(orders.source);
            double own = backlog(Bench.SOURCE, () -> changes.forEach(orders::send), bench::published);
            double theirs = backlog(
                    Bench.DEBEZIUM,
                    () -> bench.debezium.send(changes, Map.of()),
                    () -> bench.published(Bench.DEBEZIUM, bench.debezium.sent()));
            double binary = backlog(
                    Bench.AVRO,
                    () -> bench.avro.send(changes, Map.of()),
                    () -> bench.published(Bench.AVRO, bench.avro.sent()));
            if (round == -WARM_UP) {
                // A view is held until its stream has reached the position of its table's load.
                List.of(orders.mirror, "cdc", "avro").forEach(schema -> bench.refresh("reads_" + schema, "{}"));
            } else if (round >= 0) {
                avro.add(binary);
                sql.add(alone);
                logged.add(logging + alone);
                plain.add(own);
                debezium.add(theirs);
            }
        }
        String expected = bench.digest("TABLE " + orders.source + ".orders");
        bench.check(orders.mirror + ".orders", expected);
        bench.check("cdc.orders", expected);
        bench.check("avro.orders", expected);
        bench.report.table(
                "Ingest of %,d mixed changes".formatted(count), "Path", "ms", "Rows/s", "Share of SQL's rate");
        BiConsumer<String, Timings> row = (path, timings) -> bench.report.row(
                path, timings, count * 1000 / timings.median(), Report.ratio(sql.median() / timings.median()));
        row.accept("SQL alone, from a staged table", sql);
        row.accept("SQL alone, with a change log", logged);
        row.accept("freshet-json", plain);
        row.accept("debezium-json with schemas, in transactions of " + DebeziumStream.TRANSACTION, debezium);
        row.accept("debezium-avro, the same", avro);
    }

    /** The records wait in Kafka first, so that producing them takes none of the time. */
    private double backlog(String source, Runnable send, Runnable published) {
        bench.api.act(source, "pause");
        send.run();
        bench.kafka.flush();
        return Timings.millis(() -> {
            bench.api.act(source, "resume");
            published.run();
        });
    }
}
