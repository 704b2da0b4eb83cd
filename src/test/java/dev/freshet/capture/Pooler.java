package dev.freshet.capture;

import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Ports;
import dev.freshet.rig.Processes;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** PgBouncer on loopback, in front of one database. Every client reaches that as the same role. */
final class Pooler implements AutoCloseable {
    private final String program = Programs.find("pgbouncer");
    private final int port = Ports.free();
    private final Path folder = Folders.temporary("pgbouncer");
    private final Process process;

    Pooler(Db db, String mode, String role, String password) {
        URI server = URI.create(db.url().substring("jdbc:".length()));
        Path settings = Folders.write(folder.resolve("pgbouncer.ini"), """
                [databases]
                pooled = host=%s port=%d dbname=%s user=%s password=%s pool_mode=%s
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = any
                default_pool_size = 30
                ignore_startup_parameters = extra_float_digits
                %s
                """.formatted(
                        server.getHost(),
                        server.getPort(),
                        server.getPath().substring(1),
                        role,
                        password,
                        mode,
                        port,
                        System.getProperty("user.name").equals("root") ? "user = nobody" : ""));
        process = Processes.start(List.of(program, settings.toString()), folder.resolve("log"));
        Wait.until(
                "PgBouncer listens", () -> Folders.read(folder.resolve("log")).contains("process up"));
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/pooled";
    }

    @Override
    public void close() throws IOException {
        process.destroy();
        FileSystemUtils.deleteRecursively(folder);
    }
}
