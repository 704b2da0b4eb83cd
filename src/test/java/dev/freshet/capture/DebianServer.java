package dev.freshet.capture;

import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Ports;
import dev.freshet.rig.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** Debian's PostgreSQL 15 on loopback, with stock settings. Unlike the embedded server, it can load the extensions that Debian packages. */
final class DebianServer implements AutoCloseable {
    private static final Path PROGRAMS = Path.of("/usr/lib/postgresql/15/bin");

    private final int port = Ports.free();
    private final Path folder;

    DebianServer() throws IOException {
        Programs.require(Files.isExecutable(PROGRAMS.resolve("pg_repack")), "Debian's postgresql-15-repack");
        folder = Files.setPosixFilePermissions(
                Folders.temporary("debian"), PosixFilePermissions.fromString("rwx-wx-wx"));
        onData("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--locale=C", "--encoding=UTF8");
        onData(
                "pg_ctl",
                "start",
                "--log=" + folder.resolve("log"),
                "--options=-p " + port + " -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off");
    }

    String url(String database) {
        return "jdbc:postgresql://127.0.0.1:" + port + "/" + database + "?user=postgres";
    }

    void repack(Db db, String... options) {
        List<String> command = new ArrayList<>(List.of(
                PROGRAMS.resolve("pg_repack").toString(),
                "--host=127.0.0.1",
                "--port=" + port,
                "--username=postgres",
                "--dbname=" + db.text("SELECT current_database()")));
        command.addAll(List.of(options));
        Programs.run(command.toArray(String[]::new)).ok();
    }

    /** PostgreSQL refuses to run as root. */
    private void onData(String program, String... arguments) {
        List<String> command = new ArrayList<>(
                System.getProperty("user.name").equals("root") ? List.of("runuser", "-u", "nobody", "--") : List.of());
        command.addAll(List.of(PROGRAMS.resolve(program).toString(), "--pgdata=" + folder.resolve("data")));
        command.addAll(List.of(arguments));
        Programs.run(command.toArray(String[]::new)).ok();
    }

    @Override
    public void close() throws IOException {
        onData("pg_ctl", "stop", "--mode=immediate");
        FileSystemUtils.deleteRecursively(folder);
    }
}
