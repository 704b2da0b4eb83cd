package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Broker;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import dev.freshet.scenario.Expected;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The chart's example of two shards and a top tier, as three jars on three databases. Each is killed in turn under load, and Kafka restarts. */
@Tag("long")
class TiersIT {
    private static final String QUERY = """
            SELECT c.region, count(*) AS orders, sum(o.amount) AS revenue, max(o.amount) AS largest
            FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id GROUP BY c.region""";

    @TempDir
    Path folder;

    @Test
    void theTopTierEndsEqualToTheQueryOnTheSource() {
        try (Broker broker = new Broker();
                Db source = Servers.newDatabase()) {
            Connected.becomeOwner(source);
            source.execute("""
                    CREATE SCHEMA shop; CREATE TABLE shop.customers (id int PRIMARY KEY, region text);
                    CREATE TABLE shop.orders (id serial PRIMARY KEY, customer_id int, amount numeric(12,2));
                    INSERT INTO shop.customers SELECT n, 'region ' || n FROM generate_series(0, 99) n""");
            List<Db> databases = Stream.generate(Servers::newDatabase).limit(3).toList();
            List<String> names = List.of("shard-0", "shard-1", "top");
            List<Jar> jars = IntStream.range(0, 3)
                    .mapToObj(at -> new Jar(
                                    databases.get(at),
                                    broker.address(),
                                    "--spring.config.additional-location=" + configuration(names.get(at), source),
                                    "--spring.kafka.consumer.properties.session.timeout.ms=6000",
                                    "--freshet.refresh.abandon-after=3s")
                            .launch())
                    .toList();
            AtomicBoolean writing = new AtomicBoolean(true);
            CompletableFuture<Void> load = CompletableFuture.runAsync(() -> write(source, writing));
            try {
                jars.forEach(Jar::ready);
                Db top = databases.get(2);
                for (int round = 0; round < 2 * jars.size(); round++) {
                    moves(top);
                    jars.get(round % jars.size()).kill();
                    jars.get(round % jars.size()).start();
                }
                broker.stop();
                moves(databases.get(0));
                Wait.asserted(() -> assertThat(jars.get(0)
                                .api
                                .get("views/revenue")
                                .path("topicError")
                                .asString(""))
                        .contains("Kafka"));
                broker.start();
                moves(top);
                writing.set(false);
                load.join();
                Wait.asserted(() -> assertThat(top.rows("TABLE views.revenue"))
                        .hasSizeGreaterThan(50)
                        .isEqualTo(source.rows(QUERY)));
                Expected.within(jars.get(2).api.get("views/revenue"), "{warnings: []}");
                assertThat(databases.get(0).number("SELECT count(*) FROM shop.orders"))
                        .isBetween(1L, source.number("SELECT count(*) * 2 / 3 FROM shop.orders"));
            } finally {
                writing.set(false);
                jars.forEach(Jar::close);
                databases.forEach(Db::close);
                Wait.asserted(
                        () -> source.execute(
                                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()"));
            }
        }
    }

    /** What the chart makes of the example's values, with this test's source in it. */
    private Path configuration(String name, Db source) {
        String map = Programs.run(
                        Programs.find("helm"),
                        "template",
                        "helm/freshet",
                        "--values=helm/freshet/examples/" + name + ".yaml",
                        "--set=logFormat=text",
                        "--show-only=templates/configmap.yaml")
                .ok();
        return Folders.write(
                folder.resolve(name + ".yaml"),
                map.replaceFirst("(?s).*?application.yaml: \\|.?\n", "")
                        .stripTrailing()
                        .stripIndent()
                        .replace(
                                "jdbc:postgresql://source:5432/shop",
                                source.url().replaceFirst("\\?.*", ""))
                        .replace("username: shop", "username: owner")
                        .replaceAll("\\$\\{\\w+}", Connected.PASSWORD));
    }

    private static void moves(Db db) {
        Set<String> seen = new HashSet<>();
        Wait.asserted(() -> {
            seen.add(String.valueOf(db.text("SELECT sum(revenue) FROM views.revenue")));
            assertThat(seen).hasSizeGreaterThan(4);
        });
    }

    /** Light, since more would starve the jar that starts on two cores. A customer is a hundredth of the join. */
    private static void write(Db source, AtomicBoolean writing) {
        Random random = new Random(1);
        while (writing.get()) {
            source.execute("""
                    INSERT INTO shop.orders (customer_id, amount) SELECT (n * 7 + %1$d) %% 100, (n * %1$d) %% 9999 / 100.0 FROM generate_series(1, 10) n;
                    UPDATE shop.orders SET amount = amount + 1, customer_id = %1$d %% 100 WHERE id = lastval() - %1$d %% 200;
                    DELETE FROM shop.orders WHERE id = lastval() - %1$d %% 300;
                    UPDATE shop.customers SET region = 'region ' || %1$d %% 333 WHERE id = %1$d %% 100 AND %1$d < 20000""".formatted(random.nextInt(100_000)).replace("lastval()", "(SELECT lastval())"));
            Signal.sleep(Duration.ofMillis(250));
        }
    }
}
