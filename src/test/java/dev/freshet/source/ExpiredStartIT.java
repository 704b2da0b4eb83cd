package dev.freshet.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A source with no connection, whose topic had lost its first records before the source first read it. */
class ExpiredStartIT {
    private static final String EXPIRED = "had expired";
    private static final String NO_ROW = "No row of the table has come yet";
    private static final String MANUAL = "{trigger: 'MANUAL', build: 'DEFERRED'}";

    @Test
    void eachTableIsHeldOnceWheneverAndWhereverItsFirstRowComes() {
        try (Feed feed = afterExpiry(declaring("late", "beside", "quiet"))) {
            feed.sendTo(0, insert("late", 1));
            feed.sendTo(1, insert("beside", 1));
            assertThat(warnings(feed, "late")).contains(EXPIRED);
            assertThat(warnings(feed, "beside")).contains(EXPIRED);
            assertThat(warnings(feed, "quiet")).contains(NO_ROW);
            assertThat(feed.api
                            .tryToDefine("v", feed.own("TABLE shop.late"), MANUAL)
                            .text())
                    .contains("INEXACT", EXPIRED);

            feed.api.act(feed.name, "acknowledge");
            feed.reconfigure(declaring("late", "beside", "quiet", "added"));
            feed.sendTo(0, insert("late", 2));
            feed.sendTo(0, insert("quiet", 1));
            assertThat(warnings(feed, "late")).isEmpty();
            assertThat(warnings(feed, "quiet")).isEmpty();
            assertThat(warnings(feed, "added")).contains(NO_ROW);
            feed.sendTo(0, insert("added", 1));
            assertThat(warnings(feed, "added")).contains(EXPIRED);
        }
    }

    @Test
    void aLoadCountsOnlyOnceTheSourceHasBegunToRead() {
        try (Feed feed = pausedAfterExpiry(declaring("early", "t"))) {
            feed.service.db.execute(
                    feed.own("CREATE TABLE shop.export AS SELECT 1 AS n; GRANT SELECT ON shop.export TO PUBLIC"));
            String load = "{action: 'load', table: 'shop.%s', from: 'shop.export'}";
            feed.api.post("sources/" + feed.name, feed.own(load.formatted("early")));
            beginToRead(feed);
            feed.api.act(feed.name, "pause");
            feed.api.post("sources/" + feed.name, feed.own(load.formatted("t")));
            feed.api.act(feed.name, "resume");
            feed.sendTo(0, insert("t", 2));
            assertThat(warnings(feed, "early")).contains(EXPIRED);
            assertThat(warnings(feed, "t")).isEmpty();
            assertThat(feed.rows("TABLE shop.t")).containsExactly("(1)", "(2)");
        }
    }

    @Test
    void theRestOfASnapshotDoesNotEndTheDoubtButALaterSnapshotDoes() {
        String row =
                "{op: '%s', after: {n: %d}, source: {connector: 'postgresql', schema: 'shop', table: 't', snapshot: '%s', lsn: %d, ts_ms: %4$d}}";
        try (Feed feed = afterExpiry(declaring("t").replace("freshet-json", "debezium-json"))) {
            feed.sendTo(0, Api.json(row.formatted("c", 1, "false", 200)));
            assertThat(warnings(feed, "t")).contains(EXPIRED);
            feed.sendLate(1, System.currentTimeMillis() - 60_000, Api.json(row.formatted("r", 2, "last", 100)));
            assertThat(warnings(feed, "t")).contains(EXPIRED);
            feed.sendTo(1, Api.json(row.formatted("r", 3, "last", 300)));
            assertThat(warnings(feed, "t")).doesNotContain(EXPIRED);
            assertThat(feed.rows("TABLE shop.t")).containsExactly("(3)");
        }
    }

    @Test
    void aRecordThatIsRefusedBesideTheFirstRowDoesNotEndTheDoubt() {
        try (Feed feed = afterExpiry("on-error: dead-letter, " + declaring("t"))) {
            feed.api.act(feed.name, "pause");
            feed.sendTo(0, insert("t", 1));
            feed.sendTo(0, insert("t", "'no number'"));
            feed.api.act(feed.name, "resume");
            assertThat(warnings(feed, "t")).contains(EXPIRED, "dead letters");
        }
    }

    @Test
    void aProducerMayDescribeAnOldTableAgain() {
        String create = Api.json("{op: 'create_table', table: 'shop.t', columns: [{name: 'n', type: 'int'}]}");
        try (Feed feed = new Feed(Service.shared(), 2, "format: freshet-json")) {
            feed.sendTo(0, create);
            feed.api.drained(feed.name);
            resetAndExpire(feed, "format: freshet-json");
            beginToRead(feed);
            feed.sendTo(1, create);
            assertThat(warnings(feed, "t")).contains(NO_ROW);
            feed.sendTo(0, insert("t", 1));
            assertThat(warnings(feed, "t")).contains(EXPIRED);
        }
    }

