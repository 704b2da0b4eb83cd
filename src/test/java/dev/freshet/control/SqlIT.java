package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.net.URI;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;

/** Views as an SQL client meets them: the procedures, the status, keys and notifications. */
class SqlIT {
    private static final String TABLE =
            "{op: 'create_table', table: 'shop.t', columns: [{name: 'id', type: 'int'}, {name: 'v', type: 'int'}], key: ['id']}";

    private final Feed feed = Feed.of("freshet-json");
    private final Db db = feed.service.db.another();

    @BeforeEach
    void fill() {
        feed.send(Api.json(TABLE));
        put(1, 10);
        put(2, 10);
    }

    @AfterEach
    void close() {
        db.close();
        feed.close();
    }

    @Test
    void theProceduresWaitAndRaiseTheServicesErrors() {
        run("CALL freshet.create_view('v', 'SELECT v, count(*) FROM shop.t GROUP BY v', '{\"trigger\": \"MANUAL\"}')");
        assertThat(db.rows("TABLE views.v")).containsExactly("(10,2)");
        assertThat(db.rows("SELECT state, warnings, error FROM freshet.views")).containsExactly("(FRESH,{},)");
        put(3, 0);
        Wait.asserted(
                () -> assertThat(db.text("SELECT state FROM freshet.views")).isEqualTo("STALE"));
        run("CALL freshet.refresh('v')");
        assertThat(db.rows("TABLE views.v")).containsExactly("(0,1)", "(10,2)");

        refused("CALL freshet.create_view('w', 'SELECT nothing')", "INVALID_QUERY: Line 1, column 8");
        refused(
                "CALL freshet.create_view('w', 'SELECT 1', '{\"name\": \"v\"}')",
                "INVALID_REQUEST: The field name is not known");
        refused("CALL freshet.create_view('w', 'SELECT 1', '{\"method\": \"soon\"}')", "must be one of");
        refused("CALL freshet.create_view(NULL, 'SELECT 1')", "INVALID_REQUEST");
        refused(
                "CALL freshet.create_view('v', 'SELECT v, 1 / v::bigint AS count FROM shop.t')",
                "keeps its old one: division by zero");
        refused("CALL freshet.create_view('w', 'SELECT 1 / v FROM shop.t')", "EXECUTION_FAILED: division by zero");
        refused("CALL freshet.refresh('missing')", "NOT_FOUND");
        assertThat(db.text("SELECT error FROM freshet.views WHERE name = 'w'"))
                .isEqualTo(feed.api.get("views/w").path("error").asString());

        feed.send("nonsense");
        String halt = feed.halted();
        Wait.asserted(
                () -> assertThat(db.text(feed.own("SELECT state || error FROM freshet.sources WHERE name = 'shop'")))
                        .isEqualTo("HALTED" + halt));
        Wait.asserted(() -> assertThat(
                        Api.JSON.readTree(db.text("SELECT to_json(warnings) FROM freshet.views WHERE name = 'v'")))
                .isEqualTo(feed.api.get("views/v").path("warnings")));
        run("CALL freshet.drop_view('v')");
        assertThat(db.column("SELECT name FROM freshet.views")).containsExactly("w");

        db.execute("BEGIN");
        refused("CALL freshet.drop_view('w')", "executeInTransaction=false");
        db.execute("ROLLBACK");
        assertThat(db.number("SELECT count(*) FROM freshet.sql_request")).isZero();
    }

    @Test
    void theyWorkFromPsqlAndFromAMigration(@TempDir Path folder) {
        Programs.run(
                        Programs.find("psql"),
                        db.url().substring("jdbc:".length()),
                        "-c",
                        feed.own("CALL freshet.create_view('typed', 'TABLE shop.t')"))
                .ok();
        Folders.write(
                folder.resolve("V1__views.sql"),
                "CALL freshet.create_view('migrated', $$ SELECT sum(v) FROM views.typed $$);\nCREATE TABLE seen AS TABLE views.migrated;");
        Supplier<Flyway> flyway = () -> Flyway.configure()
                .dataSource(db.url(), null, null)
                .schemas(feed.name + "_app")
                .locations("filesystem:" + folder)
                .configuration(Map.of("flyway.postgresql.transactional.lock", "false"))
                .load();
        assertThatThrownBy(() -> flyway.get().migrate()).hasMessageContaining("executeInTransaction=false");
        Folders.write(folder.resolve("V1__views.sql.conf"), "executeInTransaction=false");
        flyway.get().migrate();
        assertThat(db.rows("TABLE " + feed.name + "_app.seen")).containsExactly("(20)");
    }

    @Test
    void aRoleCanDoOnlyWhatItIsGranted() {
        String role = Servers.name("analyst");
        run("CALL freshet.create_view('v', 'TABLE shop.t')");
        List<String> all = List.of(
                "TABLE freshet.views",
                "TABLE freshet.sources",
                "TABLE freshet.status",
                "TABLE freshet.current_status",
                "TABLE freshet.sql_request",
                "TABLE views.v",
                "CALL freshet.create_view('w', 'SELECT 1')",
                "CALL freshet.drop_view('v')",
                "TABLE freshet.new_request");
        db.execute("CREATE ROLE " + role);
        for (String grant : List.of("SELECT", "GRANT USAGE ON SCHEMA freshet TO " + role)) {
            db.execute("RESET ROLE; " + grant + "; SET ROLE " + role);
            all.forEach(statement -> refused(statement, "permission denied"));
            refused("CALL freshet.refresh('v')", "permission denied");
        }
        db.execute(
                "RESET ROLE; GRANT EXECUTE ON PROCEDURE freshet.refresh TO %1$s; GRANT SELECT ON freshet.views TO %1$s; SET ROLE %1$s"
                        .formatted(role));
        run("CALL freshet.refresh('v')");
        assertThat(db.column("SELECT name FROM freshet.views")).containsExactly("v");
        all.stream().skip(1).forEach(statement -> refused(statement, "permission denied"));
        refused("CALL freshet.send_request('drop_view', 'v', '{}')", "violates check option");
        refused(
                "INSERT INTO freshet.new_request VALUES (gen_random_uuid(), 'send_request', 'v', '{}')",
                "violates check option");
    }

