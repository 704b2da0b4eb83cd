package dev.freshet.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Wait;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class StreamingIT {
    @Test
    void viewsCreatedWhileRowsStreamInAndTheLogIsTrimmedMissNothing() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.send("""
                    {"op":"create_table","table":"shop.t","columns":[{"name":"n","type":"int"}]}""");
            feed.api.drained(feed.name);
            String query = feed.own("SELECT count(*), sum(n) FROM shop.t");
            feed.api.define("first", query, "{method: 'INCREMENTAL'}");
            AtomicBoolean streaming = new AtomicBoolean(true);
            CompletableFuture<Long> sent = CompletableFuture.supplyAsync(() -> {
                long rows = 0;
                while (streaming.get()) {
                    feed.send("{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"n\":" + ++rows + "}}");
                }
                return rows;
            });
            String trimmed = feed.own(
                    "SELECT trimmed FROM freshet.change_log_trim JOIN freshet.mirror USING (log_id) WHERE schema_name = 'shop'");
            List<String> views = List.of("second", "third", "fourth");
            for (String view : views) {
                long before = feed.service.db.number(trimmed);
                feed.api.define(view, query, "{method: 'INCREMENTAL'}");
                Wait.until("the log is trimmed", () -> feed.service.db.number(trimmed) > before);
            }
            streaming.set(false);
            long rows = sent.join();
            for (String view : views) {
                assertThat(Api.result(feed.api.refresh(view, "{catchUp: true}")))
                        .isEqualTo("SUCCESS / null / null");
                assertThat(feed.rows("TABLE views." + view))
                        .containsExactly("(" + rows + "," + rows * (rows + 1) / 2 + ")");
                assertThat(feed.api.get("refreshes/" + view).toString()).doesNotContain("FAILED");
            }
        }
    }

    @Test
    void aHaltedSourceHoldsUpNoOther() {
        try (Feed bad = Feed.of("freshet-json");
                Feed good = Feed.of("freshet-json")) {
            bad.send("not JSON");
            assertThat(bad.halted()).contains("topic " + bad.name + ", partition 0, offset 0", "not valid JSON");
            good.send("""
                    {"op":"create_table","table":"shop.t","columns":[{"name":"n","type":"int"}]}""", """
                    {"op":"insert","table":"shop.t","after":{"n":1}}""");
            assertThat(good.settled("TABLE shop.t")).containsExactly("(1)");
        }
    }
}
