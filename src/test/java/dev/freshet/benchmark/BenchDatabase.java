package dev.freshet.benchmark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Postgres;
import java.io.IOException;
import java.io.StringReader;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.postgresql.PGConnection;

/** The database in which every contender works, with the planner settings that the service uses. */
class BenchDatabase implements AutoCloseable {
    private static final String DATABASE = "freshet_benchmark";

    final Db db;
    final Report report;

    private final Postgres embedded;

    /** The server is a superuser's JDBC URL, or empty for an embedded one. */
    BenchDatabase(String server, Report report) {
        this.report = report;
        embedded = server.isEmpty() ? Postgres.durable() : null;
        String url = embedded == null ? server : embedded.url("postgres");
        try (Db admin = new Db(url)) {
            assertThat(admin.text("SHOW fsync")).as("fsync").isEqualTo("on");
            admin.execute("DROP DATABASE IF EXISTS " + DATABASE);
            admin.execute("CREATE DATABASE " + DATABASE);
        }
        db = new Db(url.replaceFirst("/[^/?]*(\\?|$)", "/" + DATABASE + "$1"));
        db.execute("SET random_page_cost = 1.1; SET work_mem = '32MB'");
    }

    /** Reports on the machine, and on who shares its cores. */
    final void describe(Jar jar, String sharers) {
        assertThat(ProcessHandle.of(jar.pid())
                        .orElseThrow()
                        .info()
                        .commandLine()
                        .orElseThrow())
                .as("the jar runs with the optimizing compiler, as it does for users")
                .doesNotContain("TieredStopAtLevel");
        report.text("PostgreSQL %s, shared_buffers %s, fsync on; %d cores for %s."
                .formatted(
                        db.text("SHOW server_version"),
                        db.text("SHOW shared_buffers"),
                        Runtime.getRuntime().availableProcessors(),
                        sharers));
    }

    /** A digest of the rows, in which their order has no part and their number has. */
    String digest(String select) {
        return db.text("SELECT count(*) || ' ' || coalesce(sum(hash_record(t.*)), 0) FROM (" + select + ") t");
    }

    void check(String table, String expected) {
        assertThat(digest("TABLE " + table)).as("the rows of " + table).isEqualTo(expected);
    }

    /** The size, with indexes, of the tables that a condition on {@code pg_class} picks. */
    double megabytes(String tables) {
        return db.number("SELECT coalesce(sum(pg_total_relation_size(oid)), 0) FROM pg_class WHERE relkind = 'r' AND "
                        + tables)
                / 1e6;
    }

    /** The target is all that follows COPY. */
    void copy(String target, Stream<String> lines) {
        try {
            db.connection()
                    .unwrap(PGConnection.class)
                    .getCopyAPI()
                    .copyIn(
                            "COPY " + target,
                            new StringReader(lines.map(line -> line + "\n").collect(joining())));
        } catch (SQLException | IOException error) {
            throw new IllegalStateException(error);
        }
    }

    /** So that no contender pays for the loading of another's data. */
    void settle() {
        db.execute("VACUUM ANALYZE");
        db.execute("CHECKPOINT");
    }

    /** A further database of the server, made anew. */
    Db newDatabase(String purpose) {
        String name = DATABASE + "_" + purpose;
        db.execute("DROP DATABASE IF EXISTS " + name);
        db.execute("CREATE DATABASE " + name);
        return new Db(db.url().replaceFirst("/[^/?]*(\\?|$)", "/" + name + "$1"));
    }

    @Override
    public void close() {
        db.close();
        if (embedded != null) {
            embedded.close();
        }
    }
}