    @Test
    void aTableThatMysqlHasCreatedSinceIsWhole() {
        try (Feed feed = afterExpiry("format: canal-json")) {
            feed.sendLate(0, System.currentTimeMillis() - 60_000, canalCreate("old", "", ""));
            feed.sendTo(0, canalCreate("unsure", "IF NOT EXISTS", ""));
            feed.sendTo(0, canalCreate("created", "", ""));
            Stream.of("old", "unsure", "created").forEach(table -> feed.sendTo(0, canalInsert(table)));
            assertThat(warnings(feed, "old")).contains(EXPIRED);
            assertThat(warnings(feed, "unsure")).contains(EXPIRED);
            assertThat(warnings(feed, "created")).isEmpty();
            assertThat(feed.rows("TABLE shop.created")).containsExactly("(1)");
        }
    }

    @Test
    void aTableIsHeldWhileTheParentOfItsCascadingKeyLacksItsStart() {
        try (Feed feed = afterExpiry("format: canal-json")) {
            feed.sendTo(0, canalCreate("parent", "IF NOT EXISTS", ""));
            feed.sendTo(0, canalCreate("child", "", ", FOREIGN KEY (n) REFERENCES parent (n) ON DELETE CASCADE"));
            feed.sendTo(0, canalInsert("parent"));
            feed.sendTo(0, canalInsert("child"));
            assertThat(warnings(feed, "child")).contains("whose changes do not all come");
            feed.api.act(feed.name, "acknowledge");
            assertThat(warnings(feed, "child")).isEmpty();
        }
    }

    @Test
    void aPartitionedTableIsHeldEvenIfAllItsRowsComeFromACompleteTopic() {
        try (Feed feed = pausedAfterExpiry("format: freshet-json")) {
            String complete = feed.name + ".complete";
            feed.kafka.topic(complete, 1);
            feed.reconfigure("format: freshet-json, topic-pattern: 'shop.*'");
            beginToRead(feed);
            String create =
                    "{op: 'create_table', table: 'shop.%s', columns: [{name: 'n', type: 'int'}], key: ['n'], partitionBy: 'n'}";
            String attach =
                    "{op: 'add_partition', table: 'shop.parted', partition: 'low', leafSchema: 'shop', to: '10'}";
            feed.kafka.sendAll(
                    complete,
                    Stream.of(
                                    Api.json(create.formatted("parted")),
                                    Api.json(create.formatted("plain")),
                                    insert("parted", 1),
                                    insert("plain", 1),
                                    Api.json(attach))
                            .map(feed::own)
                            .toArray(String[]::new));
            assertThat(warnings(feed, "parted")).contains(EXPIRED);
            assertThat(warnings(feed, "plain")).isEmpty();
        }
    }

    /** Returns a source that has taken its place in a topic of two empty partitions. The first has lost its records. */
    private static Feed afterExpiry(String options) {
        Feed feed = pausedAfterExpiry(options);
        beginToRead(feed);
        return feed;
    }

    private static Feed pausedAfterExpiry(String options) {
        Feed feed = new Feed(Service.shared(), 2, options);
        resetAndExpire(feed, options);
        return feed;
    }

    private static void resetAndExpire(Feed feed, String options) {
        feed.api.post("sources/" + feed.name, "{action: 'reset', confirm: '" + feed.name + "'}");
        feed.sendTo(0, insert("gone", 0));
        Kafka.done(feed.kafka
                .admin()
                .deleteRecords(Map.of(new TopicPartition(feed.name, 0), RecordsToDelete.beforeOffset(-1)))
                .all());
        feed.reconfigure(options);
    }

    private static void beginToRead(Feed feed) {
        feed.api.act(feed.name, "resume");
        Wait.until(
                "both partitions have a cursor",
                () -> feed.service.db.number(feed.own("SELECT count(*) FROM freshet.kafka_cursor WHERE topic = 'shop'"))
                        == 2);
    }

    private static String declaring(String... tables) {
        return Stream.of(tables)
                .map("{name: shop.%s, key: n, columns: [{name: n, type: int}]}"::formatted)
                .collect(Collectors.joining(", ", "format: freshet-json, tables: [", "]"));
    }

    private static String insert(String table, Object n) {
        return Api.json("{op: 'insert', table: 'shop.%s', after: {n: %s}}".formatted(table, n));
    }

    private static String canalCreate(String table, String ifNotExists, String keys) {
        return Api.json(
                "{database: 'shop', table: '%s', isDdl: true, type: 'CREATE', es: 1, sql: 'CREATE TABLE %s %1$s (n int PRIMARY KEY%s)'}"
                        .formatted(table, ifNotExists, keys));
    }

    private static String canalInsert(String table) {
        return Api.json(
                "{database: 'shop', table: '%s', isDdl: false, type: 'INSERT', es: 2, pkNames: ['n'], mysqlType: {n: 'int'}, data: [{n: '1'}]}"
                        .formatted(table));
    }

    /** Returns a table's warnings as one text, once all that was sent is published. */
    private static String warnings(Feed feed, String table) {
        feed.api.drained(feed.name);
        return Connected.table(feed.api.get("sources/" + feed.name), feed.own("shop." + table))
                .path("warnings")
                .valueStream()
                .map(JsonNode::asString)
                .collect(Collectors.joining(" "));
    }
}
