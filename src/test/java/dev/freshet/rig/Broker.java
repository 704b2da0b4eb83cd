package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.springframework.util.FileSystemUtils;

/** An embedded Kafka broker on loopback, with a plain listener and one that asks for SASL over TLS. */
public final class Broker implements AutoCloseable {
    public static final String SASL_LOGIN =
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"freshet\" password=\"broker-secret\";";

    private static final String KEYS_PASSWORD = "throwaway";

    private final int port = Ports.free();
    private final int saslPort = Ports.free();
    private final Path folder = Folders.temporary("kafka");
    private final Properties settings = new Properties();
    private KafkaRaftServer server;

    public Broker() {
        int controller = Ports.free();
        String listeners = "PLAINTEXT://127.0.0.1:" + port + ",SASL_SSL://127.0.0.1:" + saslPort;
        settings.putAll(Map.of(
                "process.roles", "broker,controller",
                "node.id", "1",
                "controller.quorum.voters", "1@127.0.0.1:" + controller,
                "controller.listener.names", "CONTROLLER",
                "listeners", listeners + ",CONTROLLER://127.0.0.1:" + controller,
                "advertised.listeners", listeners,
                "listener.security.protocol.map", "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
                "sasl.enabled.mechanisms", "PLAIN",
                "listener.name.sasl_ssl.plain.sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required user_freshet=\"broker-secret\";",
                "log.dirs", folder.resolve("log").toString()));
        keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=broker", "-ext", "SAN=ip:127.0.0.1");
        settings.putAll(Map.of(
                "ssl.keystore.location", folder.resolve("keys").toString(), "ssl.keystore.password", KEYS_PASSWORD));
        settings.putAll(Map.of(
                "offsets.topic.replication.factor",
                "1",
                "offsets.topic.num.partitions",
                "1",
                "transaction.state.log.replication.factor",
                "1",
                "transaction.state.log.min.isr",
                "1",
                "transaction.state.log.num.partitions",
                "1",
                "group.initial.rebalance.delay.ms",
                "0",
                "log.cleaner.dedupe.buffer.size",
                "2097152",
                "log.cleaner.backoff.ms",
                "500",
                "log.index.size.max.bytes",
                "1048576",
                "message.max.bytes",
                "33554432"));
        try {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(1)
                    .setClusterId(Uuid.randomUuid().toString())
                    .setDirectories(List.of(settings.getProperty("log.dirs")))
                    .setMetadataLogDirectory(settings.getProperty("log.dirs"))
                    .setControllerListenerName("CONTROLLER")
                    .setReleaseVersion(MetadataVersion.latestProduction())
                    .run();
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
        start();
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public String saslAddress() {
        return "127.0.0.1:" + saslPort;
    }

    /** Self-signed, in PEM. */
    public String certificate() {
        return keytool("-exportcert", "-rfc");
    }

    private String keytool(String... arguments) {
        return Programs.run(Stream.concat(
                                Stream.of(
                                        Programs.ofJdk("keytool"),
                                        "-keystore",
                                        folder.resolve("keys").toString(),
                                        "-storepass",
                                        KEYS_PASSWORD),
                                Stream.of(arguments))
                        .toArray(String[]::new))
                .ok();
    }

    public void start() {
        server = new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
        server.startup();
    }

    public void stop() {
        server.shutdown();
        server.awaitShutdown();
    }

    @Override
    public void close() {
        stop();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }
}
