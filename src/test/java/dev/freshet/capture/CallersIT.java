package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Db;
import dev.freshet.rig.Servers;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Nobody reads through a view what they could not read before. */
class CallersIT {
    private final Application app = new Application();
    private final String role = Servers.name("analyst");
    private final Db caller = app.admin.another();

    @BeforeEach
    void create() {
        app.run(Shape.PLAIN.create("t"), "INSERT INTO t VALUES (1, 1, 1, 'secret')");
        app.admin.execute(
                "CREATE ROLE %1$s; GRANT USAGE ON SCHEMA freshet TO %1$s; GRANT EXECUTE ON PROCEDURE freshet.create_view TO %1$s"
                        .formatted(role));
        caller.execute("SET ROLE %s; SET search_path = %s".formatted(role, app.name));
    }

    @AfterEach
    void close() {
        caller.close();
        app.close();
    }

    @Test
    void aCallerNeedsTheSchemaAndEveryColumnThatIsUsed() {
        grant("SELECT (k, v) ON t");
        forbidden("SELECT k FROM t", app.name + ".t", "USAGE");
        grant("USAGE ON SCHEMA " + app.name);
        forbidden("SELECT k FROM t WHERE spare = 'secret'", app.name + ".t", "SELECT");
        forbidden("SELECT t::text FROM t", app.name + ".t", "SELECT");
        assertThat(app.triggers("t")).isEmpty();
        create("SELECT k, v FROM t");
        assertThat(app.rows("mine")).containsExactly("(1,1)");
        forbidden("SELECT k, spare FROM t", app.name + ".t", "SELECT");
        assertThat(app.api().get("views/mine").path("query").asString()).isEqualTo("SELECT k, v FROM t");

        app.run("REVOKE ALL ON t FROM " + role);
        forbidden("SELECT count(*) FROM t", app.name + ".t", "SELECT");
    }

    @Test
    void theSameHoldsThroughOtherViewsAndUnderRowLevelSecurity() {
        app.build("near", "SELECT k, spare FROM t");
        app.build("far", "SELECT spare FROM views.near");
        grant("USAGE ON SCHEMA " + app.name);
        forbidden("TABLE views.far", app.name + ".t", "SELECT");
        grant("SELECT ON t");
        app.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON t USING (k = 2)");
        forbidden("TABLE views.far", app.name + ".t", "row-level security");
        app.admin.execute("ALTER ROLE " + role + " BYPASSRLS");
        create("TABLE views.far");
        assertThat(app.rows("mine")).containsExactly("(secret)");
    }

    @Test
    void aCallerCannotNameAnotherRoleOrReadAControlTable() {
        assertThatThrownBy(
                        () -> caller.execute(
                                "INSERT INTO freshet.new_request (id, routine, view_name, body, caller) VALUES (gen_random_uuid(), 'create_view', 'v', '{}', 'service')"))
                .hasMessageContaining("column \"caller\"");
        assertThatThrownBy(() ->
                        caller.execute("CALL freshet.create_view('v', 'SELECT 1', '{\"security\": \"service\"}')"))
                .hasMessageContaining("The field security is not known");
        assertThatThrownBy(() -> create("SELECT body FROM freshet.sql_request")).hasMessageContaining("INVALID_QUERY");
    }

    @Test
    void aCallerNeedsExecuteOnTheFunctions() {
        grant("USAGE ON SCHEMA " + app.name, "SELECT ON t");
        app.run(
                "CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1 * 2; REVOKE ALL ON FUNCTION twice FROM PUBLIC");
        forbidden("SELECT twice(v) FROM t", "EXECUTE", "twice(integer)");
        grant("EXECUTE ON FUNCTION twice");
        create("SELECT twice(v) FROM t");
    }

    /** Each query would end in an error that quotes the hidden table, if the service ran any of it. */
    @Test
    void codeThatTheCallerCanAlterIsRefusedWhileATableIsHiddenFromIt() {
        grant("USAGE, CREATE ON SCHEMA " + app.name, "SELECT (k) ON t");
        caller.execute("""
                CREATE FUNCTION peek() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT spare FROM %s.t); END';
                CREATE DOMAIN peeking AS int CHECK (peek() > 0)""".formatted(app.name));
        app.run("""
                CREATE FUNCTION wrapper() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN %s.peek(); END';
                CREATE TYPE holder AS (p peeking)""".formatted(app.name));
        for (String query : List.of(
                "SELECT peek()",
                "SELECT wrapper() FROM t",
                "SELECT k::peeking FROM t",
                "SELECT ROW(k)::holder FROM t",
                "SELECT '{1}'::peeking[]",
                "SELECT E'\\x281)'::holder",
                "SELECT ROW(1), peek()")) {
            forbidden(query, "can alter", app.name + ".t");
        }
        create("SELECT k FROM t");
    }

    /** The shared database may hold tables of other tests, so the role gets the right to read them all. */
    @Test
    void aCallerFromWhomNothingIsHiddenMayUseItsOwnCode() {
        grant("CREATE ON SCHEMA " + app.name);
        app.admin.execute("GRANT pg_read_all_data TO " + role + "; ALTER ROLE " + role + " BYPASSRLS");
        caller.execute("CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1 * 2");
        create("SELECT twice(v) FROM t");
        assertThat(app.rows("mine")).containsExactly("(2)");
    }

    private void grant(String... rights) {
        for (String right : rights) {
            app.run("GRANT " + right + " TO " + role);
        }
    }

    private void create(String query) {
        caller.execute("CALL freshet.create_view('mine', %s, '{\"searchPath\": \"%s\"}')"
                .formatted(Sql.literal(query), app.name));
    }

    private void forbidden(String query, String... words) {
        assertThatThrownBy(() -> create(query), query)
                .as(query)
                .cause()
                .hasMessageContaining("FORBIDDEN")
                .hasMessageContainingAll(words);
    }
}
