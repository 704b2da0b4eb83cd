package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.view.definition.Definition;
import dev.freshet.view.definition.Definitions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/** What one replica does for another, what it refuses to start on, and how it goes on from a dump. */
class ReplicasIT {
    private static final String TABLE =
            "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"n\",\"type\":\"int\"}]}";
    private static final String QUERY = "SELECT n % 3 AS rest, count(*), max(n) FROM shop.t GROUP BY 1";

    private final Kafka kafka = Servers.kafka();
    private final String topic = kafka.topic(Servers.name("replicas"), 1);
    private final String[] configuration = {
        "--freshet.sources.shop.format=freshet-json",
        "--freshet.sources.shop.topics=" + topic,
        "--spring.kafka.consumer.group-id=" + topic,
        "--freshet.views.v.method=incremental",
        "--freshet.views.v.trigger=manual",
        "--freshet.views.v.query=" + QUERY
    };

    @Test
    @Tag("long")
    void anyReplicaCancelsAndWaitsAndOneThatStopsHandsItsTaskOn() {
        kafka.sendAll(topic, TABLE, row(1, ""));
        try (Db db = Servers.newDatabase();
                Db holder = db.another()) {
            Service first = new Service(db, configuration);
            Wait.asserted(() -> first.api.refreshed("v", "{catchUp: true}"));
            holder.execute("BEGIN; LOCK TABLE views.v IN SHARE MODE");
            long task = first.api
                    .post("refreshes/v", "{method: 'COMPLETE'}")
                    .path("id")
                    .asLong();
            awaitBlocked(db);
            // With no threads, the second can only ask the first.
            try (Service second = new Service(db, with("--freshet.refresh.threads=0"))) {
                Expected.within(
                        second.api.call("DELETE", "refreshes/v/" + task, null).ok(), "{status: 'CANCELED'}");
                kafka.sendAll(topic, row(2, ""));
                CompletableFuture<JsonNode> awaited =
                        CompletableFuture.supplyAsync(() -> second.api.refresh("v", "{catchUp: true}"));
                awaitBlocked(db);
                first.close();
                holder.execute("ROLLBACK");
                assertThat(db.column("SELECT status FROM freshet.task WHERE id > " + task))
                        .containsExactly("PENDING");
                try (Service third = new Service(db, configuration)) {
                    assertThat(Api.result(awaited.join())).isEqualTo("SUCCESS / null / null");
                    assertThat(third.db.rows("TABLE views.v")).containsExactly("(1,1,1)", "(2,1,2)");
                }
            }
            db.execute("""
                    INSERT INTO freshet.flyway_schema_history (installed_rank, version, description, type, script, checksum, installed_by, execution_time, success)
                    VALUES (1000, '1000', 'later', 'SQL', 'V1000__later.sql', 0, 'service', 0, true)""");
            assertThatThrownBy(() -> new Service(db, with("--logging.level.org.springframework.boot=off")))
                    .hasStackTraceContaining("A later release has migrated this database");
        }
    }

    @Test
    void aDumpTakenInMidTransactionCarriesOnFromItsCursors() throws IOException {
        String dump = Programs.find("pg_dump");
        String restore = Programs.find("pg_restore");
        Path file = Folders.temporary("dump").resolve("freshet.dump");
        try (Db db = Servers.newDatabase();
                Db restored = Servers.newDatabase()) {
            int version = Integer.parseInt(Programs.run(dump, "--version").ok().replaceFirst("(?s)\\D*(\\d+).*", "$1"));
            Programs.require(
                    version >= db.number("SHOW server_version_num") / 10_000, "a pg_dump as new as the server");
            kafka.sendAll(topic, TABLE, row(1, ""));
            try (Service service = new Service(db, configuration)) {
                Wait.asserted(() -> service.api.refreshed("v", "{catchUp: true}"));
                kafka.sendAll(topic, row(2, ""), row(3, "a"));
                service.api.holding("shop", 1);
                Programs.run(dump, "--format=custom", "--file=" + file, address(db))
                        .ok();
                kafka.sendAll(topic, row(4, "a"), "{\"op\":\"commit\",\"txn\":\"a\"}", row(5, ""));
                service.api.drained("shop");
            }
            // A newer pg_restore sets options that an older server lacks, and says so. The rows tell whether all else
            // went in.
            Programs.run(restore, "--dbname=" + address(restored), file.toString());
            assertThat(restored.rows("TABLE shop.t")).containsExactly("(1)", "(2)");
            try (Service service = new Service(restored, configuration)) {
                Expected.within(
                        service.api.refreshed("v", "{catchUp: true}"), "{refreshMode: null, steps: [{kind: 'DELTA'}]}");
                assertThat(restored.rows("TABLE views.v")).containsExactly("(0,1,3)", "(1,2,4)", "(2,2,5)");
            }
        } finally {
            FileSystemUtils.deleteRecursively(file.getParent());
        }
    }

