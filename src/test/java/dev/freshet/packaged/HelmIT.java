package dev.freshet.packaged;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.ErrorCode;
import dev.freshet.rig.Api;
import dev.freshet.rig.Broker;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Kubernetes;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.config.TableOptions;
import dev.freshet.view.ViewOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.core.io.ByteArrayResource;
import tools.jackson.databind.JsonNode;

/** The chart against a real API server, and the jar on what the chart gives its pods, with a broker that asks for SASL over TLS. */
class HelmIT {
    private static final String CHART = "helm/freshet";
    private static final String DEPLOYMENT = "/apis/apps/v1/namespaces/shop/deployments/freshet";
    private static final String VALUES = """
            database: {url: "%1$s", username: service, passwordSecret: {name: secrets, key: database}}
            kafka:
              bootstrapServers: "%2$s"
              sasl: {mechanism: PLAIN, jaasSecret: {name: secrets}}
              tls: {enabled: true, caSecret: {name: secrets}}
            security: {secret: secrets}
            sources:
              shop.eu: {format: freshet-json, topics: [%3$s], tables: [{name: shop.t, columns: [{name: id, type: int}], key: [id]}]}
              connected:
                format: debezium-json
                topic-pattern: '%4$s\\..*'
                transaction-topic: %4$s.transaction
                database: {url: "%5$s", username: reader, passwordSecret: {name: secrets}}
              avro:
                format: debezium-avro
                topics: [%4$s-avro]
                envelope: flat
                schema-registry: {url: "http://127.0.0.1:1", username: reader, passwordSecret: {name: secrets}}
              direct:
                database: {url: "%5$s", username: owner, passwordSecret: {name: secrets}}
                schemas: {%4$s: direct}
                slot: %4$s_direct
            views:
              Total_ids:
                query: |
                  SELECT sum(id) AS "it's: #1"
                  FROM shop.t
                method: INCREMENTAL
              aged: {query: TABLE %4$s.t, key: [id], topic: %3$s-out, notify: true}
              in_place: {query: TABLE public.own}
            config: {freshet: {limits: {log-rows: 90000000}}}
            """;
    private static final String[] OPTIONAL = {
        "--set=ingress.enabled=true,ingress.host=freshet.example,ingress.tlsSecret=site,networkPolicy.enabled=true,networkPolicy.egress[0].ports[0].port=5432",
        "--set=serviceMonitor.enabled=true,alerts.enabled=true,dashboard.enabled=true,database.caSecret.name=ca,kafka.tls.clientSecret=client"
    };

    @TempDir
    Path folder;

