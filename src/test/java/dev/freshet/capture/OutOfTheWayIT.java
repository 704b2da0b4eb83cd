package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Wait;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The application comes first. Its sessions have a lock timeout, so a statement that the service kept waiting would fail. */
class OutOfTheWayIT {
    private final Application app = new Application();

    @AfterEach
    void close() {
        app.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void triggersWaitBehindAnOpenWriterAndTheFirstBuildHasItsRows(Shape shape) {
        String leaf = shape.leaf("t");
        app.run(shape.create("t"));
        try (Db open = app.session()) {
            open.execute("BEGIN; INSERT INTO " + leaf + " VALUES (-1, 1, 1)");
            app.tryToDefine("v", Shape.totals("t"), "{}").ok();
            Wait.until(
                    "the build waits for the triggers",
                    () -> app.api()
                            .get("refreshes/v")
                            .path("tasks")
                            .valueStream()
                            .anyMatch(task -> task.hasNonNull("waitingFor")));
            app.run(Shape.writes("t", leaf, 1));
            assertThat(app.api().get("views/v").path("state").asString()).isEqualTo("UNBUILT");
            open.execute("INSERT INTO " + leaf + " VALUES (-2, 1, 2); COMMIT");
        }
        app.api().refreshed("v", "{}");
        app.assertRight("v");
        app.run(Shape.writes("t", leaf, 2));
        app.assertDelta("v");
    }

    @Test
    void theLastDropTakesEverythingAwayAndBlocksNoReader() {
        app.run(Shape.PLAIN.create("plain"), Shape.PARTITIONED.create("parted"));
        List<String> tables = List.of("plain", "parted", "parted_low", "parted_high");
        app.build("first", "SELECT id FROM plain UNION ALL SELECT id FROM parted");
        app.build("last", "SELECT v FROM plain UNION ALL SELECT v FROM parted");
        app.api().drop("first");
        app.run(Shape.writes("plain", "plain", 1), Shape.writes("parted", "parted_low", 1));
        app.assertDelta("last");
        List<String> functions =
                tables.stream().flatMap(table -> app.functions(table).stream()).toList();
        List<String> logs =
                tables.stream().flatMap(table -> app.logs(table).stream()).toList();
        assertThat(logs).isNotEmpty();
        try (Db reader = app.session()) {
            reader.execute("BEGIN; TABLE plain");
            app.api().drop("last");
            Wait.until(
                    "the table that nobody reads has lost its triggers",
                    () -> app.triggers("parted").isEmpty());
            app.run(Shape.writes("plain", "plain", 2));
            assertThat(app.triggers("plain")).isNotEmpty();
        }
        Wait.asserted(() -> {
            assertThat(tables).allMatch(table -> app.triggers(table).isEmpty());
            assertThat(functions).allMatch(function -> app.admin.text("SELECT to_regproc('" + function + "')") == null);
            assertThat(logs).noneMatch(app.admin::has);
        });
        app.run(Shape.writes("plain", "plain", 3), Shape.writes("parted", "parted_low", 3));
    }

    @Test
    void aLogIsWidenedWhileAWriterIsOpen() {
        app.run(Shape.PLAIN.create("t"));
        app.build("narrow", "SELECT k FROM t");
        try (Db open = app.session()) {
            open.execute("BEGIN; INSERT INTO t VALUES (1, 1, 1, 'a')");
            app.tryToDefine("wide", "SELECT k, v, spare FROM t", "{}").ok();
            app.run("INSERT INTO t VALUES (2, 2, 2, 'b')");
            open.execute("INSERT INTO t VALUES (3, 3, 3, 'c'); COMMIT");
        }
        app.api().refreshed("wide", "{}");
        app.assertRight("wide");
        app.run("UPDATE t SET spare = upper(spare), k = k + 1");
        app.assertDelta("wide");
        app.assertDelta("narrow");
        // A vacuum that gives pages back locks its table against inserts.
        assertThat(app.logs("t"))
                .isNotEmpty()
                .allSatisfy(log -> assertThat(
                                app.admin.text("SELECT reloptions FROM pg_class WHERE oid = '" + log + "'::regclass"))
                        .containsPattern("vacuum_truncate=(off|false)"));
    }

    @Test
    void aLogThatABulkWriteHasGrownIsReplacedByASmallOne() {
        app.run(Shape.PLAIN.create("t"));
        app.build("v", "SELECT k, sum(length(spare)) FROM t GROUP BY k");
        app.run("INSERT INTO t SELECT id, id % 3, 1, repeat('x', 1500) FROM generate_series(1, 15000) id");
        assertThat(app.logBytes("t")).isGreaterThan(20 << 20);
        app.assertDelta("v");
        Wait.until("the log is small again", () -> app.logBytes("t") < 1 << 20);
        app.run("DELETE FROM t WHERE id = 1");
        app.assertDelta("v");
    }

    /** The build stands at the gate until the statement has ended, so only its giving way lets the statement end. */
    @ParameterizedTest
    @ValueSource(strings = {"ALTER TABLE t ADD extra int", "CREATE INDEX CONCURRENTLY ON unread (id)"})
    void aBuildGivesWayAndIsTakenUpAgain(String statement) {
        Gate gate = new Gate(app);
        app.run(Shape.PLAIN.create("t"), Shape.PLAIN.create("unread"), Shape.writes("t", "t", 1));
        app.tryToDefine("v", "SELECT k, v FROM t WHERE gate()", "{build: 'DEFERRED'}")
                .ok();
        gate.during("v", "{}", () -> app.run(statement, Shape.writes("t", "t", 2)));
        assertThat(app.api().get("refreshes/v").path("tasks").findValuesAsString("status"))
                .containsExactly("SUCCESS");
        app.api().refreshed("v", "{}");
        app.assertRight("v");
    }

    @Test
    void aLogKeepsWhatARunningBuildLacks() {
        Gate gate = new Gate(app);
        app.run(Shape.PLAIN.create("t"), Shape.PLAIN.create("witness"));
        app.build("quick", "SELECT k, v FROM t UNION ALL SELECT k, v FROM witness");
        app.tryToDefine("slow", "SELECT k, v FROM t WHERE gate()", "{build: 'DEFERRED'}")
                .ok();
        gate.during("slow", "{}", () -> {
            app.run("INSERT INTO t VALUES (1, 1, 1); INSERT INTO witness VALUES (1, 1, 1)");
            app.assertDelta("quick");
            Wait.until(
                    "the log that the build does not need is trimmed",
                    () -> app.admin.rows("TABLE " + app.logs("witness").get(0)).isEmpty());
        });
        app.assertDelta("slow");
    }

    @Test
    void noIndexIsMadeOnItsTablesAndThePlanSaysWhichWouldHelp() {
        String query = "SELECT a.id, b.v FROM a JOIN b USING (k)";
        app.run(Shape.PLAIN.create("a"), Shape.PLAIN.create("b"), Shape.writes("a", "a", 1), Shape.writes("b", "b", 1));
        String indexes = "SELECT indexdef FROM pg_indexes WHERE schemaname = '" + app.name + "'";
        List<String> before = app.db.rows(indexes);
        app.build("v", query);
        app.run(Shape.writes("a", "a", 2), Shape.writes("b", "b", 3));
        app.assertDelta("v");
        assertThat(app.db.rows(indexes)).isEqualTo(before);

        JsonNode plan = app.api().get("plans/v");
        assertThat(plan.path("hiddenTables")).isNotEmpty();
        assertThat(plan.path("wantedIndexes")).hasSize(2);
        plan.path("wantedIndexes").forEach(statement -> app.run(statement.asString()));
        app.build("w", query);
        assertThat(app.api().get("plans/w").path("hiddenTables")).isEmpty();
        app.run(Shape.writes("a", "a", 4));
        app.assertDelta("w");
        app.api().refreshed("v", "{}");
        app.assertRight("v");
    }
}
