package dev.freshet.source.backfill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.AbsentStandby;
import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.connection.SourceDatabase;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What breaks a plain copy from the source. The source has no script, and its catalog is read only on request. */
class BackfillTrapsIT {
    private static final String STRICT = "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}";
    private static Connected source;

    private final Service service = source.service;
    private final Api api = source.api;

    @BeforeAll
    static void start() {
        source = new Connected(
                Service.shared(), Map.of("publication.name", "own", "publication.autocreate.mode", "disabled"));
        source.execute(
                "CREATE TABLE shop.first (id int PRIMARY KEY); CREATE PUBLICATION own FOR TABLE shop.first WITH (publish_via_partition_root)");
        source.start(false, "publication: own", "copy-rows: 3, check-interval: 1h");
    }

    @AfterAll
    static void stop() {
        source.close();
    }

    @AfterEach
    void dropViews() {
        service.dropViews();
    }

    @Test
    void aVerifyReportsAndMends() {
        table("mend", "(id text PRIMARY KEY, v numeric)", "SELECT chr(64 + g), g FROM generate_series(1, 9) g");
        api.define("v", source.own("SELECT count(*), sum(v) FROM shop.mend"), STRICT);
        api.refreshed("v", "{}");
        service.db.execute(
                source.own(
                        "DELETE FROM shop.mend WHERE id = 'A'; UPDATE shop.mend SET v = 2.0 WHERE id = 'B'; INSERT INTO shop.mend VALUES ('Z', 0)"));
        Expected.within(
                source.verify("shop.mend", false),
                "{differences: 3, findings: {missing: 1, extra: 1, changed: 1, repaired: false, examples: ['(A)', '(B)', '(Z)']}}");
        Expected.within(api.get("views/v"), "{state: 'HELD', pendingChanges: 0, warnings: ['~has not mended']}");
        Wait.asserted(() -> assertThat(api.send(api.request("prometheus", "admin", Api.ADMIN_PASSWORD))
                        .text())
                .containsPattern(source.own("freshet_table_differences\\{.*table=\"shop.mend\".*} 3")));
        Expected.within(source.verify("shop.mend", true), "{differences: 3, findings: {repaired: true}, warnings: []}");
        assertThat(Api.result(api.refreshed("v", "{fallback: true}"))).isEqualTo("SUCCESS / COMPLETE / BINLOG_BROKEN");
        assertThat(service.db.rows("SELECT count, sum::int FROM views.v")).containsExactly("(9,45)");
        Expected.within(source.verify("shop.mend", true), "{differences: 0}");
    }

    @Test
    void aCommitThatIsPublishedAndNotYetVisibleIsNotUndone() {
        table("standby", "(id int PRIMARY KEY, v int)", "VALUES (1, 1)");
        try (Db writer = source.db.another();
                AbsentStandby standby = new AbsentStandby(source.db, writer)) {
            standby.commit(source.own("UPDATE shop.standby SET v = 2"));
            Wait.asserted(() -> assertThat(service.db.rows(source.own("TABLE shop.standby")))
                    .containsExactly("(1,2)"));
            assertThat(source.db.rows(source.own("TABLE shop.standby"))).containsExactly("(1,1)");
            api.post("sources/" + source.name, source.own("{action: 'verify', table: 'shop.standby'}"));
            Wait.asserted(() -> Expected.within(
                    source.table("shop.standby"), "{progress: {kind: 'VERIFY', trouble: '~still open'}}"));
            Expected.within(source.verify("shop.first", true), "{differences: 0}");
        }
        Wait.asserted(() -> Expected.within(source.table("shop.standby"), "{progress: null, differences: 0}"));
        source.assertMirrored("shop.standby");
    }

