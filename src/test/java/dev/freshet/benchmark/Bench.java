package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Broker;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Registry;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.function.ToDoubleFunction;

/** The database of one run, with a broker and a jar whose sources read it. */
final class Bench extends BenchDatabase {
    static final String SOURCE = "bench";
    static final String DEBEZIUM = "dbz";
    static final String AVRO = "avro";
    static final String MANUAL = "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}";

    final Kafka kafka;
    final DebeziumStream debezium;
    final DebeziumStream avro;
    final Api api;

    private final Broker broker = new Broker();
    private final Registry registry = new Registry();
    private final Jar jar;
    private long sent;

    Bench(String server, Report report) {
        super(server, report);
        kafka = new Kafka(broker.address());
        kafka.topic(SOURCE, 1);
        debezium = new DebeziumStream(kafka, null, DEBEZIUM);
        avro = new DebeziumStream(kafka, registry, AVRO);
        jar = new Jar(
                        db,
                        broker.address(),
                        "--freshet.sources.bench.format=freshet-json",
                        "--freshet.sources.bench.topics=" + SOURCE,
                        "--freshet.sources.avro.format=debezium-avro",
                        "--freshet.sources.avro.topic-pattern=avro\\..*",
                        "--freshet.sources.avro.transaction-topic=avro.transaction",
                        "--freshet.sources.avro.schemas.cdc=avro",
                        "--freshet.sources.avro.schema-registry.url=" + registry.url(),
                        "--freshet.sources.avro.schema-registry.username=" + Registry.USER,
                        "--freshet.sources.avro.schema-registry.password=" + Registry.PASSWORD,
                        "--freshet.sources.dbz.format=debezium-json",
                        "--freshet.sources.dbz.topic-pattern=dbz\\..*",
                        "--freshet.sources.dbz.transaction-topic=dbz.transaction")
                .start();
        api = jar.api;
        describe(jar, "it, Kafka, the service and the load");
    }

    void send(String record) {
        kafka.send(SOURCE, 0, null, record);
        sent++;
    }

    /** Until all that was sent is in the mirrors. */
    void published() {
        kafka.flush();
        published(SOURCE, sent);
    }

    /** Asks the spill's two indexes. A scan, or the endpoint, would take a good share of the cores from ingest. */
    void published(String source, long records) {
        Wait.patiently(Duration.ofMinutes(30))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> {
                    assertThat(db.text("SELECT max(halt) FROM freshet.source")).isNull();
                    return db.number("""
                    SELECT count(*) FROM freshet.source s
                    WHERE name = '%s' AND (SELECT sum(next_offset) FROM freshet.kafka_cursor WHERE source_id = s.id) = %d
                      AND (SELECT max(turn) FROM freshet.spill WHERE source_id = s.id) IS NULL
                      AND (SELECT max(transaction_id) FROM freshet.spill WHERE source_id = s.id AND turn IS NULL) IS NULL""".formatted(source, records)) == 1;
                });
    }

    /** Fills a mirror from a table of the database. */
    void load(String source, String mirror, String from) {
        db.execute("GRANT USAGE ON SCHEMA %s TO service; GRANT SELECT ON %s TO service"
                .formatted(from.replaceFirst("\\..*", ""), from));
        api.act(source, "pause");
        api.post(
                "sources/" + source,
                "{action: 'load', table: '%s', from: '%s', position: '1'}".formatted(mirror, from));
        api.act(source, "resume");
    }

    /** The time of the request, as its caller sees it. */
    double refresh(String view, String options) {
        return Timings.millis(() -> api.refreshed(view, options));
    }

    /** For a part that starts a jar of its own, whose tasks this one would share. */
    void withoutItsJar(Runnable part) {
        jar.stop();
        part.run();
        jar.start();
    }

    /** The seconds that the jar has spent so far: on the processors, and of those compiling and collecting garbage. */
    double[] jvmSeconds() {
        ToDoubleFunction<String> total = metric -> api.get("metrics/" + metric)
                .path("measurements")
                .valueStream()
                .filter(each ->
                        each.path("statistic").asString().equals(metric.endsWith("pause") ? "TOTAL_TIME" : "COUNT"))
                .mapToDouble(each -> each.path("value").asDouble())
                .sum();
        return new double[] {
            ProcessHandle.of(jar.pid())
                            .orElseThrow()
                            .info()
                            .totalCpuDuration()
                            .orElseThrow()
                            .toMillis()
                    / 1e3,
            total.applyAsDouble("jvm.compilation.time") / 1e3,
            total.applyAsDouble("jvm.gc.pause")
        };
    }

    void collectGarbage() {
        Programs.run(Programs.ofJdk("jcmd"), String.valueOf(jar.pid()), "GC.run")
                .ok();
    }

    void dropViews() {
        db.column("SELECT name FROM freshet.view_definition").forEach(api::drop);
    }

    @Override
    public void close() {
        jar.close();
        registry.close();
        kafka.close();
        broker.close();
        super.close();
    }
}
