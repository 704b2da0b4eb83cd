package dev.freshet.view.adopt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Application;
import dev.freshet.rig.Db;
import dev.freshet.rig.Reader;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What readers and writers see while one relation takes another's place. */
class AdoptionIT {
    private static final String TOTALS = "SELECT id % 50 AS k, sum(v) AS total FROM shop.t GROUP BY 1";

    private final Application app = new Application(Service.shared());
    private final Db admin = app.service().db;
    private final Api api = app.service().api;
    private final String schema = app.newSchema("");

    @BeforeEach
    void create() {
        app.execute(own("""
                CREATE TABLE shop.t (id int PRIMARY KEY, v int); INSERT INTO shop.t SELECT g, g FROM generate_series(1, 2000) g;
                CREATE MATERIALIZED VIEW shop.totals AS %s; CREATE UNIQUE INDEX ON shop.totals (k);
                CREATE VIEW shop.shown AS SELECT k, total FROM shop.totals; CREATE MATERIALIZED VIEW shop.top AS SELECT max(total) FROM shop.shown;
                CREATE TABLE shop.policed AS SELECT 7 AS n; ALTER TABLE shop.policed ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                CREATE POLICY known ON shop.policed USING (n IN (SELECT k FROM shop.totals)); CREATE VIEW shop.allowed AS TABLE shop.policed""".formatted(TOTALS)));
    }

    @AfterEach
    void drop() {
        app.execute(own("DROP TABLE shop.policed CASCADE"));
        app.service().dropViews();
        app.close();
        Wait.asserted(() -> admin.execute("DROP SCHEMA " + schema + " CASCADE"));
    }

    @Test
    @SuppressWarnings("try")
    void readersMeetNoErrorAndNoEmptyResult() {
        try (Reader direct = new Reader(admin, "READ COMMITTED", own("SELECT total FROM shop.totals WHERE k = 7"));
                Reader repeatable = new Reader(admin, "REPEATABLE READ", own("SELECT k FROM shop.totals"));
                Reader throughAView = new Reader(admin, "REPEATABLE READ", own("SELECT k FROM shop.shown"));
                Reader throughAPolicy = new Reader(admin, "READ COMMITTED", own("TABLE shop.allowed"));
                Reader ofAnother = new Reader(admin, "SERIALIZABLE", own("TABLE shop.top"))) {
            for (int round = 0; round < 2; round++) {
                api.post(own("adoptions/shop.totals"), "{}");
                assertRightAfterAWrite(TOTALS);
                for (String query : List.of(
                        TOTALS.replace(" FROM", ", count(*) FROM"),
                        TOTALS.replace("sum(v)", "sum(v)::numeric"),
                        TOTALS)) {
                    api.define(own("shop.totals"), own(query), "{}");
                    assertRightAfterAWrite(query);
                }
                api.call("DELETE", own("adoptions/shop.totals"), null).ok();
                assertThat(kind()).isEqualTo("m");
                assertThat(admin.rows(own("TABLE shop.totals"))).isEqualTo(admin.rows(own(TOTALS)));
            }
        }
    }

    @Test
    void theSwapWaitsForAnOlderSnapshotAndHasTheWritesOfThatTime() {
        try (Db old = admin.another()) {
            old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            CompletableFuture<JsonNode> adoption =
                    CompletableFuture.supplyAsync(() -> api.post(own("adoptions/shop.totals"), "{}"));
            Wait.asserted(() -> assertThat(
                            api.call("GET", own("refreshes/shop.totals"), null).text())
                    .contains("older than the new table"));
            app.execute(own("DELETE FROM shop.t WHERE id > 10"));

            assertThat(old.rows(own("TABLE shop.totals"))).hasSize(50);
            assertThat(kind()).isEqualTo("m");
            old.execute("COMMIT");
            adoption.join();
        }

        assertThat(kind()).isEqualTo("r");
        assertThat(admin.rows(own("TABLE shop.totals"))).hasSize(10).isEqualTo(admin.rows(own(TOTALS)));
    }

    @Test
    void aMaterializedViewThatIsMadeAgainMeanwhileKeepsItsNewQuery() {
        try (Db old = admin.another()) {
            old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            CompletableFuture<Api.Answer> adoption =
                    CompletableFuture.supplyAsync(() -> api.call("POST", own("adoptions/shop.totals"), "{}"));
            Wait.asserted(() -> assertThat(
                            api.call("GET", own("refreshes/shop.totals"), null).text())
                    .contains("older than the new table"));
            app.execute(
                    own(
                            "DROP MATERIALIZED VIEW shop.totals CASCADE; CREATE MATERIALIZED VIEW shop.totals AS SELECT 1 AS k, 2::bigint AS total"));
            old.execute("COMMIT");

            assertThat(adoption.join().text()).contains("is not the one that was adopted");
        }
        assertThat(kind()).isEqualTo("m");
        assertThat(admin.rows(own("TABLE shop.totals"))).containsExactly("(1,2)");
    }

    private void assertRightAfterAWrite(String query) {
        app.execute(own("UPDATE shop.t SET v = v + 1 WHERE id % 7 = 0"));
        api.refreshed(own("shop.totals"), "{}");
        assertThat(kind()).isEqualTo("r");
        assertThat(admin.rows(own("TABLE shop.totals"))).isEqualTo(admin.rows(own(query)));
    }

    private String kind() {
        return admin.text(own("SELECT relkind FROM pg_class WHERE oid = 'shop.totals'::regclass"));
    }

    private String own(String text) {
        return text.replace("shop.", schema + ".");
    }
}
