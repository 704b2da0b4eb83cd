package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * One story on a server of its own, since each start of a service takes seconds. The service runs, is stopped, and starts again. A
 * publication FOR ALL TABLES is there throughout, and every role needs its password.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StoppedServiceIT {
    private static final long LIMIT = 1 << 20;
    private static final String LOG_SIZE = "--freshet.limits.log-size=" + LIMIT + "B";
    private static final List<String> FLOODED = List.of("small_statements", "one_statement", "one_statement_by_row");

    private final Postgres server = new Postgres(Map.of("max_prepared_transactions", "5", "timezone", "Asia/Tokyo"));
    private Db database;
    private Service service;
    private Application app;
    private Pooler pooler;

    @BeforeAll
    void start() {
        server.secure();
        database = Servers.newDatabase(server::url);
        database.execute("CREATE PUBLICATION everything FOR ALL TABLES");
        service = new Service(
                database,
                LOG_SIZE,
                "--spring.datasource.url=postgresql://service:database-secret@127.0.0.1:" + server.port() + "/"
                        + database.text("SELECT current_database()"),
                "--spring.datasource.username=",
                "--spring.datasource.password=");
        app = new Application(service);
    }

    @AfterAll
    void stop() throws IOException {
        try (server;
                Db closedDatabase = database;
                Pooler closedPooler = pooler;
                Service closedService = service) {
            app.disconnect();
        }
    }

    @Test
    @Order(1)
    void logsAreWrittenAndTrimmedUnderAPublicationOfAllTables() {
        app.run(Shape.PLAIN.create("t"));
        app.build("v", Shape.totals("t"));
        app.run(Shape.writes("t", "t", 1));
        app.assertDelta("v");
        Wait.until(
                "the log is trimmed",
                () -> app.admin.rows("TABLE " + app.logs("t").get(0)).isEmpty());
    }

    @Test
    @Order(2)
    void theServersTimeZoneIsFoundWithOnlyAUrl() {
        assertThat(app.api().get("views/v").path("timeZone").asString()).isEqualTo("Asia/Tokyo");
    }

    @Test
    @Order(3)
    void aPreparedTransactionIsSeenOnceItCommits() {
        app.run("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t VALUES (1, 1, 1); PREPARE TRANSACTION 'kept'");
        app.run("BEGIN; INSERT INTO t VALUES (2, 1, 2); PREPARE TRANSACTION 'lost'");
        app.run("INSERT INTO t VALUES (3, 1, 4)");
        app.assertDelta("v");
        app.run("COMMIT PREPARED 'kept'", "ROLLBACK PREPARED 'lost'");
        app.assertDelta("v");
    }

    @Test
    @Order(4)
    void withTheServiceStoppedASessionGoesOnWritingThroughEveryAlteration() {
        for (Shape shape : Shape.values()) {
            String table = table(shape);
            // Under the publication, only a table with a replica identity can be updated.
            app.run(identified(shape, table));
            app.build(table, Shape.totals(table));
        }
        for (String table : FLOODED) {
            app.run((table.endsWith("by_row") ? Shape.PARTITIONED : Shape.PLAIN).create(table));
            app.build(table, Shape.totals(table));
        }
        service.close();

        for (Shape shape : Shape.values()) {
            int round = 1;
            while (round < 4) {
                app.run(Shape.writes(table(shape), shape.leaf(table(shape)), round++));
            }
            // The last step would drop the table, and the triggers with it.
            for (Alteration alteration : Alteration.ALL.subList(0, Alteration.ALL.size() - 1)) {
                alteration.run(app, shape, table(shape), round++);
            }
        }
        app.run(Shape.writes("t", "t", 2));
    }

    @Test
    @Order(5)
    void withTheServiceStoppedNoLogOutgrowsItsLimit() {
        app.run(
                "DO $$ BEGIN FOR n IN 0..199 LOOP INSERT INTO small_statements SELECT id, id % 3, 1 FROM generate_series(n * 250, n * 250 + 249) id; COMMIT; END LOOP; END $$",
                "INSERT INTO one_statement SELECT id, id % 3, 1 FROM generate_series(1, 50000) id",
                "INSERT INTO one_statement_by_row SELECT id, id % 3, 1 FROM generate_series(1, 50000) id");
        assertThat(FLOODED)
                .allSatisfy(table -> assertThat(app.logBytes(table)).as(table).isLessThan(LIMIT * 3 / 2));
        assertThat(app.logBytes("small_statements")).isGreaterThan(LIMIT / 2);
    }

    @Test
    @Order(6)
    void afterARestartAViewTakesWhatWasLoggedAndTheOthersAreRebuilt() {
        pooler = new Pooler(database, "session", "service", "database-secret");
        service = new Service(database, LOG_SIZE, "--spring.datasource.url=" + pooler.url());
        app.use(service);
        app.assertDelta("v");
        for (String table : Stream.concat(
                        FLOODED.stream(), Stream.of(Shape.values()).map(StoppedServiceIT::table))
                .toList()) {
            app.assertBarrier(table);
            app.run("INSERT INTO " + table + " (id, k, v) VALUES (-1, 1, 1)");
            app.assertDelta(table);
        }
        Wait.asserted(() -> assertThat(FLOODED)
                .allSatisfy(table -> assertThat(app.logBytes(table)).as(table).isLessThan(LIMIT / 4)));
    }

    @Test
    @Order(7)
    void theServersTimeZoneIsFoundBehindAPoolerInSessionMode() {
        assertThat(app.tryToDefine("pooled", "TABLE t", "{}")
                        .ok()
                        .path("timeZone")
                        .asString())
                .isEqualTo("Asia/Tokyo");
    }

    @Test
    @Order(8)
    void aViewThatLagsAloneIsCutLooseBeforeItCostsTheOthersARebuild() {
        app.run(Shape.PLAIN.create("busy"));
        app.build("lagging", Shape.totals("busy"));
        app.build("prompt", Shape.totals("busy"));
        for (int batch = 0; batch < 12; batch++) {
            app.run("INSERT INTO busy SELECT id, id % 3, 1 FROM generate_series(" + batch + " * 1500 + 1, (" + batch
                    + " + 1) * 1500) id");
            app.assertDelta("prompt");
            Wait.until("the log has room for the next batch", () -> app.logBytes("busy") < LIMIT * 3 / 4);
        }
        app.assertBarrier("lagging");
    }

    private static String table(Shape shape) {
        return shape.name().toLowerCase(Locale.ROOT);
    }

    private static String identified(Shape shape, String table) {
        return shape.create(table)
                + Stream.of("", "_low", "_high")
                        .map(suffix -> "; ALTER TABLE IF EXISTS " + table + suffix + " REPLICA IDENTITY FULL")
                        .collect(Collectors.joining());
    }
}
