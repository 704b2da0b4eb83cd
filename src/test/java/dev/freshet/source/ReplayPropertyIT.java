package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Feed;
import dev.freshet.rig.History;
import dev.freshet.rig.Service;
import dev.freshet.rig.Ticdc;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Deals random transactions and DDL over Kafka partitions, with replays, and lets the partitions run ahead of each other.
 * A trigger notes what the mirrors hold at the commit of each publish, which must be the source at the published commit.
 */
class ReplayPropertyIT {
    private static final int PARTITIONS = 3;
    private static final String TABLES = "tables: [{name: shop.keyed, ddl: '%s'}, {name: shop.bag, ddl: '%s'}]"
            .formatted(History.DDL.formatted("keyed", ", PRIMARY KEY (id)"), History.DDL.formatted("bag", ""));
    private static final String STATE = "SELECT 'keyed', * FROM shop.keyed UNION ALL SELECT 'bag', * FROM shop.bag";

    private final Map<TopicPartition, Deque<String>> queues = new LinkedHashMap<>();
    private Random random;
    private Feed feed;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void ticdc(long seed) {
        check(seed, Ticdc.SOURCE + ", " + TABLES, this::asTicdc);
    }

    @ParameterizedTest
    @ValueSource(longs = {4, 5, 6})
    void debezium(long seed) {
        check(
                seed,
                "format: debezium-json, topic-pattern: 'shop(\\.message)?', transaction-topic: shop.transaction, "
                        + TABLES,
                this::asDebezium);
    }

    private void check(long seed, String options, Consumer<History.Commit> deal) {
        random = new Random(seed);
        List<History.Commit> commits = History.random(random, 60);
        try (Feed opened = new Feed(Service.shared(), PARTITIONS, options)) {
            feed = opened;
            feed.kafka.topic(feed.name + ".message", 1);
            feed.service.db.execute(feed.own("""
                    CREATE TABLE shop.seen (published bigint, state text); GRANT ALL ON shop.seen TO service;
                    CREATE FUNCTION shop.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                        INSERT INTO shop.seen SELECT NEW.published, coalesce(string_agg(r::text, ' ' ORDER BY r::text), '') FROM (%s) r
                        HAVING NEW.source_id = (SELECT id FROM freshet.source WHERE name = 'shop');
                        RETURN NULL; END $$;
                    CREATE CONSTRAINT TRIGGER shop AFTER UPDATE ON freshet.source_progress INITIALLY DEFERRED
                    FOR EACH ROW WHEN (NEW.published IS NOT NULL) EXECUTE FUNCTION shop.note()""".formatted(STATE)));
            for (int at = 0, replays = 3; at < commits.size(); at++) {
                deal.accept(commits.get(at));
                if (replays > 0 && random.nextInt(12) == 0) {
                    replays--;
                    at = Math.max(-1, at - 1 - random.nextInt(5));
                }
            }
            deliver();
            assertThat(feed.settled(STATE))
                    .isEqualTo(commits.get(commits.size() - 1).state());
            List<String> seen = feed.service.db.column(feed.own("SELECT published || '=' || state FROM shop.seen"));
            feed.service.db.execute(feed.own("DROP TRIGGER shop ON freshet.source_progress"));
            assertThat(seen).hasSizeGreaterThan(1).allSatisfy(publish -> {
                int number = Integer.parseInt(publish.replaceFirst("=.*", "")) / 100;
                assertThat(publish.replaceFirst(".*=", ""))
                        .isEqualTo(
                                number == 0
                                        ? ""
                                        : String.join(
                                                " ", commits.get(number - 1).state()));
            });
        }
    }

    private void asTicdc(History.Commit commit) {
        List<Map.Entry<Integer, String>> records = new ArrayList<>();
        for (History.RowEvent event : commit.rows()) {
            String rowKey = event.table().equals("bag") ? "k" + event.rowId() : null;
            boolean split = event.before() == null
                    || event.after() == null
                    || (rowKey == null
                            && !event.before().get(0).equals(event.after().get(0)));
            if (!split) {
                records.add(Map.entry(
                        event.after().get(0),
                        Ticdc.row(event.table(), "UPDATE", commit.position(), event.after(), event.before(), rowKey)));
            }
            if (split && event.before() != null) {
                records.add(Map.entry(
                        event.before().get(0),
                        Ticdc.row(event.table(), "DELETE", commit.position(), event.before(), null, rowKey)));
            }
            if (split && event.after() != null) {
                records.add(Map.entry(
                        event.after().get(0),
                        Ticdc.row(event.table(), "INSERT", commit.position(), event.after(), null, rowKey)));
            }
        }
        if (commit.truncated() != null) {
            records.add(Map.entry(
                    0,
                    Ticdc.ddl(
                            commit.truncated(),
                            commit.position(),
                            "ALTER TABLE `" + commit.truncated() + "` TRUNCATE PARTITION `low`")));
        }
        Collections.shuffle(records, random);
        records.forEach(record -> queue("", record.getKey() % PARTITIONS, record.getValue()));
        IntStream.range(0, PARTITIONS)
                .filter(partition -> commit.position() == 6000 || random.nextInt(3) == 0)
                .forEach(partition -> queue("", partition, Ticdc.watermark(commit.position() + 1)));
    }

    private void asDebezium(History.Commit commit) {
        long transaction = commit.position() / 100;
        Map<String, Long> counts = new TreeMap<>();
        int order = 0;
        queue(".transaction", 0, DebeziumRecords.begin(transaction));
        for (History.RowEvent event : commit.rows()) {
            String op = event.before() == null ? "c" : event.after() == null ? "d" : "u";
            order++;
            counts.merge(event.table(), 1L, Long::sum);
            queue(
                    "",
                    random.nextInt(PARTITIONS),
                    DebeziumRecords.row(
                            event.table(),
                            op,
                            event.before(),
                            event.after(),
                            transaction,
                            commit.position() - 50 + order,
                            order));
        }
        if (commit.truncated() != null) {
            String truncate = feed.own("[{\"op\":\"truncate_partition\",\"table\":\"shop." + commit.truncated()
                    + "\",\"partition\":\"low\"}]");
            queue(".message", 0, DebeziumRecords.announcement(truncate, transaction, commit.position() - 1, order + 1));
        }
        queue(
                ".transaction",
                0,
                DebeziumRecords.end(transaction, commit.position(), counts, commit.truncated() == null ? 0 : 1));
    }

    private void queue(String topic, int partition, String value) {
        queues.computeIfAbsent(new TopicPartition(feed.name + topic, partition), same -> new ArrayDeque<>())
                .add(feed.own(value));
    }

    /** Each burst is stored before the next is sent, so the service sees the partitions in this order. */
    private void deliver() {
        while (!queues.isEmpty()) {
            TopicPartition partition = List.copyOf(queues.keySet()).get(random.nextInt(queues.size()));
            for (int left = 1 + random.nextInt(25);
                    left > 0 && !queues.get(partition).isEmpty();
                    left--) {
                feed.kafka.send(
                        partition.topic(),
                        partition.partition(),
                        null,
                        queues.get(partition).remove());
            }
            queues.values().removeIf(Deque::isEmpty);
            feed.kafka.flush();
            feed.api.awaitSource(feed.name, source -> source.path("lag").asLong(-1) == 0);
        }
    }
}
