package dev.freshet.refresh;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.queries.Trial;
import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Upstream;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Refreshes beside writers, readers and each other. */
class ConcurrencyIT {
    private final Upstream upstream = Upstream.shared();
    private final Api api = upstream.service.api;

    @AfterEach
    void dropViews() {
        upstream.service.dropViews();
    }

    @Test
    void aLateCommitIsNotSkipped() {
        String table = upstream.newSchema("CREATE TABLE shop.e (id int PRIMARY KEY)") + ".e";
        try (Db late = upstream.db.another()) {
            late.execute("BEGIN; INSERT INTO " + table + " VALUES (1)");
            upstream.db.execute("INSERT INTO " + table + " VALUES (2)");
            upstream.sync();
            api.define("v", "SELECT count(*) n FROM " + table, "{method: 'INCREMENTAL', trigger: 'MANUAL'}");
            api.refreshed("v", "{}");
            assertThat(upstream.service.db.rows("TABLE views.v")).containsExactly("(1)");
            late.execute("COMMIT");
        }
        upstream.sync();
        CompletableFuture<JsonNode> other = CompletableFuture.supplyAsync(() -> api.refreshed("v", "{}"));
        api.refreshed("v", "{}");
        other.join();
        assertThat(upstream.service.db.rows("TABLE views.v")).containsExactly("(2)");
    }

    @Test
    void aDiamondsArmsAlwaysAgree() {
        String schema = upstream.newSchema(Trial.TABLES);
        Map<String, String> queries = new LinkedHashMap<>();
        queries.put(
                "base",
                "SELECT p.d, p.a, coalesce(p.b, 0) + coalesce(k.b, 0) AS n FROM shop.parted p LEFT JOIN shop.keyed k ON k.a = p.a"
                        .replace("shop", schema));
        queries.put("by_day", "SELECT d, sum(n) AS n, count(*) AS c FROM base GROUP BY d");
        queries.put("by_a", "SELECT a, sum(n) AS n, count(*) AS c, max(n) FROM base GROUP BY a");
        queries.put(
                "diamond",
                "SELECT l.n AS ln, r.n AS rn, l.c AS lc, r.c AS rc FROM (SELECT sum(n) n, sum(c) c FROM by_day) l, (SELECT sum(n) n, sum(c) c FROM by_a) r");
        upstream.sync();
        queries.forEach((view, query) -> api.define(view, query, view.equals("base") ? "{partitionBy: 'd'}" : "{}"));
        AtomicBoolean changing = new AtomicBoolean(true);
        CompletableFuture<Set<String>> reader = CompletableFuture.supplyAsync(() -> {
            Set<String> seen = new HashSet<>();
            try (Db db = upstream.service.db.another()) {
                Wait.patiently(Duration.ofMinutes(5)).until(() -> {
                    seen.addAll(db.rows("SELECT (ln, lc) IS NOT DISTINCT FROM (rn, rc), ln, lc FROM views.diamond"));
                    return !changing.get();
                });
            }
            return seen;
        });
        String common = queries.entrySet().stream()
                .map(view -> view.getKey() + " AS (" + view.getValue() + ")")
                .collect(joining(", ", "WITH ", " TABLE "));
        List<String> columnChanges =
                List.of("ADD COLUMN x int DEFAULT 1", "RENAME x TO y", "DROP COLUMN y", "ALTER b TYPE bigint");
        Random random = new Random(1);
        try {
            for (String columnChange : columnChanges) {
                Trial.rounds(random).stream()
                        .flatMap(List::stream)
                        .forEach(statement -> upstream.db.execute(statement.replace("shop.", schema + ".")));
                upstream.db.execute("ALTER TABLE " + schema + ".keyed " + columnChange);
                upstream.sync();
                queries.keySet()
                        .forEach(view -> Wait.asserted(() -> assertThat(upstream.service.db.rows("TABLE views." + view))
                                .as(view)
                                .isEqualTo(upstream.db.rows(common + view))));
            }
        } finally {
            changing.set(false);
        }
        assertThat(reader.join()).hasSizeGreaterThan(2).allMatch(row -> row.startsWith("(t,"));
    }

    @Test
    void cancelStopsTheRunningStatementAndChangesNothing() {
        String table =
                upstream.newSchema("CREATE TABLE shop.t (n bigint PRIMARY KEY); INSERT INTO shop.t VALUES (1)") + ".t";
        upstream.sync();
        api.define(
                "v",
                "SELECT n, (SELECT count(*) FROM (SELECT generate_series(1, n)) g) FROM " + table,
                "{trigger: 'MANUAL'}");
        api.refreshed("v", "{}");
        upstream.db.execute("INSERT INTO " + table + " VALUES (1e15)");
        upstream.sync();
        String running = "refreshes/v/" + api.post("refreshes/v", "{}").path("id");
        String waiting = "refreshes/v/" + api.post("refreshes/v", "{}").path("id");
        Wait.asserted(() -> Expected.within(api.get(running), "{status: 'RUNNING', progress: {step: 'DELTA'}}"));
        Expected.within(api.call("DELETE", waiting, null).ok(), "{status: 'CANCELED'}");
        Expected.within(api.call("DELETE", running, null).ok(), "{status: 'CANCELED'}");
        assertThat(api.call("DELETE", running, null).status()).isEqualTo(409);
        assertThat(upstream.service.db.rows("TABLE views.v")).containsExactly("(1,1)");
        assertThat(api.get("views/v").path("pendingChanges").asInt()).isEqualTo(1);
    }
}
