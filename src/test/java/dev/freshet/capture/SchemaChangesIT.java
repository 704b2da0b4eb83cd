package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Wait;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** No DDL makes a write fail, and none changes rows unseen. */
class SchemaChangesIT {
    private final Application app = new Application();

    @AfterEach
    void close() {
        app.close();
    }

    @ParameterizedTest
    @EnumSource
    void aSessionGoesOnWritingThroughEveryAlteration(Shape shape) {
        app.run(shape.create("t"));
        app.build("v", Shape.totals("t"));
        int round = 1;
        // PL/pgSQL keeps a generic plan from the sixth run on.
        while (round < 4) {
            app.run(Shape.writes("t", shape.leaf("t"), round++));
        }
        for (Alteration alteration : Alteration.ALL) {
            try {
                alteration.run(app, shape, "t", round++);
                switch (alteration.effect()) {
                    case NONE -> app.assertDelta("v");
                    case BARRIER -> app.assertBarrier("v");
                    case FAILURE -> app.assertFails("v");
                    case RECOVERY -> app.assertRecovers("v");
                }
                if (alteration.effect() == Alteration.Effect.BARRIER
                        || alteration.effect() == Alteration.Effect.RECOVERY) {
                    app.run(Shape.writes("t", shape.leaf("t"), round++));
                    app.assertDelta("v");
                }
            } catch (AssertionError | IllegalStateException failure) {
                throw new AssertionError("After " + alteration.statements() + ": " + failure.getMessage(), failure);
            }
        }
    }

    @Test
    void aChangedTypeStopsOnlyTheViewsThatUseIt() {
        app.run("""
                CREATE TYPE mood AS ENUM ('sad', 'glad');
                CREATE TYPE pair AS (a int, moods mood[]);
                CREATE TABLE t (id int PRIMARY KEY, m mood, p pair, v int);
                INSERT INTO t VALUES (1, 'sad', (1, '{sad}'), 1)""");
        app.build("labels", "SELECT id, m::text FROM t");
        app.build("pairs", "SELECT id, p::text FROM t");
        app.build("others", "SELECT id FROM t");
        app.run(
                "INSERT INTO t VALUES (2, 'sad', (2, '{sad}'), 2)",
                "ALTER TYPE mood RENAME VALUE 'sad' TO 'low'",
                "INSERT INTO t VALUES (3, 'low', (3, '{low}'), 3)");
        // Its pending changes lie in one log with labels that no longer exist.
        app.assertDelta("others");
        app.assertBarrier("labels");
        app.assertBarrier("pairs");

        app.run("ALTER TYPE pair ADD ATTRIBUTE b int", "INSERT INTO t VALUES (4, 'low', (4, '{}', 4), 4)");
        app.assertBarrier("pairs");
        app.assertDelta("labels");

        app.run("ALTER TABLE t ALTER m TYPE mood USING 'glad'", "INSERT INTO t VALUES (5, 'low')");
        app.assertBarrier("labels");
        app.assertDelta("pairs");
        app.assertDelta("others");
    }

    @Test
    void labelsThatAreSwappedAndSwappedBackAreNoticed() {
        app.run("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TABLE t (m mood)");
        app.build("v", "SELECT m::text FROM t");
        String swap =
                "ALTER TYPE mood RENAME VALUE 'sad' TO 'x'; ALTER TYPE mood RENAME VALUE 'glad' TO 'sad'; ALTER TYPE mood RENAME VALUE 'x' TO 'glad';";
        app.run(swap + "INSERT INTO t VALUES ('sad');" + swap);
        app.assertBarrier("v");
    }

    /** The writer has logged the old label, and commits after a task has met the new one. By then the old label stands for another value. */
    @Test
    void aLabelThatIsRenamedUnderAnOpenWriterIsNotReadAsItWas() {
        app.run("CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TABLE t (m mood)");
        app.build("v", "SELECT m::text FROM t");
        try (Db open = app.session()) {
            open.execute("BEGIN; INSERT INTO t VALUES ('sad')");
            app.run("ALTER TYPE mood RENAME VALUE 'sad' TO 'low'", "ALTER TYPE mood ADD VALUE 'sad'");
            long id =
                    app.api().post("refreshes/v", "{fallback: true}").path("id").asLong();
            Wait.until("the task has ended, or waits for the writer", () -> {
                JsonNode task = app.api().get("refreshes/v/" + id);
                return task.hasNonNull("finishedAt") || task.hasNonNull("waitingFor");
            });
            open.execute("COMMIT");
        }
        app.assertRecovers("v");
        app.run("INSERT INTO t VALUES ('sad')");
        app.assertDelta("v");
        assertThat(app.rows("v")).containsExactly("(low)", "(sad)");
    }

