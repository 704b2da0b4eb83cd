package dev.freshet.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import tools.jackson.databind.JsonNode;

/** A source that is read through its slot, with a load half done, retained rows, and a view's topic that is ahead of the database. */
final class SlotFlight implements MidFlight.Part {
    private static final String DAILY = "SELECT day, count(*) AS n, sum(v) AS v FROM live.events GROUP BY day";
    private static final String LOADED = "SELECT count(*) AS n, sum(v) AS v FROM live.loading";
    private static final String STRICT = "method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'";
    private static final String RETAINING = "{partitionBy: 'day', retain: 'all', onBarrier: 'REBUILD', " + STRICT + "}";

    private final Kafka kafka = Servers.kafka();
    private final Db source = Servers.newSource();
    private final Db db;
    private final String topic;

    SlotFlight(Db db, String prefix) {
        this.db = db;
        this.topic = prefix + ".out";
        Connected.becomeOwner(source);
        topics().forEach(name -> kafka.topic(name, 1, Map.of("retention.ms", "-1")));
    }

    @Override
    public String arguments() {
        return """
                --freshet.sources.live.database.url=%s
                --freshet.sources.live.database.username=owner
                --freshet.sources.live.database.password=%s
                --freshet.sources.live.database.check-interval=200ms
                --freshet.sources.live.database.copy-rows=2
                --freshet.sources.live.include=live\\..*""".formatted(source.url().replaceFirst("\\?.*", ""), Connected.PASSWORD);
    }

    @Override
    public void enter(Api api) {
        source.execute("""
                CREATE SCHEMA live;
                CREATE TABLE live.items (id int PRIMARY KEY, v text);
                INSERT INTO live.items VALUES (1, 'a'), (2, 'a'), (3, 'a');
                CREATE TABLE live.keyless (n int);
                CREATE TABLE live.events (id int, day date, v int, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
                CREATE TABLE live.jan PARTITION OF live.events FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
                CREATE TABLE live.feb PARTITION OF live.events FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
                CREATE TABLE live.mar PARTITION OF live.events FOR VALUES FROM ('2026-03-01') TO ('2026-04-01');
                INSERT INTO live.events VALUES (1, '2026-01-05', 10), (2, '2026-02-05', 20), (3, '2026-03-05', 30)""");
        Wait.asserted(() -> assertThat(db.rows("SELECT id FROM live.items UNION ALL SELECT id FROM live.events"))
                .hasSize(6));
        db.execute("""
                CREATE SCHEMA stall;
                CREATE FUNCTION stall.refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not yet'; END $$""");
        retainRows(api);
        sendWithoutCommitting(api);
        loadHalfATable(api);
    }

    @Override
    public void letGo() {
        db.execute("DROP SCHEMA stall CASCADE");
    }

    @Override
    public void goOn(Api api) {
        source.execute("""
                UPDATE live.loading SET v = 200 WHERE id = 2;
                UPDATE live.events SET v = 33 WHERE id = 3;
                UPDATE live.items SET v = 'c' WHERE id = 3""");
        Wait.asserted(() -> assertThat(db.rows("TABLE views.loaded")).containsExactly("(8,333)"));
        assertThat(db.rows("TABLE live.loading")).isEqualTo(source.rows("TABLE live.loading"));

        Stream.of("daily", "sent").forEach(view -> api.refreshed(view, "{upTo: 'now', fallback: true}"));
        assertThat(db.rows("TABLE views.daily"))
                .containsExactly("(2026-01-05,1,10)", "(2026-02-05,1,20)", "(2026-03-05,1,33)");
        assertThat(api.get("views/daily").path("retainedPartitions")).hasSize(2);

        Wait.asserted(() -> Expected.within(api.get("views/sent"), "{topicLagMillis: 0, topicError: null}"));
        assertThat(kafka.readAll(Pattern.quote(topic)))
                .filteredOn(record -> record.value() != null)
                .map(record -> Api.JSON.readTree(record.value()).path("payload"))
                .map(change -> Stream.of("/op", "/before/v", "/after/v")
                        .map(field -> change.at(field).asString("-"))
                        .collect(joining()))
                .containsExactly("c-a", "c-a", "c-a", "da-", "uab", "uac");
    }

