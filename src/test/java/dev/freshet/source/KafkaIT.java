package dev.freshet.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Feed;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What Kafka itself can do to a stream. */
class KafkaIT {
    private static final String CREATE =
            "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"n\",\"type\":\"int\"}]}";

    @Test
    void aByteOrderMarkAndATombstoneChangeNothing() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.kafka.send(feed.name, 0, "key", null);
            feed.send("\uFEFF" + CREATE + "\r\n", "\uFEFF " + insert(1));
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(1)");
        }
    }

    @Tag("long")
    @Test
    void theNewerProtocolOfConsumerGroups() {
        try (Service service = new Service(
                        Servers.newDatabase(), "--spring.kafka.consumer.properties.group.protocol=consumer");
                Feed feed = new Feed(service, 1, "format: freshet-json")) {
            feed.send(CREATE, insert(1));
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(1)");
        }
    }

    @Test
    void expiredOffsetsHalt() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.send(CREATE);
            feed.api.drained(feed.name);
            feed.service.bean(Sources.class).remove(feed.name);
            feed.send(insert(1), insert(2));
            Kafka.done(feed.kafka
                    .admin()
                    .deleteRecords(Map.of(new TopicPartition(feed.name, 0), RecordsToDelete.beforeOffset(2)))
                    .all());
            feed.reconfigure("format: freshet-json");
            assertThat(feed.halted()).contains("offset 1", "expired");
            feed.api.act(feed.name, "skip");
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(2)");
            assertThat(feed.api.get("sources/" + feed.name).toString())
                    .as("the loss was accepted, so it warns and holds nothing")
                    .contains("dead letters")
                    .doesNotContain("when it was first read");
        }
    }

    @Test
    void aTopicMadeAnewHaltsAndResetStartsOver() {
        try (Feed feed = Feed.of("freshet-json")) {
            feed.send(CREATE, insert(1));
            feed.api.drained(feed.name);
            feed.kafka.delete(feed.name);
            Wait.asserted(
                    () -> assertThat(Kafka.done(feed.kafka.admin().listTopics().names()))
                            .doesNotContain(feed.name));
            feed.kafka.topic(feed.name, 1);
            try (Kafka fresh = new Kafka(feed.kafka.address())) {
                fresh.sendAll(
                        feed.name,
                        Stream.of(7, 8, 9).map(n -> feed.own(insert(n))).toArray(String[]::new));
            }
            assertThat(feed.halted()).contains("made anew");
            assertThat(feed.rows("TABLE shop.t")).containsExactly("(1)");
            assertThat(feed.api
                            .call("POST", "sources/" + feed.name, "{action: 'reset'}")
                            .text())
                    .contains("confirm");
            assertThat(feed.api
                            .post("sources/" + feed.name, "{action: 'reset', confirm: '" + feed.name + "'}")
                            .path("state")
                            .asString())
                    .isEqualTo("PAUSED");
            feed.api.act(feed.name, "resume");
            assertThat(feed.settled("TABLE shop.t")).containsExactly("(7)", "(8)", "(9)");
        }
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // Ending the transaction waits for them.
    void abortedRecordsAreNotReadAndMarkersLeaveNoLag() {
        try (Feed feed = Feed.of("freshet-json");
                var producer = feed.kafka.producer(Map.of("transactional.id", feed.name))) {
            feed.send(CREATE);
            producer.initTransactions();
            for (int n = 1; n <= 2; n++) {
                producer.beginTransaction();
                producer.send(
                        new ProducerRecord<>(feed.name, feed.own(insert(n)).getBytes(UTF_8)));
                producer.flush();
                Runnable end = n == 1 ? producer::abortTransaction : producer::commitTransaction;
                end.run();
            }
            Wait.asserted(() -> assertThat(feed.settled("TABLE shop.t")).containsExactly("(2)"));
        }
    }

    private static String insert(int n) {
        return "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"n\":" + n + "}}";
    }
}
