package dev.freshet.upgrade;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.DebeziumRecords;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Ticdc;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Leaves a service in the middle of everything that it stores, and checks that another goes on from there to right rows.
 * It uses only what users have: records, routes, and the tables of mirrors and views.
 */
final class MidFlight implements AutoCloseable {
    private static final String PREFIX_IN_FIXTURE = "released-topics";
    private static final List<String> TOPICS =
            List.of("plain", "halted", "tidb", "debezium.transaction", "debezium.shop.t");
    private static final String STRICT = "method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'";
    private static final String BY_DAY = "SELECT dt, count(*) AS n, sum(amount) AS total FROM shop.orders GROUP BY dt";
    private static final String JOINED =
            "SELECT d.id, d.v + coalesce(k.v, 0) AS v FROM dbz.t d LEFT JOIN tidb.keyed k ON k.id = d.id";

    /** What a later release has brought, and is left in the middle of too. */
    interface Part extends AutoCloseable {
        /** One a line. PREFIX stands for the beginning of each topic's name. */
        String arguments();

        void enter(Api api);

        /** Removes whatever has kept its work from ending. */
        default void letGo() {}

        void goOn(Api api);

        /** Writes what it has outside the views' database. */
        default void write(Path folder) {}

        default void restore(Release release) {}

        @Override
        default void close() {}
    }

    /** Each record that was sent: its topic without the prefix, a blank, and its value. */
    private final List<String> sent = new ArrayList<>();

    private final Kafka kafka = Servers.kafka();
    private final Release release;
    private final Db db;
    private final Db holder;
    private final String prefix;
    private final List<Part> parts;

    /** The prefix begins the name of each topic. */
    MidFlight(Release release, Db db, String prefix) {
        this.release = release;
        this.db = db;
        this.holder = db.another();
        this.prefix = prefix;
        TOPICS.forEach(this::createTopic);
        parts = release == Release.FIRST ? List.of() : List.of(new SlotFlight(db, prefix), new DoubtedFlight(this, db));
    }

    String[] arguments() {
        String own = """
                --spring.kafka.consumer.group-id=PREFIX
                --spring.kafka.consumer.properties.session.timeout.ms=6000
                --freshet.refresh.abandon-after=2s
                --spring.datasource.hikari.maximum-pool-size=30
                --freshet.sources.plain.format=freshet-json
                --freshet.sources.plain.topics=PREFIX.plain
                --freshet.sources.halted.format=freshet-json
                --freshet.sources.halted.topics=PREFIX.halted
                --freshet.sources.halted.schemas.shop=halted
                --freshet.sources.tidb.format=canal-json
                --freshet.sources.tidb.watermarks=true
                --freshet.sources.tidb.topics=PREFIX.tidb
                --freshet.sources.tidb.schemas.shop=tidb
                --freshet.sources.debezium.format=debezium-json
                --freshet.sources.debezium.topics=PREFIX.debezium.shop.t
                --freshet.sources.debezium.transaction-topic=PREFIX.debezium.transaction
                --freshet.sources.debezium.schemas.shop=dbz
                --freshet.sources.debezium.tables[0].name=shop.t
                --freshet.sources.debezium.tables[0].key=id
                --freshet.sources.debezium.tables[0].columns[0].name=id
                --freshet.sources.debezium.tables[0].columns[0].type=int
                --freshet.sources.debezium.tables[0].columns[1].name=v
                --freshet.sources.debezium.tables[0].columns[1].type=int""";
        return Stream.concat(Stream.of(own), parts.stream().map(Part::arguments))
                .flatMap(lines -> lines.replace("PREFIX", prefix).lines())
                .toArray(String[]::new);
    }

