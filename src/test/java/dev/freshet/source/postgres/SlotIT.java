package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.Sources;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The format postgres: what it makes on a source, and that it does the source no harm. */
class SlotIT {
    private static final String TABLE =
            "CREATE TABLE shop.t (id int PRIMARY KEY, v text); INSERT INTO shop.t VALUES (1, 'a');";
    private static final String QUICK = "check-interval: 200ms";

    private final Service service = Service.shared();

    @Test
    void aTableWithNoReplicaIdentityIsNeverPublished() {
        try (Connected source = new Connected(service, null)) {
            source.execute(TABLE + """
                    CREATE TABLE shop.log (line text);
                    CREATE TABLE shop.parts (n int) PARTITION BY LIST (n);
                    CREATE TABLE shop.one PARTITION OF shop.parts FOR VALUES IN (1); ALTER TABLE shop.one REPLICA IDENTITY FULL""");
            source.start(false, "", QUICK).assertMirrored("shop.t");
            assertThat(source.report().path("warnings").toString())
                    .contains(source.own("shop.log is left out"), "REPLICA IDENTITY FULL");
            source.execute("INSERT INTO shop.log VALUES ('a'); UPDATE shop.log SET line = 'b'");

            // A new partition does not inherit FULL.
            source.execute(
                    "CREATE TABLE shop.two PARTITION OF shop.parts FOR VALUES IN (2); INSERT INTO shop.parts VALUES (1), (2); UPDATE shop.two SET n = 2");
            source.sync("shop.parts");
            assertThat(source.table("shop.parts").path("warnings").toString())
                    .contains(source.own("shop.two has no replica identity"));
            source.execute(
                    "UPDATE shop.parts SET n = n; ALTER TABLE shop.two REPLICA IDENTITY FULL; ALTER TABLE shop.log REPLICA IDENTITY FULL");
            source.assertMirrored("shop.parts");
            source.assertMirrored("shop.log");
            assertThat(source.report().path("warnings")).isEmpty();

            // Also while the source is paused.
            source.api.act(source.name, "pause");
            source.execute("ALTER TABLE shop.t DROP CONSTRAINT t_pkey");
            Wait.asserted(() -> source.execute("UPDATE shop.t SET v = 'b'"));
            source.execute("ALTER TABLE shop.t ADD PRIMARY KEY (id)");
            source.api.act(source.name, "resume");
            source.assertMirrored("shop.t");

            // And while the lock of a concurrent index build keeps the table in the publication.
            try (Db builder = source.db.another()) {
                builder.execute(
                        source.own(
                                "ALTER TABLE shop.t REPLICA IDENTITY NOTHING; COMMIT; BEGIN; LOCK TABLE shop.t IN SHARE UPDATE EXCLUSIVE MODE"));
                Wait.asserted(() -> source.execute("UPDATE shop.t SET v = 'c'"));
            }
            source.execute("ALTER TABLE shop.t REPLICA IDENTITY DEFAULT");
            Wait.asserted(() -> source.assertMirrored("shop.t"));
        }
    }

    @Test
    void withTheScriptNoUpdateFailsAndADroppedPartitionRaisesABarrier() {
        try (Connected source = new Connected(service, null)) {
            source.execute(TABLE + """
                    CREATE TABLE shop.orders (id int, n int, PRIMARY KEY (id, n)) PARTITION BY LIST (n);
                    CREATE TABLE shop.one PARTITION OF shop.orders FOR VALUES IN (1); INSERT INTO shop.orders VALUES (1, 1)""");
            source.start(true, "include: 'shop\\.(t|orders)'", "").sync("shop.t", "shop.orders");
            source.api.define(
                    "parts",
                    source.own("SELECT n, count(*) FROM shop.orders GROUP BY n"),
                    "{partitionBy: 'n', method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}");
            source.api.refreshed("parts", "{}");

            source.execute(
                    "CREATE TABLE shop.two PARTITION OF shop.orders FOR VALUES IN (2); INSERT INTO shop.orders VALUES (2, 2), (3, 1); DROP TABLE shop.one");
            assertThat(Api.result(source.api.refresh("parts", "{catchUp: true}")))
                    .isEqualTo("FAILED / NOT_REFRESH / BINLOG_BROKEN");
            source.api.refreshed("parts", "{fallback: true}");
            assertThat(service.db.rows("TABLE views.parts")).containsExactly("(2,1)");

            source.execute(
                    "ALTER TABLE shop.t DROP CONSTRAINT t_pkey; UPDATE shop.t SET v = 'b'; CREATE UNIQUE INDEX by_id ON shop.t (id); ALTER TABLE shop.t REPLICA IDENTITY USING INDEX by_id");
            source.assertMirrored("shop.t");
            source.execute("DROP INDEX shop.by_id; DELETE FROM shop.t");
        }
    }

