package dev.freshet.control;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.ErrorCode;
import dev.freshet.Freshet;
import dev.freshet.capture.CaptureReport;
import dev.freshet.control.report.ViewReport;
import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.Task;
import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.report.SourceReport;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.adopt.Candidates;
import dev.freshet.view.barrier.BarrierEntry;
import java.io.IOException;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.AbstractDiscoveredOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import tools.jackson.databind.JsonNode;

/**
 * Holds what programs are written against: routes, fields, values, properties, metrics, Helm values and the released migrations. They are listed in
 * {@code released.txt}. A line may be added to that file, and never changed or removed once it has been released.
 */
class ContractIT {
    private static final List<String> RELEASED =
            Folders.resource("released.txt").lines().toList();
    private static final List<String> ENDPOINTS = List.of(
            "views",
            "refreshes",
            "schedules",
            "barriers",
            "plans",
            "audits",
            "tables",
            "sources",
            "deadletters",
            "sourcescript",
            "previews",
            "adoptions",
            "user");

    private final Set<String> found = new TreeSet<>();
    private final Api api = Service.shared().api;

    @Test
    void everyReleasedNameIsStillThere() throws IOException {
        routes();
        ofAConnection();
        ofASlot();
        ofATableInPlace();
        answers();
        properties("freshet", FreshetProperties.class);
        JsonNode chart = Api.JSON.readTree(Folders.read(Path.of("helm/freshet/values.schema.json")));
        helmValues("helm ", chart, chart);
        found.add("main " + Freshet.class.getName());
        Stream.of(
                        ErrorCode.class,
                        Task.Status.class,
                        Task.Trigger.class,
                        Outcome.RefreshMode.class,
                        Outcome.Step.Kind.class,
                        ViewReport.State.class,
                        SourceReport.State.class,
                        Candidates.Verdict.class,
                        CaptureReport.State.class,
                        CaptureReport.Triggers.class,
                        BarrierEntry.Scope.class,
                        Explanation.Strategy.class)
                .forEach(type -> values("value", type));
        try (Stream<Path> migrations = Files.list(Path.of("src/main/resources/db/migration"))) {
            migrations.forEach(file -> found.add("migration " + file.getFileName() + " "
                    + Sql.digest(Folders.read(file).replace("\r", ""))));
        }
        Folders.write(Path.of("target", "released.txt"), String.join("\n", found) + "\n");
        assertThat(found)
                .as("a missing line is a break; a new one belongs in released.txt")
                .containsExactlyInAnyOrderElementsOf(RELEASED);
    }

    @Test
    void theManualHasEveryName() throws IOException {
        try (Stream<Path> pages = Files.walk(Path.of("docs"))) {
            String manual = pages.filter(page -> page.toString().endsWith(".md"))
                    .map(Folders::read)
                    .collect(joining())
                    .toLowerCase(Locale.ROOT)
                    .replaceAll("[-_]", "");
            assertThat(RELEASED.stream()
                            .filter(line ->
                                    !line.matches("(migration|main|helm|procedure) .*|metric .*_(count|sum|max)\\b.*"))
                            .map(line -> line.replaceFirst(": \\w+$", "")
                                    .replaceFirst("/.*", "")
                                    .replaceFirst(".*[ .]", ""))
                            .distinct()
                            .filter(name -> !Pattern.compile("[`\". ]"
                                            + name.toLowerCase(Locale.ROOT).replaceAll("[-_\\[\\]]", "") + "[`\"./: ]")
                                    .matcher(manual)
                                    .find()))
                    .isEmpty();
        }
    }

    @Test
    void springsMetadataDescribesTheProperties() {
        JsonNode described = Api.JSON
                .readTree(Folders.read(Path.of("target/classes/META-INF/spring-configuration-metadata.json")))
                .path("properties");
        assertThat(described)
                .allSatisfy(property -> assertThat(property.path("description").asString(""))
                        .as("%s", property)
                        .isNotBlank());
        assertThat(described
                        .valueStream()
                        .map(property -> "property " + property.path("name").asString()))
                .containsAll(RELEASED.stream()
                        .filter(line -> line.startsWith("property"))
                        .map(line -> line.replaceFirst("\\.\\*.*", ""))
                        .toList());
    }

    private void routes() {
        Service.shared().bean(WebEndpointsSupplier.class).getEndpoints().stream()
                .filter(endpoint -> ENDPOINTS.contains(endpoint.getRootPath()))
                .flatMap(endpoint -> endpoint.getOperations().stream())
                .forEach(operation -> {
                    String route = operation.getRequestPredicate().getHttpMethod() + " "
                            + operation.getRequestPredicate().getPath();
                    found.add("route " + route);
                    ((AbstractDiscoveredOperation) operation)
                            .getOperationMethod().getParameters().stream()
                                    .filter(parameter -> parameter.getType() != SecurityContext.class
                                            && !route.endsWith(" user")
                                            && !route.contains("{" + parameter.getName() + "}"))
                                    .forEach(parameter -> {
                                        String request = "request " + route.replaceFirst("/.*", " ");
                                        if (parameter.getType() == ViewOptions.Given.class) {
                                            Stream.of(parameter.getType().getRecordComponents())
                                                    .forEach(option -> field(
                                                            request
                                                                    + option.getName()
                                                                            .replace("notifies", "notify"),
                                                            option.getType()));
                                        } else {
                                            field(request + parameter.getName(), parameter.getType());
                                        }
                                    });
                });
    }

