package dev.freshet.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.postgres.Database;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Ports;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;

/** The service's sessions have its own settings, whatever stands between it and PostgreSQL. */
class SessionsIT {
    @Test
    void aPoolerInTransactionModeIsRefusedAndOneInSessionModeWorks() throws IOException {
        String program = Programs.find("pgbouncer");
        Path folder = Folders.temporary("pgbouncer");
        int port = Ports.free();
        try (Db db = Servers.newDatabase()) {
            URI server = URI.create(db.url().substring("jdbc:".length()));
            String name = server.getPath().substring(1);
            Service.own(db);
            db.execute("ALTER DATABASE %1$s SET array_nulls = off; ALTER DATABASE %1$s SET transform_null_equals = on"
                    .formatted(name));
            boolean limitsTransactions = db.text("SELECT current_setting('transaction_timeout', true)") != null;
            if (limitsTransactions) {
                db.execute("ALTER DATABASE " + name + " SET transaction_timeout = '1h'");
            }
            Path settings = Folders.write(folder.resolve("pgbouncer.ini"), """
                    [databases]
                    shared = %1$s pool_mode=transaction
                    own = %1$s pool_mode=session
                    [pgbouncer]
                    listen_addr = 127.0.0.1
                    listen_port = %2$d
                    unix_socket_dir =
                    auth_type = any
                    default_pool_size = 30
                    ignore_startup_parameters = extra_float_digits
                    %3$s
                    """.formatted(
                            "host=%s port=%d dbname=%s user=service password=database-secret"
                                    .formatted(server.getHost(), server.getPort(), name),
                            port,
                            System.getProperty("user.name").equals("root") ? "user = nobody" : ""));
            Process pooler = new ProcessBuilder(program, "-q", settings.toString())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try {
                String address = "jdbc:postgresql://127.0.0.1:" + port;
                Wait.asserted(() -> new Db(address + "/own").close());
                assertThatThrownBy(() -> new Service(
                                db,
                                "--spring.datasource.url=" + address + "/shared",
                                "--logging.level.org.springframework=off"))
                        .hasStackTraceContaining("pool_mode = session");
                assertThat(db.has("freshet.source")).isFalse();

                try (Service service = new Service(db, "--spring.datasource.url=" + address + "/own");
                        Feed feed = new Feed(service, 1, "format: freshet-json")) {
                    feed.send(
                            "{\"op\":\"create_table\",\"table\":\"shop.t\",\"columns\":[{\"name\":\"a\",\"type\":\"text[]\"}]}",
                            "{\"op\":\"insert\",\"table\":\"shop.t\",\"after\":{\"a\":[null,\"NULL\"]}}");
                    assertThat(feed.settled("SELECT a[1] IS NULL, a[2] FROM shop.t"))
                            .containsExactly("(t,NULL)");
                    feed.api.define("v", feed.own("SELECT a = NULL AS unknown FROM shop.t"), "{}");
                    feed.api.refreshed("v", "{}");
                    assertThat(feed.rows("TABLE views.v")).containsExactly("()");
                    assertThat(service.bean(Database.class)
                                    .query(
                                            "SELECT current_setting('transaction_timeout', true)",
                                            (row, number) -> row.getString(1)))
                            .singleElement()
                            .isEqualTo(limitsTransactions ? "0" : null);

                    service.source("pooled", "{database: {url: '" + address + "/shared', username: service}}");
                    service.api.awaitSource(
                            "pooled",
                            report ->
                                    report.path("retrying").asString("").startsWith("database.url leads to a pooler"));
                }
                // The application's sessions are as they were. Each open transaction takes another.
                try (Db first = new Db(address + "/shared");
                        Db second = first.another()) {
                    for (Db application : List.of(first, second)) {
                        application.execute("BEGIN");
                        assertThat(application.column("SELECT name FROM pg_settings WHERE source = 'session'"))
                                .isSubsetOf("TimeZone", "jit", "application_name", "DateStyle", "client_encoding");
                    }
                }
            } finally {
                pooler.destroy();
                FileSystemUtils.deleteRecursively(folder);
            }
        }
    }
}
