package dev.freshet.packaged;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.freshet.rig.Api;
import dev.freshet.rig.Browser;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Ports;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The first commands that the manual gives, from the jar and with no broker: in place, and through a slot. */
class FirstViewIT {
    private static final String ROWS = "SELECT day, sum(amount) FROM orders GROUP BY day";

    /** A shell runs the README's own text, in a folder that holds nothing but the jar. Its log then tells the way into the page. */
    @Test
    void theReadmesCommandGivesAMovingViewOnAStockServer(@TempDir Path folder) throws IOException {
        Files.copy(Path.of(System.getProperty("jar", "target/freshet.jar")), folder.resolve("freshet.jar"));
        Path log = Folders.write(Path.of("target", "logs", "readme.log"), "");
        try (Postgres server = stockServer();
                Db db = Servers.newDatabase(server::url)) {
            Service.own(db);
            db.execute("""
                    SET ROLE service;
                    CREATE TABLE orders (day date, amount numeric);
                    INSERT INTO orders VALUES ('2026-01-05', 10)""");
            assertThat(
                            db.rows(
                                    "SELECT current_setting('wal_level'), rolsuper, rolreplication FROM pg_roles WHERE rolname = current_user"))
                    .containsExactly("(replica,f,f)");
            ProcessBuilder shell = new ProcessBuilder("sh", "-c", "exec " + command(Folders.read(Path.of("README.md"))))
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile());
            shell.environment().clear();
            shell.environment()
                    .putAll(Map.of(
                            "PATH", Path.of(Programs.ofJdk("java")).getParent().toString(),
                            "JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + folder,
                            "SERVER_ADDRESS", "127.0.0.1",
                            "SERVER_PORT", String.valueOf(Ports.free()),
                            "DATABASE", viewsAddress(db)));
            Process service = shell.start();
            try {
                Wait.patiently(Duration.ofMinutes(3)).until(() -> {
                    assertThat(service.isAlive()).as(Folders.read(log)).isTrue();
                    return db.has("views.revenue");
                });
                awaitRight(db, db);
                db.execute(
                        "INSERT INTO orders VALUES ('2026-01-06', 5); UPDATE orders SET amount = 7 WHERE amount = 10");
                awaitRight(db, db);
                assertThat(Folders.read(log))
                        .doesNotContainIgnoringCase("kafka")
                        .doesNotContain("-secret", "ERROR", "WARN");
                assertThat(db.column("SELECT extname FROM pg_extension")).containsExactly("plpgsql");
                signInAsTheLogSays(log, server);
            } finally {
                service.destroyForcibly().onExit().join();
            }
        }
    }

    private static void signInAsTheLogSays(Path log, Postgres server) throws IOException {
        Pattern ready = Pattern.compile(
                "Open http://127.0.0.1:(\\d+)/ and sign in as admin, with the password in the file (\\S+),");
        Wait.asserted(() -> assertThat(Folders.read(log)).containsPattern(ready));
        MatchResult line =
                ready.matcher(Folders.read(log)).results().findFirst().orElseThrow();
        Api api = new Api(Integer.parseInt(line.group(1)));
        Path file = Path.of(line.group(2));
        String password = Folders.read(file).strip();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThat(Folders.read(log)).doesNotContain(password);
        assertThat(api.send(api.request("user", null, null).header("Accept", "text/html"))
                        .text())
                .contains("Sign in as admin or viewer", "names that file");
        assertThat(api.send(api.request("user", "admin", "guessed").header("Accept", "text/html"))
                        .text())
                .contains("The user or the password is wrong", "names that file");
        try (Browser browser = new Browser()) {
            browser.signIn(api, "admin", password, "");
            browser.sees("All is well", "revenue");
            server.crash();
            browser.sees("The views' database is away", "127.0.0.1:" + server.port());
            server.start();
            browser.sees("All is well");
        }
    }

    /** The script and the configuration that its containers are given. */
    @Test
    @Tag("long")
    void theComposeFilesShopGivesAMovingView(@TempDir Path folder) {
        try (Postgres server = stockServer();
                Db admin = new Db(server.url("postgres"))) {
            admin.execute("CREATE DATABASE shop");
            Path configuration = Folders.write(
                    folder.resolve("application.yaml"),
                    Folders.read(Path.of("docker/freshet.yaml"))
                            .replace("postgres:5432", "127.0.0.1:" + server.port()));
            try (Db shop = new Db(server.url("shop"));
                    Jar jar = onLoopback(List.of("--spring.config.additional-location=" + configuration))) {
                shop.execute(Folders.read(Path.of("docker/shop.sql")));
                jar.start();
                for (String write : List.of(
                        "INSERT INTO shop.orders (dt, amount) VALUES ('2026-01-05', 10)",
                        "DROP TABLE shop.orders_p202601")) {
                    shop.execute(write);
                    Wait.asserted(() -> assertThat(shop.rows("TABLE views.daily_revenue"))
                            .isEqualTo(shop.rows("SELECT dt, count(*), sum(amount) FROM shop.orders GROUP BY dt")));
                }
            }
        }
    }

    @Test
    void oneCommandGivesAMovingViewThroughASlot() {
        try (Db source = Servers.newSource();
                Db views = Servers.newDatabase();
                Jar jar = start(source, views)) {
            awaitRight(source, views);
            source.execute("INSERT INTO orders VALUES (2, '2026-01-06', 5); UPDATE orders SET amount = 7 WHERE id = 1");
            awaitRight(source, views);
            assertThat(jar.log()).doesNotContainIgnoringCase("kafka").doesNotContain("-secret", "ERROR");
            assertThat(jar.log().lines().filter(line -> line.contains("WARN")))
                    .as("the one warning, which is of the source's own setting")
                    .allMatch(line -> line.contains("max_slot_wal_keep_size"));
            assertThat(jar.api.get("sources").toString()).doesNotContainIgnoringCase("kafka");
            dropSlot(jar, source);
        }
    }

    /** Each block of commands must print what the page says. One that only reads is asked until it does. */
    @Test
    void theWalkThroughEndsWithARightView() {
        Stream.of("psql", "curl").forEach(Programs::find);
        List<MatchResult> blocks = Pattern.compile("(?s)```sh\n(.*?)```\n(?:```text\n(.*?)```)?")
                .matcher(Folders.read(Path.of("docs/walk-through.md")))
                .results()
                .toList();
        try (Db db = Servers.newDatabase();
                Jar jar = jar(blocks.get(1).group(1), Map.of("$DATABASE", viewsAddress(db)))) {
            Service.own(db);
            for (MatchResult block : blocks) {
                String script = "exec 2>&1; DATABASE=%s\n%s"
                        .formatted(
                                viewsAddress(db), block.group(1).replace("http://localhost:8080", jar.api.address()));
                ThrowingRunnable run =
                        () -> assertThat(Programs.run("sh", "-c", script).output())
                                .as(script)
                                .contains(requireNonNullElse(block.group(2), "").strip());
                if (block.group(1).startsWith("java")) {
                    jar.start();
                } else if (block.group(1).matches("(?s).*(CALL|CREATE).*")) {
                    assertThatCode(run::run).doesNotThrowAnyException();
                } else {
                    Wait.asserted(run);
                }
            }
            assertThat(db.rows(ROWS)).containsExactly("(2026-02-10,26)");
            assertThat(blocks).hasSizeGreaterThan(6);
        }
    }

    /** Its rows have 330 MB, and the heap has 256. */
    @Test
    void aTransactionLargerThanTheHeapPassesWhole() {
        passesWhole(80_000, 128);
    }

    @Test
    @Tag("long")
    void soDoesOneOfMillionsOfRows() {
        passesWhole(Integer.getInteger("keys", 2_000_000), 6);
    }

    /** The jar is killed while the transaction is coming in, and gets it again from its start. Each row has a note of so many digests. */
    private static void passesWhole(int rows, int digests) {
        try (Db source = Servers.newSource();
                Db views = Servers.newDatabase();
                Jar jar = start(source, views)) {
            awaitRight(source, views);
            source.execute("INSERT INTO orders SELECT g, date '2026-01-01' + g % 9, g % 100, repeat(md5(g::text), "
                    + digests + ") FROM generate_series(2, " + rows + ") g");
            Wait.until(
                    "some of it is stored",
                    () -> views.number("SELECT count(*) FROM freshet.spill WHERE turn IS NULL") > 0);
            jar.kill();
            jar.start();
            Wait.patiently(Duration.ofMinutes(10))
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> {
                        assertThat(jar.isAlive()).as(jar.log()).isTrue();
                        assertThat(views.number("SELECT count(*) FROM orders")).isIn(1L, (long) rows);
                        return views.number("SELECT count(*) FROM views.revenue") > 1;
                    });
            awaitRight(source, views);
            assertThat(jar.log().lines().filter(line -> line.contains("Loading")))
                    .hasSize(1);
            dropSlot(jar, source);
        }
    }

    private static Jar start(Db source, Db views) {
        Service.own(views);
        source.execute("GRANT CREATE ON SCHEMA public TO PUBLIC");
        Connected.becomeOwner(source);
        Jar jar = jar(
                Folders.read(Path.of("docs/guides/postgres.md")),
                Map.of("$SOURCE", sourceAddress(source), "$VIEWS", viewsAddress(views)));
        source.execute(
                "CREATE TABLE orders (id int PRIMARY KEY, day date, amount numeric, note text); INSERT INTO orders VALUES (1, '2026-01-05', 10)");
        return jar.start();
    }

    /** With the settings that initdb writes, but for its address. */
    private static Postgres stockServer() {
        return new Postgres(Stream.of(
                        "wal_level",
                        "max_replication_slots",
                        "max_wal_senders",
                        "max_wal_size",
                        "max_locks_per_transaction",
                        "max_connections",
                        "synchronous_commit")
                .collect(Collectors.toMap(Function.identity(), setting -> Postgres.FROM_FILES)));
    }

    /** The first command in the text that starts the jar. */
    private static String command(String text) {
        return Pattern.compile("(?s)java -jar freshet.jar.*?[^\\\\]\n")
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group();
    }

    /** With that command's arguments, each of which has a line of its own. */
    private static Jar jar(String text, Map<String, String> variables) {
        String command = command(text).replaceAll("['\"]", "");
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            command = command.replace(variable.getKey(), variable.getValue());
        }
        return onLoopback(Stream.of(command.replace("java -jar freshet.jar", "").split("\\\\\n", -1))
                .map(String::strip)
                .toList());
    }

    private static Jar onLoopback(List<String> arguments) {
        return new Jar(
                port -> Stream.concat(
                                arguments.stream(), Stream.of("--server.address=127.0.0.1", "--server.port=" + port))
                        .toList(),
                Map.of("FRESHET_SECURITY_ADMINPASSWORD", Api.ADMIN_PASSWORD));
    }

    private static String sourceAddress(Db source) {
        return address(source, "owner:" + Connected.PASSWORD);
    }

    private static String viewsAddress(Db views) {
        return address(views, "service:database-secret");
    }

    private static String address(Db db, String role) {
        return db.url().replaceFirst("\\?.*", "").replace("jdbc:postgresql://", "postgresql://" + role + "@");
    }

    private static void awaitRight(Db source, Db views) {
        Wait.asserted(() -> assertThat(views.rows("TABLE views.revenue")).isEqualTo(source.rows(ROWS)));
    }

    private static void dropSlot(Jar jar, Db source) {
        jar.kill();
        Wait.asserted(() -> source.execute("SELECT pg_drop_replication_slot('freshet_shop')"));
    }
}
