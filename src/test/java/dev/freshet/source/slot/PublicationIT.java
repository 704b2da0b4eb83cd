package dev.freshet.source.slot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Postgres;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What adding tables to the service's publication does to the source. */
class PublicationIT {
    private final Publication publication = new Publication("listed", "slot");

    @Test
    void manyTablesAndPartitionsAreAddedWithFewLocks() {
        try (Postgres server = new Postgres(Map.of());
                Db db = new Db(server.url("postgres"))) {
            db.execute("""
                    CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id);
                    DO $$ BEGIN FOR n IN 1..200 LOOP
                        EXECUTE format('CREATE TABLE t%1$s (id int PRIMARY KEY); CREATE TABLE p%1$s PARTITION OF parts FOR VALUES IN (%1$s)', n);
                    END LOOP; END $$;
                    CREATE TEMP TABLE locks (held bigint);
                    CREATE FUNCTION count_locks() RETURNS event_trigger LANGUAGE plpgsql AS
                        'BEGIN INSERT INTO locks SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid(); END';
                    CREATE EVENT TRIGGER counting ON ddl_command_end WHEN TAG IN ('ALTER PUBLICATION') EXECUTE FUNCTION count_locks()""");
            publication.create(new SourceSession(db.connection()), List.of());
            assertThat(fit(db)).isEmpty();
            assertThat(db.number("SELECT count(*) FROM pg_publication_tables")).isEqualTo(400);
            assertThat(db.number("SELECT max(held) FROM locks")).isLessThan(100);
        }
    }

    /** With no version, it is the server of the other tests. */
    @ParameterizedTest
    @CsvSource({"15.12.0, true", ", false"})
    void noLaterChangeIsLostWhenATableIsAddedUnderAnOpenWriter(String version, boolean waits) {
        try (Postgres server = new Postgres(Map.of("synchronous_commit", "on"), version);
                Db db = new Db(server.url("postgres"));
                Db writer = db.another()) {
            db.execute("CREATE TABLE t (id int PRIMARY KEY)");
            publication.create(new SourceSession(db.connection()), List.of());
            db.execute("SELECT pg_create_logical_replication_slot('slot', 'pgoutput')");
            writer.execute("BEGIN; INSERT INTO t VALUES (1)");
            List<String> failures = fit(db);
            writer.execute("INSERT INTO t VALUES (2); COMMIT");
            assertThat(fit(db)).isEmpty();
            db.execute("INSERT INTO t VALUES (7777)");

            assertThat(db.number("""
                    SELECT count(*) FROM pg_logical_slot_get_binary_changes('slot', NULL, NULL, 'proto_version', '1', 'publication_names', 'listed')
                    WHERE get_byte(data, 0) = ascii('I') AND position('7777'::bytea IN data) > 0""")).isOne();
            assertThat(failures)
                    .hasSize(waits ? 1 : 0)
                    .allMatch(cause -> cause.contains("A transaction is writing it"));
        }
    }

    private List<String> fit(Db db) {
        SourceSession session = new SourceSession(db.connection());
        List<String> failures = new ArrayList<>();
        publication.setTables(
                session,
                SourceCatalog.read(session, publication.name(), null, List.of()).tables(),
                failures::add);
        return failures;
    }
}