    /** Each is one transaction, so no reading of the catalog falls between its statements. */
    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void aTriggerThatWasOffIsNoticedAndPutRight(Shape shape) {
        String leaf = shape.leaf("t");
        app.run(shape.create("t"));
        app.build("v", Shape.totals("t"));
        app.run(
                "ALTER TABLE %1$s DISABLE TRIGGER USER; INSERT INTO %1$s VALUES (-1, 1, 1); ALTER TABLE %1$s ENABLE TRIGGER USER"
                        .formatted(leaf));
        app.assertBarrier("v");
        // ENABLE TRIGGER USER has taken away what makes a trigger fire in replica mode.
        app.admin.execute(
                "SET session_replication_role = replica; INSERT INTO t VALUES (-2, 1, 2); RESET session_replication_role");
        app.assertDelta("v");

        List<String> restore = app.admin.column("""
                SELECT format('ALTER TABLE %%s ENABLE %%s TRIGGER %%I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname)
                FROM pg_trigger WHERE tgrelid = '%s'::regclass AND NOT tgisinternal""".formatted(leaf));
        app.run("ALTER TABLE %1$s DISABLE TRIGGER USER; INSERT INTO %1$s VALUES (-3, 1, 4); %2$s"
                .formatted(leaf, String.join(";", restore)));
        app.assertBarrier("v");

        app.run(String.join(
                        ";",
                        app.triggers("t").stream()
                                .map(trigger -> "DROP TRIGGER " + trigger + " ON t")
                                .toList())
                + "; INSERT INTO t VALUES (-4, 1, 8)");
        app.assertBarrier("v");
        app.run(Shape.writes("t", leaf, 1));
        app.assertDelta("v");
    }

    /** So a later release can replace those of an earlier one. */
    @Test
    void aTriggerFunctionWithAnotherBodyIsReplaced() {
        app.run(Shape.PLAIN.create("t"));
        app.build("v", Shape.totals("t"));
        app.admin.execute(String.join(
                        "",
                        app.functions("t").stream()
                                .map(function -> "CREATE OR REPLACE FUNCTION " + function
                                        + "() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';")
                                .toList())
                + "INSERT INTO t VALUES (1, 1, 1)");
        app.assertBarrier("v");
        app.run("INSERT INTO t VALUES (2, 1, 2)");
        app.assertDelta("v");
    }

    @Test
    void aViewFollowsTheNameWhenTwoTablesAreSwapped() {
        app.run(
                Shape.PLAIN.create("t"),
                Shape.PLAIN.create("next"),
                Shape.writes("t", "t", 1),
                Shape.writes("next", "next", 2));
        app.build("v", Shape.totals("t"));
        app.run("ALTER TABLE t RENAME TO old; ALTER TABLE next RENAME TO t");
        app.assertBarrier("v");
        app.run(Shape.writes("old", "old", 3), Shape.writes("t", "t", 4));
        app.assertDelta("v");
        Wait.until("the old table has no triggers", () -> app.triggers("old").isEmpty());
    }

    @Test
    void aFunctionThatIsReplacedInMidTaskMixesNoRows() {
        Gate gate = new Gate(app);
        String function =
                "CREATE OR REPLACE FUNCTION scaled(v int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN v * %d; END'";
        app.run(Shape.PLAIN.create("t"), function.formatted(1), "INSERT INTO t VALUES (1, 1, 1)");
        app.build("v", "SELECT id, scaled(v) FROM t WHERE gate()");
        app.run("INSERT INTO t VALUES (2, 1, 2)");
        gate.during("v", "{}", () -> app.run(function.formatted(10)));
        assertThat(app.rows("v")).isIn(List.of("(1,1)"), List.of("(1,1)", "(2,2)"), List.of("(1,10)", "(2,20)"));
        app.assertRecovers("v");
    }
}