    @Test
    void aRoleThatOwnsNothingIsToldWhatToRunAndUsesThatPublication() {
        try (Connected source = new Connected(service, null)) {
            String role = Servers.name("guest");
            source.execute(TABLE + """
                    CREATE TABLE shop.parts (id int PRIMARY KEY, secret text) PARTITION BY RANGE (id);
                    CREATE TABLE shop.low PARTITION OF shop.parts DEFAULT; CREATE TABLE shop.later (id int PRIMARY KEY)""");
            source.administer("CREATE ROLE " + role + " LOGIN PASSWORD 'a+b@c' IN ROLE pg_read_all_data");
            service.source(
                    source.name,
                    source.own(
                                    "{include: 'shop\\.(t|parts|new)', tables: [{name: shop.parts, skip-columns: secret}], database: {url: '%s'}}")
                            .formatted(source.url().replace("jdbc:postgresql://", "postgres://" + role + ":a+b%40c@")));

            source.administer(cure(source, "ALTER ROLE \\w+ REPLICATION"));
            source.execute(cure(source, "CREATE PUBLICATION .*"));
            source.assertMirrored("shop.t");
            source.execute("CREATE TABLE shop.new (id int PRIMARY KEY); INSERT INTO shop.new VALUES (1)");
            source.sync("shop.new");
            source.execute(found(
                    "ALTER PUBLICATION [^,]*", source.report().at("/warnings/0").asString()));
            source.assertMirrored("shop.new");

            // A partition follows its table's rules, whatever it is called.
            try (Db holder = service.db.another()) {
                holder.execute(source.own("BEGIN; LOCK TABLE shop.parts"));
                source.execute("INSERT INTO shop.parts VALUES (7, 'hidden')");
                Wait.until(
                        "the row is stored",
                        () -> service.db.number("SELECT count(*) FROM freshet.spill WHERE changes LIKE '%s1:7%'") > 0);
                assertThat(service.db.number("SELECT count(*) FROM freshet.spill WHERE changes LIKE '%hidden%'"))
                        .isZero();
            }
            source.sync("shop.parts");
            assertThat(service.db.rows(source.own("TABLE shop.parts"))).containsExactly("(7)");

            detach(source);
            assertThat(source.db.number("SELECT count(*) FROM pg_publication"))
                    .as("a publication that was given")
                    .isOne();
        }
    }

    @Test
    void aPauseSaysWhatItHoldsALostSlotIsMendedAndDetachLeavesNothing() {
        try (Connected source = new Connected(service, null)) {
            source.execute(TABLE);
            source.start(false, "", QUICK).assertMirrored("shop.t");
            source.api.define("kept", source.own("TABLE shop.t"), "{}");
            String slot = "freshet_" + source.name;

            assertThat(source.api.act(source.name, "pause").path("warnings").toString())
                    .contains(slot + " keeps all WAL");
            long before = source.api
                    .awaitSource(
                            source.name, report -> report.path("retainedBytes").isNumber())
                    .path("retainedBytes")
                    .asLong();
            source.execute("INSERT INTO shop.t SELECT g, repeat('x', 100) FROM generate_series(2, 2000) g");
            source.api.awaitSource(
                    source.name, report -> report.path("retainedBytes").asLong() > before + 200_000);

            try (Db writer = source.db.another()) {
                Wait.asserted(() -> source.execute("SELECT pg_drop_replication_slot('" + slot + "')"));
                // A new slot waits for this transaction.
                writer.execute(source.own("BEGIN; DELETE FROM shop.t WHERE id = 1"));
                source.api.act(source.name, "resume");
                Wait.asserted(() -> assertThat(
                                source.api.get("views/kept").path("warnings").toString())
                        .contains("slot was dropped or invalidated"));
                writer.execute("COMMIT");
            }
            awaitRight(source, "kept");

            for (String damage : List.of(
                    "DROP PUBLICATION " + slot,
                    "SELECT pg_replication_slot_advance('" + slot + "', pg_current_wal_lsn())")) {
                source.api.act(source.name, "pause");
                source.execute("SET synchronous_commit = on; UPDATE shop.t SET v = v || 'y' WHERE id < 9");
                Wait.asserted(() -> source.execute(damage));
                source.api.act(source.name, "resume");
                awaitRight(source, "kept");
            }

            source.api.drop("kept");
            detach(source);
            assertThat(source.db.number("SELECT count(*) FROM pg_publication")).isZero();
        }
    }

    @Test
    void aSlotThatTheConfigurationNoLongerNamesGoesUnlessSomebodyElseHasReadIt() {
        try (Connected source = new Connected(service, null)) {
            String slots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database() ORDER BY 1";
            source.execute(TABLE);
            source.start(false, "slot: " + source.name + "_a", "").assertMirrored("shop.t");
            for (String next : List.of("b", "c")) {
                service.bean(Sources.class).remove(source.name);
                Wait.until(
                        "it is free",
                        () -> source.db.number(
                                        "SELECT count(*) FROM pg_replication_slots WHERE active AND database = current_database()")
                                == 0);
                source.execute("SET synchronous_commit = on; UPDATE shop.t SET v = '" + next + "'");
                if (next.equals("c")) {
                    source.execute("SELECT pg_replication_slot_advance('" + source.name + "_b', pg_current_wal_lsn())");
                }
                source.configure("slot: " + source.name + "_" + next, "");
                Wait.asserted(() -> source.assertMirrored("shop.t"));
            }
            assertThat(source.db.column(slots)).containsExactly(source.name + "_b", source.name + "_c");
            source.execute("SELECT pg_drop_replication_slot('" + source.name + "_b')");
        }
    }

