package dev.freshet.scenario;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.rig.Api;
import dev.freshet.rig.Application;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Oracle;
import dev.freshet.rig.Place;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Upstream;
import dev.freshet.rig.Wait;
import dev.freshet.source.Sources;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs one scenario file. A command begins a line and may go on over indented lines; what follows {@code =>} is expected.
 * The schema {@code shop} is the scenario's own.
 *
 * <pre>
 * source SQL                       on a PostgreSQL source, which real Debezium reads; or in place, as the tables' owner
 * in place, on mirrors             first: the file runs only so. Any other that begins with "source" runs in both ways
 * in place too                     first: so does this one, which goes on with "slot"
 * in place: X, on mirrors: X       the command X, in only one of the two ways
 * slot OPTIONS                 first: the source is a database of its own, made with these options and read through a slot
 * connector                    the same through real Debezium at its defaults, with a connection
 * admin SQL, default SETTING   on such a source or in place, as a superuser; and for its new sessions
 * start OPTIONS, stop          it starts by itself once something else than these is asked of it
 * stream OPTIONS                   instead: a source with these options, by default freshet-json
 * send RECORD                      to that source's topic. In place, that source's schema is {@code feed}
 * transaction RECORD               to its transaction topic
 * view NAME {options} QUERY        strict, manual and INCREMENTAL unless the options say otherwise [=> refusal's JSON]
 * refresh NAME {options}           => status / refreshMode / fallbackReason [{task's JSON}]; a view that succeeds without
 *                                  stale or retained partitions must then equal its query on the source
 * rows NAME, or select SQL         => the rows, as PostgreSQL prints them; "eventually" before either waits for them
 * sql SQL                       on the service's database. This and "source" take => the rows of a SELECT, or part of an error
 * on demand                     before such a source starts: it has no include
 * GET, POST or DELETE PATH {body}  => JSON that the answer contains; "~text" matches part of a string. GET waits for it
 * halts                            => part of the source's error
 * stored N, lagging N              waits until the source holds N events in its spill, or has N records unread
 * clock INSTANT                    stops the clock that queries read at that time
 * hold NAME, held, release         stops the view's next task at its first write; waits until it is there; lets it go on
 * </pre>
 */
public final class Scenario implements AutoCloseable {
    private static final Pattern COMMAND = Pattern.compile("(?s)(\\S+)\\s*(.*?)(?:\\s*=>\\s*(.*))?");
    private static final Pattern NAMED = Pattern.compile("(?s)(\\S+)\\s*(\\{[^}]*})?\\s*(.*)");

    private static final String BOTH = "in place too";
    private static final Map<Place, String> PHRASES = Map.of(Place.IN_PLACE, "in place", Place.MIRRORED, "on mirrors");

    private final Service service = Service.shared();
    private final Api api = service.api;
    private final Place place;

    private String schema;
    private Feed feed;
    private Upstream upstream;
    private Connected connected;
    private Application application;
    private boolean stopped = true;
    private boolean unsettled;
    private Db holder;

    private Scenario(Place place) {
        this.place = place;
    }

    /** Whether the file is meant for tables in that place. */
    static boolean suits(String text, Place place) {
        String first = commands(text).get(0);
        return PHRASES.containsValue(first)
                ? first.equals(PHRASES.get(place))
                : place == Place.MIRRORED || first.startsWith("source") || first.equals(BOTH);
    }

    public static void run(String text, Place place) {
        try (Scenario scenario = new Scenario(place)) {
            for (String command : commands(text)) {
                try {
                    String[] parts = command.split(":\\s*", 2);
                    if (!PHRASES.containsValue(parts[0]) && !command.equals(BOTH)) {
                        scenario.execute(command);
                    } else if (parts.length == 2 && parts[0].equals(PHRASES.get(place))) {
                        scenario.execute(parts[1]);
                    }
                } catch (AssertionError | RuntimeException error) {
                    throw new AssertionError("At: " + command + "\n" + error.getMessage(), error);
                }
            }
        }
    }

    private static List<String> commands(String text) {
        return Stream.of(text.replaceAll("(?m)^#.*$", "").strip().split("\\n\\s*\\n(?=\\S)|\\n(?=\\S)", -1))
                .map(String::strip)
                .toList();
    }

    private void execute(String line) {
        open(line);
        String own = line.replaceAll("\\bshop(?=[.,;`\"'/ ]|$)", schema);
        Matcher command =
                COMMAND.matcher(application != null && feed != null ? own.replaceAll("\\bfeed\\b", feed.name) : own);
        assertThat(command.matches()).isTrue();
        String verb = command.group(1);
        String rest = command.group(2);
        String expected = command.group(3);
        if (!verb.matches(
                "source|send|transaction|halts|stream|stored|lagging|slot|connector|admin|default|start|on")) {
            settle();
        }
        switch (verb) {
            case "stream", "slot", "connector" -> {}
            case "on" -> connected.onDemand = true;
            case "source" -> run(source(), rest, expected);
            case "admin" -> administer(rest);
            case "default" -> connected.setDefault(rest);
            case "start" -> start(rest);
            case "stop" -> {
                service.bean(Sources.class).remove(connected.name);
                stopped = true;
            }
            case "send" -> feed.send(rest);
            case "transaction" -> feed.kafka.sendAll(feed.name + ".transaction", rest);
            case "view" -> define(named(rest), expected);
            case "refresh" -> refresh(named(rest), expected);
            case "rows", "select" -> rows(verb + " " + rest, expected);
            case "eventually" -> Wait.asserted(() -> rows(rest, expected));
            case "sql" -> run(service.db, rest, expected);
            case "GET" -> Wait.asserted(() -> call(verb, named(rest), expected));
            case "POST", "DELETE" -> call(verb, named(rest), expected);
            case "halts" -> assertThat(api.halted(sourceName())).contains(expected);
            case "stored" -> api.holding(sourceName(), Long.parseLong(rest));
            case "lagging" ->
                api.awaitSource(
                        sourceName(), source -> source.path("lag").asString().equals(rest));
            case "clock" -> service.queryTime = Instant.parse(rest);
            case "hold" -> hold(rest);
            case "held" ->
                Wait.until(
                        "a task waits", () -> service.db.number("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0);
            case "release" -> holder.close();
            default -> throw new IllegalArgumentException("There is no command " + verb);
        }
        unsettled = verb.matches("source|send|transaction|admin|default|start")
                || (verb.equals("POST") && rest.startsWith("sources/") && rest.matches(".*(resume|skip).*"));
    }

    private static void run(Db db, String statements, String expected) {
        if (expected == null) {
            db.execute(statements);
        } else if (statements.startsWith("SELECT")) {
            Wait.asserted(() -> assertRows(db, statements, expected));
        } else {
            assertThatThrownBy(() -> db.execute(statements)).cause().hasMessageContaining(expected);
        }
    }

    private void open(String line) {
        if (schema == null && place == Place.IN_PLACE) {
            application = new Application(service);
            schema = application.newSchema("");
        }
        if (schema == null && line.matches("slot.*|connector")) {
            connected = line.equals("connector")
                    ? new Connected(service, Debezium.DEFAULTS)
                    : new Connected(service, null, Servers.newSource(line.substring("slot".length())));
            schema = connected.name;
        } else if (schema == null && line.startsWith("source")) {
            upstream = Upstream.shared();
            schema = upstream.newSchema("");
        } else if (schema == null || (feed == null && line.matches("(?s)(send|stream)\\b.*"))) {
            feed = new Feed(
                    service, 1, line.startsWith("stream") ? line.substring("stream".length()) : "format: freshet-json");
            schema = requireNonNullElse(schema, feed.name);
        } else if (line.startsWith("stream")) {
            feed.reconfigure(line.substring("stream".length()));
        }
    }

    private String sourceName() {
        return upstream == null ? schema : upstream.name;
    }

    private Db source() {
        return application != null ? application.db() : oracle();
    }

    /** In place it is a superuser, since a query may also read mirrors. */
    private Db oracle() {
        return connected != null ? connected.db : upstream != null ? upstream.db : service.db;
    }

    private void administer(String statements) {
        if (application != null) {
            application.administer(statements);
        } else {
            connected.administer(statements);
        }
    }

    private void start(String options) {
        connected.start(false, options, "");
        stopped = false;
    }

    private void settle() {
        if (unsettled && connected != null) {
            if (stopped) {
                start("");
            }
            connected.syncAll();
        } else if (unsettled && upstream != null) {
            upstream.sync();
        } else if (unsettled && feed != null) {
            api.drained(feed.name);
        }
    }

    private void define(Matcher view, String expected) {
        ObjectNode options =
                (ObjectNode) Api.JSON.readTree("{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}");
        options.setAll((ObjectNode) Api.JSON.readTree(options(view)));
        Api.Answer answer = api.tryToDefine(view.group(1), view.group(3), options.toString());
        if (expected == null) {
            answer.ok();
        } else {
            assertThat(answer.status()).as(answer.text()).isBetween(400, 499);
            Expected.within(answer.json(), expected);
        }
    }

    private void refresh(Matcher view, String expected) {
        JsonNode task = api.refresh(view.group(1), options(view));
        String result = expected == null ? "SUCCESS" : expected.replaceFirst("(?s)\\s*\\{.*", "");
        assertThat(Api.result(task)).as(task.toString()).startsWith(result);
        if (expected != null && expected.contains("{")) {
            Expected.within(task, expected.substring(expected.indexOf('{')));
        }
        JsonNode report = api.get("views/" + view.group(1));
        if (result.startsWith("SUCCESS")
                && service.db.number("SELECT count(*) FROM freshet.retained_range") == 0
                && !report.path("warnings").toString().matches(".*(stale partitions|is paused).*")) {
            compare(view.group(1));
        }
    }

    private void compare(String view) {
        Db source = oracle();
        Consumer<String> zone =
                name -> Stream.of(source, service.db).forEach(db -> db.execute("SET TimeZone = '" + name + "'"));
        String before = source.text("SHOW TimeZone");
        zone.accept(api.get("views/" + view).path("timeZone").asString());
        try {
            assertThat(service.db.rows("TABLE " + tableOf(view)))
                    .as("the view, against its query")
                    .isEqualTo(source.rows(Oracle.at(expanded(view), service.queryTime)));
        } finally {
            zone.accept("UTC");
            source.execute("SET TimeZone = '" + before + "'");
        }
    }

    /** With {@code *} as it was when the view was made, and other views written out. */
    private String expanded(String view) {
        String columns = service.db.text(
                "SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attnum > 0 AND attrelid = "
                        + Sql.literal(tableOf(view)) + "::regclass");
        String query = Pattern.compile("views\\.(\\w+)( (?:AS )?[a-z]\\b)?")
                .matcher(api.get("views/" + view).path("query").asString())
                .replaceAll(read -> Matcher.quoteReplacement(
                        "(" + expanded(read.group(1)) + ")" + requireNonNullElse(read.group(2), " " + read.group(1))));
        return "SELECT " + columns + " FROM (" + query.replaceFirst("; -- .*", "") + ") q";
    }

    private void rows(String what, String expected) {
        String select = what.startsWith("rows")
                ? "TABLE views." + what.substring("rows".length()).strip()
                : what;
        assertRows(service.db, select, expected);
    }

    private static void assertRows(Db db, String select, String expected) {
        assertThat(String.join(" ", db.rows(select))).isEqualTo(expected.strip().replaceAll("\\s*\\n\\s*", " "));
    }

    private String tableOf(String view) {
        return TableName.ofOption(api.get("views/" + view).path("table").asString())
                .sql();
    }

    private void call(String method, Matcher route, String expected) {
        Api.Answer answer = api.call(
                method,
                route.group(1).replace("sources/" + schema, "sources/" + sourceName()),
                method.equals("POST") ? options(route) : null);
        if (expected == null) {
            answer.ok();
        } else {
            Expected.within(answer.json(), expected);
        }
    }

    private void hold(String view) {
        holder = service.db.another();
        holder.execute("BEGIN; LOCK TABLE views." + view + " IN SHARE MODE");
    }

    private static Matcher named(String text) {
        Matcher named = NAMED.matcher(text);
        assertThat(named.matches()).isTrue();
        return named;
    }

    private static String options(Matcher named) {
        return requireNonNullElse(named.group(2), "{}");
    }

    @Override
    public void close() {
        service.queryTime = null;
        if (holder != null) {
            holder.close();
        }
        service.dropViews();
        if (feed != null) {
            feed.close();
        }
        if (connected != null) {
            connected.close();
        }
        if (application != null) {
            application.close();
            service.db.execute("DROP SCHEMA " + schema + " CASCADE");
        }
    }
}
