package dev.freshet.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Ticdc;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The first release, built from git history, and then this one on the same database and topics. */
@Tag("long")
class UpgradeIT {
    static final String TOPICS_OF_FIXTURE = "released-topics";
    private static final String COMMIT = "753e51d821587ddab2c33431b3b3e5e42c7084d5";
    private static final Path CHECKOUT = Path.of("target", "releases", COMMIT);
    private static final Path RELEASED = CHECKOUT.resolve("target/freshet.jar");

    @BeforeAll
    static void buildTheRelease() {
        if (!Files.exists(RELEASED)) {
            Programs.run(
                            "sh",
                            "-c",
                            "mkdir -p $0 && git archive $1 | tar -xC $0 && cd $0 && ./mvnw -B -q -Dmaven.test.skip -Dspotless.check.skip package",
                            CHECKOUT.toString(),
                            COMMIT)
                    .ok();
        }
    }

    /** It also leaves the killed release's database and records in {@code target/fixture}. */
    @Test
    void afterAKill() {
        try (Db db = Servers.newDatabase()) {
            MidFlight flight = new MidFlight(db, TOPICS_OF_FIXTURE);
            try (Jar released = jar(db, flight).from(RELEASED).start();
                    Db holder = flight.enter(released.api)) {
                released.kill();
                holder.execute("ROLLBACK");
            }
            Folders.write(Path.of("target/fixture/database.sql"), dump(db));
            Folders.write(Path.of("target/fixture/records.txt"), String.join("\n", flight.sent) + "\n");
            try (Jar next = jar(db, flight).start()) {
                flight.goOn(next.api);
            }
        }
    }

    @Test
    void inARolloutTheOldReplicaWritesNothingOnceTheNewOneHasStarted() {
        try (Db db = Servers.newDatabase()) {
            MidFlight flight = new MidFlight(db, Servers.name("rollout"));
            try (Jar released = jar(db, flight).from(RELEASED).start();
                    Db holder = flight.enter(released.api)) {
                try (Jar next = jar(db, flight).start()) {
                    holder.execute("ROLLBACK");
                    Wait.asserted(() -> Expected.within(next.api.get("views/queued"), "{state: 'FRESH'}"));
                    next.stop();
                }
                String before = rows(db);
                flight.send("tidb", Ticdc.watermark(25));
                Map.of(
                                "refreshes/by_day", "{method: 'COMPLETE'}",
                                "views/another", "{query: 'SELECT 1 AS n'}",
                                "barriers/joined", "{}",
                                "schedules/joined", "{paused: true}",
                                "sources/halted", "{action: 'skip'}",
                                "sources/plain", "{action: 'reset', confirm: 'plain'}")
                        .forEach((route, body) -> assertThat(
                                        released.api.call("POST", route, body).status())
                                .as(route)
                                .isGreaterThanOrEqualTo(500));
                assertThat(released.api.call("DELETE", "views/on_top", null).status())
                        .isGreaterThanOrEqualTo(500);
                Wait.asserted(() -> assertThat(released.log())
                        .contains("tidb could not store", "tidying failed", "scheduler failed"));
                assertThat(rows(db)).isEqualTo(before);
            }
            try (Jar next = jar(db, flight).start()) {
                flight.goOn(next.api);
            }
        }
    }

    private static Jar jar(Db db, MidFlight flight) {
        return new Jar(db, Servers.kafka().address(), flight.arguments());
    }

    /** A sequence moves also in a transaction that is rolled back. */
    private static String rows(Db db) {
        return dump(db).replaceAll("(?m)^SELECT pg_catalog.setval.*", "");
    }

    /** As statements that the driver can run on any version of PostgreSQL. */
    private static String dump(Db db) {
        return Programs.run(
                        Programs.find("pg_dump"),
                        "--inserts",
                        "--no-owner",
                        db.url().substring("jdbc:".length()))
                .ok()
                .replaceAll("(?m)^(--.*|\\\\(un)?restrict .*|SET transaction_timeout.*|)\\n", "");
    }
}