    @Test
    void hostileNamesAndQueriesStayText() throws SQLException {
        String name = "x'\") DROP TABLE $$ ${key} ?";
        String query = feed.own("SELECT id AS \"a'\"\"b\", '''); DROP SCHEMA views; -- %s ${x}' AS r FROM shop.t");
        db.execute("LISTEN freshet");
        db.execute("CALL freshet.create_view(%s, %s, %s)"
                .formatted(
                        Sql.literal(name),
                        Sql.literal(query),
                        Sql.literal("{\"key\": \"a'\\\"b\", \"notify\": true}")));
        assertThat(db.column("SELECT name FROM freshet.views")).containsExactly(name);
        assertThat(db.column("SELECT r FROM views." + Sql.name(name)))
                .hasSize(2)
                .containsOnly("'); DROP SCHEMA views; -- %s ${x}");
        assertThat(db.text("SELECT obj_description(" + Sql.literal("views." + Sql.name(name)) + "::regclass)"))
                .endsWith(query);
        assertThat(notifications()).containsExactly(name);
        db.execute("CALL freshet.drop_view(" + Sql.literal(name) + ")");
    }

    @Test
    void listenersHearOfARefreshOnlyIfItChangedRows() throws SQLException {
        run(
                "CALL freshet.create_view('v', 'SELECT max(v) FROM shop.t', '{\"notify\": true, \"trigger\": \"MANUAL\"}')");
        db.execute("LISTEN freshet");
        put(3, 5);
        run("CALL freshet.refresh('v')");
        assertThat(notifications()).isEmpty();
        put(4, 50);
        run("CALL freshet.refresh('v')");
        assertThat(notifications()).containsExactly("v");
    }

    @Test
    void aViewWithAKeyIsReplicatedOnward() {
        run(
                "CALL freshet.create_view('v', 'SELECT id, rank() OVER (ORDER BY v, id) AS place FROM shop.t', '{\"key\": \"place\", \"method\": \"INCREMENTAL\"}')");
        URI address = URI.create(db.url().substring("jdbc:".length()));
        db.execute("CREATE PUBLICATION onward FOR TABLE views.v");
        db.execute("SELECT pg_create_logical_replication_slot('onward', 'pgoutput')");
        try (Db subscriber = Servers.newDatabase()) {
            subscriber.execute("CREATE SCHEMA views; CREATE TABLE views.v (id int, place bigint PRIMARY KEY)");
            subscriber.execute(
                    "CREATE SUBSCRIPTION onward CONNECTION 'host=127.0.0.1 port=%d user=postgres dbname=%s' PUBLICATION onward WITH (create_slot = false)"
                            .formatted(address.getPort(), address.getPath().substring(1)));
            try {
                Wait.asserted(() -> assertThat(subscriber.rows("TABLE views.v")).containsExactly("(1,1)", "(2,2)"));
                put(2, 5);
                put(3, 1);
                Wait.asserted(
                        () -> assertThat(subscriber.rows("TABLE views.v")).containsExactly("(1,3)", "(2,2)", "(3,1)"));
                assertThat(db.text("SELECT relreplident FROM pg_class WHERE oid = 'views.v'::regclass"))
                        .isEqualTo("d");
            } finally {
                subscriber.execute("DROP SUBSCRIPTION onward");
                db.execute("DROP PUBLICATION onward");
            }
        }
    }

    @Test
    @Tag("long")
    void withNoServiceTheyFailAndLeaveNothingToRun() {
        try (Db alone = Servers.newDatabase()) {
            new Service(alone, "--freshet.views.kept.query=SELECT 1").close();
            assertThatThrownBy(() -> alone.execute("CALL freshet.create_view('late', 'SELECT 1')"))
                    .hasMessageContaining("No Freshet service has taken the request");
            alone.execute("SET statement_timeout = '300ms'");
            assertThatThrownBy(() -> alone.execute("CALL freshet.create_view('cancelled', 'SELECT 1')"))
                    .hasMessageContaining("statement timeout");
            alone.execute("RESET statement_timeout; UPDATE freshet.status SET as_of = as_of - interval '30 s'");
            assertThat(alone.column("SELECT state FROM freshet.current_status")).containsOnly("UNKNOWN");
            Wait.until(
                    "it has expired",
                    () -> alone.number("SELECT count(*) FROM freshet.sql_request WHERE expires_at > now()") == 0);
            try (Service unused = new Service(alone)) {
                alone.execute("CALL freshet.create_view('now', 'SELECT 1')");
                assertThat(alone.column("SELECT name FROM freshet.views"))
                        .contains("now")
                        .doesNotContain("late", "cancelled");
            }
        }
    }

    private void put(int id, int value) {
        feed.send(Api.json("{op: 'insert', table: 'shop.t', after: {id: %d, v: %d}}".formatted(id, value)));
        feed.api.drained(feed.name);
    }

    private void run(String statement) {
        db.execute(feed.own(statement));
    }

    private void refused(String statement, String message) {
        assertThatThrownBy(() -> run(statement)).as(statement).cause().hasMessageContaining(message);
    }

    private List<String> notifications() throws SQLException {
        db.execute("SELECT");
        return Stream.of(db.connection().unwrap(PGConnection.class).getNotifications())
                .map(PGNotification::getParameter)
                .toList();
    }
}
