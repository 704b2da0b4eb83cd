package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A dump by the tables' owner and one by the service's role, each restored on a new server, whose transaction ids are lower. */
class RestoreIT {
    private static final String QUERY = Shape.totals("(TABLE plain UNION ALL TABLE parted) t");

    @TempDir
    static Path folder;

    private static Postgres server;
    private static Application original;
    private static Path byOwner;
    private static Path byService;

    @BeforeAll
    static void dump() {
        try (Db database = Servers.newDatabase();
                Service service = new Service(database)) {
            original = new Application(service);
            original.run("DO $$ BEGIN FOR n IN 1..20000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
            original.run(Shape.PLAIN.create("plain"), Shape.PARTITIONED.create("parted"));
            write(original, 1);
            original.build("v", QUERY);
            write(original, 2);
            byOwner = dump(database, original.name, "--exclude-schema=freshet|freshet_data|views");
            byService = dump(database, "service");
            original.disconnect();
        }
        server = new Postgres(Map.of());
        try (Db admin = new Db(server.url("postgres"))) {
            Service.own(admin);
            admin.execute("CREATE ROLE " + original.name + " ROLE service");
        }
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void theOwnersCopyTakesWritesAndANewServiceClearsWhatTheOldOneLeft() {
        try (Db database = restore(byOwner)) {
            Application copy = original.restoredIn(database);
            assertThat(database.has("views.v")).isFalse();
            assertThat(copy.triggers("parted")).isNotEmpty();
            write(copy, 3);
            copy.run("TRUNCATE parted_low");
            try (Service service = new Service(database)) {
                copy.use(service);
                write(copy, 4);
                copy.build("w", Shape.totals("plain"));
                write(copy, 5);
                copy.assertDelta("w");
                Wait.asserted(() -> assertThat(List.of("parted", "parted_low"))
                        .allMatch(table -> copy.triggers(table).isEmpty()));
            }
            copy.disconnect();
        }
    }

    @Test
    void theServicesCopyTakesWritesAndItsViewsAreRebuiltOnce() {
        try (Db database = restore(byService)) {
            Application copy = original.restoredIn(database);
            write(copy, 3);
            try (Service service = new Service(database)) {
                copy.use(service);
                write(copy, 4);
                copy.assertBarrier("v");
                // The rows of the restored log would now pass for new ones.
                copy.run("DO $$ BEGIN FOR n IN 1..30000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
                write(copy, 5);
                copy.assertDelta("v");
            }
            copy.disconnect();
        }
    }

    private static void write(Application application, int round) {
        application.run(Shape.writes("plain", "plain", round), Shape.writes("parted", "parted_low", round));
    }

    private static Path dump(Db database, String role, String... options) {
        String text = Programs.run(Stream.concat(
                                Stream.of(
                                        Programs.find("pg_dump"),
                                        "--role=" + role,
                                        "--dbname=" + database.url().substring("jdbc:".length())),
                                Stream.of(options))
                        .toArray(String[]::new))
                .ok();
        // A newer pg_dump sets this, which a server before 17 does not know.
        return Folders.write(folder.resolve(role + ".sql"), text.replace("SET transaction_timeout = 0;", ""));
    }

    private static Db restore(Path dump) {
        Db database = Servers.newDatabase(server::url);
        Programs.run(
                        Programs.find("psql"),
                        "--no-psqlrc",
                        "--set=ON_ERROR_STOP=1",
                        "--file=" + dump,
                        database.url().substring("jdbc:".length()))
                .ok();
        return database;
    }
}
