package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** On a million rows, a refresh after a few changes reads a small part of them, as PostgreSQL's statistics show. */
@Tag("long")
class ProportionalIT {
    private static final int ROWS = 1_000_000;
    private static final Map<String, String> FAMILIES = new TreeMap<>(Map.ofEntries(
            Map.entry("filter", "SELECT id, v + 1 AS v FROM big.facts WHERE v % 2 = 0"),
            Map.entry("inner_join", "SELECT f.id, g.name FROM big.facts f JOIN big.groups g ON g.id = f.g"),
            Map.entry(
                    "additive",
                    "SELECT g.name, count(*), avg(v) FROM big.facts f JOIN big.groups g ON g.id = f.g GROUP BY 1"),
            Map.entry("left_join", "SELECT f.id, g.name FROM big.facts f LEFT JOIN big.groups g ON g.id = f.g"),
            Map.entry(
                    "full_join",
                    "SELECT f.id, g.name FROM big.facts f FULL JOIN big.groups g ON g.id = f.g AND f.v > 3"),
            Map.entry("min_max", "SELECT g, min(v), max(v) FROM big.facts GROUP BY g"),
            Map.entry(
                    "other_aggregates",
                    "SELECT g, count(DISTINCT v), sum(v::float8), string_agg(v::text, ',' ORDER BY id) FROM big.facts GROUP BY g"),
            Map.entry("rollup", "SELECT g, sum(v) FROM big.facts GROUP BY ROLLUP (g)"),
            Map.entry(
                    "semi_join",
                    "SELECT id FROM big.groups g WHERE EXISTS (SELECT FROM big.facts f WHERE f.g = g.id AND v > 90)"),
            Map.entry("not_in", "SELECT id FROM big.groups WHERE id NOT IN (SELECT g FROM big.facts WHERE v > 90)"),
            Map.entry(
                    "scalar_subquery",
                    "SELECT id, (SELECT max(v) FROM big.facts f WHERE f.g = g.id) FROM big.groups g"),
            Map.entry(
                    "lateral_join",
                    "SELECT g.id, t.v FROM big.groups g, LATERAL (SELECT v FROM big.facts f WHERE f.g = g.id ORDER BY v, id LIMIT 1) t"),
            Map.entry("set_operation", "SELECT g FROM big.facts EXCEPT ALL SELECT id FROM big.groups"),
            Map.entry("distinct_on", "SELECT DISTINCT ON (g) g, id FROM big.facts ORDER BY g, v, id"),
            Map.entry("window_function", "SELECT id, rank() OVER (PARTITION BY g ORDER BY v) FROM big.facts"),
            Map.entry("top_n", "SELECT id, g FROM big.facts ORDER BY g DESC, id LIMIT 10")));

    @Test
    void aFewChangesReadASmallFraction() {
        Kafka kafka = Servers.kafka();
        String topic = kafka.topic(Servers.name("big"), 1);
        try (Db db = Servers.newDatabase();
                Jar jar = new Jar(
                                db,
                                kafka.address(),
                                "--freshet.sources.big.format=freshet-json",
                                "--freshet.sources.big.topics=" + topic)
                        .launch()) {
            kafka.sendAll(topic, """
                    {"op":"create_table","table":"big.facts","columns":[{"name":"id","type":"int"},{"name":"g","type":"int"},{"name":"v","type":"int"}],"key":["id"]}""", """
                    {"op":"create_table","table":"big.groups","columns":[{"name":"id","type":"int"},{"name":"name","type":"text"}],"key":["id"]}""");
            IntStream.range(0, ROWS).forEach(id -> kafka.send(topic, 0, null, fact(id, id % 97)));
            IntStream.range(0, ROWS / 10).forEach(id -> kafka.send(topic, 0, null, group(id, "n" + id)));
            kafka.flush();
            jar.ready();
            Wait.patiently(Duration.ofMinutes(10))
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> db.has("big.groups") && db.number("SELECT count(*) FROM big.groups") == ROWS / 10);
            Random random = new Random(1);
            Map<String, Long> reads = new TreeMap<>();
            FAMILIES.forEach((view, query) -> {
                jar.api.define(view, query, "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}");
                jar.api.refreshed(view, "{}");
                int changes = view.matches("filter|inner_join|additive") ? 100 : 10;
                for (int change = 1; change < changes; change++) {
                    int id = random.nextInt(ROWS);
                    kafka.send(
                            topic,
                            0,
                            null,
                            change % 3 == 0
                                    ? "{\"op\":\"delete\",\"table\":\"big.facts\",\"before\":{\"id\":" + id + "}}"
                                    : fact(id, 100 - change));
                }
                kafka.sendAll(topic, group(random.nextInt(ROWS / 10), "renamed " + view));
                jar.api.drained("big");
                Map<String, Long> before = rowsRead(db, jar);
                JsonNode task = jar.api.refreshed(view, "{}");
                long read = rowsRead(db, jar).entrySet().stream()
                        .mapToLong(count -> count.getValue() - before.getOrDefault(count.getKey(), 0L))
                        .sum();
                System.out.printf(
                        "%-18s %3d changes: %,6d rows read, %d ms%n",
                        view, changes, read, task.path("durationMillis").asLong());
                reads.put(view, read);
                assertThat(db.number(
                                "SELECT count(*) FROM ((%1$s) EXCEPT ALL TABLE views.%2$s UNION ALL (TABLE views.%2$s EXCEPT ALL (%1$s))) t"
                                        .formatted(query, view)))
                        .isZero();
                jar.api.drop(view);
            });
            assertThat(reads)
                    .allSatisfy((view, read) -> assertThat(read).as(view).isBetween(1L, ROWS / 100L));
        }
    }

    /** From each mirror, hidden table and view, and each of their indexes. A backend reports its counts when it ends, so every one is ended first. */
    private static Map<String, Long> rowsRead(Db db, Jar jar) {
        db.execute("SELECT pg_stat_force_next_flush()");
        db.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND usename = 'service'");
        Wait.asserted(() -> IntStream.range(0, 25).forEach(call -> jar.api.get("views")));
        return db.column("""
                SELECT id || ' ' || rows FROM (
                    SELECT relid AS id, schemaname, relname, seq_tup_read AS rows FROM pg_stat_user_tables
                    UNION ALL SELECT indexrelid, schemaname, relname, idx_tup_read FROM pg_stat_user_indexes) counts
                WHERE schemaname IN ('big', 'views') OR relname ~ '^view_[0-9]'""").stream()
                .map(count -> count.split(" ", -1))
                .collect(Collectors.toMap(count -> count[0], count -> Long.valueOf(count[1])));
    }

    private static String fact(int id, int value) {
        return "{\"op\":\"insert\",\"table\":\"big.facts\",\"after\":{\"id\":%d,\"g\":%d,\"v\":%d}}"
                .formatted(id, id / 10, value);
    }

    private static String group(int id, String name) {
        return "{\"op\":\"insert\",\"table\":\"big.groups\",\"after\":{\"id\":%d,\"name\":\"%s\"}}".formatted(id, name);
    }
}