    @Test
    void rowsThatAPolicyHidesAreNotDeleted() {
        table("secured", "(id int PRIMARY KEY)", "VALUES (1), (2)");
        source.execute("ALTER TABLE shop.secured ENABLE ROW LEVEL SECURITY");
        Expected.within(
                api.call(
                                "POST",
                                "sources/" + source.name,
                                source.own("{action: 'verify', table: 'shop.secured', wait: true}"))
                        .json(),
                "{code: 'UNAVAILABLE', message: '~row-level security'}");
        source.assertMirrored("shop.secured");
        source.execute("ALTER TABLE shop.secured DISABLE ROW LEVEL SECURITY");
        Expected.within(source.verify("shop.secured", true), "{differences: 0}");
    }

    @Test
    void aPartitionThatHasVanishedIsADropAndNoDeletedRows() {
        partitioned("months");
        api.define(
                "v",
                source.own("SELECT d, count(*) FROM shop.months GROUP BY d"),
                STRICT.replace("}", ", partitionBy: 'd'}"));
        api.refreshed("v", "{}");
        source.execute("DROP TABLE shop.months_jan");
        api.post("sources/" + source.name, source.own("{action: 'verify', table: 'shop.months'}"));
        Wait.asserted(() -> Expected.within(source.table("shop.months"), "{progress: null, differences: 0}"));
        Expected.within(api.get("views/v"), "{state: 'BROKEN', barriers: 1, pendingChanges: 0, warnings: []}");
        source.assertMirrored("shop.months");
    }

    @Test
    void aTableThatIsAttachedAfterTheSnapshotIsNotRead() {
        partitioned("late");
        source.execute(
                "CREATE TABLE shop.late_mar (LIKE shop.late INCLUDING ALL); INSERT INTO shop.late_mar VALUES (3, '2031-03-05')");
        long rows = inSnapshot("shop.late", table -> {
            source.execute(
                    "ALTER TABLE shop.late ATTACH PARTITION shop.late_mar FOR VALUES FROM ('2031-03-01') TO ('2031-04-01')");
            return count(table);
        });
        assertThat(rows).isEqualTo(2);
        source.assertMirrored("shop.late");
    }

    @Test
    void aCopyGivesWayToDdlAndNeverSeesItsEmptyTable() {
        table("busy", "(id int PRIMARY KEY)", "VALUES (1), (2)");
        assertThatThrownBy(() -> inSnapshot("shop.busy", table -> {
                    source.execute("BEGIN; SET LOCAL lock_timeout = '30s'; TRUNCATE shop.busy; COMMIT");
                    return count(table);
                }))
                .isInstanceOfSatisfying(
                        Superseded.class,
                        superseded -> assertThat(superseded.tableChanged).isTrue());
        source.assertMirrored("shop.busy");
    }

    @Test
    void aTableThatJoinsThePublicationWaitsForTheTransactionsThatAreOpen() {
        source.execute("CREATE TABLE shop.joining (id int PRIMARY KEY)");
        source.sync("shop.joining");
        assertThat(api.get("sources/" + source.name).path("warnings").toString())
                .contains("ALTER PUBLICATION", ".joining is in no publication");
        try (Db open = source.db.another()) {
            open.execute(source.own("BEGIN; INSERT INTO shop.first VALUES (1)"));
            source.execute("ALTER PUBLICATION own ADD TABLE shop.joining");
            api.post("sources/" + source.name, source.own("{action: 'load', table: 'shop.joining'}"));
            Wait.asserted(() -> Expected.within(
                    source.table("shop.joining"), "{progress: {kind: 'LOAD', trouble: '~still open'}}"));
            Expected.within(api.get("sources/" + source.name), "{state: 'SNAPSHOTTING'}");
            api.define("loading", source.own("TABLE shop.joining"), STRICT);
            api.define("other", source.own("TABLE shop.first"), STRICT);
            api.post("refreshes/loading", "{}");
            Wait.asserted(() -> Expected.within(
                    api.get("refreshes/loading"), "{tasks: [{status: 'PENDING', waitingFor: '~being loaded'}]}"));
            Expected.within(api.get("views/loading"), "{state: 'UNBUILT', heldBy: [{code: 'LOADING'}], asOf: null}");
            Expected.within(api.get("views/other"), "{warnings: []}");
            open.execute(source.own("INSERT INTO shop.joining VALUES (7); COMMIT"));
        }
        api.refreshed("loading", "{upTo: 'now'}");
        assertThat(service.db.rows("TABLE views.loading")).containsExactly("(7)");
    }

