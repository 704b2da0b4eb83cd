package dev.freshet.rig;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.springframework.util.FileSystemUtils;

/** An embedded PostgreSQL on loopback, which can be crashed and started again. */
public final class Postgres implements AutoCloseable {
    private final int port = Ports.free();
    private final Path folder = Folders.temporary("postgres");
    private final Map<String, String> settings = new HashMap<>(Map.of(
            "listen_addresses",
            "127.0.0.1",
            "wal_level",
            "logical",
            "max_replication_slots",
            "20",
            "max_wal_senders",
            "20",
            "unix_socket_directories",
            "",
            "max_wal_size",
            "4GB",
            "max_locks_per_transaction",
            "256"));
    private EmbeddedPostgres server;

    /** Without further settings, it runs with fsync off. */
    public Postgres(Map<String, String> more) {
        settings.putAll(more);
        start();
    }

    /** What a server in production has. */
    public static Postgres durable() {
        return new Postgres(Map.of("fsync", "on", "synchronous_commit", "on", "shared_buffers", "1GB"));
    }

    public int port() {
        return port;
    }

    public String url(String database) {
        return "jdbc:postgresql://127.0.0.1:" + port + "/" + database + "?user=postgres";
    }

    public void start() {
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setPort(port)
                .setDataDirectory(folder.resolve("data"))
                .setCleanDataDirectory(false)
                .setRegisterShutdownHook(false)
                .setPGStartupWait(Duration.ofMinutes(2))
                .setLocaleConfig("locale", "C")
                // The default folder is shared by all users, and the first to use it locks the others out.
                .setOverrideWorkingDirectory(new File(
                        System.getProperty("java.io.tmpdir"), "embedded-pg-" + System.getProperty("user.name")));
        settings.forEach(builder::setServerConfig);
        try {
            server = builder.start();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** An immediate stop, as pg_ctl's: no checkpoint, so the next start recovers from the WAL. */
    public void crash() {
        try {
            long pid = Long.parseLong(
                    Files.readAllLines(folder.resolve("data/postmaster.pid")).get(0));
            Processes.signal("QUIT", pid);
            Wait.until("PostgreSQL has stopped", () -> !Files.exists(folder.resolve("data/postmaster.pid")));
            // Frees the folder. The library logs that there was nothing left to stop.
            server.close();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    @Override
    public void close() {
        try {
            server.close();
            FileSystemUtils.deleteRecursively(folder);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