    @Test
    @Tag("long")
    void installsUpgradesAndConfiguresTheJar() throws IOException, GeneralSecurityException {
        Programs.require(Servers.broker().isPresent(), "the embedded broker");
        Broker broker = Servers.broker().orElseThrow();
        String topic = Servers.kafka().topic(Servers.name("helm"), 1);
        try (Kubernetes cluster = new Kubernetes();
                Connected source = new Connected(null, Map.of());
                Db db = Servers.newDatabase()) {

            source.execute("CREATE TABLE shop.t (id int PRIMARY KEY)");
            try (Db owner = source.db.another()) {
                Connected.becomeOwner(owner);
            }
            source.execute("ALTER SCHEMA shop OWNER TO owner; ALTER TABLE shop.t OWNER TO owner");
            source.startConnector(false);
            Service.own(db);
            db.execute("CREATE TABLE own (id int); ALTER TABLE own OWNER TO service");
            String values = "--values="
                    + Folders.write(
                            folder.resolve("values.yaml"),
                            VALUES.formatted(
                                    db.url().replaceFirst("\\?.*", ""),
                                    broker.saslAddress(),
                                    topic,
                                    source.name,
                                    source.url()));
            cluster.helm("lint", "--strict", CHART, values, OPTIONAL[0], OPTIONAL[1])
                    .ok();
            assertThat(cluster.helm("template", CHART, values, "--set=views.v.querry=1")
                            .errors())
                    .contains("querry");
            String noBroker = "--set=kafka.bootstrapServers=";
            assertThat(cluster.helm("template", CHART, values, noBroker).errors())
                    .contains("has topics");
            assertThat(cluster.helm(
                                    "template",
                                    CHART,
                                    noBroker,
                                    "--set=database.url=jdbc:postgresql://views/views,security.secret=users,sources.shop.database.url=jdbc:postgresql://source/shop")
                            .ok())
                    .doesNotContain("kafka:");
            prepare(cluster.ready());

            assertThat(install(cluster, "install", values)).isEmpty();
            JsonNode pod = cluster.get(DEPLOYMENT).at("/spec/template");
            Folders.write(
                    folder.resolve("application.yaml"),
                    cluster.get("/api/v1/namespaces/shop/configmaps/freshet")
                            .at("/data/application.yaml")
                            .asString());

            assertThat(install(cluster, "upgrade", values, "--set=views.more.query=SELECT 1"))
                    .isEmpty();
            assertThat(cluster.get(DEPLOYMENT).at("/spec/template/metadata"))
                    .as("what rolls the pods")
                    .isNotEqualTo(pod.path("metadata"));
            assertThat(install(cluster, "upgrade", values, OPTIONAL[0], OPTIONAL[1]))
                    .isEmpty();
            assertThat(install(cluster, "upgrade", values, "--set=podSecurityContext.runAsNonRoot=false"))
                    .as("a pod that is not restricted")
                    .contains("restricted");

            Map<String, String> secrets = Map.of(
                    "database",
                    "database-secret",
                    "password",
                    Connected.PASSWORD,
                    "admin-password",
                    Api.ADMIN_PASSWORD,
                    "viewer-password",
                    Api.VIEWER_PASSWORD,
                    "sasl.jaas.config",
                    Broker.SASL_LOGIN,
                    "ca.crt",
                    broker.certificate());
            try (Jar jar = new Jar(
                            port -> List.of("--server.address=127.0.0.1", "--server.port=" + port),
                            environment(pod, secrets))
                    .start()) {
                Servers.kafka().sendAll(topic, "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"id\":7}}");
                Wait.asserted(() -> jar.api.refreshed("Total_ids", "{catchUp: true, method: 'COMPLETE'}"));
                assertThat(db.rows("TABLE views.\"Total_ids\"")).containsExactly("(7)");
                jar.api.post("audits/Total_ids", "{}");
                jar.api.post("sources/connected", "{action: 'verify', wait: true}");
                assertThat(Folders.read(folder.resolve("application.yaml")))
                        .contains("password: ${"
                                + environment(pod, secrets).entrySet().stream()
                                        .filter(variable -> Connected.PASSWORD.equals(variable.getValue()))
                                        .findFirst()
                                        .orElseThrow()
                                        .getKey()
                                + "}");
                Wait.asserted(
                        () -> assertThat(jar.api.call("GET", "prometheus", null).text())
                                .contains(metricsInTheChart()));
                jar.api.post("sources/direct", "{action: 'detach', confirm: 'direct'}");
                assertThat(jar.log()).doesNotContain("-secret");
                assertThat(jar.log()
                                .lines()
                                .filter(line -> line.contains("ended as SUCCESS"))
                                .map(Api.JSON::readTree))
                        .anySatisfy(line -> Expected.within(line, "{view: 'Total_ids', task: '~'}"));
            }
        }
    }

    @Test
    void theSchemaKnowsEveryOptionAndTheManualEveryAlertAndCode() {
        JsonNode options = Api.JSON
                .readTree(Folders.read(Path.of(CHART, "values.schema.json")))
                .path("definitions");
        Map.of("source", SourceOptions.class, "table", TableOptions.class, "view", ViewOptions.Given.class)
                .forEach((name, type) -> assertThat(
                                options.path(name).path("properties").propertyNames())
                        .containsExactlyInAnyOrderElementsOf(Stream.of(type.getRecordComponents())
                                .map(Service::propertyName)
                                .toList()));
        assertThat(Folders.read(Path.of("docs/guides/operations.md")))
                .contains(found("(?<=alert: )\\w+", "alerts.yaml").toList())
                .contains(Stream.of(ErrorCode.values())
                        .map(code -> "`" + code + "`")
                        .toList());
    }

