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
import org.slf4j.LoggerFactory;

/** One TiCDC transaction shifts every key by one, over three Kafka partitions, with a {@code kill -9} and a replay in its middle. */
@Tag("long")
class LargeTransactionIT {
    /** An index grows by a level now and then, so ten times the keys may cost a little more than ten times as much. */
    @Test
    void isAppliedOnceAndWholeAtACostInLineWithItsRows() {
        int keys = Integer.getInteger("keys", 20_000);
        long small = shift(keys);
        assertThat(shift(10 * keys)).isBetween(small, 15 * small);
    }

    /** Returns how many rows and blocks of the spill and the mirror were read in all. */
    private static long shift(int keys) {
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
            long started = System.nanoTime();
            await(() -> published(db) == 20 || !jar.isAlive());
            LoggerFactory.getLogger(LargeTransactionIT.class)
                    .warn("The transaction of {} keys took {} ms.", keys, (System.nanoTime() - started) / 1_000_000);
            assertThat(
                            db.rows(
                                    "SELECT count(*), count(*) FILTER (WHERE id = v + 1), (SELECT count(*) FROM freshet.spill) FROM shop.keyed"))
                    .containsExactly("(%d,%d,0)".formatted(keys, keys));
            jar.kill();
            // A backend reports its counts when it ends.
            await(() -> db.number(
                            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = 'service'")
                    == 0);
            return db.number("""
                    SELECT sum(seq_tup_read + idx_tup_fetch + heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit)
                    FROM pg_stat_user_tables s JOIN pg_statio_user_tables USING (relid) WHERE s.relname IN ('spill', 'keyed')""");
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
