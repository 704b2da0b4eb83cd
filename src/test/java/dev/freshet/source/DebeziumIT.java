package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.AbsentStandby;
import dev.freshet.rig.Db;
import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Service;
import dev.freshet.rig.Upstream;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What real Debezium sends, and sequences of its records that it cannot be made to send at will. */
class DebeziumIT {
    private static final String DECLARED = """
            format: debezium-json, transaction-topic: shop.transaction,
            tables: [{name: shop.bag, columns: [{name: id, type: int}, {name: v, type: int}]}]""";

    @Test
    void aConnectorRestartsInMidTransaction() {
        try (Upstream upstream = new Upstream(Service.shared(), Map.of("max.batch.size", "7"))) {
            String table = upstream.newSchema(
                            "CREATE TABLE shop.bag (n int); ALTER TABLE shop.bag REPLICA IDENTITY FULL; INSERT INTO shop.bag VALUES (0)")
                    + ".bag";
            upstream.start().sync();
            for (int acknowledged : new int[] {0, 20}) {
                upstream.debezium.failAfter(acknowledged, 35);
                upstream.db.execute(
                        "BEGIN; INSERT INTO %1$s SELECT n / 3 FROM generate_series(1, 40) n; UPDATE %1$s SET n = n + 1 WHERE n > 5; COMMIT"
                                .formatted(table));
                Wait.until("the connector has sent part of the transaction", upstream.debezium::hasFailed);
                upstream.debezium.stop();
                upstream.service.api.holding(upstream.name, 34);
                upstream.debezium.start();
                upstream.sync();
                upstream.service.api.drained(upstream.name);
                assertThat(upstream.service.db.rows("TABLE " + table)).isEqualTo(upstream.db.rows("TABLE " + table));
            }
        }
    }

    /** A standby that never answers keeps the commit invisible, which otherwise lasts for microseconds. */
    @Test
    void aConnectorThatHasFailedOnARetypedColumnGoesOnOnceItIsRestarted() {
        Upstream upstream = Upstream.shared();
        String table =
                upstream.newSchema("CREATE TABLE shop.t (id int PRIMARY KEY, v int); INSERT INTO shop.t VALUES (1, 1)")
                        + ".t";
        upstream.sync();
        int restarts = upstream.debezium.restarts();
        try (Db writer = upstream.db.another();
                AbsentStandby standby = new AbsentStandby(upstream.db, writer)) {
            standby.commit("ALTER TABLE %1$s ALTER v TYPE numeric(20,1); UPDATE %1$s SET v = 0.5".formatted(table));
            Wait.until("the connector has failed", upstream.debezium::hasEnded);
        }
        upstream.sync();
        assertThat(upstream.debezium.restarts()).isGreaterThan(restarts);
        assertThat(upstream.service.db.rows("TABLE " + table)).containsExactly("(1,0.5)");
    }

