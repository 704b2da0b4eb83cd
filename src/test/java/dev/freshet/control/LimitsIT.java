package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import tools.jackson.databind.JsonNode;

/** Each limit, set low. What is refused or held back is never lost. */
class LimitsIT {
    private static final String TABLE =
            "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"n\",\"type\":\"jsonb\"}]}";
    private static final String MANUAL = "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}";

    private static Service service;
    private Feed feed;
    private Api api;

    @BeforeAll
    static void start() {
        service = new Service(
                Servers.newDatabase(),
                "--freshet.limits.spill-events=100",
                "--freshet.limits.log-rows=50",
                "--freshet.limits.dead-letters=3",
                "--freshet.limits.waiting-tasks=2",
                "--freshet.limits.open-requests=2",
                "--freshet.refresh.time-limit=3s",
                "--spring.kafka.consumer.max-poll-records=20");
    }

    @AfterAll
    static void stop() {
        service.close();
        service.db.close();
    }

    @BeforeEach
    void open() {
        feed = new Feed(service, 2, "format: freshet-json");
        api = feed.api;
        feed.send(TABLE, row("0"));
        api.drained(feed.name);
        api.define("v", feed.own("SELECT count(*) FROM shop.t"), MANUAL);
        api.refreshed("v", "{}");
    }

    @AfterEach
    void close() {
        feed.close();
    }

    @Test
    void aRecordsDepth() {
        feed.send(row("[".repeat(400) + "]".repeat(400)), row("[".repeat(100_000) + "]".repeat(100_000)), row("1"));
        assertThat(feed.halted()).contains("past a limit", "500");
        api.act(feed.name, "skip");
        assertThat(feed.settled("SELECT count(*) FROM shop.t")).containsExactly("(3)");
    }

    @Test
    void aQuerysLengthAndDepth() {
        for (String query :
                List.of("SELECT '" + "x".repeat(200_000) + "'", "SELECT " + "(".repeat(101) + 1 + ")".repeat(101))) {
            Expected.within(api.tryToDefine("w", query, "{}").json(), "{code: 'LIMIT_EXCEEDED'}");
        }
        for (int operators : List.of(1_500, 3_000, 40_000)) {
            assertThat(api.tryToDefine(
                                    "w", feed.own("SELECT n" + " || n".repeat(operators - 10) + " FROM shop.t"), MANUAL)
                            .status())
                    .isIn(200, 400);
        }
        api.define(
                "w",
                feed.own("SELECT n" + " || n".repeat(150) + " AS n FROM shop.t WHERE n IN (" + "'7', ".repeat(5_000)
                        + "'0')"),
                MANUAL);
        api.refreshed("w", "{}");
        assertThat(feed.rows("SELECT jsonb_array_length(n) FROM views.w")).containsExactly("(151)");
    }

