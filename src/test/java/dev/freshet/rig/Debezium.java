package dev.freshet.rig;

import dev.freshet.Resources;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.springframework.util.FileSystemUtils;

/** Real Debezium, whose records go to Kafka through the converters that Kafka Connect would use. */
public final class Debezium implements AutoCloseable {
    private final Kafka kafka;
    private final Db source;
    private final String prefix;
    private final Path folder = Folders.temporary("debezium");
    private final Properties settings = new Properties();
    private final JsonConverter keys;
    private final JsonConverter values;
    private final AtomicLong sent = new AtomicLong();
    private UnaryOperator<String> route = UnaryOperator.identity();
    private volatile long acknowledgeUpTo = Long.MAX_VALUE;
    private volatile long sendUpTo = Long.MAX_VALUE;
    private final AtomicInteger restarts = new AtomicInteger();
    private DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private Thread thread;

    /** What takes the manual's settings back to Debezium's own. */
    public static final Map<String, String> DEFAULTS = Map.of(
            "publish.via.partition.root",
            "",
            "provide.transaction.metadata",
            "",
            "skipped.operations",
            "",
            "column.propagate.source.type",
            "",
            "interval.handling.mode",
            "",
            "decimal.handling.mode",
            "",
            "replace.null.with.default",
            "");

    /** The settings are those of the manual, and then these. An empty one is left out. The converters take the same. */
    public Debezium(Kafka kafka, Db source, String prefix, Map<String, String> more) {
        this.kafka = kafka;
        this.source = source;
        this.prefix = prefix;
        URI address = URI.create(source.url().substring("jdbc:".length()));
        settings.putAll(Map.of(
                "name",
                prefix,
                "connector.class",
                "io.debezium.connector.postgresql.PostgresConnector",
                "offset.storage.file.filename",
                folder.resolve("offsets").toString(),
                "offset.flush.interval.ms",
                "0",
                "database.hostname",
                address.getHost(),
                "database.port",
                String.valueOf(address.getPort()),
                "database.dbname",
                address.getPath().substring(1),
                "database.user",
                "postgres",
                "database.password",
                "postgres",
                "poll.interval.ms",
                "25"));
        settings.putAll(Map.of(
                "topic.prefix", prefix,
                "slot.name", prefix,
                "plugin.name", "pgoutput",
                "publish.via.partition.root", "true",
                "provide.transaction.metadata", "true",
                "skipped.operations", "none",
                "column.propagate.source.type", ".*",
                "interval.handling.mode", "string",
                "decimal.handling.mode", "string",
                "record.processing.threads", "1"));
        settings.put("replace.null.with.default", "false");
        settings.putAll(more);
        settings.values().removeIf(""::equals);
        this.keys = converter(true);
        this.values = converter(false);
    }

    public static String script() {
        return Resources.text(Resources.SOURCE_SCRIPT);
    }

    /** Sends every table's rows to one topic, so that a new table needs no new one. */
    public Debezium routed() {
        route = topic -> topic.matches(Pattern.quote(prefix) + "\\.(transaction|message)") ? topic : prefix + ".rows";
        return this;
    }

    /** For its next start. */
    public Debezium set(String setting, String value) {
        settings.put(setting, value);
        return this;
    }

    public boolean marksTransactions() {
        return settings.containsKey("provide.transaction.metadata");
    }

    /** Returns once the snapshot is through and the connector streams. */
    public Debezium start() {
        if (marksTransactions()) {
            kafka.topic(prefix + ".transaction", 1);
        }
        kafka.topic(prefix + ".message", 1);
        acknowledgeUpTo = Long.MAX_VALUE;
        sendUpTo = Long.MAX_VALUE;
        launch();
        Wait.until(
                "Debezium streams",
                () -> source.number(
                                "SELECT count(*) FROM pg_replication_slots s JOIN pg_stat_replication r ON r.pid = s.active_pid WHERE r.state <> 'startup' AND slot_name = '"
                                        + prefix + "'")
                        == 1);
        return this;
    }

    private void launch() {
        engine = DebeziumEngine.create(Connect.class)
                .using(settings)
                .notifying(this::forward)
                .build();
        thread = new Thread(engine, "debezium-" + prefix);
        thread.setDaemon(true);
        thread.start();
    }

    /**
     * Does what an operator does about a failed task, for a test that is waiting for its records. The connector parses a value by the type
     * that it finds in the catalog. So it fails on a row of a retyped column if it reads the commit before that has become visible.
     */
    public void restartIfFailed() {
        if (hasEnded()) {
            restarts.incrementAndGet();
            launch();
        }
    }

    public boolean hasEnded() {
        return !thread.isAlive();
    }

    public int restarts() {
        return restarts.get();
    }

    /** As if it crashed soon: of the next records it sends so many, and stores its offset for fewer. */
    public void failAfter(int acknowledged, int delivered) {
        acknowledgeUpTo = sent.get() + acknowledged;
        sendUpTo = sent.get() + delivered;
    }

    public boolean hasFailed() {
        return sent.get() >= sendUpTo;
    }

    public void stop() {
        try {
            if (thread.isAlive()) {
                engine.close();
            }
            thread.join();
        } catch (IOException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    /** Loses its slot and its offsets, and so takes a new snapshot. */
    public void startOver() {
        stop();
        dropSlot();
        FileSystemUtils.deleteRecursively(folder.resolve("offsets").toFile());
        start();
    }

    @Override
    public void close() {
        stop();
        dropSlot();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    private void dropSlot() {
        Wait.asserted(() -> source.execute("SELECT pg_drop_replication_slot('" + prefix + "')"));
    }

    private void forward(
            List<ChangeEvent<SourceRecord, SourceRecord>> events,
            DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        List<ChangeEvent<SourceRecord, SourceRecord>> acknowledged = new ArrayList<>();
        for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
            if (!hasFailed()) {
                send(event.value());
                if (sent.incrementAndGet() <= acknowledgeUpTo) {
                    acknowledged.add(event);
                }
            }
        }
        kafka.flush();
        for (ChangeEvent<SourceRecord, SourceRecord> event : acknowledged) {
            committer.markProcessed(event);
        }
        committer.markBatchFinished();
    }

    private void send(SourceRecord record) {
        String topic = kafka.topic(route.apply(record.topic()), 3);
        ProducerRecord<byte[], byte[]> out = new ProducerRecord<>(
                topic,
                keys.fromConnectData(topic, record.keySchema(), record.key()),
                values.fromConnectData(topic, record.valueSchema(), record.value()));
        SimpleHeaderConverter headers = new SimpleHeaderConverter();
        record.headers()
                .forEach(header -> out.headers()
                        .add(
                                header.key(),
                                headers.fromConnectHeader(topic, header.key(), header.schema(), header.value())));
        kafka.send(out);
    }

    private JsonConverter converter(boolean key) {
        JsonConverter converter = new JsonConverter();
        converter.configure(
                settings.stringPropertyNames().stream()
                        .collect(Collectors.toMap(Function.identity(), settings::getProperty)),
                key);
        return converter;
    }
}
