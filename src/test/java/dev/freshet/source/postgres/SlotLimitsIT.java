package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Proxy;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.source.Sources;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A slot's source at the service's limits. It has a server of its own, since a slot keeps the WAL of every database. */
@ExtendWith(OutputCaptureExtension.class)
class SlotLimitsIT {
    private static final String TABLE =
            "CREATE TABLE shop.t (id int PRIMARY KEY, v text); INSERT INTO shop.t VALUES (1, 'a');";

    private static Postgres server;
    private static Service service;

    @BeforeAll
    static void start() {
        server = new Postgres(Map.of("wal_writer_delay", "5ms"));
        service =
                new Service(Servers.newDatabase(), "--freshet.limits.retained-wal=8MB", "--freshet.limits.silence=3s");
    }

    @AfterAll
    static void stop() {
        service.close();
        service.db.close();
        server.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSourceThatDoesNotReadGivesUpItsSlotPastTheLimit(boolean halted) {
        try (Connected source = source()) {
            source.execute(TABLE);
            source.start(false, "", "").assertMirrored("shop.t");
            if (halted) {
                source.execute("SELECT pg_logical_emit_message(true, 'freshet', '[{')");
                source.api.halted(source.name);
            } else {
                source.api.act(source.name, "pause");
            }
            source.execute("INSERT INTO shop.t SELECT g, repeat('x', 1000) FROM generate_series(2, 1000) g");
            source.api.awaitSource(
                    source.name, report -> report.path("retainedBytes").asLong(0) > 1_000_000);
            assertThat(slots(source)).isOne();

            source.execute("SELECT pg_logical_emit_message(true, 'other', repeat('x', 9000000))");
            Wait.until("the slot is gone", () -> slots(source) == 0);
            assertThat(source.report().toString()).contains("more WAL than freshet.limits.retained-wal");
            source.execute("DELETE FROM shop.t WHERE id > 5");
            source.api.act(source.name, "resume");
            Wait.asserted(() -> source.assertMirrored("shop.t"));
        }
    }

    @Test
    void aResetGivesUpTheSlotAndTheLogSaysWhatBoundsIt(CapturedOutput log) {
        try (Connected source = source()) {
            source.execute(TABLE);
            source.start(false, "", "").assertMirrored("shop.t");
            String outlook = "While the service is down, the replication slot freshet_" + source.name
                    + " keeps the source's WAL";
            Wait.asserted(
                    () -> assertThat(log).contains(outlook + " until its disk is full", "SET max_slot_wal_keep_size"));
            source.api.post("sources/" + source.name, "{action: 'reset', confirm: '" + source.name + "'}");
            Wait.until("the slot is gone", () -> slots(source) == 0);

            source.administer("ALTER SYSTEM SET max_slot_wal_keep_size = '1GB'");
            source.administer("SELECT pg_reload_conf()");
            source.api.act(source.name, "resume");
            source.assertMirrored("shop.t");
            String bounded = outlook + ", up to its max_slot_wal_keep_size of 1GB";
            Wait.asserted(() -> assertThat(log).contains(bounded));
            int beforeStop = log.length();
            service.bean(Sources.class).remove(source.name);
            assertThat(log.toString().substring(beforeStop)).contains(bounded);
            source.configure("", "");
        }
    }

    @Test
    void aRowThatIsLargerThanARecordIsTakenFromTheSource() {
        try (Connected source = source()) {
            source.execute(TABLE + """
                    CREATE TABLE shop.whole (id int PRIMARY KEY, v text); ALTER TABLE shop.whole REPLICA IDENTITY FULL;
                    CREATE TABLE shop.keyless (id int, v text); ALTER TABLE shop.keyless REPLICA IDENTITY FULL""");
            source.start(false, "", "").sync("shop.t", "shop.whole", "shop.keyless");
            for (String table : new String[] {"shop.t", "shop.whole", "shop.keyless"}) {
                String digest = source.own("SELECT id, md5(v) FROM " + table);
                for (String write : new String[] {
                    "INSERT INTO %s VALUES (2, repeat('x', 20000000)), (3, 'small')",
                    "UPDATE %s SET id = 4 WHERE id = 2",
                    "DELETE FROM %s WHERE id = 4"
                }) {
                    source.execute(write.formatted(table));
                    source.sync(table);
                    Wait.asserted(() ->
                            assertThat(service.db.rows(digest)).as(write, table).isEqualTo(source.db.rows(digest)));
                }
            }
        }
    }

    @Test
    void aKeylessTableIsLoadedOverASlowLink() throws IOException {
        Connected source = source();
        try (Proxy link = new Proxy(source.db.url());
                source) {
            source.execute("""
                    CREATE TABLE shop.log (line text); ALTER TABLE shop.log REPLICA IDENTITY FULL;
                    INSERT INTO shop.log SELECT repeat(md5(g::text), 10) FROM generate_series(1, 4000) g""");
            link.throttle(200_000);
            source.start(false, "", "url: '" + link.url() + "'").assertMirrored("shop.log");
        }
    }

    /** The reader cannot tell a silent stream from a quiet one. It relies on the check of the slot, which is what hangs here. */
    @Test
    void aSourceGoesOnAfterItsConnectionsFallSilentInTheMiddleOfAStatement() throws IOException {
        Connected source = source();
        try (Proxy link = new Proxy(source.db.url());
                source) {
            source.execute(TABLE);
            source.start(false, "", "url: '" + link.url() + "'").assertMirrored("shop.t");
            link.arm("pg_replication_slots", "pg_replication_slots", Proxy.Fault.STALL);
            link.awaitSprung();
            source.execute("INSERT INTO shop.t VALUES (2, 'b')");
            Wait.asserted(() -> assertThat(service.db.number(source.own("SELECT count(*) FROM shop.t")))
                    .isEqualTo(2));
        }
    }

    private static Connected source() {
        return new Connected(service, null, Servers.newDatabase(server::url));
    }

    private static long slots(Connected source) {
        return source.db.number("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()");
    }
}
