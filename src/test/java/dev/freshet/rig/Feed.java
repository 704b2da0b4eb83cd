package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.source.Sources;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A source of one test, with a topic and a schema of its own, which share its name. In what the test sends and asks,
 * {@code shop} stands for that name.
 */
public final class Feed implements AutoCloseable {
    public final String name = Servers.name("s");
    public final Service service;
    public final Api api;
    public final Kafka kafka = Servers.kafka();

    /** The options are YAML in flow style, without the braces. */
    public Feed(Service service, int partitions, String options) {
        this.service = service;
        this.api = service.api;
        kafka.topic(name, partitions);
        if (options.contains("transaction-topic")) {
            kafka.topic(name + ".transaction", 1);
        }
        start(options);
    }

    public static Feed of(String format) {
        return new Feed(Service.shared(), 1, "format: " + format);
    }

    /** As a restart with another configuration would. */
    public void reconfigure(String options) {
        service.bean(Sources.class).remove(name);
        start(options);
    }

    public String own(String text) {
        return text.replaceAll("\\bshop\\b", name);
    }

    public void send(String... values) {
        kafka.sendAll(name, Stream.of(values).map(this::own).toArray(String[]::new));
    }

    public void sendTo(int partition, String value) {
        kafka.send(name, partition, null, own(value));
        kafka.flush();
    }

    /** A record that was sent at that time, and is read only now. */
    public void sendLate(int partition, long sentAt, String value) {
        kafka.send(
                new ProducerRecord<>(name, partition, sentAt, null, own(value).getBytes(UTF_8)));
        kafka.flush();
    }

    public List<String> rows(String select) {
        return service.db.rows(own(select));
    }

    /** The rows, once all that was sent is in the mirrors. */
    public List<String> settled(String select) {
        api.drained(name);
        return rows(select);
    }

    public String halted() {
        return api.halted(name);
    }

    @Override
    public void close() {
        service.dropViews();
        service.bean(Sources.class).remove(name);
    }

    private void start(String options) {
        service.source(name, own("{" + (options.contains("topic-pattern") ? "" : "topics: shop, ") + options + "}"));
    }
}