    @Test
    void leafTopicsAnAttachAndALoadWhileTheTableIsWrittenTo() {
        try (Upstream upstream = new Upstream(Service.shared(), Map.of("publish.via.partition.root", "false"))) {
            String schema = upstream.newSchema("""
                    CREATE TABLE shop.t (k int, n int) PARTITION BY LIST (k);
                    CREATE TABLE shop.one PARTITION OF shop.t FOR VALUES IN (1); CREATE TABLE shop.two PARTITION OF shop.t FOR VALUES IN (2);
                    INSERT INTO shop.t SELECT 1 + n % 2, n FROM generate_series(1, 10) n""");
            Db views = upstream.service.db;
            Consumer<String> write = sql -> upstream.db.execute(sql.replace("shop", schema));
            Runnable equal = () -> {
                upstream.sync();
                assertThat(views.rows("TABLE " + schema + ".t")).isEqualTo(upstream.db.rows("TABLE " + schema + ".t"));
            };
            upstream.start();
            write.accept("INSERT INTO shop.t VALUES (1, 11); TRUNCATE shop.two; INSERT INTO shop.t VALUES (2, 12)");
            equal.run();
            assertThat(views.has(schema + ".one")).isFalse();

            write.accept("BEGIN; CREATE TABLE shop.three (k int, n int); INSERT INTO shop.three VALUES (3, 0); COMMIT");
            write.accept("ALTER TABLE shop.t ATTACH PARTITION shop.three FOR VALUES IN (3)");
            assertThat(upstream.service.api.halted(upstream.name)).contains("attached with rows", "load");

            AtomicBoolean writing = new AtomicBoolean(true);
            CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
                try (Db other = upstream.db.another()) {
                    for (int n = 100; writing.get() && n < 2000; n++) {
                        other.execute("INSERT INTO " + schema + ".t VALUES (3, " + n + ")");
                    }
                }
            });
            Supplier<Long> count = () -> upstream.db.number("SELECT count(*) FROM " + schema + ".t");
            Wait.until("writes have begun", () -> count.get() > 20);
            write.accept("BEGIN; LOCK TABLE shop.t IN SHARE MODE");
            String position = upstream.db.text("SELECT pg_current_wal_insert_lsn()");
            List<String> exported = upstream.db.rows("TABLE " + schema + ".t");
            write.accept("COMMIT; INSERT INTO shop.t VALUES (1, -1)");
            views.execute(
                    "CREATE TABLE public.export (k int, n int); GRANT SELECT ON public.export TO service; INSERT INTO public.export VALUES "
                            + String.join(",", exported));
            upstream.service.api.post(
                    "sources/" + upstream.name,
                    "{action: 'load', table: '%s.t', from: 'public.export', position: '%s'}"
                            .formatted(schema, position));
            upstream.service.api.act(upstream.name, "resume");
            writing.set(false);
            writer.join();
            equal.run();
            views.execute("DROP TABLE public.export");
            upstream.service.api.awaitSource(
                    upstream.name, source -> source.path("state").asString().equals("RUNNING"));
        }
    }

    @Test
    void aRestartThatNumbersTheRemainingRowsAnew() {
        try (Feed feed = new Feed(Service.shared(), 2, DECLARED)) {
            IntFunction<String> first = n -> DebeziumRecords.row("bag", "c", null, List.of(n, 0), 7, 10 + n, n);
            IntFunction<String> second = n -> DebeziumRecords.row("bag", "c", null, List.of(n, 0), 7, 10 + n, n - 2);
            transactions(feed, DebeziumRecords.begin(7));
            feed.send(first.apply(1), first.apply(2), first.apply(3));
            feed.api.holding(feed.name, 3);
            transactions(feed, DebeziumRecords.begin(7));
            feed.sendTo(1, second.apply(3));
            feed.sendTo(1, second.apply(4));
            transactions(feed, DebeziumRecords.end(7, 20, Map.of("bag", 2L), 0));
            assertThat(feed.settled("SELECT id FROM shop.bag")).containsExactly("(1)", "(2)", "(3)", "(4)");

            // The source's log has gone back: a later commit at a lower position is no replay.
            feed.send(DebeziumRecords.row("bag", "c", null, List.of(9, 0), 8, 14, 1));
            transactions(feed, DebeziumRecords.end(8, 15, Map.of("bag", 1L), 0));
            assertThat(feed.halted()).contains("log has gone back");
        }
    }

    @Test
    void anIncrementalSnapshotsRowDoesNotComeBackInSilenceAfterItsPartitionsDrop() {
        String tables = """
            format: debezium-json, transaction-topic: shop.transaction,
            tables: [{name: shop.t, key: [id], columns: [{name: id, type: int}, {name: v, type: int}], partition-by: id,
                      partitions: [{name: low, to: 10}, {name: high, from: 10}]}]""";
        try (Feed feed = new Feed(Service.shared(), 2, tables);
                Db holder = feed.service.db.another()) {
            feed.send(DebeziumRecords.row("t", "c", null, List.of(1, 0), 6, 5, 1));
            feed.sendTo(1, DebeziumRecords.snapshot("t", List.of(11, 0), 5, "incremental"));
            transactions(feed, DebeziumRecords.end(6, 6, Map.of("t", 1L), 0));
            feed.api.drained(feed.name);
            feed.send(DebeziumRecords.announcement(
                    feed.own("[{\"op\":\"drop_partition\",\"table\":\"shop.t\",\"partition\":\"low\"}]"), 7, 10, 1));
            feed.api.holding(feed.name, 1);
            long justAfter = System.currentTimeMillis() + 1;

            // The row was sent before the drop, and its Kafka partition is held up. The END is stored as another
            // replica would.
            holder.execute(
                    "BEGIN; SELECT FROM freshet.kafka_cursor WHERE topic = '%s' AND kafka_partition = 1 FOR UPDATE"
                            .formatted(feed.name));
            feed.sendTo(1, DebeziumRecords.snapshot("t", List.of(2, 0), 5, "incremental"));
            feed.service.db.execute("""
                INSERT INTO freshet.spill_transaction (source_id, transaction_id, begun_at, position, from_source, counts, committed_at, repeated)
                SELECT id, '7', '{}', 20, true, '{"version":1,"value":{"tables": {}, "messages": 1}}', 7, false FROM freshet.source WHERE name = '%s'""".formatted(feed.name));
            Wait.asserted(() -> Expected.within(
                    feed.api.get("sources/" + feed.name), "{waitingFor: '~sent before', retrying: '~lock timeout'}"));
            holder.execute("ROLLBACK");
            assertThat(feed.settled("SELECT id FROM shop.t")).containsExactly("(11)");
            Expected.within(feed.api.get("sources/" + feed.name), "{tables: [{warnings: []}]}");

            // Sent after the drop, it may have been read before it or after.
            feed.sendLate(1, justAfter, DebeziumRecords.snapshot("t", List.of(3, 0), 5, "incremental"));
            feed.api.drained(feed.name);
            Expected.within(
                    feed.api.get("sources/" + feed.name), "{tables: [{warnings: ['~may have brought some back']}]}");
        }
    }

    @Test
    void aSnapshotStartsOverAndItsLastRowComesFirst() {
        try (Feed feed = new Feed(Service.shared(), 2, DECLARED)) {
            long beforeTheRestart = System.currentTimeMillis();
            feed.send(
                    DebeziumRecords.snapshot("bag", List.of(1, 1), 100, "first"),
                    DebeziumRecords.snapshot("bag", List.of(2, 1), 100, "true"));
            assertThat(feed.settled("TABLE shop.bag")).hasSize(2);
            assertThat(feed.api.get("sources/" + feed.name).path("state").asString())
                    .isEqualTo("SNAPSHOTTING");
            feed.sendTo(1, DebeziumRecords.snapshot("bag", List.of(3, 2), 200, "last"));
            feed.api.drained(feed.name);
            feed.sendLate(0, beforeTheRestart, DebeziumRecords.snapshot("bag", List.of(4, 1), 100, "true"));
            feed.send(DebeziumRecords.snapshot("bag", List.of(1, 2), 200, "first"));
            assertThat(feed.settled("TABLE shop.bag")).containsExactly("(1,2)", "(3,2)");
            feed.api.awaitSource(
                    feed.name, source -> source.path("state").asString().equals("RUNNING"));
            feed.send(DebeziumRecords.snapshot("bag", List.of(5, 5), 300, "incremental"));
            assertThat(feed.settled("TABLE shop.bag")).hasSize(3);
            feed.send(DebeziumRecords.snapshot("bag", List.of(6, 1), 50, "first"));
            assertThat(feed.halted()).contains("log has gone back");
        }
    }

    @Test
    void aTransactionThatIsBrokenOffForANewSnapshotLeavesTheSpill() {
        try (Feed feed = new Feed(Service.shared(), 1, DECLARED)) {
            transactions(feed, DebeziumRecords.begin(7));
            feed.send(DebeziumRecords.row("bag", "c", null, List.of(1, 0), 7, 50, 1));
            feed.api.holding(feed.name, 1);
            feed.send(
                    DebeziumRecords.snapshot("bag", List.of(1, 0), 100, "first"),
                    DebeziumRecords.snapshot("bag", List.of(2, 0), 100, "last"));
            Wait.asserted(() -> assertThat(feed.rows("TABLE shop.bag")).hasSize(2));

            transactions(feed, DebeziumRecords.begin(8));
            feed.send(DebeziumRecords.row("bag", "c", null, List.of(3, 0), 8, 105, 1));
            transactions(feed, DebeziumRecords.end(8, 110, Map.of("bag", 1L), 0));
            Wait.asserted(() -> Expected.within(
                    feed.api.get("sources/" + feed.name), "{published: '110', spilled: 0, waitingFor: null}"));
            assertThat(feed.rows("SELECT id FROM shop.bag")).containsExactly("(1)", "(2)", "(3)");

            // After a failover, the new primary may give the id to a transaction of its own.
            transactions(feed, DebeziumRecords.begin(7));
            feed.send(DebeziumRecords.row("bag", "c", null, List.of(4, 0), 7, 115, 1));
            transactions(feed, DebeziumRecords.end(7, 120, Map.of("bag", 2L), 0));
            Wait.asserted(() -> assertThat(feed.api.get("sources/" + feed.name).toString())
                    .contains("1 more events of the transaction 7"));
            feed.send(DebeziumRecords.row("bag", "c", null, List.of(5, 0), 7, 116, 2));
            Wait.asserted(() -> assertThat(feed.rows("SELECT id FROM shop.bag"))
                    .containsExactly("(1)", "(2)", "(3)", "(4)", "(5)"));
        }
    }

    @Test
    void skipReleasesTheTransactionOfARecordThatCannotBeRead() {
        try (Feed feed = new Feed(Service.shared(), 1, DECLARED + ", on-error: dead-letter")) {
            feed.send(
                    DebeziumRecords.row("bag", "c", null, List.of(1, 0), 7, 11, 1),
                    DebeziumRecords.row("bag", "x", null, List.of(2, 0), 7, 12, 2),
                    "{torn");
            transactions(feed, DebeziumRecords.end(7, 20, Map.of("bag", 3L), 0));
            assertThat(feed.halted()).contains("offset 2");
            feed.api.act(feed.name, "skip");
            assertThat(feed.settled("TABLE shop.bag")).containsExactly("(1,0)");
            assertThat(feed.api.get("sources/" + feed.name).path("deadLetters").asInt())
                    .isEqualTo(2);
        }
    }

    private static void transactions(Feed feed, String record) {
        feed.kafka.sendAll(feed.name + ".transaction", feed.own(record));
    }
}
