package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The 22 TPC-H queries at scale factor 0.01, as strict views, with inserts, updates and deletes on every table. */
@Tag("long")
class TpchIT {
    @Test
    void everyQueryStaysRight() {
        try (Feed feed = Feed.of("freshet-json")) {
            Tpch tpch = new Tpch(feed.name, 0.01, true, record -> feed.kafka.send(feed.name, 0, null, record));
            feed.kafka.flush();
            Wait.patiently(Duration.ofMinutes(3))
                    .pollInterval(Duration.ofMillis(500))
                    .until(() ->
                            feed.api.get("sources/" + feed.name).path("lag").asLong() == 0);
            feed.api.drained(feed.name);
            Map<String, String> queries = new LinkedHashMap<>();
            IntStream.rangeClosed(1, 22).forEach(number -> queries.put("q" + number, feed.own(Tpch.query(number))));
            queries.forEach((view, query) ->
                    feed.api.define(view, query, "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}"));
            Set<String> moved = new HashSet<>();
            for (int round = 0; round < 3; round++) {
                if (round > 0) {
                    tpch.change(0.05, 1);
                }
                feed.kafka.flush();
                feed.api.drained(feed.name);
                queries.forEach((view, query) -> {
                    List<String> before = feed.rows("TABLE views." + view);
                    assertThat(Api.result(feed.api.refreshed(view, "{}")))
                            .as(view)
                            .isEqualTo("SUCCESS / null / null");
                    List<String> after = feed.rows("TABLE views." + view);
                    assertThat(after).as(view).isEqualTo(feed.rows(query));
                    if (!before.isEmpty() && !before.equals(after)) {
                        moved.add(view);
                    }
                });
            }
            assertThat(moved).as("the views whose rows the changes moved").hasSizeGreaterThan(16);
        }
    }
}
