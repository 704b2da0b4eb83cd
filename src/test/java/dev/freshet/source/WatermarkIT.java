package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Feed;
import dev.freshet.rig.Service;
import dev.freshet.rig.Ticdc;
import org.junit.jupiter.api.Test;

class WatermarkIT {
    @Test
    void waitsForEveryPartitionAndKeepsRowsBelowTheHighestCommitSeen() {
        try (Feed feed = new Feed(Service.shared(), 2, Ticdc.SOURCE)) {
            feed.send(
                    Ticdc.row("keyed", "INSERT", 30, 1, 30),
                    Ticdc.row("keyed", "INSERT", 20, 2, 20),
                    Ticdc.watermark(31));
            feed.sendTo(1, Ticdc.watermark(20));
            assertThat(feed.api.holding(feed.name, 2).path("waitingFor").asString())
                    .endsWith("past 20 on topic " + feed.name + ", partition 1");
            feed.sendTo(1, Ticdc.watermark(31));
            assertThat(feed.settled("TABLE shop.keyed")).containsExactly("(1,30)", "(2,20)");
        }
    }

    @Test
    void doesNotWaitForTheTopicOfAViewOrOfADroppedDatabase() {
        try (Feed feed = new Feed(Service.shared(), 1, Ticdc.SOURCE + ", topic-pattern: 'shop(-.*)?'")) {
            feed.kafka.sendAll(feed.kafka.topic(feed.name + "-other", 1), Ticdc.watermark(15));
            feed.kafka.sendAll(
                    feed.kafka.topic(feed.name + "-v", 1),
                    Ticdc.ddl("v", 10, "CREATE ALGORITHM = UNDEFINED SQL SECURITY DEFINER VIEW `v` AS SELECT 1"));
            feed.send(
                    Ticdc.ddl("", 20, "DROP DATABASE `other`"),
                    Ticdc.row("keyed", "INSERT", 30, 1, 1),
                    Ticdc.watermark(31));
            assertThat(feed.settled("TABLE shop.keyed")).containsExactly("(1,1)");
        }
    }

    @Test
    void waitsForANewTopicButNotForADroppedTablesAndHaltsAtALateRow() {
        try (Feed feed = new Feed(Service.shared(), 1, Ticdc.SOURCE + ", topic-pattern: 'shop(-.*)?'")) {
            String second = feed.kafka.topic(feed.name + "-bag", 1);
            feed.send(Ticdc.row("keyed", "INSERT", 10, 1, 1), Ticdc.watermark(100));
            assertThat(feed.api.holding(feed.name, 1).path("waitingFor").asString())
                    .contains(second);
            feed.kafka.sendAll(second, feed.own(Ticdc.row("bag", "INSERT", 5, 1, 1)), Ticdc.watermark(15));
            assertThat(feed.settled("TABLE shop.bag")).containsExactly("(1,1)");
            assertThat(feed.api.get("sources/" + feed.name).toString()).contains("carry no _tidb.rowkey");

            feed.kafka.sendAll(second, feed.own(Ticdc.ddl("bag", 20, "DROP TABLE `bag`")));
            feed.send(Ticdc.row("keyed", "INSERT", 110, 2, 2), Ticdc.watermark(200));
            assertThat(feed.settled("TABLE shop.keyed")).hasSize(2);
            assertThat(feed.service.db.has(feed.name + ".bag")).isFalse();

            feed.kafka.sendAll(
                    feed.kafka.topic(feed.name + "-late", 1), feed.own(Ticdc.row("keyed", "INSERT", 150, 3, 3)));
            assertThat(feed.halted()).contains("commitTs 150 is below the published 199", "no replay");
        }
    }
}
