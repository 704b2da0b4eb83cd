package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An application with a schema in the views' database. Its role owns the tables and has no right to anything of the service's. The
 * service's role is a member of it. Views are refreshed by hand and have no fallback, unless a test says otherwise.
 */
final class Application implements AutoCloseable {
    /** That of its schema and of its role. */
    final String name;

    /** A superuser's session, with the application's schema on its path. */
    final Db admin;

    /** The application's session. It lives as long as the test, so its cached plans meet every later change. */
    final Db db;

    private final Map<String, String> queries = new HashMap<>();
    private Service service;

    Application() {
        this(Service.shared());
    }

    Application(Service service) {
        this(service.db, Servers.name("app"));
        use(service);
    }

    private Application(Db database, String name) {
        this.name = name;
        admin = database.another();
        if (admin.text("SELECT to_regnamespace('" + name + "')") == null) {
            admin.execute("CREATE ROLE %1$s ROLE service; CREATE SCHEMA %1$s AUTHORIZATION %1$s".formatted(name));
        }
        admin.execute("SET search_path = " + name);
        db = session();
    }

    /** The same application in a copy of its database, where no service runs yet. */
    Application restoredIn(Db database) {
        Application copy = new Application(database, name);
        copy.queries.putAll(queries);
        return copy;
    }

    /** From now on, its views are this service's. */
    void use(Service started) {
        service = started;
    }

    Api api() {
        return service.api;
    }

    /** Another session of the application. A statement that waits long for a lock fails. */
    Db session() {
        Db session = admin.another();
        session.execute("SET ROLE %1$s; SET search_path = %1$s; SET lock_timeout = '10s'".formatted(name));
        return session;
    }

    void run(String... statements) {
        for (String statement : statements) {
            db.execute(statement);
        }
    }

    Api.Answer tryToDefine(String view, String query, String options) {
        ObjectNode all = (ObjectNode)
                Api.JSON.readTree("{method: 'INCREMENTAL', trigger: 'MANUAL', searchPath: '" + name + "'}");
        queries.put(view, query);
        return api().tryToDefine(
                        view,
                        query,
                        all.setAll((ObjectNode) Api.JSON.readTree(options)).toString());
    }

    void build(String view, String query) {
        build(view, query, "{}");
    }

    void build(String view, String query, String options) {
        tryToDefine(view, query, options).ok();
        api().refreshed(view, "{}");
        assertRight(view);
    }

    List<String> rows(String view) {
        return admin.rows("TABLE views." + view);
    }

    /** What the view's query answers now. */
    List<String> expected(String view) {
        return admin.rows(queries.get(view));
    }

    void assertRight(String view) {
        assertThat(rows(view)).as("the rows of " + view).isEqualTo(expected(view));
    }

    /** The view is behind, and a delta alone makes it right. */
    void assertDelta(String view) {
        assertThat(rows(view)).as("the rows of %s before its task", view).isNotEqualTo(expected(view));
        JsonNode task = api().refreshed(view, "{}");
        assertThat(steps(task)).as(task.toString()).contains("DELTA").isSubsetOf("SYNC", "DELTA");
        assertRight(view);
    }

    /** A strict task is refused and changes nothing. Returns the task that then makes the view right, with fallback. */
    JsonNode assertBarrier(String view) {
        JsonNode refused = assertFails(view);
        assertThat(Api.result(refused)).as(refused.toString()).startsWith("FAILED / NOT_REFRESH / ");
        return assertRecovers(view);
    }

    JsonNode assertRecovers(String view) {
        JsonNode task = api().refreshed(view, "{fallback: true}");
        assertRight(view);
        return task;
    }

    /** A strict task fails, and the view keeps its rows. */
    JsonNode assertFails(String view) {
        List<String> before = rows(view);
        JsonNode task = api().refresh(view, "{}");
        assertThat(task.path("status").asString()).as(task.toString()).isEqualTo("FAILED");
        assertThat(rows(view)).isEqualTo(before);
        return task;
    }

    /** Not even a complete task moves the view, and its report says why. */
    void assertHeld(String view, String code) {
        List<String> before = rows(view);
        JsonNode task = api().refresh(view, "{method: 'COMPLETE'}");
        assertThat(task.path("errorCode").asString("")).as(task.toString()).isEqualTo("HELD");
        assertThat(rows(view)).isEqualTo(before);
        JsonNode report = api().get("views/" + view);
        assertThat(report.path("state").asString()).isEqualTo("HELD");
        assertThat(report.path("heldBy").findValuesAsString("code")).contains(code);
    }

    static List<String> steps(JsonNode task) {
        return task.path("steps").findValuesAsString("kind");
    }

    /** The names of the service's triggers on a table. */
    List<String> triggers(String table) {
        return admin.column(
                "SELECT tgname FROM pg_trigger WHERE tgrelid = '%s'::regclass AND tgname LIKE 'freshet%%' ORDER BY 1"
                        .formatted(table));
    }

    /** The functions of those triggers, with their schema and without parentheses. */
    List<String> functions(String table) {
        return admin.column(
                "SELECT DISTINCT tgfoid::regproc FROM pg_trigger WHERE tgrelid = '%s'::regclass AND tgname LIKE 'freshet%%'"
                        .formatted(table));
    }

    /** The logs that a table's triggers write or have written. */
    List<String> logs(String table) {
        return admin.column("""
                SELECT oid::regclass FROM pg_class WHERE relnamespace = 'freshet_data'::regnamespace AND relkind = 'r'
                  AND split_part(relname, '_', 2) = '%s' AND relname ~ '^log_\\d+_\\d+$'""".formatted(triggers(table).get(0).split("_", -1)[1]));
    }

    long logBytes(String table) {
        return admin.number(
                "SELECT coalesce(sum(pg_relation_size(to_regclass(log))), 0) FROM unnest('{%s}'::text[]) log"
                        .formatted(String.join(",", logs(table))));
    }

    /** Ends its sessions, and leaves its tables and views. */
    void disconnect() {
        db.close();
        admin.close();
    }

    @Override
    public void close() {
        db.close();
        service.dropViews();
        // The service may be taking its triggers off the same tables, in another order.
        Wait.asserted(() -> admin.execute("DROP OWNED BY " + name + " CASCADE"));
        admin.close();
    }
}
