package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import dev.freshet.source.Sources;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What can happen to the server of a source that is read through a slot. Each test has a server of its own. */
@ExtendWith(OutputCaptureExtension.class)
class SlotServerIT {
    private final Service service = Service.shared();
    private final String name = Servers.name("srv");
    private Postgres postgres;

    @AfterEach
    void stop() {
        service.dropViews();
        service.bean(Sources.class).remove(name);
        postgres.close();
    }

    @Test
    @Tag("long")
    void aWrongWalLevelIsNamedWithItsCure() {
        start(Map.of("wal_level", "replica"));
        service.api.awaitSource(
                name, report -> report.path("retrying").asString("").contains("ALTER SYSTEM SET wal_level = logical"));
    }

    @Test
    @Tag("long")
    void afterACrashItGoesOnWithNoLoad() {
        start(Map.of());
        awaitRight();
        long slot = slot();
        write("INSERT INTO t VALUES (1), (1)");
        awaitRight();
        postgres.crash();
        postgres.start();
        write("INSERT INTO t VALUES (2)");
        awaitRight();
        postgres.backUp();
        write("INSERT INTO t VALUES (3)");
        awaitRight();
        assertThat(slot()).isEqualTo(slot);
    }

    /** The copy has the slot and the timeline. Once its log has grown past what is stored, only the transactions tell. */
    @ParameterizedTest
    @ValueSource(ints = {1, 50_000})
    @Tag("long")
    void aRestoredDiskIsNoticed(int rowsSince) {
        start(Map.of());
        awaitRight();
        postgres.backUp();
        write("INSERT INTO t SELECT generate_series(1, 1000)");
        awaitRight();
        postgres.restore(address -> {
            try (Db copy = new Db(address + "postgres?user=postgres")) {
                copy.execute("CREATE TEMP TABLE none (); INSERT INTO " + name + ".t SELECT -generate_series(1, "
                        + rowsSince + ")");
            }
        });
        awaitRight();
    }

    @Test
    void aPromotedStandbyIsNoticed(CapturedOutput log) {
        start(Map.of());
        awaitRight();
        postgres.failOver(() -> {
            // The standby misses this.
            write(
                    "RESET ROLE; SELECT pg_terminate_backend(pid) FROM pg_stat_replication WHERE application_name NOT LIKE 'freshet%'; INSERT INTO t VALUES (1)");
            awaitRight();
        });
        write("INSERT INTO t VALUES (2)");
        awaitRight();
        assertThat(log).contains("Run there: SELECT pg_drop_replication_slot('freshet_" + name + "')");
    }

    @Test
    void aFastShutdownDoesNotWaitForAReaderThatIsHeldUp() {
        start(Map.of());
        awaitRight();
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN; SELECT FROM freshet.source_slot WHERE name = 'freshet_" + name + "' FOR UPDATE");
            write("INSERT INTO t VALUES (1)");
            Wait.until(
                    "the reader waits",
                    () -> service.db.number(
                                    "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%last_identity%'")
                            > 0);
            postgres.shutDown();
        }
        postgres.start();
        awaitRight();
    }

    @Test
    @Tag("long")
    void anInvalidatedSlotIsReplaced() {
        start(Map.of("max_slot_wal_keep_size", "16MB"));
        awaitRight();
        service.api.act(name, "pause");
        try (Db db = new Db(postgres.url("postgres"))) {
            Wait.until("the slot is invalidated", () -> {
                db.execute("INSERT INTO " + name + ".t VALUES (1); SELECT pg_switch_wal()");
                db.execute("CHECKPOINT");
                return db.text("SELECT wal_status FROM pg_replication_slots").equals("lost");
            });
        }
        service.api.act(name, "resume");
        awaitRight();
    }

    /** No marker is sent, so only keep-alives move the slot. */
    @Test
    @Tag("long")
    void whileAnotherDatabaseIsBusyTheRetainedLogStaysLevel() {
        start(Map.of());
        awaitRight();
        try (Db busy = Servers.newDatabase(postgres::url)) {
            busy.execute("CREATE TABLE noise (filler text)");
            for (int round = 0; round < 6; round++) {
                busy.execute("INSERT INTO noise SELECT repeat('x', 1000) FROM generate_series(1, 30000)");
                assertThat(busy.number("SELECT pg_total_relation_size('noise')"))
                        .isGreaterThan(30_000_000L * (round + 1));
                Wait.until("the slot has let the log go", () -> {
                    busy.execute("CHECKPOINT");
                    return busy.number("SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots")
                            < 1_000_000;
                });
            }
        }
        service.api.awaitSource(name, report -> report.path("retainedBytes").asLong(Long.MAX_VALUE) < 1_000_000);
    }

    private void start(Map<String, String> settings) {
        postgres = new Postgres(settings, System.getProperty("source.version"));
        write("CREATE SCHEMA " + name
                + "; CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (0)");
        service.source(
                name,
                "{include: '.*', database: {url: 'postgresql://owner@127.0.0.1:%d/postgres', check-interval: 1h}}"
                        .formatted(postgres.port()));
    }

    private void write(String statements) {
        try (Db db = new Db(postgres.url("postgres"))) {
            Connected.becomeOwner(db);
            db.execute("SET search_path = " + name + "; " + statements);
        }
    }

    /** With no request that would make it look. */
    private void awaitRight() {
        String digest = "SELECT count(*), sum(n) FROM " + name + ".t";
        try (Db db = new Db(postgres.url("postgres"))) {
            Wait.asserted(() -> {
                assertThat(service.db.rows(digest)).isEqualTo(db.rows(digest));
                Expected.within(service.api.get("sources/" + name), "{state: 'RUNNING', retrying: null, warnings: []}");
            });
        }
    }

    private long slot() {
        return service.db.number("SELECT maker FROM freshet.source_slot WHERE name = 'freshet_" + name + "'");
    }
}