    /** A task keeps running until {@link #letGo}. */
    void enter(Api api) {
        parts.forEach(part -> part.enter(api));
        fillMirrors(api);
        buildViews(api);
        leaveChangesUnapplied(api);
        leaveTransactionsOpen(api);
        holder.execute("BEGIN; LOCK TABLE views.queued IN SHARE MODE");
        String running =
                "refreshes/queued/" + api.post("refreshes/queued", "{}").path("id");
        api.post("refreshes/queued", "{method: 'COMPLETE'}");
        Wait.asserted(() -> Expected.within(api.get(running), "{progress: {step: 'DELTA'}}"));
    }

    void letGo() {
        holder.execute("ROLLBACK");
        parts.forEach(Part::letGo);
    }

    /** Writes the fixture, once the service has stopped. */
    void write(Path folder) {
        Folders.write(folder.resolve("database.sql"), Dumps.of(db).replace(prefix, PREFIX_IN_FIXTURE));
        Folders.write(folder.resolve("records.txt"), String.join("\n", sent) + "\n");
        parts.forEach(part -> part.write(folder));
    }

    /** Takes the release's fixture, in place of {@link #enter}. */
    void restore() {
        Folders.resource(release.fixture("records.txt"))
                .lines()
                .map(line -> line.split(" ", 2))
                .forEach(record -> send(record[0], record[1]));
        Service.own(db);
        Dumps.restore(
                db, "service", Folders.resource(release.fixture("database.sql")).replace(PREFIX_IN_FIXTURE, prefix));
        // The topics hold the same records, but Kafka has given them new ids.
        db.column("SELECT topic FROM freshet.kafka_cursor")
                .forEach(topic -> db.execute("UPDATE freshet.kafka_cursor SET topic_id = '%s' WHERE topic = '%s'"
                        .formatted(kafka.idOf(topic), topic)));
        parts.forEach(part -> part.restore(release));
    }

    void goOn(Api api) {
        goOn(api, "FAILED");
    }

    void goOn(Api api, String endOfRunningTask) {
        Wait.asserted(() -> Expected.within(
                api.get("refreshes/queued"),
                "{tasks: [{method: 'COMPLETE', status: 'SUCCESS'}, {status: '%s'}, {status: 'SUCCESS'}]}"
                        .formatted(endOfRunningTask)));
        findsAllAsItWasLeft(api);
        closeTransactions(api);
        assertThat(db.rows("TABLE shop.orders"))
                .containsExactly(
                        "(2,2026-02-05,25.00,none)",
                        "(3,2026-03-05,30.00,none)",
                        "(4,2026-03-06,40.00,none)",
                        "(5,2026-02-07,50.00,new)");
        assertThat(db.rows("TABLE dbz.t")).containsExactly("(1,11)", "(2,22)", "(3,30)");
        assertThat(db.rows("TABLE tidb.keyed")).containsExactly("(1,100,7)", "(2,200,7)", "(3,300,7)");
        assertThat(db.rows("TABLE halted.t")).containsExactly("(1)", "(2)");
        refreshesToRightRows(api);

        send("plain", json("{op: 'delete', table: 'shop.orders', before: {id: 3}}"));
        api.drained("plain");
        Expected.within(api.refreshed("by_day", "{}"), "{steps: [{kind: 'DELTA', rows: 1}]}");
        assertThat(db.rows("TABLE views.by_day")).isEqualTo(db.rows(BY_DAY));
        parts.forEach(part -> part.goOn(api));
    }

    @Override
    public void close() {
        holder.close();
        parts.forEach(Part::close);
    }

    void createTopic(String topic) {
        kafka.topic(prefix + "." + topic, 1);
    }

    /** PREFIX stands for the prefix in a value too. */
    void send(String topic, String... values) {
        kafka.sendAll(
                prefix + "." + topic,
                Stream.of(values).map(value -> value.replace("PREFIX", prefix)).toArray(String[]::new));
        Stream.of(values).forEach(value -> sent.add(topic + " " + value));
    }

