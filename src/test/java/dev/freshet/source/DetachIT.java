package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Service;
import dev.freshet.scenario.Expected;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DetachIT {
    private static final String TABLE =
            "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"n\",\"type\":\"int\"}]}";
    private static final String ROW = "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"n\":1}}";

    @Test
    void aRenamedSourceGetsItsTablesOnceTheOldNameIsDetached() {
        try (Feed feed = Feed.of("freshet-json")) {
            Api api = feed.api;
            Sources sources = feed.service.bean(Sources.class);
            String renamed = feed.name + "-renamed";
            feed.send(TABLE, ROW);
            api.drained(feed.name);
            api.define("v", feed.own("TABLE shop.t"), "{}");
            sources.remove(feed.name);
            feed.service.source(renamed, feed.own("{format: freshet-json, topics: shop}"));
            assertThat(api.halted(renamed)).contains("another source, " + feed.name, "detach");

            Expected.within(detach(api, feed.name, "yes"), "{code: 'INVALID_REQUEST', message: '~confirm'}");
            Expected.within(detach(api, feed.name, feed.name), feed.own("{code: 'VIEW_IN_USE', message: '~shop.t'}"));
            Expected.within(detach(api, "unknown", "unknown"), "{code: 'NOT_FOUND'}");
            api.drop("v");
            Expected.within(detach(api, feed.name, feed.name), feed.own("{detached: 'shop'}"));
            api.act(renamed, "resume");
            api.drained(renamed);
            assertThat(feed.rows("TABLE shop.t")).containsExactly("(1)");
            sources.remove(renamed);
        }
    }

    @Test
    void oneThatIsStillConfiguredStaysAwayUntilItIsResumed() {
        String options = "format: freshet-json, tables: [{name: shop.t, columns: [{name: n, type: int}]}]";
        try (Feed feed = new Feed(Service.shared(), 1, options)) {
            feed.send(ROW);
            feed.api.drained(feed.name);
            detach(feed.api, feed.name, feed.name);
            feed.reconfigure(options);
            Expected.within(
                    feed.api.get("sources/" + feed.name), "{state: 'PAUSED', tables: [], warnings: ['~detached']}");
            assertThat(feed.service.db.has(feed.own("shop.t"))).isFalse();

            Expected.within(feed.api.act(feed.name, "resume"), "{warnings: []}");
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(1)");
        }
    }

    private static JsonNode detach(Api api, String source, String confirm) {
        return api.call("POST", "sources/" + source, "{action: 'detach', confirm: '" + confirm + "'}")
                .json();
    }
}
