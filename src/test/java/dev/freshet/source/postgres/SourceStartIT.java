package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What sources do to the views' database when they start. {@code -Dtables} sets how many tables the first test has. */
class SourceStartIT {
    /** Its lock table has room for fewer locks than so many new tables take. */
    @Test
    void manyTablesDoNotFillTheServersLockTable() {
        int tables = Integer.getInteger("tables", 300);
        try (Postgres small = new Postgres(Map.of("max_locks_per_transaction", "10", "max_connections", "40"));
                Db db = new Db(small.url("postgres"));
                Service service = new Service(db);
                Connected source = new Connected(service, null)) {
            IntStream.range(0, tables)
                    .forEach(at -> source.execute(
                            "CREATE TABLE shop.t%1$d (id int PRIMARY KEY, s text); INSERT INTO shop.t%1$d VALUES (%1$d)"
                                    .formatted(at)));

            source.start(false, "", "");

            Wait.patiently(Duration.ofSeconds(60L + tables))
                    .pollInterval(Duration.ofSeconds(1))
                    .untilAsserted(() -> {
                        JsonNode report = source.report();
                        assertThat(report.path("tables"))
                                .as(report.path("retrying").toString())
                                .hasSize(tables);
                        assertThat(report.path("state").asString()).isEqualTo("RUNNING");
                    });
            source.assertMirrored("shop.t" + (tables - 1));
        }
    }

    @Test
    void sourcesThatStartTogetherAllGetAnExtensionsTypeAndItsOperators() {
        try (Service service = new Service(Servers.newDatabase());
                Connected one = new Connected(service, null);
                Connected two = new Connected(service, null);
                Connected three = new Connected(service, null)) {
            List<Connected> sources = List.of(one, two, three);
            for (Connected source : sources) {
                new RandomSettings(false, "UTC", "public, extensions", "extensions").applyTo(source.db, source.name);
                source.execute(
                        "CREATE TABLE shop.t (m citext PRIMARY KEY, s text COLLATE \"de-x-icu\", h hstore); INSERT INTO shop.t VALUES ('Kim', 'ä', 'a=>1'), ('Lee', 'z', '')");
            }

            sources.parallelStream().forEach(source -> source.start(false, "", ""));

            for (Connected source : sources) {
                source.sync("shop.t");
                Expected.within(
                        source.table("shop.t"),
                        "{warnings: [], columns: [{type: 'extensions.citext'}, {}, {type: 'extensions.hstore'}]}");
            }
            String query = one.own("SELECT m::text, h -> 'a' AS a FROM shop.t WHERE m <> 'LEE'");
            service.api.define("v", query, "{method: 'INCREMENTAL'}");
            for (String step :
                    List.of("UPDATE shop.t SET m = upper(m)", "UPDATE shop.t SET h = 'a=>2'", "DELETE FROM shop.t")) {
                one.execute(step);
                service.api.refreshed("v", "{upTo: 'now'}");
                assertThat(service.db.rows("TABLE views.v")).isEqualTo(one.db.rows(query));
            }
        }
    }

    @Test
    void theScriptAnnouncesANameOfAnotherEncoding() {
        try (Connected source =
                new Connected(Service.shared(), null, Servers.newSource("ENCODING 'LATIN1' LOCALE 'C'"))) {
            source.execute("CREATE TABLE shop.t (id int PRIMARY KEY)");
            source.start(true, "", "").sync("shop.t");

            source.execute("ALTER TABLE shop.t ADD \"höhe\" text DEFAULT 'groß'; INSERT INTO shop.t VALUES (1)");

            source.assertMirrored("shop.t");
        }
    }
}