    @Test
    void viewsInPlaceNeedOneUrlAndNoKafka() {
        String objects = Programs.run(
                        Programs.find("helm"), "template", CHART, "--values=" + CHART + "/examples/in-place.yaml")
                .ok();
        String configuration = objects.replaceFirst("(?s).*?application.yaml: \\|\n(.*?)\n---.*", "$1")
                .stripIndent();
        YamlPropertiesFactoryBean properties = new YamlPropertiesFactoryBean();
        properties.setResources(new ByteArrayResource(configuration.getBytes(UTF_8)));
        assertThat(properties.getObject())
                .containsOnlyKeys(
                        "spring.datasource.url",
                        "spring.datasource.username",
                        "freshet.views[revenue].query",
                        "logging.structured.format.console");
        assertThat(objects).contains("SPRING_DATASOURCE_PASSWORD").doesNotContain("KAFKA_", "SOURCE_PASSWORD_");
    }

    @Test
    void aUrlCannotSwitchOffTheCheckOfTheDatabasesCertificate() {
        Function<String, Programs.Result> render = parameters -> Programs.run(
                Programs.find("helm"),
                "template",
                CHART,
                "--show-only=templates/configmap.yaml",
                "--set=database.caSecret.name=ca,database.passwordSecret.name=secrets,security.secret=secrets",
                "--set-string=database.url=jdbc:postgresql://db/views?" + parameters);
        assertThat(render.apply("sslmode=require&sslrootcert=system&connectTimeout=5")
                        .ok())
                .contains("sslmode=verify-full")
                .doesNotContain("sslmode=require", "sslrootcert=system");
        assertThat(render.apply("sslmode=verify-ca").ok()).contains("sslmode=verify-ca");
        assertThat(render.apply("sslfactory=org.postgresql.ssl.NonValidatingFactory")
                        .errors())
                .contains("beside database.caSecret");
    }

    /** A namespace that warns, and the kinds that Prometheus's operator would bring. */
    private static void prepare(Kubernetes cluster) {
        cluster.create(
                "/api/v1/namespaces",
                "{metadata: {name: 'shop', labels: {'pod-security.kubernetes.io/warn': 'restricted'}}}");
        for (String kind : List.of("ServiceMonitor", "PrometheusRule")) {
            cluster.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", """
                    {metadata: {name: '%1$ss.monitoring.coreos.com'},
                     spec: {group: 'monitoring.coreos.com', scope: 'Namespaced', names: {plural: '%1$ss', kind: '%2$s'},
                            versions: [{name: 'v1', served: true, storage: true,
                                        schema: {openAPIV3Schema: {type: 'object', 'x-kubernetes-preserve-unknown-fields': true}}}]}}""".formatted(
                            kind.toLowerCase(Locale.ROOT), kind));
        }
    }

    /** Returns the warnings. */
    private static String install(Kubernetes cluster, String verb, String... more) {
        Programs.Result result =
                cluster.helm(Stream.concat(Stream.of(verb, "freshet", CHART, "--namespace=shop"), Stream.of(more))
                        .toArray(String[]::new));
        assertThat(result.ok()).contains("STATUS: deployed");
        return result.errors();
    }

    /** As the kubelet would set it, with the test's folder for the configuration's volume. */
    private Map<String, String> environment(JsonNode pod, Map<String, String> secrets) {
        Map<String, String> environment = new HashMap<>();
        pod.at("/spec/containers/0/env")
                .forEach(variable -> environment.put(
                        variable.path("name").asString(),
                        variable.has("value")
                                ? variable.path("value")
                                        .asString()
                                        .replace("/etc/freshet/configuration", folder.toString())
                                : secrets.get(variable.at("/valueFrom/secretKeyRef/key")
                                        .asString())));
        return environment;
    }

    private static List<String> metricsInTheChart() {
        return Stream.of("alerts.yaml", "dashboard.json")
                .flatMap(file -> found("freshet_\\w+", file))
                .map(name -> "\n" + name)
                .toList();
    }

    private static Stream<String> found(String pattern, String file) {
        return Pattern.compile(pattern)
                .matcher(Folders.read(Path.of(CHART, "files", file)))
                .results()
                .map(MatchResult::group);
    }
}