    @Test
    @Tag("long")
    void retainedRowsSurviveATaskThatDiesAndADump() throws IOException {
        Path file = Folders.temporary("dump").resolve("freshet.dump");
        String partition = "{op: '%s_partition', table: 'shop.r', partition: 'p%2$d'%3$s}";
        try (Db db = Servers.newDatabase();
                Db holder = db.another();
                Db restored = Servers.newDatabase()) {
            kafka.sendAll(
                    topic,
                    Api.json(
                            "{op: 'create_table', table: 'shop.r', columns: [{name: 'n', type: 'int'}], partitionBy: 'n'}"));
            for (int n = 1; n <= 3; n++) {
                kafka.sendAll(
                        topic,
                        Api.json(partition.formatted("add", n, ", from: " + n + ", to: " + (n + 1))),
                        Api.json("{op: 'insert', table: 'shop.r', after: {n: " + n + "}}"));
            }
            try (Service service = new Service(db, configuration)) {
                service.api.drained("shop");
                service.api.define("kept", "TABLE shop.r", "{partitionBy: 'n', retain: 'all', trigger: 'MANUAL'}");
                kafka.sendAll(topic, Api.json(partition.formatted("drop", 1, "")));
                service.api.refreshed("kept", "{catchUp: true}");
                kafka.sendAll(
                        topic,
                        Api.json("{op: 'insert', table: 'shop.r', after: {n: 2}}"),
                        Api.json(partition.formatted("drop", 2, "")));
                // The task dies with all of its work done but for the baseline.
                holder.execute("BEGIN; SELECT FROM freshet.baseline FOR SHARE");
                CompletableFuture<JsonNode> dying =
                        CompletableFuture.supplyAsync(() -> service.api.refresh("kept", "{catchUp: true}"));
                Wait.until(
                        "the task is killed",
                        () -> db.number(
                                        "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE 'UPDATE freshet.baseline%'")
                                > 0);
                assertThat(Api.result(dying.join())).startsWith("FAILED");
                holder.execute("ROLLBACK");
                Programs.run(Programs.find("pg_dump"), "--format=custom", "--file=" + file, address(db))
                        .ok();
            }
            Programs.run(Programs.find("pg_restore"), "--dbname=" + address(restored), file.toString());
            try (Service service = new Service(restored, configuration)) {
                service.api.refreshed("kept", "{method: 'COMPLETE'}");
                assertThat(restored.rows("TABLE views.kept")).containsExactly("(1)", "(2)", "(2)", "(3)");
            }
        } finally {
            FileSystemUtils.deleteRecursively(file.getParent());
        }
    }

    @Test
    void anEarlierReplicasConfigurationDoesNotComeBack() {
        Service service = Service.shared();
        Instant now = Instant.now();
        try {
            configure(service, 1, now);
            configure(service, 2, now.minusSeconds(1));
            Expected.within(service.api.get("views/configured"), "{query: 'SELECT 1'}");
            configure(service, 3, now.plusSeconds(1));
            Expected.within(service.api.get("views/configured"), "{query: 'SELECT 3'}");
        } finally {
            service.dropViews();
        }
    }

    private static void configure(Service service, int n, Instant started) {
        service.bean(Definitions.class)
                .configure(
                        Definition.of(
                                "configured",
                                Service.options("{query: SELECT " + n + "}"),
                                Definition.Purpose.CONFIGURE,
                                null),
                        started);
    }

    private String[] with(String argument) {
        return Stream.concat(Stream.of(configuration), Stream.of(argument)).toArray(String[]::new);
    }

    private static String address(Db db) {
        return db.url().substring("jdbc:".length());
    }

    private static void awaitBlocked(Db db) {
        Wait.until(
                "a task waits",
                () -> db.number("SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'views.v'::regclass")
                        == 1);
    }

    private static String row(int n, String transaction) {
        return "{\"op\":\"insert\",\"table\":\"shop.t\",%s\"after\":{\"n\":%d}}"
                .formatted(transaction.isEmpty() ? "" : "\"txn\":\"" + transaction + "\",", n);
    }
}