    private void fillMirrors(Api api) {
        send(
                "plain",
                json("""
                        {op: 'create_table', table: 'shop.orders', key: ['id'], partitionBy: 'dt',
                         columns: [{name: 'id', type: 'int'}, {name: 'dt', type: 'date'}, {name: 'amount', type: 'numeric(9,2)'}],
                         partitions: [{partition: 'jan', from: '2026-01-01', to: '2026-02-01'},
                                      {partition: 'feb', from: '2026-02-01', to: '2026-03-01'},
                                      {partition: 'mar', from: '2026-03-01', to: '2026-04-01'}]}"""),
                json("""
                        {op: 'create_table', table: 'shop.zones', columns: [{name: 'zone', type: 'text'}], partitionBy: 'zone', partitionKind: 'list',
                         partitions: [{partition: 'east', values: ['e', null]}, {partition: 'others', bounds: 'rest'}]}"""),
                order(1, "2026-01-05", 10),
                order(2, "2026-02-05", 20),
                order(3, "2026-03-05", 30),
                "not a record");
        api.halted("plain");
        api.act("plain", "skip");
        send(
                "debezium.shop.t",
                DebeziumRecords.snapshot("t", List.of(1, 10), 100, "first"),
                DebeziumRecords.snapshot("t", List.of(2, 20), 100, "last"));
        send("tidb", Ticdc.row("keyed", "INSERT", 10, 1, 100), Ticdc.watermark(11));
        Stream.of("plain", "debezium", "tidb").forEach(api::drained);
        send(
                "halted",
                json("{op: 'create_table', table: 'shop.t', columns: [{name: 'n', type: 'int'}]}"),
                json("{op: 'insert', table: 'shop.t', after: {n: 1}}"),
                json("{op: 'insert', table: 'shop.t', after: {n: 'one'}}"),
                json("{op: 'insert', table: 'shop.t', after: {n: 2}}"));
        api.halted("halted");
    }

    private void buildViews(Api api) {
        api.define("by_day", BY_DAY, "{partitionBy: 'dt', indexes: '(total)', " + STRICT + "}");
        api.define("windowed", BY_DAY, "{partitionBy: 'dt', partitionWindow: 1, " + STRICT + "}");
        api.define("joined", JOINED, "{" + STRICT + "}");
        api.define("on_top", "SELECT sum(v) AS v FROM views.joined", "{" + STRICT + "}");
        api.define("queued", "SELECT count(*) AS n FROM dbz.t WHERE v > 10", "{" + STRICT + "}");
        api.define("replaced", "SELECT id FROM dbz.t", "{" + STRICT + "}");
        api.define("recent", "SELECT id FROM shop.orders WHERE dt < now()", "{trigger: 'MANUAL', build: 'DEFERRED'}");
        Stream.of("by_day", "windowed", "on_top", "queued", "replaced", "recent")
                .forEach(view -> api.refreshed(view, "{}"));
        api.post("audits/by_day", "{}");
        api.define("replaced", "SELECT id, v FROM tidb.keyed", "{" + STRICT + "}");
        api.define("automatic", "SELECT max(v) AS v FROM dbz.t", "{}");
    }

    private void leaveChangesUnapplied(Api api) {
        send("plain", json("{op: 'update', table: 'shop.orders', after: {id: 2, amount: 25}}"));
        api.drained("plain");
        api.refreshed("windowed", "{}");
        send(
                "plain",
                json("{op: 'truncate_partition', table: 'shop.orders', partition: 'jan'}"),
                order(4, "2026-03-06", 40));
        send("debezium.shop.t", DebeziumRecords.row("t", "u", null, List.of(1, 11), 7, 110, 1));
        send("debezium.transaction", DebeziumRecords.begin(7), DebeziumRecords.end(7, 120, Map.of("t", 1L), 0));
        send("tidb", Ticdc.row("keyed", "INSERT", 20, 2, 200), Ticdc.watermark(21));
        Stream.of("plain", "debezium", "tidb").forEach(api::drained);
        Wait.asserted(() -> Expected.within(api.get("views/automatic"), "{state: 'FRESH'}"));
    }

