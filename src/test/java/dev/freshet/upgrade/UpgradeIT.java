package dev.freshet.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.Migrations;
import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Ticdc;
import dev.freshet.rig.Wait;
import dev.freshet.scenario.Expected;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each release, built from git history, and then this one on the same database, topics and slot. */
@Tag("long")
class UpgradeIT {
    /** It also writes the killed release's fixture, under {@code target/fixture}. */
    @ParameterizedTest
    @EnumSource
    void afterAKill(Release release) {
        try (Db db = Servers.newDatabase();
                MidFlight flight = new MidFlight(release, db, Servers.name("killed-topics"))) {
            try (Jar released = jar(db, flight).from(release.jar()).start()) {
                flight.enter(released.api);
            }
            flight.letGo();
            flight.write(Path.of("target/fixture", release.fixture("")));
            try (Jar next = jar(db, flight).start()) {
                flight.goOn(next.api);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void inARolloutAReplicaOfAnOlderSchemaWritesNothingOnceTheNewOneHasStarted(Release release) {
        boolean older = release.schemaVersion < Migrations.SCHEMA_VERSION;
        try (Db db = Servers.newDatabase();
                MidFlight flight = new MidFlight(release, db, Servers.name("rollout"))) {
            try (Jar released = jar(db, flight).from(release.jar()).start()) {
                flight.enter(released.api);
                try (Jar next = jar(db, flight).start()) {
                    flight.letGo();
                    Wait.asserted(() -> Expected.within(next.api.get("views/queued"), "{state: 'FRESH'}"));
                    next.stop();
                }
                if (older) {
                    writesNothing(released, db, flight);
                }
            }
            try (Jar next = jar(db, flight).start()) {
                flight.goOn(next.api, older ? "FAILED" : "SUCCESS");
            }
        }
    }

    private static void writesNothing(Jar released, Db db, MidFlight flight) {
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
        assertThat(released.api.call("DELETE", "views/on_top", null).status()).isGreaterThanOrEqualTo(500);
        Wait.asserted(() ->
                assertThat(released.log()).contains("tidb could not store", "tidying failed", "scheduler failed"));
        assertThat(rows(db)).isEqualTo(before);
    }

    private static Jar jar(Db db, MidFlight flight) {
        return new Jar(db, Servers.kafka().address(), flight.arguments());
    }

    /** A sequence moves also in a transaction that is rolled back. */
    private static String rows(Db db) {
        return Dumps.of(db).replaceAll("(?m)^SELECT pg_catalog.setval.*", "");
    }
}
