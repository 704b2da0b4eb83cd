package dev.freshet.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connect;
import dev.freshet.rig.Mysql;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real MySQL, through real Debezium in Kafka Connect. {@code -Dseed} and {@code -Dsteps} set the long mix. */
class MysqlIT {
    @Test
    void aShortMixAndBothStoriesOfTheBarrier() {
        try (MysqlSource source = new MysqlSource(RandomStatements.SCHEMA)
                .capture(Connect.ROUTED_DDL)
                .read(MysqlSource.COUNTED)
                .awaitMark(0)) {
            source.define("totals", "SELECT v, count(*) AS n, sum(id) AS ids FROM shop.keyed GROUP BY v", "");
            source.assertRefreshed("totals", "{}");
            for (String removal : List.of("TRUNCATE PARTITION middle", "DROP PARTITION low")) {
                // The partitions that stay have changes pending, which a refresh that only cleared the barrier would
                // lose.
                source.write("UPDATE keyed SET v = v + 1; ALTER TABLE keyed " + removal
                        + "; UPDATE keyed SET v = v + 1 WHERE id > 60");
                assertThat(Api.result(source.api.refresh(source.name + "totals", "{}")))
                        .startsWith("FAILED");
                assertThat(source.api
                                .get("views/" + source.name + "totals")
                                .path("barriers")
                                .asInt())
                        .isOne();
                source.assertRefreshed("totals", "{method: 'COMPLETE'}");
                source.write("UPDATE keyed SET v = v + 1");
                assertThat(Api.result(source.assertRefreshed("totals", "{}"))).isEqualTo("SUCCESS / null / null");
            }
            source.run(
                    "ALTER TABLE keyed REORGANIZE PARTITION middle INTO (PARTITION low VALUES LESS THAN (30), PARTITION middle VALUES LESS THAN (60))");
            mix(source, 1, 60, step -> {});
        }
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMixOfWritesAndDdlWhileTheConnectorCrashes(boolean routed) {
        try (MysqlSource source = new MysqlSource(RandomStatements.SCHEMA)
                .capture(routed ? Connect.ROUTED_DDL : "")
                .read(MysqlSource.COUNTED)
                .awaitMark(0)) {
            source.api.define(
                    source.name + "joined",
                    source.own(
                            "SELECT k.id, k.v, count(b.id) AS n FROM shop.keyed k LEFT JOIN shop.bag b ON b.v = k.v GROUP BY k.id, k.v"),
                    "{}");
            Connect.shared().awaitStoredSnapshot(source.name);
            mix(source, Long.getLong("seed", 2) + (routed ? 0 : 1000), Integer.getInteger("steps", 1200), step -> {
                if (step % 300 == 250) {
                    Connect.shared().crash();
                } else if (step % 100 == 0) {
                    source.sync().assertEqual(RandomStatements.TABLES);
                    source.assertRefreshed("joined", "{}");
                }
            });
        }
    }

    @Tag("long")
    @Test
    void everyTypeComesTheSameInTheSnapshotAndTheStream() {
        String row =
                "INSERT INTO t VALUES (%d, TRUE, 1.5, 'a', 1, 5, '0050-01-02 03:04:05.678901', '2020-01-01', '-30:00:01', 2020, 'y', 'p,q', '{\"a\": 1.5}',"
                        + " ST_GeomFromText('POINT(1 2)', 4326), 18446744073709551615, 1.5, 'é', DEFAULT, 4294967295)";
        try (MysqlSource source = new MysqlSource("""
                CREATE TABLE t (id int PRIMARY KEY, b boolean, f float, bi binary(3), b1 bit(1), b9 bit(9), dt datetime(6), ts timestamp NULL, ti time, y year,
                    e enum('x', 'y'), s set('p', 'q'), j json, g geometry, u bigint unsigned, d decimal(8,2), tx text, v int AS (id + 1), iu int unsigned);
                CREATE TABLE zero (id int PRIMARY KEY, day date NOT NULL);""" + row.formatted(1))) {
            source.capture("enable.time.adjuster=false")
                    .read(MysqlSource.COUNTED)
                    .awaitMark(0)
                    .write(row.formatted(2));
            String geometry =
                    source.session.rows("SELECT DISTINCT lower(hex(g)) FROM t").get(0);
            assertThat(source.mirrored("TABLE shop.t"))
                    .containsExactlyElementsOf(Stream.of(1, 2)
                            .map(id ->
                                    "%d|1|1.5|\\x610000|1|000000101|0050-01-02 03:04:05.678901|2020-01-01 00:00:00+00|-30:00:01|2020|y|p,q|{\"a\": 1.5}|\\x%s|18446744073709551615|1.50|é|%d|4294967295"
                                            .formatted(id, geometry, id + 1))
                            .toList());
            assertThat(source.warnings("t")).isEmpty();
            source.write("SET sql_mode = ''; INSERT INTO zero VALUES (1, '0000-00-00')");
            assertThat(source.warnings("zero")).singleElement().asString().contains("zero date");
        }
    }

    @Tag("long")
    @Test
    void whatTheBinlogLacksHoldsOnlyTheViewsThatItConcerns() {
        try (MysqlSource source = new MysqlSource("""
                CREATE TABLE parent (id int PRIMARY KEY, region varchar(9), code varchar(9) COLLATE utf8mb4_bin); INSERT INTO parent VALUES (1, 'us', 'a'), (2, 'US', 'A');
                CREATE TABLE child (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE); INSERT INTO child VALUES (1, 1);
                CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1); CREATE TABLE left_out (id int PRIMARY KEY, v int); INSERT INTO left_out VALUES (7, 7)""")) {
            source.capture("table.exclude.list=shop.left_out")
                    .read(MysqlSource.COUNTED)
                    .awaitMark(0)
                    .sync();
            assertThat(source.warnings("child")).isEmpty();
            assertThat(source.warnings("left_out")).singleElement().asString().contains("No row of the table has come");
            source.define("shown", "SELECT id, region FROM shop.parent WHERE region IS NOT NULL", "");
            source.service.db.execute(
                    "CREATE COLLATION IF NOT EXISTS public.ai_ci (provider = icu, locale = 'und-u-ks-level1', deterministic = false)");
            source.define("folded", "SELECT count(*) AS n FROM shop.parent GROUP BY region COLLATE public.ai_ci", "");
            source.define("coded", "SELECT code, count(*) AS n FROM shop.parent GROUP BY 1", "");
            source.assertRefreshed("shown", "{}");
            source.assertRefreshed("coded", "{}");
            source.api.refreshed(source.name + "folded", "{}");
            assertThat(source.mirrored("TABLE views." + source.name + "folded"))
                    .isEqualTo(source.session.rows("SELECT count(*) FROM parent GROUP BY region"));
            String grouped = "SELECT lower(region) AS r, count(*) AS n FROM shop.parent GROUP BY 1";
            for (String query : List.of(grouped, "SELECT DISTINCT region FROM views." + source.name + "shown")) {
                Expected.within(
                        source.api.tryToDefine("v", source.own(query), "{}").json(),
                        "{code: 'INEXACT', message: '~region may ignore case'}");
            }

            // Debezium's records do not show XA, so a rollback is found when a later change disagrees with the mirror.
            source.write("XA START 'a'; UPDATE t SET v = 2; XA END 'a'; XA PREPARE 'a'; XA ROLLBACK 'a'");
            source.write("UPDATE t SET v = 3");
            assertThat(source.warnings("t")).singleElement().asString().contains("Load it again");

            source.define("all", "SELECT id FROM shop.t", ", allowInexact: true");
            source.write("RENAME TABLE t TO old, left_out TO t; INSERT INTO t VALUES (8, 8)");
            assertThat(source.viewWarnings("all")).contains("of which none ever came");
            source.api.act(source.name, "acknowledge");
            source.define("grouped", grouped, "");
            assertThat(source.viewWarnings("grouped")).isEqualTo("[]");
        }
    }

    @Tag("long")
    @Test
    void rareDdl() {
        try (MysqlSource source =
                new MysqlSource("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1)")) {
            source.capture("").read(MysqlSource.COUNTED).awaitMark(0);
            source.write("""
                    CREATE TABLE IF NOT EXISTS t (other int PRIMARY KEY); DROP INDEX `PRIMARY` ON t; INSERT INTO t VALUES (1, 1), (1, 2); UPDATE t SET id = 2 WHERE v = 2;
                    CREATE TABLE copied AS SELECT * FROM t; CREATE TABLE moved LIKE t; INSERT INTO moved VALUES (5, 5);
                    CREATE DATABASE shop_archive; RENAME TABLE moved TO shop_archive.moved""");
            source.assertEqual("t", "copied");
            assertThat(source.mirrored("TABLE shop_archive.moved")).containsExactly("5|5");
            assertThat(source.service.db.has(source.name + ".moved")).isFalse();
            source.run("ALTER TABLE t MODIFY v float");
            assertThat(source.api.halted(source.name)).contains("converted the column v from int to float");
        }
    }

    @Tag("long")
    @Test
    void theSnapshotEndsThoughItsLastTableIsLeftOut() {
        String tables = "CREATE TABLE zz (id int); INSERT INTO zz VALUES (1)";
        try (MysqlSource excluded = new MysqlSource(tables).capture("").read(MysqlSource.COUNTED + "exclude: shop.zz");
                MysqlSource unread = new MysqlSource(tables)
                        .capture("")
                        .read(MysqlSource.COUNTED + "topics: [shop, shop.shop.mark]")) {
            excluded.awaitMark(0)
                    .api
                    .awaitSource(
                            excluded.name,
                            report -> report.path("state").asString().equals("RUNNING"));
            assertThat(unread.awaitMark(0).report().path("state").asString()).isEqualTo("SNAPSHOTTING");
            assertThat(unread.sync().report().path("state").asString()).isEqualTo("RUNNING");
        }
    }

    @Tag("long")
    @Test
    void ddlThatComesLateOrInNoOrderWarns() {
        try (MysqlSource source = new MysqlSource(RandomStatements.SCHEMA)
                .capture("")
                .read(MysqlSource.COUNTED + "topic-pattern: 'shop[.].*'")
                .awaitMark(0)) {
            source.write(
                    "DROP TABLE spare; CREATE TABLE spare (id int PRIMARY KEY, v int); INSERT INTO spare VALUES (3, 3); ALTER TABLE plain MODIFY w varchar(9); UPDATE plain SET w = '007'");
            assertThat(source.warnings("plain")).singleElement().asString().contains("changed its type");
            assertThat(source.mirrored("SELECT w FROM shop.plain")).containsExactly("007");
            source.read(MysqlSource.COUNTED);
            Wait.asserted(() -> assertThat(source.warnings("spare"))
                    .singleElement()
                    .asString()
                    .contains("DDL came after"));
            assertThat(source.mirrored("TABLE shop.spare")).contains("3|3");
            assertThat(source.warnings("keyed")).isEmpty();
            source.write("ALTER TABLE keyed DROP PARTITION low");
            source.assertEqual("keyed");
        }
        try (MysqlSource source = new MysqlSource(RandomStatements.SCHEMA).capture("")) {
            // The DDL may be read before the snapshot's rows.
            Wait.until(
                    "the snapshot is sent",
                    () -> !Servers.kafka()
                            .readAll(source.own("shop.shop.spare"))
                            .isEmpty());
            source.run(
                    "ALTER TABLE keyed DROP PARTITION low; DROP TABLE spare; CREATE TABLE spare (id int PRIMARY KEY)");

            source.read("format: debezium-json").sync();
            Wait.asserted(() -> assertThat(Stream.of("keyed", "spare").map(source::warnings))
                    .allMatch(warnings -> warnings.toString().contains("nothing orders it")));
            assertThat(source.warnings("plain")).isEmpty();
        }
    }

    @Tag("long")
    @Test
    void tablesWhoseTopicsAreNotReadHoldNothingUp() {
        try (MysqlSource source = new MysqlSource(RandomStatements.SCHEMA)
                .capture("")
                .read(MysqlSource.COUNTED + "topics: [shop, shop.shop.mark, shop.shop.plain]")
                .awaitMark(0)) {
            source.write("INSERT INTO bag VALUES (5, 5); RENAME TABLE plain TO archived; DELETE FROM archived");
            assertThat(source.report().path("tables")).hasSize(1);
            source.run("RENAME TABLE spare TO plain");
            assertThat(source.api.halted(source.name)).contains("whose topic the source does not read");
        }
    }

    @Tag("long")
    @Test
    void aNewSnapshotAfterAGapWithDdlInIt() {
        try (MysqlSource source = new MysqlSource(RandomStatements.SCHEMA)
                .capture("")
                .read(MysqlSource.COUNTED)
                .awaitMark(0)
                .sync()) {
            Connect.shared().remove(source.name);
            source.run(
                    "ALTER TABLE plain DROP PRIMARY KEY, ADD PRIMARY KEY (id, v); INSERT INTO plain VALUES (1, 2, 3); ALTER TABLE keyed DROP PARTITION low; UPDATE mark SET n = -1");
            source.capture("snapshot.mode=always")
                    .awaitMark(-1)
                    .write("INSERT INTO keyed VALUES (2, 2); ALTER TABLE keyed TRUNCATE PARTITION middle");
            source.assertEqual("keyed");
            assertThat(source.warnings("plain")).singleElement().asString().contains("another key");
        }
    }

    @Tag("long")
    @Test
    void aFailoverGoesOnByGtidsAndAResetHalts() {
        try (Mysql primary = new Mysql();
                Mysql standby = new Mysql("--server-id=2");
                Mysql.Session promoted = standby.new Session("")) {
            try (Mysql.Session session = primary.new Session("")) {
                session.execute("FLUSH BINARY LOGS; FLUSH BINARY LOGS");
            }
            try (MysqlSource source = new MysqlSource(primary, RandomStatements.SCHEMA)
                    .capture("")
                    .read(MysqlSource.COUNTED)
                    .awaitMark(0)) {
                mix(source, 3, 30, step -> {});
                promoted.execute(
                        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1; START REPLICA"
                                .formatted(primary.port, Mysql.USER, Mysql.PASSWORD));
                assertThat(promoted.rows("SELECT wait_for_executed_gtid_set('%s', 60)"
                                .formatted(source.session
                                        .rows("SELECT @@gtid_executed")
                                        .get(0))))
                        .containsExactly("0");
                promoted.execute(
                        source.own(
                                "STOP REPLICA; USE shop; ALTER TABLE keyed TRUNCATE PARTITION high; INSERT INTO bag VALUES (99, 99); UPDATE mark SET n = -5"));
                source.capture(standby, "").awaitMark(-5);
                for (String table : RandomStatements.TABLES) {
                    assertThat(source.mirrored("TABLE shop." + table)).isEqualTo(promoted.rows("TABLE " + table));
                }

                Connect.shared().remove(source.name);
                promoted.execute("RESET BINARY LOGS AND GTIDS");
                source.capture(standby, "snapshot.mode=when_needed");
                promoted.execute("INSERT INTO bag VALUES (98, 98)");
                assertThat(source.api.halted(source.name)).contains("has gone back");
            }
        }
    }

    private static void mix(MysqlSource source, long seed, int steps, IntConsumer after) {
        RandomStatements statements = new RandomStatements(seed);
        for (int step = 1; step <= steps; step++) {
            source.run(statements.next());
            after.accept(step);
        }
        source.sync().assertEqual(RandomStatements.TABLES);
        // A worker that is killed before it has stored its first offsets takes its snapshot again.
        assertThat(Stream.of(RandomStatements.TABLES).flatMap(table -> source.warnings(table).stream()))
                .allMatch(warning -> warning.startsWith("A snapshot in mid-stream"));
        assertThat(source.report().path("warnings")).isEmpty();
    }
}
