package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Service;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Roll-ups that outlive their raw rows, on a real source whose partitions pg_partman drops. */
class RetainIT {
    private static final String DAILY = "SELECT day, count(*) AS n, sum(v) AS v FROM shop.events GROUP BY day";

    private final Service service = Service.shared();

    @Test
    void theDailyTotalsStayWhenOnlyTheCatalogShowsTheDrop() {
        theDailyTotalsStay(false, false, false);
    }

    @Tag("long")
    @ParameterizedTest
    @CsvSource({
        "false, false, true",
        "false, true, false",
        "false, true, true",
        "true, false, false",
        "true, true, true"
    })
    void theDailyTotalsStay(boolean debezium, boolean script, boolean detach) {
        try (Connected source = new Connected(service, debezium ? Map.of() : null)) {
            source.administer(partman());
            source.execute("""
                    CREATE TABLE shop.events (id serial, day date NOT NULL, v int, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
                    SELECT partman.create_parent('shop.events', 'day', 'native', 'daily', p_start_partition := (current_date - 9)::text);
                    INSERT INTO shop.events (day, v) SELECT current_date - n % 10, n FROM generate_series(1, 200) n""");
            source.start(script, "include: '" + source.name + "\\.events'", "").sync("shop.events");
            source.api.define(
                    "daily",
                    source.own(DAILY),
                    "{partitionBy: 'day', retain: 'all', method: 'INCREMENTAL', onBarrier: 'REBUILD'}");
            source.api.define(
                    "monthly",
                    "SELECT date_trunc('month', day)::date AS month, sum(v) AS v FROM views.daily GROUP BY 1",
                    "{}");
            source.api.define("plain", source.own(DAILY), "{partitionBy: 'day'}");
            source.api.refreshed("monthly", "{}");

            // Nothing waits between the last change of a day and its drop.
            List<String> whole = source.db.rows(source.own(DAILY.replace("sum(v)", "sum(v + 1)")));
            source.execute("UPDATE shop.events SET v = v + 1");
            source.execute("UPDATE partman.part_config SET retention = '3 days', retention_keep_table = " + detach
                    + "; SELECT partman.run_maintenance()");
            assertThat(source.db.rows(source.own(DAILY))).hasSizeLessThan(6);

            Stream.of("monthly", "plain").forEach(view -> source.api.refreshed(view, "{upTo: 'now'}"));
            assertThat(service.db.rows("TABLE views.daily")).isEqualTo(whole);
            assertThat(source.api.get("views/daily").path("warnings")).isEmpty();
            assertThat(service.db.number("SELECT sum(v) FROM views.monthly")).isEqualTo(200 * 201 / 2 + 200);
            assertThat(service.db.rows("TABLE views.plain")).isEqualTo(source.db.rows(source.own(DAILY)));
            assertThat(source.api.get("views/daily").path("retainedPartitions"))
                    .hasSize(10 - service.db.rows("TABLE views.plain").size());

            source.api.post("sources/" + source.name, source.own("{action: 'load', table: 'shop.events', wait: true}"));
            source.verify("shop.events", true);
            source.api.refreshed("daily", "{method: 'COMPLETE'}");
            assertThat(service.db.rows("TABLE views.daily")).isEqualTo(whole);
        }
    }

    /** Debian's package, which is SQL alone. The embedded server has no folder for extensions of its own, so the script runs as it is. */
    private static String partman() {
        Path folder = Path.of("/usr/share/postgresql");
        Programs.require(Files.isDirectory(folder), "Debian's postgresql-15-partman");
        String script = Programs.run("find", folder.toString(), "-name", "pg_partman--4.[0-9].[0-9].sql")
                .ok()
                .strip();
        Programs.require(!script.isEmpty(), "Debian's postgresql-15-partman");
        return "CREATE SCHEMA partman;"
                + Folders.read(Path.of(script))
                        .replace("@extschema@", "partman")
                        .replaceAll("SELECT pg_catalog.pg_extension_config_dump.*", "")
                + "; GRANT ALL ON SCHEMA partman TO PUBLIC; GRANT ALL ON ALL TABLES IN SCHEMA partman TO PUBLIC";
    }
}