    private void field(String field, Class<?> type) {
        found.add(field);
        values(field, type);
    }

    /** From real answers, with a value in every field that one run can fill. */
    private void answers() {
        try (Feed feed = Feed.of("freshet-json");
                Db holder = feed.service.db.another()) {
            feed.send("""
                    {"op":"create_table","table":"shop.t","columns":[{"name":"n","type":"int"}],"key":["n"],"partitionBy":"n",
                     "partitions":[{"partition":"p","from":0,"to":9}]}""", "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"n\":1}}");
            api.drained(feed.name);
            fields(
                    "view",
                    api.tryToDefine(
                                    "v",
                                    feed.own("SELECT n, count(*) FROM shop.t GROUP BY n"),
                                    "{partitionBy: 'n', trigger: 'MANUAL', build: 'DEFERRED'}")
                            .ok());
            fields("task", api.refreshed("v", "{}"));
            fields("plan", api.get("plans/v"));
            fields("audit", api.post("audits/v", "{}"));
            fields("preview", api.get("previews/v"));
            fields("user", api.get("user"));
            fields("barriers", api.post("barriers/v", "{partitions: 'p'}"));
            fields("task", api.refresh("v", "{method: 'INCREMENTAL'}"));
            fields("schedule", api.post("schedules/v", "{paused: true}"));
            fields("view", api.get("views/v"));
            holder.execute("BEGIN; LOCK TABLE views.v IN SHARE MODE");
            String task =
                    "refreshes/v/" + api.post("refreshes/v", "{}").path("id").asLong();
            Wait.until(
                    "the task reports", () -> api.get(task).at("/progress/step").isString());
            fields("task", api.get(task));
            holder.execute("ROLLBACK");
            fields("history", api.get("refreshes/v"));
            fields("views", api.get("views"));
            feed.send("nonsense");
            feed.halted();
            fields("source", api.get("sources/" + feed.name));
            api.act(feed.name, "skip");
            fields("sources", api.get("sources"));
            fields("deadletters", api.get("deadletters/" + feed.name));
            metrics(feed.name);
            fields("refusal", api.tryToDefine("w", "SELECT nothing", "{}").json());
            fields("dropped", api.call("DELETE", "views/v", null).ok());
            fields("refusal", api.call("GET", "views/v", null).json());
            fields("detached", api.post("sources/" + feed.name, feed.own("{action: 'detach', confirm: 'shop'}")));
        }
    }

    /** The fields and metrics that only a source with a connection fills. */
    private void ofAConnection() {
        try (Connected source = new Connected(Service.shared(), Map.of());
                Db writer = source.db.another()) {
            source.execute("CREATE TABLE shop.t (id int PRIMARY KEY)");
            source.start(false, "", "").sync("shop.t");
            api.define("v", source.own("TABLE shop.t"), "{}");
            api.refreshed("v", "{upTo: 'now'}");
            fields("view", api.get("views/v"));
            api.define("sent", source.own("TABLE shop.t"), "{key: 'id', topic: '" + Servers.name("contract") + "'}");
            fields("view", api.get("views/sent"));
            Stream.of("views", "sources")
                    .forEach(table -> source.service
                            .bean(Database.class)
                            .columns("freshet." + table)
                            .forEach(column -> found.add("column " + table + "." + column.name())));
            found.addAll(
                    source.service.db.column(
                            "SELECT 'procedure ' || proname || '/' || pg_get_function_arguments(oid) FROM pg_proc WHERE proname IN ('create_view', 'refresh', 'drop_view', 'adopt', 'revert')"));
            source.verify("shop.t", true);
            writer.execute(source.own("BEGIN; INSERT INTO shop.t VALUES (1)"));
            api.post("sources/" + source.name, source.own("{action: 'load', table: 'shop.t'}"));
            fields(
                    "source",
                    api.awaitSource(
                            source.name,
                            report -> report.at("/tables/0/progress/trouble").isString()));
            writer.execute("COMMIT");
            source.sync("shop.t");
            Wait.asserted(() -> assertThat(api.call("GET", "prometheus", null).text())
                    .contains(
                            "freshet_view_age_seconds",
                            "freshet_view_topic_lag_seconds",
                            "freshet_table_differences{source=\"" + source.name));
            metrics();
        }
    }

    private void ofASlot() {
        try (Connected source = new Connected(Service.shared(), null)) {
            source.start(false, "", "");
            fields(
                    "source",
                    api.awaitSource(
                            source.name, report -> report.path("retainedBytes").isNumber()));
            Wait.asserted(() ->
                    assertThat(api.call("GET", "prometheus", null).text()).contains("freshet_source_retained_bytes"));
            metrics();
        }
    }

