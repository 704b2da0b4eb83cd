package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The triggers run as the service. They run nobody else's code, and log nothing but the changes of their own table. */
class TriggerRightsIT {
    /** It counts its calls as the service in a sequence, which no rollback takes back. */
    private static final String WITNESS = """
            CREATE SEQUENCE calls;
            CREATE FUNCTION witness() RETURNS boolean LANGUAGE sql
            RETURN CASE WHEN current_user = 'service' THEN nextval('calls') > 0 ELSE true END""";

    private final Application app = new Application();

    @AfterEach
    void close() {
        app.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void theOwnersCastsAndDomainChecksNeverRunAsTheService(Shape shape) {
        app.run(WITNESS, shape.create("t"), """
                CREATE TYPE mood AS ENUM ('sad', 'glad');
                CREATE DOMAIN checked AS int CHECK (witness());
                CREATE DOMAIN nested AS checked;
                ALTER TABLE t ADD m mood DEFAULT 'sad', ADD c checked DEFAULT 1, ADD n nested DEFAULT 2, ADD many checked[] DEFAULT '{3}';
                INSERT INTO t (id) VALUES (1)""");
        app.build("v", "SELECT id, m, c, n, many FROM t");
        app.build("grouped", "SELECT c, max(n), count(*) FROM t GROUP BY c");
        app.run(
                """
                CREATE FUNCTION shown(mood) RETURNS text LANGUAGE sql RETURN witness()::text;
                CREATE FUNCTION parsed(text) RETURNS mood LANGUAGE sql RETURN CASE WHEN witness() THEN 'sad'::mood END;
                CREATE CAST (mood AS text) WITH FUNCTION shown(mood) AS ASSIGNMENT;
                CREATE CAST (text AS mood) WITH FUNCTION parsed(text) AS ASSIGNMENT""",
                "INSERT INTO t (id, m) VALUES (2, 'glad'), (3, 'glad'); UPDATE t SET c = 5 WHERE id = 1; DELETE FROM t WHERE id = 3");
        app.assertDelta("v");
        app.assertDelta("grouped");
        // The trigger that is installed meets a type that it was not made for.
        app.run("ALTER TABLE t ALTER n DROP DEFAULT, ALTER n TYPE mood USING 'sad'; UPDATE t SET k = 1, c = 6");
        assertNeverCalled();
    }

    @Test
    void aCompositeWhoseDomainWouldRunCodeIsRefused() {
        app.run(WITNESS, """
                CREATE DOMAIN checked AS int;
                CREATE TYPE wrapped AS (c checked);
                CREATE TABLE t (w wrapped)""");
        app.build("v", "TABLE t");
        app.run("ALTER DOMAIN checked ADD CHECK (witness()) NOT VALID", "INSERT INTO t VALUES (ROW(1))");
        app.assertHeld("v", "COLUMN_NOT_LOGGABLE");
        assertThat(app.tryToDefine("w", "TABLE t", "{}").text()).contains("INVALID_QUERY");
        assertNeverCalled();
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "PARTITIONED"})
    void anotherTableWithTheSameTriggersForgesNothing(Shape shape) {
        app.run(shape.create("t"), Shape.PLAIN.create("other"));
        app.build("v", Shape.totals("t"));
        // Only a role that can name the functions gets this far.
        app.admin
                .column(
                        "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = '%s'::regclass AND NOT tgisinternal"
                                .formatted(shape.leaf("t")))
                .forEach(definition -> {
                    String copy = definition
                            .replaceFirst("TRIGGER freshet", "TRIGGER copy")
                            .replace(" ON " + app.name + "." + shape.leaf("t") + " ", " ON other ");
                    assertThatThrownBy(() -> app.run(copy)).hasMessageContaining("permission denied");
                    app.admin.execute(copy);
                });
        app.run("TRUNCATE other", Shape.writes("other", "other", 1), "INSERT INTO t VALUES (1, 1, 1)");
        assertThat(app.admin.rows("TABLE " + app.logs("t").get(0))).hasSize(1);
        app.assertDelta("v");
    }

    @Test
    void theOwnerOfATableCanReachNeitherItsLogNorTheControlTables() {
        app.run(Shape.PLAIN.create("t"));
        app.build("v", Shape.totals("t"));
        assertThat(app.admin.column("""
                SELECT c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE nspname LIKE 'freshet%%' AND relname <> 'new_request' AND CASE
                  WHEN relkind = 'S' THEN has_sequence_privilege('%1$s', c.oid, 'USAGE, SELECT, UPDATE')
                  ELSE has_table_privilege('%1$s', c.oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER') END""".formatted(app.name))).isEmpty();
        assertThatThrownBy(() -> app.run("DELETE FROM " + app.logs("t").get(0)))
                .hasMessageContaining("permission denied");
    }

    private void assertNeverCalled() {
        assertThat(app.db.text("SELECT is_called FROM calls"))
                .as("whether the owner's code has run as the service")
                .isEqualTo("f");
        app.admin.execute("SET ROLE service; SELECT witness(); RESET ROLE");
        assertThat(app.db.text("SELECT is_called FROM calls")).isEqualTo("t");
    }
}