    private void leaveTransactionsOpen(Api api) {
        send(
                "plain",
                json(
                        "{op: 'add_column', txn: 'open', table: 'shop.orders', column: {name: 'note', type: 'text', default: 'none'}}"),
                json(
                        "{op: 'insert', txn: 'open', table: 'shop.orders', after: {id: 5, dt: '2026-02-07', amount: 50, note: 'new'}}"));
        send("debezium.shop.t", DebeziumRecords.row("t", "u", null, List.of(2, 22), 8, 130, 1));
        send("debezium.transaction", DebeziumRecords.begin(8), DebeziumRecords.end(8, 150, Map.of("t", 2L), 0));
        send(
                "tidb",
                Ticdc.row("keyed", "INSERT", 30, 3, 300),
                Ticdc.ddl("keyed", 31, "ALTER TABLE keyed ADD COLUMN w int DEFAULT 7"));
        api.holding("plain", 2);
        api.holding("debezium", 1);
        api.holding("tidb", 2);
    }

    private void findsAllAsItWasLeft(Api api) {
        Expected.within(api.get("sources/plain"), "{state: 'RUNNING', spilled: 2, deadLetters: 1}");
        Expected.within(api.get("sources/debezium"), "{spilled: 1, published: '120', waitingFor: '~1 more events'}");
        Expected.within(
                api.get("sources/halted"), "{state: 'HALTED', errorCode: 'CANNOT_APPLY', haltedAt: {offset: 2}}");
        Expected.within(api.get("deadletters/plain"), "{deadLetters: [{offset: 5, record: 'not a record'}]}");
        Expected.within(api.get("barriers/by_day"), "{entries: [{scope: 'PARTITION', partition: 'jan'}]}");
        Expected.within(
                api.get("views/by_day"), "{state: 'BROKEN', pendingChanges: 3, lastTask: {audit: {equal: true}}}");
        Expected.within(api.get("views/windowed"), "{stalePartitions: ['feb'], partitionWindow: 1}");
        Expected.within(api.get("views/joined"), "{state: 'STALE', pendingChanges: 3}");
        Expected.within(api.get("views/replaced"), "{state: 'UNBUILT'}");
        assertThat(api.get("views/recent").path("warnings").toString().contains("clock"))
                .as("Only the first release had no delta for a bound on the clock")
                .isEqualTo(release == Release.FIRST);
        assertThat(db.rows("TABLE views.replaced")).containsExactly("(1)", "(2)");
        assertThat(db.rows("TABLE views.joined")).containsExactly("(1,110)", "(2,20)");
    }

    private void closeTransactions(Api api) {
        send("plain", json("{op: 'commit', txn: 'open'}"));
        send("debezium.shop.t", DebeziumRecords.row("t", "c", null, List.of(3, 30), 8, 140, 2));
        send("tidb", Ticdc.watermark(32));
        api.act("halted", "skip");
        Stream.of("plain", "debezium", "tidb", "halted").forEach(api::drained);
    }

    private void refreshesToRightRows(Api api) {
        api.refreshed("by_day", "{fallback: true}");
        api.refreshed("windowed", "{partitions: 'jan, feb, mar', fallback: true}");
        Stream.of("on_top", "replaced").forEach(view -> api.refreshed(view, "{}"));
        assertThat(db.rows("TABLE views.by_day"))
                .isEqualTo(db.rows("TABLE views.windowed"))
                .isEqualTo(db.rows(BY_DAY));
        assertThat(db.rows("TABLE views.joined")).containsExactly("(1,111)", "(2,222)", "(3,330)");
        assertThat(db.rows("TABLE views.on_top")).containsExactly("(663)");
        assertThat(db.rows("TABLE views.replaced")).containsExactly("(1,100)", "(2,200)", "(3,300)");
        Wait.asserted(() -> assertThat(db.rows("TABLE views.automatic")).containsExactly("(30)"));
    }

    private static String order(int id, String day, int amount) {
        return json("{op: 'insert', table: 'shop.orders', after: {id: %d, dt: '%s', amount: %d}}"
                .formatted(id, day, amount));
    }
}
