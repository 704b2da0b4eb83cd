package dev.freshet.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Service;
import dev.freshet.rig.Upstream;
import dev.freshet.rig.Wait;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The sandbox's shop and view, through real Debezium from its snapshot on. */
class ShopTest {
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
        } finally {
            Service.shared().dropViews();
        }
    }
}