    @Test
    void aMessageThatCannotBeReadHaltsUntilItIsSkipped() {
        try (Connected source = new Connected(service, null)) {
            source.execute(TABLE);
            source.start(false, "", "").assertMirrored("shop.t");
            source.execute(
                    "SELECT pg_logical_emit_message(false, 'freshet', 'passed over'), pg_logical_emit_message(true, 'other', repeat('passed over', 2000000))");
            source.execute("UPDATE shop.t SET v = 'b'; SELECT pg_logical_emit_message(true, 'freshet', '[{')");
            assertThat(source.api.halted(source.name)).contains("JSON", "skip").doesNotContain("topic");
            assertThat(source.report().path("warnings").toString()).contains("keeps all WAL");
            source.api.act(source.name, "skip");
            source.assertMirrored("shop.t");
        }
    }

    @Test
    void aPartitionWithAnotherReplicaIdentityAndARenamedSchemaLoseNothing() {
        try (Connected source = new Connected(service, null)) {
            source.execute(TABLE + """
                    CREATE TABLE shop.parts (id int PRIMARY KEY, other int NOT NULL) PARTITION BY RANGE (id);
                    CREATE TABLE shop.low PARTITION OF shop.parts DEFAULT; INSERT INTO shop.parts VALUES (1, 1);
                    CREATE UNIQUE INDEX by_other ON shop.low (other); ALTER TABLE shop.low REPLICA IDENTITY USING INDEX by_other""");
            source.start(false, "", "").assertMirrored("shop.parts");
            source.execute("UPDATE shop.parts SET id = 2; UPDATE shop.t SET v = 'b'");
            source.assertMirrored("shop.parts");

            String moved = Servers.name("moved");
            source.execute("ALTER SCHEMA shop RENAME TO " + moved);
            source.assertMirrored(moved + ".t");
            source.execute("UPDATE " + moved + ".t SET v = 'c'");
            source.assertMirrored(moved + ".t");
        }
    }

    @Test
    void inOneDatabaseItNeverReadsItsOwnWrites() {
        String name = Servers.name("own");
        try (Db db = service.db.another()) {
            Connected.becomeOwner(db);
            db.execute("CREATE SCHEMA %1$s; CREATE TABLE %1$s.t (id int PRIMARY KEY); INSERT INTO %1$s.t VALUES (1)"
                    .formatted(name));
            String options = "{database: {url: '%s', username: owner, password: %s}, %%s}"
                    .formatted(db.url().replaceFirst("\\?.*", ""), Connected.PASSWORD);
            service.source(name, options.formatted(""));
            service.api.awaitSource(
                    name, report -> report.path("warnings").toString().contains("the views' own database"));
            service.bean(Sources.class).remove(name);

            service.source(name, options.formatted("schemas: {%1$s: %1$s_mirror}".formatted(name)));
            Wait.asserted(() -> service.api.define(name, "SELECT sum(id) FROM " + name + "_mirror.t", "{}"));
            db.execute("INSERT INTO " + name + ".t VALUES (2)");
            service.api.refreshed(name, "{upTo: 'now'}");
            assertThat(service.db.rows("TABLE views." + name)).containsExactly("(3)");
            assertThat(db.rows("SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = 'freshet_"
                            + name + "'"))
                    .containsExactly("(" + name + ",t)");
            Expected.within(
                    service.api.get("sources/" + name),
                    "{state: 'RUNNING', warnings: [], tables: [{name: '" + name + "_mirror.t'}]}");
        } finally {
            service.dropViews();
            service.api.post("sources/" + name, "{action: 'detach', confirm: '" + name + "'}");
            service.bean(Sources.class).remove(name);
        }
    }

    /** The statement that the source's report asks for. */
    private static String cure(Connected source, String pattern) {
        return found(
                pattern,
                source.api
                        .awaitSource(
                                source.name,
                                report -> Pattern.compile(pattern)
                                        .matcher(report.path("retrying").asString(""))
                                        .find())
                        .path("retrying")
                        .asString());
    }

    private static String found(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError(text))
                .group();
    }

    private void awaitRight(Connected source, String view) {
        Wait.asserted(() -> {
            assertThat(service.db.rows("TABLE views." + view)).isEqualTo(source.db.rows(source.own("TABLE shop.t")));
            assertThat(source.api.get("views/" + view).path("warnings")).isEmpty();
        });
    }

    private static void detach(Connected source) {
        Expected.within(
                source.api.post("sources/" + source.name, "{action: 'detach', confirm: '" + source.name + "'}"),
                "{warnings: []}");
        assertThat(source.db.number("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"))
                .isZero();
    }
}
