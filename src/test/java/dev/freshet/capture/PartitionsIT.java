package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Wait;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Tables in a partition or inheritance tree, whose members come and go. */
class PartitionsIT {
    private static final String DAILY = "SELECT day, count(*) AS n, sum(v) AS total FROM t GROUP BY day";
    private static final String MARCH = " FOR VALUES FROM ('2026-03-01') TO ('2026-04-01')";

    private final Application app = new Application();

    @BeforeEach
    void create() {
        app.run("""
                CREATE TABLE t (day date, v int) PARTITION BY RANGE (day);
                CREATE TABLE jan PARTITION OF t FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
                CREATE TABLE feb PARTITION OF t FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
                INSERT INTO t VALUES ('2026-01-10', 1), ('2026-02-10', 2)""");
    }

    @AfterEach
    void close() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"DROP TABLE jan", "TRUNCATE jan", "ALTER TABLE t DETACH PARTITION jan"})
    void onlyThePartitionThatLostItsRowsIsRebuilt(String statement) {
        app.build("v", DAILY, "{partitionBy: 'day'}");
        app.run(
                "INSERT INTO t VALUES ('2026-01-11', 4), ('2026-02-10', 8)",
                statement,
                "INSERT INTO t VALUES ('2026-02-11', 16)");
        assertThat(Api.result(app.assertFails("v"))).isEqualTo("FAILED / NOT_REFRESH / BINLOG_BROKEN");
        assertThat(app.api().get("barriers/v").path("entries"))
                .isNotEmpty()
                .allSatisfy(entry ->
                        assertThat(entry.path("partition").asString("")).isEqualTo("jan"));
        JsonNode task = app.assertRecovers("v");
        assertThat(Application.steps(task)).contains("PRE_STEP", "DELTA").doesNotContain("COMPLETE");
        assertThat(app.api().get("barriers/v").path("entries")).isEmpty();
    }

    @Test
    void theApplicationMakesAPartitionAndWritesToItAtOnce() {
        app.build("v", DAILY, "{partitionBy: 'day'}");
        app.run("CREATE TABLE mar PARTITION OF t" + MARCH
                + "; INSERT INTO mar VALUES ('2026-03-10', 4); INSERT INTO t VALUES ('2026-03-11', 8)");
        app.assertDelta("v");
        app.run("TRUNCATE mar");
        app.assertBarrier("v");
    }

    @Test
    void aPartitionThatCameAndWentBetweenTwoTasksLeavesNoRows() {
        app.build("v", DAILY, "{partitionBy: 'day'}");
        app.run("CREATE TABLE mar PARTITION OF t" + MARCH
                + "; INSERT INTO t VALUES ('2026-03-10', 4), ('2026-02-10', 8); DROP TABLE mar");
        app.assertRecovers("v");
    }

    /** The new partition has no trigger for TRUNCATE yet. */
    @Test
    void aPartitionThatIsTruncatedBeforeTheServiceHasSeenItLeavesNoRows() {
        app.build("v", DAILY, "{partitionBy: 'day'}");
        app.run("CREATE TABLE mar PARTITION OF t" + MARCH
                + "; INSERT INTO t VALUES ('2026-03-10', 4); TRUNCATE mar; INSERT INTO t VALUES ('2026-03-11', 8)");
        app.assertRecovers("v");
    }

    @Test
    void aViewOnOnePartitionSeesOnlyItsOwnRowsOfWritesThroughTheParent() {
        app.build("one", "TABLE jan");
        app.build("v", DAILY);
        app.run(
                "INSERT INTO t VALUES ('2026-01-11', 4), ('2026-02-11', 8)",
                "UPDATE t SET day = '2026-02-20' WHERE v = 1",
                "INSERT INTO jan VALUES ('2026-01-12', 16)");
        app.assertDelta("one");
        app.assertDelta("v");
    }

    @Test
    void aTableWithTriggersOfItsOwnCanBeAttachedDetachedAndAttachedAgain() {
        app.run(
                "CREATE TABLE mar (gone int, v int, day date); ALTER TABLE mar DROP gone; INSERT INTO mar VALUES (4, '2026-03-10')");
        app.build("one", "TABLE mar");
        app.build("v", DAILY, "{partitionBy: 'day'}");
        app.run("ALTER TABLE t ATTACH PARTITION mar" + MARCH + "; INSERT INTO t VALUES ('2026-03-11', 8)");
        app.assertBarrier("v");
        app.assertRecovers("one");
        app.run("INSERT INTO t VALUES ('2026-03-12', 16)");
        app.assertDelta("v");
        app.assertDelta("one");

        app.run("ALTER TABLE t DETACH PARTITION mar; UPDATE mar SET v = v + 1; ALTER TABLE t ATTACH PARTITION mar"
                + MARCH);
        app.assertBarrier("v");
        app.assertRecovers("one");
    }

    @Test
    void anHeirThatIsWrittenBeforeItHasTriggersIsNoticed() {
        app.run(Shape.PLAIN.create("parent"));
        app.build("v", Shape.totals("parent"));
        app.run("CREATE TABLE heir () INHERITS (parent); INSERT INTO heir VALUES (-1, 1, 1)");
        app.assertBarrier("v");
        app.build("one", Shape.totals("heir"));
        app.run(Shape.writes("parent", "heir", 1), "UPDATE parent SET v = v + 1");
        app.assertDelta("v");
        app.assertDelta("one");
        app.run("ALTER TABLE heir NO INHERIT parent");
        app.assertBarrier("v");
    }

    /** The task's snapshot does not show the attachment, and yet its query would read the table. */
    @Test
    void aTableThatIsAttachedInMidTaskIsNotHalfSeen() {
        Gate gate = new Gate(app);
        app.run("""
                ALTER TABLE t ADD PRIMARY KEY (v, day);
                CREATE TABLE mar (LIKE t INCLUDING ALL);
                INSERT INTO mar VALUES ('2026-03-10', 2);
                CREATE TABLE names (v int, name text, PRIMARY KEY (v, name));
                INSERT INTO names VALUES (2, 'a')""");
        app.build("v", "SELECT day, name FROM t JOIN names USING (v) WHERE gate()");
        assertThat(app.api().get("plans/v").path("hiddenTables"))
                .as("copies that the delta would read instead of the table")
                .isEmpty();
        List<String> old = app.rows("v");
        app.run("INSERT INTO names VALUES (2, 'b')");
        List<String> before = app.expected("v");
        gate.during("v", "{}", () -> app.run("ALTER TABLE t ATTACH PARTITION mar" + MARCH));
        assertThat(app.rows("v")).isIn(old, before);
        app.assertBarrier("v");
    }

    @Test
    void aPartitionWhoseDetachmentIsPendingIsGone() {
        app.build("v", DAILY, "{partitionBy: 'day'}");
        try (Db reader = app.session();
                Db detaching = app.session()) {
            reader.execute("BEGIN; TABLE t");
            detaching.execute("SET lock_timeout = '200ms'");
            Wait.asserted(() -> {
                assertThatThrownBy(() -> detaching.execute("ALTER TABLE t DETACH PARTITION jan CONCURRENTLY"))
                        .hasMessageContaining("lock timeout");
                assertThat(app.db.text("SELECT inhdetachpending FROM pg_inherits WHERE inhrelid = 'jan'::regclass"))
                        .isEqualTo("t");
            });
        }
        app.run("INSERT INTO jan VALUES ('2026-01-11', 4)");
        app.assertBarrier("v");
        app.run("INSERT INTO jan VALUES ('2026-01-12', 8)", "INSERT INTO t VALUES ('2026-02-11', 16)");
        app.assertDelta("v");
    }

    @Test
    void aForeignPartitionFailsNoWriteAndHoldsTheView() {
        app.build("v", DAILY, "{allowInexact: true}");
        app.admin.execute("""
                CREATE EXTENSION postgres_fdw;
                CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%s', dbname '%s');
                CREATE USER MAPPING FOR PUBLIC SERVER itself OPTIONS (user 'postgres', password_required 'false');
                GRANT USAGE ON FOREIGN SERVER itself TO PUBLIC""".formatted(app.admin.text("SHOW port"), app.admin.text("SELECT current_database()")));
        app.run(
                "CREATE TABLE remote (LIKE t); CREATE FOREIGN TABLE mar PARTITION OF t" + MARCH
                        + " SERVER itself OPTIONS (table_name 'remote')",
                "INSERT INTO t VALUES ('2026-03-10', 4), ('2026-02-10', 8)",
                "UPDATE t SET v = v + 1",
                "DELETE FROM t WHERE v = 5");
        app.assertHeld("v", "FOREIGN_MEMBER");
        assertThat(app.tryToDefine("w", DAILY, "{}").text()).contains("INVALID_QUERY", "mar", "foreign");
        app.run("DROP FOREIGN TABLE mar");
        app.assertRecovers("v");
    }

    @Test
    void retainKeepsADroppedRangeWithTheChangesThatWerePending() {
        // The second view's delta needs the rows that remain in a group, which the drop takes away.
        List<String> views = List.of("sums", "extremes");
        app.run("INSERT INTO t VALUES ('2026-01-10', 5), ('2026-01-10', 9)");
        app.build("sums", DAILY, "{partitionBy: 'day', retain: 'all'}");
        app.build("extremes", "SELECT day, max(v) FROM t GROUP BY day", "{partitionBy: 'day', retain: 'all'}");
        app.run("DELETE FROM t WHERE v = 9; INSERT INTO t VALUES ('2026-01-11', 4), ('2026-02-10', 8)");
        List<List<String>> whole = views.stream().map(app::expected).toList();
        app.run("DROP TABLE jan");
        views.forEach(view -> app.api().refreshed(view, "{fallback: true}"));
        assertThat(views.stream().map(app::rows).toList()).isEqualTo(whole);
    }

    @Test
    void retainHoldsAViewWhoseDroppedRowsCannotBeKnown() {
        app.build("v", DAILY, "{partitionBy: 'day', retain: 'all'}");
        app.run("ALTER TABLE jan DISABLE TRIGGER USER; UPDATE jan SET v = 7; ALTER TABLE jan ENABLE TRIGGER USER");
        app.assertFails("v");
        app.run("DROP TABLE jan", "INSERT INTO t VALUES ('2026-02-11', 4)");
        app.assertHeld("v", "RETAINED_ROWS_UNKNOWN");
    }
}
