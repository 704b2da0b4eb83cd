package dev.freshet.packaged;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** At its default limits, in its 256 MB heap, the jar takes what is within them and refuses what is not. It prints no secret. */
class HeapIT {
    private static final int MEGABYTE = 1 << 20;

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // The rows show what arrived.
    void largeRecordsNeitherKillItNorGetLost() {
        Kafka kafka = Servers.kafka();
        String topic = kafka.topic(Servers.name("heap"), 1);
        try (Db db = Servers.newDatabase();
                Jar jar = new Jar(
                                db,
                                kafka.address(),
                                "--freshet.sources.heap.format=freshet-json",
                                "--freshet.sources.heap.topics=" + topic)
                        .launch()) {
            kafka.sendAll(
                    topic,
                    "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"id\",\"type\":\"int\"},{\"name\":\"v\",\"type\":\"text\"}],\"key\":[\"id\"]}");
            // One fetch of these is larger than the heap.
            try (var compressing = kafka.producer(Map.of("compression.type", "zstd", "batch.size", "500000"))) {
                IntStream.range(0, 1_500)
                        .forEach(id -> compressing.send(
                                new ProducerRecord<>(topic, row(id, 200_000).getBytes(UTF_8))));
            }
            kafka.sendAll(
                    topic,
                    row(-1, 16 * MEGABYTE - 100),
                    row(-2, 16 * MEGABYTE),
                    "{\"op\":\"drop_table\",\"table\":\"shop.t\\nINFO forged\"}");
            jar.ready();
            assertThat(jar.api.halted("heap")).contains("freshet.limits.record-size");
            Wait.asserted(() -> assertThat(db.rows("SELECT count(*), sum(octet_length(v)) FROM shop.t"))
                    .containsExactly("(1501," + (1_500L * 200_000 + 16 * MEGABYTE - 100) + ")"));
            jar.api.act("heap", "skip");
            kafka.sendAll(topic, "{\"op\":\"truncate_table\",\"table\":\"shop.x\\nINFO forged\"}");
            Wait.asserted(() -> assertThat(jar.log())
                    .contains("[source=heap]", "shop.x INFO forged")
                    .doesNotContain("\nINFO forged"));
            Expected.within(
                    jar.api
                            .tryToDefine("v", "SELECT '" + "x".repeat(MEGABYTE) + "'", "{}")
                            .json(),
                    "{code: 'LIMIT_EXCEEDED', message: '~request-size'}");
            assertThat(jar.api.call("GET", "health/liveness", null).status())
                    .as("with a halted source")
                    .isEqualTo(200);
            for (String route :
                    List.of("", "health", "prometheus", "sources", "views", "env", "configprops", "heapdump")) {
                assertThat(jar.api.call("GET", route, null).text()).doesNotContain("-secret");
            }
            assertThat(jar.log()).doesNotContain("-secret");
        }
    }

    private static String row(int id, int length) {
        return "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"id\":" + id + ",\"v\":\"" + "x".repeat(length)
                + "\"}}";
    }
}