    @Test
    void waitingTasksOpenRequestsAndTheTimeLimit() {
        feed.send(row("1"));
        api.drained(feed.name);
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN; LOCK TABLE views.v IN SHARE MODE");
            CompletableFuture<JsonNode> first = waiting();
            Wait.until("the first runs", () -> tasks("RUNNING") == 1);
            api.post("refreshes/v", "{}");
            api.post("refreshes/v", "{}");
            Expected.within(
                    api.call("POST", "refreshes/v", "{}").json(),
                    "{code: 'LIMIT_EXCEEDED', message: '~waiting-tasks'}");
            api.call("DELETE", "refreshes/v/" + service.db.text("SELECT max(id) FROM freshet.task"), null)
                    .ok();
            CompletableFuture<JsonNode> second = waiting();
            Wait.until("the second waits", () -> tasks("PENDING") == 2);
            Expected.within(
                    api.call("POST", "schedules/v", "{paused: false}").json(),
                    "{code: 'LIMIT_EXCEEDED', message: '~open-requests'}");
            Expected.within(first.join(), "{status: 'FAILED', errorCode: 'TIMED_OUT'}");
            assertThat(feed.rows("TABLE views.v")).containsExactly("(1)");
            holder.execute("ROLLBACK");
            Expected.within(second.join(), "{status: 'SUCCESS'}");
        }
        assertThat(feed.rows("TABLE views.v")).containsExactly("(2)");
        assertThat(api.call("GET", "prometheus", null).text())
                .containsPattern("freshet_tasks_seconds_count\\{error=\"TIMED_OUT\".*status=\"FAILED\",view=\"v\"} 1");
    }

    @Test
    void aViewThatFallsPastTheLogsLimitIsCutLoose() {
        feed.send(rows(60, ""));
        Wait.asserted(
                () -> Expected.within(api.get("barriers/v"), "{entries: [{scope: 'COMPLETE', reason: '~log-rows'}]}"));
        assertThat(Api.result(api.refresh("v", "{}"))).isEqualTo("FAILED / NOT_REFRESH / BINLOG_BROKEN");
        api.refreshed("v", "{fallback: true, catchUp: true}");
        assertThat(feed.rows("TABLE views.v")).containsExactly("(61)");
    }

    @Test
    void deadLettersHaltTheSourceAtTheirLimitAndOnlyMendedOnesArePruned() {
        feed.reconfigure("format: freshet-json, on-error: dead-letter");
        feed.send("one", "two", "three", "four", row("1"));
        assertThat(feed.halted()).contains("freshet.limits.dead-letters", "not valid JSON");
        api.act(feed.name, "acknowledge");
        api.act(feed.name, "resume");
        assertThat(feed.settled("TABLE shop.t")).containsExactly("(0)", "(1)");

        service.db.execute("UPDATE freshet.dead_letter SET stored_at = now() - interval '8 days'");
        Wait.asserted(() -> Expected.within(
                api.get("deadletters/" + feed.name), "{deadLetters: [{record: 'four', mended: false}]}"));
    }

    @Test
    void shapesThatNoEventNamesArePruned() {
        feed.send(row("5").replace("{\"op", "{\"txn\":\"a\",\"op"));
        api.holding(feed.name, 1);
        service.db.execute("""
            INSERT INTO freshet.spill_shape SELECT gen_random_uuid(), '' FROM generate_series(1, 600);
            UPDATE freshet.spill_shape SET used_at = now() - interval '1 hour'""");
        Wait.until("one shape is left", () -> service.db.number("SELECT count(*) FROM freshet.spill_shape") == 1);
        assertThat(service.db.text("SELECT shape FROM freshet.spill_shape")).contains(feed.name);
        feed.send("{\"op\":\"commit\",\"txn\":\"a\"}");
        assertThat(feed.settled("TABLE shop.t")).containsExactly("(0)", "(5)");
    }

    @Test
    void aFullSpillHoldsKafkaBackUntilThereIsRoom() {
        try (Db holder = service.db.another()) {
            holder.execute(feed.own("BEGIN; LOCK TABLE shop.t IN SHARE MODE"));
            long[] sent = {1};
            // The spill is measured twice a second, so the records must keep coming. Lag alone proves nothing,
            // since it also grows while the first batch waits for the lock.
            Wait.patiently(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(100))
                    .until(() -> {
                        feed.send(rows(20, ""));
                        sent[0] += 20;
                        JsonNode report = api.get("sources/" + feed.name);
                        return report.path("spilled").asLong() >= 100
                                && report.path("lag").asLong() > 200;
                    });
            assertThat(api.get("sources/" + feed.name).path("spilled").asLong()).isLessThanOrEqualTo(400);
            holder.execute("ROLLBACK");
            assertThat(feed.settled("SELECT count(*) FROM shop.t")).containsExactly("(" + sent[0] + ")");
        }
    }

    @Test
    void oneTransactionPastTheSpillsLimitHaltsItsSource() {
        feed.send(rows(150, "\"txn\":\"a\","));
        assertThat(feed.halted()).contains("freshet.limits.spill-events");
        JsonNode halted = api.get("sources/" + feed.name);
        assertThat(halted.path("lag").asLong() + halted.path("spilled").asLong())
                .isEqualTo(150);
        api.post("sources/" + feed.name, "{action: 'reset', confirm: '" + feed.name + "'}");
    }

    private CompletableFuture<JsonNode> waiting() {
        return CompletableFuture.supplyAsync(() -> api.refresh("v", "{}"), new SimpleAsyncTaskExecutor());
    }

    private static long tasks(String status) {
        return service.db.number("SELECT count(*) FROM freshet.task WHERE status = '" + status + "'");
    }

    private static String[] rows(int count, String transaction) {
        return IntStream.range(0, count)
                .mapToObj(n -> "{" + transaction + row(String.valueOf(n)).substring(1))
                .toArray(String[]::new);
    }

    private static String row(String value) {
        return "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"n\":" + value + "}}";
    }
}