    @Test
    void thePublicationsFilterAppliesToTheCopyAndItsOtherColumnsAreFetched() {
        source.execute("""
                CREATE TABLE shop.part (id int PRIMARY KEY, a int, b int); INSERT INTO shop.part VALUES (1, 1, 1), (10, 1, 1);
                ALTER PUBLICATION own ADD TABLE shop.part (id, a) WHERE (id < 10)""");
        source.sync("shop.part");
        source.execute("INSERT INTO shop.part VALUES (2, 2, 2); UPDATE shop.part SET b = b + 5");
        source.sync("shop.part");
        assertThat(service.db.rows(source.own("TABLE shop.part"))).containsExactly("(1,1,6)", "(2,2,7)");
        Expected.within(
                source.verify("shop.part", true), "{differences: 0, warnings: ['~only the rows with (id < 10)']}");
        assertThat(api.get("sources/" + source.name).path("warnings").toString())
                .contains("only some columns");
    }

    @Test
    void aRowThatMovesFromARangeToComeIntoOneThatIsDoneKeepsItsLargeValue() {
        table(
                "moving",
                "(id int PRIMARY KEY, doc text)",
                "SELECT g, repeat(md5(g::text), 40000) FROM generate_series(10, 18) g");
        // The mirror's value is wrong, and the stream will not bring it.
        service.db.execute(source.own("UPDATE shop.moving SET doc = 'stale' WHERE id = 18"));
        source.execute("UPDATE shop.moving SET id = 1 WHERE id = 18");
        source.assertMirrored("shop.moving");
    }

    @Test
    void onlyIsRefusedOnAParent() {
        table("parent", "(id int)", "VALUES (1)");
        source.execute("CREATE TABLE shop.heir () INHERITS (shop.parent); ALTER PUBLICATION own ADD TABLE shop.heir");
        source.sync("shop.parent");
        Expected.within(
                api.tryToDefine("v", source.own("SELECT * FROM ONLY shop.parent"), STRICT)
                        .json(),
                "{code: 'INVALID_QUERY', message: '~ONLY'}");
    }

    private void table(String name, String columns, String rows) {
        source.execute(
                "CREATE TABLE shop.%1$s %2$s; INSERT INTO shop.%1$s %3$s; ALTER PUBLICATION own ADD TABLE shop.%1$s"
                        .formatted(name, columns, rows));
        source.assertMirrored("shop." + name);
    }

    private void partitioned(String name) {
        table(name, """
                (id int, d date, PRIMARY KEY (id, d)) PARTITION BY RANGE (d);
                CREATE TABLE shop.%1$s_jan PARTITION OF shop.%1$s FOR VALUES FROM ('2031-01-01') TO ('2031-02-01');
                CREATE TABLE shop.%1$s_feb PARTITION OF shop.%1$s FOR VALUES FROM ('2031-02-01') TO ('2031-03-01')""".formatted(name), "VALUES (1, '2031-01-05'), (2, '2031-02-05')");
    }

    private long inSnapshot(String table, Function<TableSnapshot, Long> work) {
        SourceOptions options =
                Service.sourceOptions("{format: debezium-json, topics: t, database: {username: reader, url: '"
                        + source.url() + "', password: " + Connected.PASSWORD + "}}");
        try (SourceDatabase remote = new SourceDatabase(Source.of(0, "test", options))) {
            return TableSnapshot.read(
                    remote,
                    service.bean(Mirrors.class)
                            .find(TableName.parse(source.own(table)))
                            .orElseThrow(),
                    any -> true,
                    work);
        }
    }

    private static long count(TableSnapshot table) {
        return Stream.generate(table.rows("true")).takeWhile(Objects::nonNull).count();
    }
}
