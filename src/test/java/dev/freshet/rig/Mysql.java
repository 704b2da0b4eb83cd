package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A MySQL server on loopback, with row events and GTIDs in its binlog. */
public final class Mysql implements AutoCloseable {
    public static final String USER = "tests";
    public static final String PASSWORD = "mysql-secret";

    private static Mysql shared;

    public final int port = Ports.free();
    private final Path folder = Folders.temporary("mysql");
    private final Process process;

    public Mysql(String... options) {
        List<String> command = new ArrayList<>(List.of(
                Programs.find("mysqld"),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                "--innodb-flush-method=nosync",
                "--innodb-flush-log-at-trx-commit=0",
                "--innodb-doublewrite=OFF",
                "--innodb-redo-log-capacity=16M",
                "--sync-binlog=0",
                "--mysql-native-password=ON"));
        command.addAll(List.of(options));
        Programs.run(Stream.concat(command.stream(), Stream.of("--initialize-insecure"))
                        .toArray(String[]::new))
                .ok();
        Path start = Folders.write(folder.resolve("start.sql"), """
                SET sql_log_bin = 0;
                CREATE USER %1$s IDENTIFIED WITH mysql_native_password BY '%2$s';
                GRANT ALL ON *.* TO %1$s;
                """.formatted(USER, PASSWORD));
        command.addAll(List.of(
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--mysqlx=OFF",
                "--socket=" + folder.resolve("socket"),
                "--init-file=" + start,
                "--default-time-zone=+00:00",
                "--gtid-mode=ON",
                "--enforce-gtid-consistency=ON"));
        process = Processes.start(command, folder.resolve("log"));
        Wait.asserted(() -> {
            assertThat(process.isAlive())
                    .as(Folders.read(folder.resolve("log")))
                    .isTrue();
            new Session("").close();
        });
    }

    public static synchronized Mysql shared() {
        if (shared == null) {
            shared = Servers.closedAtExit(new Mysql());
        }
        return shared;
    }

    /** A session in a new database. */
    public Session newDatabase(String name) {
        Session session = new Session("");
        session.execute("CREATE DATABASE %1$s; USE %1$s".formatted(name));
        return session;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }

    public final class Session implements AutoCloseable {
        private final Connection connection;

        public Session(String database) {
            try {
                connection = DriverManager.getConnection(
                        "jdbc:mysql://127.0.0.1:%d/%s?allowMultiQueries=true&sslMode=DISABLED"
                                .formatted(port, database),
                        USER,
                        PASSWORD);
            } catch (SQLException error) {
                throw new IllegalStateException(error);
            }
        }

        public void execute(String sql) {
            try (Statement statement = connection.createStatement()) {
                statement.setEscapeProcessing(false);
                statement.execute(sql);
            } catch (SQLException error) {
                throw new IllegalStateException(error.getMessage() + "\nin: " + sql, error);
            }
        }

        public List<String> rows(String select) {
            return Mysql.rows(connection, select);
        }

        @Override
        public void close() {
            try {
                connection.close();
            } catch (SQLException error) {
                throw new IllegalStateException(error);
            }
        }
    }

    /** Each row's values as text with bars between, sorted, so that MySQL's and PostgreSQL's compare. */
    public static List<String> rows(Connection connection, String select) {
        List<String> rows = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet found = statement.executeQuery(select)) {
            while (found.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int column = 1; column <= found.getMetaData().getColumnCount(); column++) {
                    row.add(found.getString(column));
                }
                rows.add(row.toString());
            }
        } catch (SQLException error) {
            throw new IllegalStateException(error.getMessage() + "\nin: " + select, error);
        }
        return rows.stream().sorted().toList();
    }
}
