package dev.freshet.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** The markers of Kafka's transactions leave gaps in the offsets, as compaction does. */
class CommitMarkersIT {
    private static final String KEY = "{\"id\":1}";

    @Test
    void aTombstoneThatIsPolledAfterItsDeleteAndBeforeAMarkerDeletesNothingEarly() {
        try (Feed feed = new Feed(
                        Service.shared(),
                        1,
                        "format: debezium-json, topic-pattern: 'shop([.].*)?', transaction-topic: shop.transaction, "
                                + "tables: [{name: shop.t, key: id, columns: [{name: id, type: int}, {name: v, type: int}]}]");
                var producer = feed.kafka.producer(Map.of("transactional.id", feed.name))) {
            String ends = feed.name + ".transaction";
            feed.kafka.send(
                    feed.name, 0, KEY, feed.own(DebeziumRecords.row("t", "c", null, List.of(1, 10), 7, 100, 1)));
            feed.kafka.sendAll(
                    ends, DebeziumRecords.begin(7), feed.own(DebeziumRecords.end(7, 110, Map.of("t", 1L), 0)));
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(1,10)");
            feed.kafka.send(
                    feed.name, 0, KEY, feed.own(DebeziumRecords.row("t", "d", List.of(1, 10), null, 8, 120, 1)));
            feed.kafka.flush();
            feed.api.holding(feed.name, 1);

            producer.initTransactions();
            producer.beginTransaction();
            Kafka.done(producer.send(new ProducerRecord<>(feed.name, KEY.getBytes(UTF_8), null)));
            producer.commitTransaction();
            Wait.asserted(
                    () -> assertThat(feed.rows("SELECT next_offset FROM freshet.kafka_cursor WHERE topic = 'shop'"))
                            .containsExactly("(4)"));
            feed.api.holding(feed.name, 1);
            assertThat(feed.rows("TABLE shop.t")).containsExactly("(1,10)");

            feed.kafka.sendAll(
                    ends, DebeziumRecords.begin(8), feed.own(DebeziumRecords.end(8, 130, Map.of("t", 1L), 0)));
            assertThat(feed.settled("TABLE shop.t")).isEmpty();
        }
    }
}