    private void ofATableInPlace() {
        String schema = Servers.name("contract");
        String table = schema + ".t";
        try (Db db = Service.shared().db.another()) {
            db.execute("SET ROLE service; CREATE SCHEMA %s; CREATE TABLE %s (id int PRIMARY KEY, n int, unused text)"
                    .formatted(schema, table));
            api.define("v", "SELECT sum(n) FROM " + table, "{}");
            api.refreshed("v", "{}");
            Expected.within(
                    api.get("tables/" + table),
                    "{name: '%s', state: 'CAPTURING', triggers: 'STATEMENT', columns: ['id', 'n'], views: ['v'], warnings: []}"
                            .formatted(table));
            fields("tables", api.get("tables"));
            fields("table", api.post("tables/" + table, "{action: 'acknowledge'}"));
            assertThat(api.call("POST", "tables/" + table, "{}").status()).isEqualTo(400);
            assertThat(api.call("POST", "tables/other?name=" + table, "{action: 'acknowledge'}")
                            .status())
                    .isEqualTo(400);
            assertThat(api.call("POST", "tables/" + schema + ".none", "{action: 'acknowledge'}")
                            .status())
                    .isEqualTo(404);
            Wait.asserted(() -> assertThat(api.call("GET", "prometheus", null).text())
                    .contains(
                            "freshet_table_log_bytes{table=\"" + table,
                            "freshet_table_log_limit_bytes{table=\"" + table + "\"} 1.073741824E9"));
            metrics();
            db.execute(
                    "CREATE MATERIALIZED VIEW %1$s.m AS SELECT n FROM %1$s.t; CREATE MATERIALIZED VIEW %1$s.r AS SELECT random()"
                            .formatted(schema));
            fields("adoptions", api.get("adoptions"));
            fields("adopted", api.post("adoptions/" + schema + ".m", "{}"));
            fields(
                    "reverted",
                    api.call("DELETE", "adoptions/" + schema + ".m", null).ok());
            api.drop("v");
            db.execute("DROP SCHEMA " + schema + " CASCADE");
        }
    }

    /** Each with its labels, as Prometheus gets them. */
    private void metrics(String source) {
        Wait.asserted(() -> assertThat(api.call("GET", "prometheus", null).text())
                .containsPattern("freshet_view_staleness_seconds.*view=\"v\"")
                .containsPattern("freshet_source_lag_records.*" + source));
        metrics();
    }

    private void metrics() {
        Pattern.compile("(?m)^(freshet_\\w+)(\\S*)")
                .matcher(api.call("GET", "prometheus", null).text())
                .results()
                .forEach(sample -> {
                    found.add("metric " + sample.group(1));
                    Pattern.compile("[{,](\\w+)=")
                            .matcher(sample.group(2))
                            .results()
                            .forEach(label -> found.add("metric " + sample.group(1) + " " + label.group(1)));
                });
    }

    private void helmValues(String path, JsonNode schema, JsonNode whole) {
        schema.path("properties").properties().forEach(value -> {
            JsonNode own = value.getValue().has("$ref")
                    ? whole.at(value.getValue().path("$ref").asString().substring(1))
                    : value.getValue();
            found.add(path + value.getKey() + (own.has("type") ? ": " + own.path("type") : ""));
            own.path("enum").forEach(choice -> found.add(path + value.getKey() + " = " + choice));
            helmValues(path + value.getKey() + ".", own, whole);
        });
    }

    private void fields(String path, JsonNode value) {
        if (value.isArray()) {
            value.forEach(element -> fields(path + "[]", element));
        }
        value.properties().forEach(field -> {
            String name = path + "." + field.getKey();
            found.add("answer " + name);
            if (!field.getValue().isNull()) {
                found.add("answer " + name + ": "
                        + field.getValue().getNodeType().name().toLowerCase(Locale.ROOT));
            }
            // These hold objects that are listed on their own.
            if (!Set.of("view", "views", "sources", "tasks", "lastTask", "task").contains(field.getKey())
                    && !name.equals("tables.tables")) {
                fields(name, field.getValue());
            }
        });
    }

    private void properties(String path, Type type) {
        if (type instanceof ParameterizedType container) {
            Type[] arguments = container.getActualTypeArguments();
            properties(path + ".*", arguments[arguments.length - 1]);
        } else if (type instanceof Class<?> group && group.isRecord()) {
            Stream.of(group.getRecordComponents())
                    .forEach(part -> properties(path + "." + Service.propertyName(part), part.getGenericType()));
        } else {
            found.add("property " + path.replaceFirst("\\.\\*$", ""));
            values("choice " + path, (Class<?>) type);
        }
    }

    private void values(String of, Class<?> type) {
        if (type.isEnum()) {
            Stream.of(type.getEnumConstants()).forEach(value -> found.add(of + " " + value));
        }
    }
}