    /** Each record of the view's topics is a line: its topic, key, header and value. Kafka's ids of the topics come first. */
    @Override
    public void write(Path folder) {
        Folders.write(folder.resolve("source.sql"), Dumps.of(source));
        Folders.write(
                folder.resolve("view-topic.txt"),
                topics().flatMap(name -> kafka.readAll(Pattern.quote(name)).stream())
                        .map(record -> Api.JSON
                                .createArrayNode()
                                .add(record.topic().substring(topic.length()))
                                .add(text(record.key()))
                                .add(text(record.headers().lastHeader("freshet").value()))
                                .add(text(record.value()))
                                .toString())
                        .collect(joining("\n", topicIds() + "\n", "\n")));
    }

    /** A slot cannot be kept in a file. So the service finds another server, and loads the tables again. */
    @Override
    public void restore(Release release) {
        Dumps.restore(source, "owner", Folders.resource(release.fixture("source.sql")));
        List<String> lines =
                Folders.resource(release.fixture("view-topic.txt")).lines().toList();
        lines.stream().skip(1).map(Api.JSON::readTree).forEach(line -> {
            var record = new ProducerRecord<>(topic + line.get(0).asString(), bytes(line.get(1)), bytes(line.get(3)));
            record.headers().add("freshet", bytes(line.get(2)));
            kafka.send(record);
        });
        kafka.flush();
        db.execute("UPDATE freshet.source_lease SET held_until = now()");
        db.execute(
                "UPDATE freshet.view_topic SET sent = replace(sent, '%s', '%s')".formatted(lines.get(0), topicIds()));
    }

    /** Or the slot would outlast the test. */
    @Override
    public void close() {
        source.execute("RESET ROLE");
        Wait.asserted(
                () -> source.execute(
                        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()"));
        source.close();
    }

    /** January is in the view, and February's rows still wait beside it. */
    private void retainRows(Api api) {
        api.define("daily", DAILY, RETAINING);
        api.refreshed("daily", "{upTo: 'now'}");
        source.execute("DROP TABLE live.jan");
        api.refreshed("daily", "{upTo: 'now'}");
        source.execute("DROP TABLE live.feb");
        Wait.asserted(() -> assertThat(db.rows("TABLE live.events")).hasSize(1));
    }

    private void sendWithoutCommitting(Api api) {
        api.define("sent", "TABLE live.items", "{key: 'id', topic: '" + topic + "', " + STRICT + "}");
        api.refreshed("sent", "{upTo: 'now'}");
        Wait.asserted(() -> Expected.within(api.get("views/sent"), "{topicLagMillis: 0}"));
        db.execute(
                "CREATE CONSTRAINT TRIGGER stall AFTER UPDATE ON freshet_data.sent_%s INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stall.refuse()"
                        .formatted(db.text("SELECT view_id FROM freshet.view_topic")));
        source.execute("UPDATE live.items SET v = 'b' WHERE id = 1; DELETE FROM live.items WHERE id = 2");
        api.refreshed("sent", "{upTo: 'now'}");
        Wait.asserted(() -> Expected.within(api.get("views/sent"), "{topicError: '~not yet'}"));
    }

    /** Two ranges are in the mirror, and a change to one of their rows is held. */
    private void loadHalfATable(Api api) {
        try (Db writer = source.another()) {
            // The load waits for this transaction.
            writer.execute("BEGIN; UPDATE live.items SET v = v WHERE id = 3");
            source.execute(
                    "CREATE TABLE live.loading (id int PRIMARY KEY, v int); INSERT INTO live.loading SELECT n, n FROM generate_series(1, 8) n");
            Wait.until("the table has a mirror", () -> db.has("live.loading"));
            db.execute(
                    "CREATE TRIGGER stall BEFORE INSERT ON live.loading FOR EACH ROW WHEN (new.id = 5) EXECUTE FUNCTION stall.refuse()");
            api.define("loaded", LOADED, "{}");
            writer.execute("ROLLBACK");
        }
        Wait.asserted(() -> Expected.within(
                Connected.table(api.get("sources/live"), "live.loading"), "{progress: {trouble: '~not yet'}}"));
        source.execute("UPDATE live.loading SET v = 100 WHERE id = 1");
        Wait.asserted(() -> assertThat(db.rows("TABLE freshet.held_change")).isNotEmpty());
        assertThat(db.rows("TABLE live.loading")).hasSize(4);
    }

    private Stream<String> topics() {
        return Stream.of(topic, topic + ".transaction");
    }

    private String topicIds() {
        return topics().map(kafka::idOf).collect(joining(", "));
    }

    private static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    private static byte[] bytes(JsonNode text) {
        return text.isNull() ? null : text.asString().getBytes(UTF_8);
    }
}
