package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;
import org.springframework.http.MediaType;
import org.springframework.util.FileSystemUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

/** A worker of Kafka Connect, as a process of its own on the tests' class path, with Debezium's connector for MySQL. */
public final class Connect implements AutoCloseable {
    private static final String SETTINGS = """
            bootstrap.servers=%s
            listeners=http://127.0.0.1:%d
            offset.storage.file.filename=%s
            offset.flush.interval.ms=2000
            plugin.discovery=service_load
            key.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter=org.apache.kafka.connect.json.JsonConverter
            key.converter.replace.null.with.default=false
            value.converter.replace.null.with.default=false
            producer.retry.backoff.ms=20
            """;

    /** Sends the schema change topic into the transaction topic. */
    public static final String ROUTED_DDL = """
            transforms=ddl
            transforms.ddl.type=org.apache.kafka.connect.transforms.RegexRouter
            transforms.ddl.regex=PREFIX
            transforms.ddl.replacement=PREFIX.transaction
            """;

    private static Connect shared;

    private final Path folder = Folders.temporary("connect");
    private final int port = Ports.free();
    private final Path log = Folders.write(Path.of("target", "logs", "connect-" + port + ".log"), "");
    private final RestClient rest = RestClient.create("http://127.0.0.1:" + port + "/connectors");
    private final Map<String, Properties> connectors = new LinkedHashMap<>();
    private Process process;

    private Connect() {
        start();
    }

    public static synchronized Connect shared() {
        if (shared == null) {
            shared = Servers.closedAtExit(new Connect());
        }
        return shared;
    }

    /** Captures the database of the connector's name, which is also its topic prefix and stands for PREFIX in the further settings. */
    public void capture(Mysql mysql, String name, String more) {
        String settings = """
                connector.class=io.debezium.connector.mysql.MySqlConnector
                database.hostname=127.0.0.1
                database.port=%d
                database.user=%s
                database.password=%s
                database.ssl.mode=disabled
                database.server.id=%d
                database.include.list=PREFIX(_.*)?
                topic.prefix=PREFIX
                poll.interval.ms=20
                provide.transaction.metadata=true
                skipped.operations=none
                schema.history.internal=io.debezium.storage.file.history.FileSchemaHistory
                schema.history.internal.file.filename=%s/PREFIX.history
                topic.creation.default.replication.factor=1
                topic.creation.default.partitions=1
                topic.creation.groups=tables
                topic.creation.tables.include=PREFIX[.].+[.].+
                topic.creation.tables.partitions=3
                """.formatted(mysql.port, Mysql.USER, Mysql.PASSWORD, Ports.free(), folder) + more;
        try {
            connectors.put(
                    name,
                    PropertiesLoaderUtils.loadProperties(new ByteArrayResource(
                            settings.replace("PREFIX", name).getBytes(UTF_8))));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        put(name);
    }

    /** Its offsets stay, so one of the same name goes on from there. */
    public void remove(String name) {
        if (connectors.remove(name) != null) {
            rest.delete().uri("/" + name).retrieve().toBodilessEntity();
        }
    }

    /** Waits until the worker has stored that the connector's snapshot is through. A crash before that brings a second snapshot. */
    public void awaitStoredSnapshot(String name) {
        Wait.asserted(() -> assertThat(
                        rest.get().uri("/" + name + "/offsets").retrieve().body(String.class))
                .contains("\"pos\"")
                .doesNotContain("snapshot"));
    }

    /** After kill -9, each connector sends again what it had sent since its offsets were last written. */
    public void crash() {
        process.destroyForcibly().onExit().join();
        start();
    }

    public String status(String name) {
        return rest.get().uri("/" + name + "/status").retrieve().body(String.class);
    }

    private void start() {
        Path settings = Folders.write(
                folder.resolve("worker.properties"),
                SETTINGS.formatted(Servers.kafka().address(), port, folder.resolve("offsets")));
        process = Processes.start(
                List.of(
                        Programs.ofJdk("java"),
                        "-Xmx512m",
                        "-Dconnect.log.level=warn",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "org.apache.kafka.connect.cli.ConnectStandalone",
                        settings.toString()),
                log);
        Wait.patiently(Duration.ofSeconds(Long.getLong("patience", 60)))
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptionsInstanceOf(RestClientException.class)
                .until(() -> {
                    assertThat(process.isAlive()).as(Folders.read(log)).isTrue();
                    return rest.get()
                            .retrieve()
                            .toBodilessEntity()
                            .getStatusCode()
                            .is2xxSuccessful();
                });
        connectors.keySet().forEach(this::put);
    }

    private void put(String name) {
        rest.put()
                .uri("/" + name + "/config")
                .contentType(MediaType.APPLICATION_JSON)
                .body(Api.JSON.writeValueAsString(connectors.get(name)))
                .retrieve()
                .toBodilessEntity();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }
}
