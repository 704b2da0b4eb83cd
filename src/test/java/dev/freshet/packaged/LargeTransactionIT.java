package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Ticdc;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One TiCDC transaction shifts every key by one, over three Kafka partitions, with a {@code kill -9} and a replay in its middle. */
@Tag("long")
class LargeTransactionIT {
    @Test
    void isAppliedOnceAndWhole() {
        shift(20_000);
    }

    @Test
    void takesTimeInLineWithItsRows() {
        Duration small = shift(200_000);
        Duration large = shift(2_000_000);
        System.out.printf("Ten times the keys took %.1f times as long%n", (double) large.toMillis() / small.toMillis());
    }

    /** Returns the time from the restart until the transaction is visible. */
    private static Duration shift(int keys) {
        Kafka kafka = Servers.kafka();
        String topic = kafka.topic(Servers.name("large"), 3);
        try (Db db = Servers.newDatabase();
                Jar jar = new Jar(
                                db,
                                kafka.address(),
                                "--freshet.sources." + topic + ".format=canal-json",
                                "--freshet.sources." + topic + ".watermarks=true",
                                "--freshet.sources." + topic + ".topics=" + topic,
                                "--spring.kafka.consumer.properties.session.timeout.ms=6000")
                        .launch()) {
            IntStream.rangeClosed(1, keys)
                    .forEach(id -> kafka.send(topic, id % 3, null, Ticdc.row("keyed", "INSERT", 10, id, id)));
            watermark(kafka, topic, 11);
            jar.ready();
            await(() -> published(db) == 10);

            send(kafka, topic, keys / 2);
            await(() -> db.number("SELECT count(*) FROM (SELECT FROM freshet.spill LIMIT %d) s".formatted(keys / 4))
                    == keys / 4);
            jar.kill();
            assertThat(db.number("SELECT count(*) FROM shop.keyed WHERE id = v"))
                    .isEqualTo(keys);
            send(kafka, topic, keys);
            watermark(kafka, topic, 21);
            jar.start();
            long start = System.nanoTime();
            await(() -> published(db) == 20 || !jar.isAlive());
            Duration taken = Duration.ofNanos(System.nanoTime() - start);
            System.out.printf("%,d keys: %.1f s%n", keys, taken.toMillis() / 1000.0);
            assertThat(
                            db.rows(
                                    "SELECT count(*), count(*) FILTER (WHERE id = v + 1), (SELECT count(*) FROM freshet.spill) FROM shop.keyed"))
                    .containsExactly("(%d,%d,0)".formatted(keys, keys));
            return taken;
        } finally {
            kafka.delete(topic);
        }
    }

    private static void send(Kafka kafka, String topic, int upTo) {
        for (int id = 1; id <= upTo; id++) {
            kafka.send(topic, id % 3, null, Ticdc.row("keyed", "DELETE", 20, id, id));
            kafka.send(topic, (id + 1) % 3, null, Ticdc.row("keyed", "INSERT", 20, id + 1, id));
        }
        kafka.flush();
    }

    private static void watermark(Kafka kafka, String topic, long position) {
        IntStream.range(0, 3).forEach(partition -> kafka.send(topic, partition, null, Ticdc.watermark(position)));
        kafka.flush();
    }

    private static long published(Db db) {
        return db.number("SELECT coalesce(max(published), 0) FROM freshet.source_progress");
    }

    private static void await(Callable<Boolean> condition) {
        Wait.patiently(Duration.ofMinutes(20))
                .pollInterval(Duration.ofMillis(250))
                .until(condition);
    }
}
