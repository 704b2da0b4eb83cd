package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** Loads and verifies under steady writes, while the jar is killed and its PostgreSQL crashes. {@code -Dseed} sets the writes, and {@code -Dverifies} how often the right mirrors are verified at the end. */
@Tag("long")
class BackfillFaultIT {
    private static final List<String> TABLES = List.of("shop.keyed", "shop.worded", "shop.bag");

    private final Random random = new Random(Long.getLong("seed", 1));
    private volatile boolean writing = true;

    @Test
    void loadsAndVerifiesEndExactAndARightMirrorRaisesNoAlarm() {
        try (Connected source = new Connected(null, Map.of());
                Postgres postgres = new Postgres(Map.of("fsync", "on", "synchronous_commit", "on"))) {
            source.execute("""
                    CREATE TABLE shop.keyed (id int PRIMARY KEY, n int, doc text); ALTER TABLE shop.keyed ALTER doc SET STORAGE EXTERNAL;
                    CREATE TABLE shop.worded (id text COLLATE "en-x-icu" PRIMARY KEY, n int, at timetz);
                    CREATE TABLE shop.bag (id int, n int); ALTER TABLE shop.bag REPLICA IDENTITY FULL; CREATE INDEX ON shop.bag (id);
                    INSERT INTO shop.keyed SELECT g, 0, repeat(md5(g::text), CASE WHEN g % 3 = 0 THEN 100 ELSE 1 END) FROM generate_series(1, 6000, 2) g;
                    INSERT INTO shop.worded SELECT md5(g::text), 0, '10:00+02' FROM generate_series(1, 6000, 2) g;
                    INSERT INTO shop.bag SELECT g % 6000, 0 FROM generate_series(1, 12000) g;
                    ANALYZE""");
            source.startConnector(false);
            CompletableFuture<Void> writer =
                    CompletableFuture.runAsync(() -> write(source), new SimpleAsyncTaskExecutor());
            String own = "--freshet.sources.s.";
            try (Db first = new Db(postgres.url("postgres"));
                    Jar jar = new Jar(
                                    first,
                                    Servers.kafka().address(),
                                    own + "format=debezium-json",
                                    own + "topic-pattern=" + source.name + "\\..*",
                                    own + "transaction-topic=" + source.name + ".transaction",
                                    own + "database.url=" + source.url(),
                                    own + "include=.*",
                                    own + "database.username=reader",
                                    own + "database.password=" + Connected.PASSWORD,
                                    own + "database.copy-rows=300",
                                    "--spring.kafka.consumer.properties.session.timeout.ms=6000")
                            .start()) {
                for (int round = 0; round < 6; round++) {
                    jar.api.awaitSource(
                            "s",
                            report -> report.path("tables")
                                    .valueStream()
                                    .anyMatch(table ->
                                            table.path("progress").path("rows").asLong() > 0));
                    Signal.sleep(Duration.ofMillis(random.nextInt(400)));
                    if (round % 3 == 2) {
                        postgres.crash();
                        postgres.start();
                    } else {
                        jar.kill();
                        jar.start();
                    }
                    settled(jar);
                    assertThat(differences(jar)).as("after round " + round).isZero();
                    damage(source, postgres, jar, round);
                }
                settled(jar);
                // Each range of a table that is being written waits for a marker, and so for the stream's lag. With
                // these small ranges, one
                // verify takes a minute on a busy machine.
                for (int left = Integer.getInteger("verifies", 5); left > 0; left--) {
                    assertThat(differences(jar)).isZero();
                }
                writing = false;
                writer.join();
                jar.api.define(
                        "v",
                        source.own(
                                "SELECT (SELECT sum(n) FROM shop.keyed) a, (SELECT max(at) FROM shop.worded) b, count(*) FROM shop.bag"),
                        "{}");
                jar.api.refreshed("v", "{upTo: 'now'}");
                try (Db db = new Db(postgres.url("postgres"))) {
                    TABLES.forEach(table -> assertThat(db.rows(source.own("TABLE " + table)))
                            .isEqualTo(source.db.rows(source.own("TABLE " + table))));
                    assertThat(db.number("SELECT count(*) FROM freshet.held_change"))
                            .isZero();
                }
                assertThat(jar.log()).doesNotContain(Connected.PASSWORD, "has halted");
            } finally {
                writing = false;
            }
        }
    }

    /** By turns: empties the mirrors and loads them, or spoils some rows and has a load or a verify mend those. */
    private static void damage(Connected source, Postgres postgres, Jar jar, int round) {
        jar.api.act("s", "pause");
        try (Db db = new Db(postgres.url("postgres"))) {
            TABLES.forEach(table -> {
                db.execute(source.own("DELETE FROM " + table
                        + (round % 3 == 0
                                ? ""
                                : " WHERE random() < 0.1; UPDATE " + table + " SET n = -1 WHERE random() < 0.1")));
                jar.api.post(
                        "sources/s",
                        source.own("{action: '" + (round % 2 == 0 || round % 3 == 0 ? "load" : "verify") + "', table: '"
                                + table + "'}"));
            });
        }
        jar.api.act("s", "resume");
    }

    private static void settled(Jar jar) {
        Wait.patiently(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(200))
                .untilAsserted(
                        () -> assertThat(jar.api.call("GET", "sources/s", null).text())
                                .contains("\"retrying\":null", "RUNNING")
                                .doesNotContain("\"progress\":{"));
    }

    private static long differences(Jar jar) {
        return jar.api
                .post("sources/s", "{action: 'verify', repair: false, wait: true}")
                .path("tables")
                .valueStream()
                .mapToLong(table -> table.path("differences").asLong(1))
                .sum();
    }

    /** Transactions overlap, so that the order of their commits is not that of their ids. */
    private void write(Connected source) {
        Random own = new Random(Long.getLong("seed", 1));
        try (Db one = source.db.another();
                Db two = source.db.another()) {
            for (int turn = 0; writing; turn++) {
                int side = turn % 2;
                IntSupplier id = () -> side * 3000 + 1 + own.nextInt(2999);
                (side == 0 ? one : two).execute(source.own("""
                        %7$s BEGIN;
                        UPDATE shop.keyed SET n = n + 1 WHERE id = %1$d;
                        UPDATE shop.keyed SET id = %2$d WHERE id = %3$d AND NOT EXISTS (SELECT FROM shop.keyed WHERE id = %2$d);
                        INSERT INTO shop.worded VALUES (md5('%4$d'), 0, '11:00-03') ON CONFLICT (id) DO UPDATE SET n = worded.n + 1;
                        DELETE FROM shop.worded WHERE id = md5('%5$d');
                        UPDATE shop.bag SET n = n + 1, id = %2$d WHERE ctid = (SELECT min(ctid) FROM shop.bag WHERE id = %6$d)""".formatted(
                                id.getAsInt(),
                                id.getAsInt(),
                                id.getAsInt(),
                                id.getAsInt(),
                                id.getAsInt(),
                                id.getAsInt(),
                                turn < 2 ? "" : "COMMIT;")));
                Signal.sleep(Duration.ofMillis(10));
            }
        }
    }
}
