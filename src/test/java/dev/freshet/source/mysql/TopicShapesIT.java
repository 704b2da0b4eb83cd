package dev.freshet.source.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Flink;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Registry;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Topics as other teams set them up. Every record is made by the real converter or transform, from real MySQL. */
class TopicShapesIT {
    private static final String TABLE = """
            CREATE TABLE t (id int PRIMARY KEY, amount decimal(8,2), at datetime(6), note varchar(9) COLLATE utf8mb4_bin DEFAULT 'none');
            INSERT INTO t VALUES (1, 1.5, '2026-01-02 03:04:05.678901', 'a'), (2, -2, NULL, 'b'), (3, NULL, NULL, 'é')""";
    private static final String CHANGES =
            "UPDATE t SET amount = 7.25 WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE t SET id = 9 WHERE id = 3; INSERT INTO t (id) VALUES (4)";
    private static final String UNWRAP =
            "transforms=unwrap\ntransforms.unwrap.type=io.debezium.transforms.ExtractNewRecordState\n";

    @Tag("long")
    @Test
    void avroEvolvesIsCachedAndOutlastsItsRegistry() {
        try (Registry registry = new Registry();
                MysqlSource source = new MysqlSource(TABLE)
                        .capture(registry.connectorSettings())
                        .read(MysqlSource.COUNTED)) {
            assertThat(source.api.halted(source.name)).contains("looks like debezium-avro", "schema-registry.url");
            source.read("format: debezium-avro\ntransaction-topic: shop.transaction\n" + registry.option())
                    .api
                    .act(source.name, "resume");
            source.awaitMark(0).write(CHANGES);
            source.assertEqual("t");
            int reads = registry.reads();
            registry.setAway(true);
            source.write("UPDATE t SET note = 'cached'");
            source.run("ALTER TABLE t ADD more double DEFAULT 0.5; INSERT INTO t (id, more) VALUES (5, 2.25)");
            assertThat(source.api
                            .awaitSource(
                                    source.name,
                                    report -> report.path("retrying").toString().contains("schema registry"))
                            .path("state")
                            .asString())
                    .isEqualTo("RUNNING");
            registry.setAway(false);
            source.sync().assertEqual("t");
            assertThat(registry.reads()).isBetween(reads + 1, reads + 6);
            // This converter has no setting that stops it from sending a default in place of NULL.
            assertThat(source.warnings("t")).hasSize(2).allMatch(warning -> warning.contains("in place of NULL"));
        }
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"tombstone", "rewrite", "rewrite-with-tombstone", "avro"})
    void unwrappedRows(String mode) {
        boolean avro = mode.equals("avro");
        try (Registry registry = new Registry();
                MysqlSource source = new MysqlSource(TABLE)) {
            source.capture(UNWRAP + "heartbeat.interval.ms=500\ntransforms.unwrap.delete.tombstone.handling.mode="
                    + (avro ? "tombstone" : mode) + "\n" + (avro ? registry.connectorSettings() : "")
                    + (mode.equals("rewrite") ? "transforms.unwrap.add.fields=op,db,table,source.ts_ms" : ""));
            String format = avro ? "format: debezium-avro\n" + registry.option() : "format: debezium-json\n";
            source.read(format + "topics: shop.shop.t");
            assertThat(source.api.halted(source.name)).contains("envelope to flat");
            source.read(format + "envelope: flat\ntopic-pattern: '(__debezium-heartbeat.shop|shop[.].*)'")
                    .api
                    .act(source.name, "resume");
            source.awaitMark(0).run(CHANGES);
            Wait.asserted(() -> source.assertEqual("t"));
            assertThat(source.warnings("t")).isEmpty();
        }
    }

    @Tag("long")
    @Test
    void shardsInOneTopicWithHeartbeatsAndFewColumns() {
        try (MysqlSource source = new MysqlSource(TABLE + "; CREATE TABLE t2 LIKE t; INSERT INTO t2 SELECT * FROM t")) {
            source.capture("""
                    heartbeat.interval.ms=200
                    connect.keep.alive.interval.ms=1000
                    transforms=route
                    transforms.route.type=io.debezium.transforms.ByLogicalTableRouter
                    transforms.route.topic.regex=shop[.]shop[.]t2?
                    transforms.route.topic.replacement=shop.shop.all
                    """)
                    .read(MysqlSource.COUNTED + "tables: [{name: shop.t2, only-columns: [id, amount]}]")
                    .awaitMark(0);
            source.write(CHANGES + "; DELETE FROM t2 WHERE id = 1");
            source.assertEqual("t");
            assertThat(source.mirrored("TABLE shop.t2")).isEqualTo(source.session.rows("SELECT id, amount FROM t2"));
            Instant idle = Instant.now();
            source.api.awaitSource(
                    source.name,
                    report -> report.path("ageMillis").isNumber()
                            && Instant.parse(report.path("asOf").asString()).isAfter(idle));
        }
    }

    @Tag("long")
    @Test
    void declaringAnEncodingEndsTheHaltThatAskedForIt() {
        try (MysqlSource source = new MysqlSource(TABLE)) {
            source.capture(
                            "value.converter=org.apache.kafka.connect.json.JsonConverter\nvalue.converter.schemas.enable=false")
                    .read(MysqlSource.COUNTED);
            assertThat(source.api.halted(source.name)).contains("give the column's encoding");
            source.read(
                    MysqlSource.COUNTED
                            + "tables: [{name: shop.t, columns: [{name: amount, encoding: Decimal(2)}, {name: at, encoding: MicroTimestamp}]}]");
            source.api.act(source.name, "resume");
            source.awaitMark(0).write(CHANGES);
            source.assertEqual("t");
        }
    }

    /** The source reads the start of the topic before Kafka compacts it, and the rest after. */
    @Tag("long")
    @Test
    void compactedTopics() {
        try (MysqlSource source = new MysqlSource(TABLE + "; INSERT INTO t (id) VALUES (100)")) {
            String topic = source.own("shop.shop.t");
            Kafka.done(Servers.kafka()
                    .admin()
                    .createTopics(List.of(new NewTopic(topic, 1, (short) 1)
                            .configs(Map.of(
                                    "cleanup.policy",
                                    "compact",
                                    "segment.ms",
                                    "100",
                                    "min.cleanable.dirty.ratio",
                                    "0",
                                    "max.compaction.lag.ms",
                                    "100"))))
                    .all());
            source.capture("").read(MysqlSource.COUNTED).awaitMark(0).api.act(source.name, "pause");
            source.run("UPDATE t SET amount = 3; " + CHANGES
                    + "; INSERT INTO t (id) VALUES (5); DELETE FROM t WHERE id = 5");
            Wait.patiently(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofMillis(500))
                    .until(() -> {
                        source.run("UPDATE t SET amount = amount + 1 WHERE id = 100");
                        List<String> records = Servers.kafka().readAll(topic).stream()
                                .map(record -> record.value() == null ? "tombstone" : new String(record.value(), UTF_8))
                                .toList();
                        return Collections.frequency(records, "tombstone") == 3
                                && records.stream().noneMatch(record -> record.contains("\"op\":\"d\""));
                    });
            source.api.act(source.name, "resume");
            source.sync().assertEqual("t");
            source.api.awaitSource(
                    source.name, report -> report.path("warnings").isEmpty());
            assertThat(source.warnings("t")).isEmpty();

            source.api.post("sources/" + source.name, "{action: 'reset', confirm: '" + source.name + "'}");
            source.api.act(source.name, "resume");
            source.sync().assertEqual("t");
        }
    }

    /** Flink reads Debezium's topic, and writes what a query makes of it in both of its changelog formats. */
    @Tag("long")
    @Test
    void flinksOutput() {
        try (MysqlSource source = new MysqlSource(
                "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)")) {
            Stream.of(".changes", ".upserts", ".shop.t")
                    .forEach(topic -> Servers.kafka().topic(source.name + topic, 1));
            source.capture("");
            String kafka =
                    "'properties.bootstrap.servers' = '" + Servers.kafka().address() + "'";
            String query =
                    "SELECT v, count(*) AS n, CAST(sum(id) / 4.0 AS decimal(8,2)) AS share, DATE '2026-01-02' AS d FROM t GROUP BY v";
            try (Flink unused = new Flink(source.own("""
                    SET parallelism.default = 1;
                    CREATE TABLE t (id int, v int) WITH ('connector' = 'kafka', %1$s, 'topic' = 'shop.shop.t', 'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json', 'debezium-json.schema-include' = 'true');
                    CREATE TABLE changes (v int, n bigint, share decimal(8,2), d date) WITH ('connector' = 'kafka', %1$s, 'topic' = 'shop.changes', 'format' = 'debezium-json');
                    CREATE TABLE upserts (v int, n bigint, share decimal(8,2), d date, PRIMARY KEY (v) NOT ENFORCED) WITH ('connector' = 'upsert-kafka', %1$s, 'topic' = 'shop.upserts', 'key.format' = 'json', 'value.format' = 'json');
                    EXECUTE STATEMENT SET BEGIN INSERT INTO changes %2$s; INSERT INTO upserts %2$s; END""".formatted(kafka, query)))) {
                source.run("UPDATE t SET v = 3 WHERE id = 3; INSERT INTO t VALUES (4, 1); DELETE FROM t WHERE id = 1");
                for (String table : List.of("changes", "upserts")) {
                    source.read("""
                            format: debezium-json
                            envelope: %s
                            topics: shop.%s
                            tables: [{name: shop.%2$s, topic: shop.%2$s, key: [v], columns: [{name: v, type: int}, {name: n, type: bigint}, {name: share, type: 'numeric(8,2)'}, {name: d, type: date}]}]
                            """.formatted(table.equals("upserts") ? "flat" : "debezium", table));
                    Wait.asserted(() -> assertThat(source.mirrored("TABLE shop." + table))
                            .as("%s", source.report())
                            .isEqualTo(source.session.rows(query)));
                }
            }
        }
    }
}
