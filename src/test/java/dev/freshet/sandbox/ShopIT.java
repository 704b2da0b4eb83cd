package dev.freshet.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Service;
import dev.freshet.rig.Upstream;
import dev.freshet.rig.Wait;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The sandbox's shop and view, through real Debezium from its snapshot on; and the README's commands, run against them. */
@Tag("long")
class ShopIT {
    @Test
    void dailyRevenueEqualsItsQueryOnTheSourceAfterPartitionDrops() {
        try (Upstream upstream = new Upstream(Service.shared(), Map.of("decimal.handling.mode", "precise"))) {
            Shop shop = new Shop(upstream.db);
            upstream.start().sync();
            Api api = upstream.service.api;
            api.define("daily_revenue", Shop.DAILY_REVENUE, "{partitionBy: 'dt'}");
            for (int trade = 1; trade <= 45; trade++) {
                shop.trade();
                if (trade % 20 == 0) {
                    upstream.sync();
                    shop.dropOldestDay();
                }
            }
            List<String> expected = upstream.db.rows(Shop.DAILY_REVENUE);
            assertThat(expected).isNotEmpty().noneMatch(row -> row.contains("2026-01-02"));
            Wait.asserted(() -> assertThat(upstream.service.db.rows("TABLE views.daily_revenue"))
                    .isEqualTo(expected));
            assertThat(api.get("refreshes/daily_revenue").toString())
                    .contains("BINLOG_BROKEN", "DELTA")
                    .doesNotContain("\"COMPLETE\"", "FAILED");
            api.awaitSource(
                    upstream.name, source -> source.path("state").asString().equals("RUNNING"));
            api.define("last_minute", Shop.LAST_MINUTE, "{method: 'INCREMENTAL'}");
            Wait.asserted(() -> assertThat(upstream.service.db.rows("TABLE views.last_minute"))
                    .isNotEmpty()
                    .isEqualTo(upstream.db.rows(Shop.LAST_MINUTE)));
            followTheReadme(upstream);
        } finally {
            Service.shared().dropViews();
        }
    }

    private static void followTheReadme(Upstream upstream) {
        Stream.of("sh", "curl", "psql").forEach(Programs::find);
        String readme = Folders.read(Path.of("README.md"));
        URI database = URI.create(upstream.service.db.url().substring("jdbc:".length()));
        String commands = readme.replaceFirst("(?s).*While the sandbox runs.*?```sh\n(.*?)```.*", "$1")
                .replace("curl -u admin:admin", "curl --fail-with-body -u admin:" + Api.ADMIN_PASSWORD)
                .replace("http://127.0.0.1:8080", upstream.service.api.address())
                .replace(
                        "-p PORT -U postgres freshet",
                        "-p %d -U postgres %s"
                                .formatted(
                                        database.getPort(), database.getPath().substring(1)));
        String output = Programs.run("sh", "-ec", "export PGPASSWORD=postgres\n" + commands)
                .ok();
        String query = upstream.service.api.get("views/spending").path("query").asString();
        assertThat(upstream.service.db.rows("TABLE views.spending")).isEqualTo(upstream.db.rows(query));
        assertThat(output)
                .contains("(" + upstream.db.rows(query).size() + " rows)", "\"status\":\"SUCCESS\"", "ADDITIVE");
    }
}
