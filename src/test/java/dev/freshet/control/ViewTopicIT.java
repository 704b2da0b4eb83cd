package dev.freshet.control;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.Database;
import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Flink;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.Sources;
import dev.freshet.view.storage.LogTrimmer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A view's topic, as a plain consumer and as another source read it. */
class ViewTopicIT {
    private final Service service = Service.shared();
    private final Connected source = new Connected(service, null);
    private final Api api = service.api;
    private final String topic = Servers.name("out");
    private boolean copying;

    @BeforeEach
    void fill() {
        source.execute(
                "CREATE TABLE shop.t (id int PRIMARY KEY, v text); INSERT INTO shop.t SELECT n, 'a' FROM generate_series(1, 3) n");
        source.start(false, "", "check-interval: 200ms").sync("shop.t");
    }

    @AfterEach
    void close() {
        source.close();
        if (copying) {
            service.bean(Sources.class).remove(topic);
        }
    }

    @Test
    void rowsThenChangesAndARebuildAsADifference() {
        define("TABLE shop.t", "id");
        level();
        change("UPDATE shop.t SET v = 'b' WHERE id = 1; DELETE FROM shop.t WHERE id = 2");
        level();
        api.refreshed("v", "{method: 'COMPLETE'}");
        level();
        source.execute("UPDATE shop.t SET v = 'c' WHERE id = 3");
        api.refreshed("v", "{upTo: 'now', method: 'PARTITIONS'}");
        level();
        assertThat(records())
                .containsExactly(
                        "c 1 null a", "c 2 null a", "c 3 null a", "d 2 a null", "tombstone 2", "u 1 a b", "u 3 a c");
        assertThat(payloads(topic + ".transaction")
                        .filter(record -> record.has("status"))
                        .map(record -> record.path("status").asString()
                                + record.path("event_count").asString("")))
                .containsExactly("BEGIN", "END4", "BEGIN", "END2", "BEGIN", "END1");
        assertThat(payloads(topic)
                        .filter(record -> !record.isNull())
                        .map(record -> record.at("/source/lsn").asLong())
                        .toList())
                .isSorted()
                .doesNotHaveDuplicates();

        // Kafka Connect's own converter takes them.
        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of(), false);
            Servers.kafka()
                    .readAll(topic)
                    .forEach(record -> Stream.of(record.key(), record.value())
                            .filter(Objects::nonNull)
                            .forEach(part -> ((Struct)
                                            converter.toConnectData(topic, part).value())
                                    .validate()));
        }
        assertThat(api.tryToDefine("w", "SELECT 1 AS id", "{key: 'id', topic: '" + topic + "'}")
                        .status())
                .isEqualTo(409);
    }

    @Test
    void anotherSourceReadsItWithTheSameTypesAlsoWhenTheyChange() {
        String query = """
                SELECT id, v::varchar(5) AS "after", 'a'::char(3) AS r, 1.50::numeric(6,2) AS n, 1.500 AS free, 'NaN'::numeric AS nan, 0.1::real AS f, '-Infinity'::float8 AS d, id > 1 AS b,
                    '\\x00ff'::bytea AS bytes, date '0044-03-15 BC' AS day, timestamptz '0044-03-15 10:00:00.123456Z BC' AS at, timestamp 'infinity' AS local, timetz '10:00+02' AS zoned,
                    interval '1 month 2 days 0.5 s' AS span, '{"a": [1.0]}'::jsonb AS j, '{"b":  1}'::json AS raw, ARRAY[1.0, NULL] AS numbers, CASE WHEN v = 'a' THEN ARRAY[true] END AS flags,
                    int4range(1, 5) AS range, '10.0.0.1'::inet AS address, B'101'::bit(3) AS bits, E'"\\n\\\\é,"after":{' AS text, md5(v)::uuid AS uuid
                FROM shop.t""";
        define(query + " WHERE id > 9", "id");
        level();
        copy();
        define(query, "id");
        copied();
        change("UPDATE shop.t SET v = 'b' WHERE id = 1; DELETE FROM shop.t WHERE id = 2");
        copied();
        define("SELECT v, count(*) AS id FROM shop.t GROUP BY v", "v");
        copied();
        assertThat(records())
                .contains("c 1 null a", "c 1 null b")
                .filteredOn(record -> record.startsWith("tombstone"))
                .hasSize(3);
    }

    @Test
    void kafkaConnectReadsNoFloatAsAnotherNumber() {
        define(
                "SELECT id, (CASE v WHEN 'a' THEN '1.5' ELSE v END)::float8 AS v, (CASE id WHEN 1 THEN 'NaN' ELSE id::text END)::real AS k FROM shop.t",
                "k");
        copy();
        for (String value : List.of("NaN", "-Infinity", "2.5")) {
            change("UPDATE shop.t SET v = '" + value + "' WHERE id = 1");
            copied();
        }
        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of(), false);
            Function<byte[], Struct> read =
                    part -> (Struct) converter.toConnectData(topic, part).value();
            assertThat(Servers.kafka().readAll(topic))
                    .filteredOn(record -> read.apply(record.value()).get("op").equals("u"))
                    .map(record -> read.apply(record.key()).get("k") + " "
                            + read.apply(record.value()).getStruct("before").get("v") + " "
                            + read.apply(record.value()).getStruct("after").get("v"))
                    .containsExactly("NaN 1.5 NaN", "NaN NaN -Infinity", "NaN -Infinity 2.5");
        }
        api.drop("v");
        define("SELECT 2::real AS k", "k");
        level();
        assertThat(records())
                .filteredOn(record -> record.startsWith("tombstone"))
                .hasSize(3);
    }

    @Test
    void aLargeRowAndARoundOfSeveralCommitsGoOut() {
        define("TABLE shop.t", "id");
        copy();
        change(
                "UPDATE shop.t SET v = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 40000) n) WHERE id = 1");
        level();
        change(
                "UPDATE shop.t SET v = v || 'b'; INSERT INTO shop.t SELECT n, repeat('c', 500000) FROM generate_series(4, 40) n");
        copied();
        List<ConsumerRecord<byte[], byte[]>> records = Servers.kafka().readAll(topic);
        assertThat(records).hasSize(44);
        assertThat(records.get(43).offset() - records.get(4).offset())
                .as("The last round has a commit's marker among its 40 records")
                .isGreaterThan(39);
    }

    @Test
    @Tag("long")
    void aSendThatFailsPartWayGoesOnFromItsRecords() {
        Servers.kafka().topic(topic, 1, Map.of("cleanup.policy", "compact", "max.message.bytes", "500000"));
        define("TABLE shop.t", "id");
        level();
        copy();
        change(
                "INSERT INTO shop.t VALUES (4, 'a'), (5, (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 40000) n)); DELETE FROM shop.t WHERE id = 1");
        Wait.asserted(() -> Expected.within(api.get("views/v"), "{topicError: '~max.message.bytes'}"));
        assertThat(api.get("views/v").path("topicLagMillis").asLong()).isPositive();
        assertThat(service.db.rows("TABLE " + topic + ".v"))
                .as("no part of a refresh")
                .containsExactly("(1,a)", "(2,a)", "(3,a)");
        change("DELETE FROM shop.t WHERE id > 3");
        copied();
        assertThat(folded()).containsExactly("2 a", "3 a");
    }

    @Test
    void aLogThatWasCutOffARestoreAndANewViewEachPutTheTopicRight() {
        define("TABLE shop.t", "id");
        level();
        copy();
        String sent = "freshet_data.sent_"
                + service.db.text("SELECT view_id FROM freshet.view_topic ORDER BY 1 DESC LIMIT 1");
        try (Db holder = service.db.another()) {
            holder.execute(
                    "BEGIN; CREATE TEMP TABLE state AS TABLE freshet.view_topic; CREATE TEMP TABLE rows AS TABLE "
                            + sent + "; SELECT FROM freshet.view_topic FOR UPDATE");
            change("DELETE FROM shop.t WHERE id = 1");
            change("INSERT INTO shop.t VALUES (4, 'a')");
            service.bean(LogTrimmer.class).trim(1);
            Expected.within(api.get("views/v"), "{state: 'FRESH'}");
            holder.execute("COMMIT");
            copied();
            assertThat(folded()).containsExactly("2 a", "3 a", "4 a");

            // What the database knows goes back to before the row 4, which is then deleted.
            holder.execute(
                    "BEGIN; UPDATE freshet.view_topic t SET sent = s.sent FROM state s WHERE s.view_id = t.view_id; DELETE FROM %1$s; INSERT INTO %1$s TABLE rows"
                            .formatted(sent));
            change("DELETE FROM shop.t WHERE id = 4");
            holder.execute("COMMIT");
        }
        copied();
        api.drop("v");
        source.execute("DELETE FROM shop.t WHERE id = 2");
        define("TABLE shop.t", "id");
        copied();
        assertThat(folded()).containsExactly("3 a");
        assertThat(records()).as("with no repeat").hasSize(10);
        Wait.until("the old view's rows are dropped", () -> !service.db.has(sent));
    }

    @Test
    @Tag("long")
    void somebodyElsesTopicIsLeftAloneAndDeletedOnesAreMadeAgain() {
        Servers.kafka().sendAll(Servers.kafka().topic(topic, 1), "theirs");
        define("TABLE shop.t", "id");
        Wait.asserted(() -> Expected.within(api.get("views/v"), "{state: 'FRESH', topicError: '~did not send'}"));
        assertThat(Servers.kafka().readAll(topic)).hasSize(1);
        Servers.kafka().delete(topic);
        level();
        assertThat(folded()).hasSize(3);

        Servers.kafka().delete(topic);
        change("DELETE FROM shop.t WHERE id = 1");
        Wait.asserted(() -> Expected.within(api.get("views/v"), "{topicError: '~Delete the other too'}"));
        Servers.kafka().delete(topic + ".transaction");
        level();
        assertThat(records()).hasSize(2);
    }

    @Test
    @Tag("long")
    void flinkEndsWithTheViewsRows() {
        String columns = "v string, n bigint, share decimal(8,2), d date, t timestamp(3)";
        define(
                "SELECT v, count(*) AS n, (sum(id) / 4.0)::numeric(8,2) AS share, date '2026-01-02' AS d, timestamp '2026-01-02 03:04:05.5' AS t FROM shop.t GROUP BY v",
                "v");
        level();
        String kafka = "'connector' = 'kafka', 'properties.bootstrap.servers' = '"
                + Servers.kafka().address() + "', 'format' = 'debezium-json'";
        try (Flink unused =
                new Flink("""
                SET parallelism.default = 1;
                CREATE TABLE v (%1$s) WITH (%2$s, 'topic' = '%3$s', 'scan.startup.mode' = 'earliest-offset', 'properties.isolation.level' = 'read_committed',
                    'debezium-json.schema-include' = 'true', 'debezium-json.timestamp-format.standard' = 'ISO-8601');
                CREATE TABLE seen (%1$s, copies bigint) WITH (%2$s, 'topic' = '%4$s');
                INSERT INTO seen SELECT v, n, share, d, t, count(*) FROM v GROUP BY v, n, share, d, t""".formatted(columns, kafka, topic, Servers.kafka().topic(topic + "-flink", 1)))) {
            change("UPDATE shop.t SET v = 'b' WHERE id = 1; INSERT INTO shop.t VALUES (4, 'c')");
            level();
            change("DELETE FROM shop.t WHERE id = 1");
            copying = true;
            service.source(topic, """
                    {format: debezium-json, topics: %1$s-flink, tables: [{name: %1$s.seen, topic: %1$s-flink, columns: [
                      {name: v, type: text}, {name: n, type: bigint}, {name: share, type: 'numeric(8,2)'}, {name: d, type: date}, {name: t, type: timestamp}, {name: copies, type: int}]}]}""".formatted(topic));
            Wait.asserted(() -> assertThat(service.db.rows("TABLE " + topic + ".seen"))
                    .hasSize(2)
                    .isEqualTo(service.db.rows("SELECT *, 1 FROM views.v")));
        }
    }

    private void define(String query, String key) {
        api.define("v", source.own(query), "{trigger: 'MANUAL', key: '%s', topic: '%s'}".formatted(key, topic));
        api.refreshed("v", "{upTo: 'now'}");
    }

    private void change(String statements) {
        source.execute(statements);
        api.refreshed("v", "{upTo: 'now'}");
    }

    private void level() {
        Wait.asserted(() -> Expected.within(api.get("views/v"), "{topicLagMillis: 0}"));
    }

    private void copy() {
        copying = true;
        service.source(
                topic,
                "{format: debezium-json, topics: %1$s, transaction-topic: %1$s.transaction, schemas: {views: %1$s}}"
                        .formatted(topic));
        copied();
    }

    private void copied() {
        level();
        api.drained(topic);
        Database database = service.bean(Database.class);
        assertThat(database.columns(topic + ".v")).isEqualTo(database.columns("views.v"));
        assertThat(service.db.rows("TABLE " + topic + ".v")).isEqualTo(service.db.rows("TABLE views.v"));
        Expected.within(api.get("sources/" + topic), "{warnings: [], tables: [{warnings: []}]}");
    }

    private static Stream<JsonNode> payloads(String name) {
        return Servers.kafka().readAll(Pattern.quote(name)).stream().map(record -> payload(record.value()));
    }

    private static JsonNode payload(byte[] record) {
        return record == null ? Api.JSON.nullNode() : Api.JSON.readTree(record).path("payload");
    }

    /** Each as its op, its id, and the old and the new v. */
    private List<String> records() {
        return Servers.kafka().readAll(topic, IsolationLevel.READ_COMMITTED).stream()
                .map(record -> {
                    JsonNode change = payload(record.value());
                    String id = change.at("/after/id")
                            .asString(payload(record.key()).path("id").asString(""));
                    return change.isNull()
                            ? "tombstone " + id
                            : String.join(
                                    " ",
                                    change.path("op").asString(),
                                    id,
                                    change.at("/before/v").asString("null"),
                                    change.at("/after/v").asString("null"));
                })
                .toList();
    }

    /** What compaction would leave. Each change's old row must be the one that its readers have. */
    private List<String> folded() {
        Map<String, String> rows = new TreeMap<>();
        records().stream()
                .map(record -> record.split(" ", -1))
                .filter(parts -> parts.length > 2)
                .forEach(parts -> assertThat(requireNonNullElse(
                                parts[0].equals("d") ? rows.remove(parts[1]) : rows.put(parts[1], parts[3]), "null"))
                        .isEqualTo(parts[2]));
        return rows.entrySet().stream()
                .map(row -> row.getKey() + " " + row.getValue())
                .toList();
    }
}
