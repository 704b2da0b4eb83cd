package dev.freshet.packaged;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Ports;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Reader;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The jar's way in and its way out: {@code check}, an adoption under kills, and {@code uninstall}. */
class AdoptToUninstallIT {
    private static final String SHOP = """
            CREATE SCHEMA shop; CREATE TABLE shop.orders (id int PRIMARY KEY, customer int, v int); CREATE TABLE shop.customers (id int PRIMARY KEY, name text);
            INSERT INTO shop.customers VALUES (1, 'Ann'), (2, 'Bo'); INSERT INTO shop.orders VALUES (1, 1, 10), (2, 2, 20);
            CREATE MATERIALIZED VIEW shop.totals AS SELECT name, sum(v) FROM shop.orders JOIN shop.customers c ON c.id = customer GROUP BY name;
            CREATE UNIQUE INDEX ON shop.totals (name); COMMENT ON MATERIALIZED VIEW shop.totals IS 'By customer'; GRANT SELECT ON shop.totals TO PUBLIC;
            CREATE VIEW shop.names AS SELECT name FROM shop.totals;
            CREATE MATERIALIZED VIEW shop.grand AS SELECT sum(sum) FROM shop.totals;
            CREATE MATERIALIZED VIEW shop.lucky AS SELECT random();
            CREATE FUNCTION shop.how_many() RETURNS bigint STABLE RETURN (SELECT count(*) FROM shop.orders);
            CREATE MATERIALIZED VIEW shop.counted AS SELECT shop.how_many()""";

    private final Db db = Servers.newDatabase();

    @Test
    @SuppressWarnings("try")
    void afterAnAdoptionUnderKillsNothingIsLeft() {
        try (Connected source = new Connected(null, null)) {
            Service.own(db);
            db.execute("SET ROLE service; " + SHOP + "; RESET ROLE");
            source.execute("""
                    CREATE TYPE shop.mood AS ENUM ('glad'); CREATE TABLE shop.t (id int PRIMARY KEY, mood shop.mood, name citext COLLATE "de-x-icu");
                    INSERT INTO shop.t VALUES (1, 'glad', 'Kim'); CREATE FUNCTION shop.label(shop.t) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1.name::text'""");
            String before = dump(db);
            String sourceBefore = dump(source.db);
            String[] options = {
                "--freshet.sources.far.slot=" + source.name,
                "--freshet.sources.far.database.url=" + source.url(),
                "--freshet.sources.far.database.username=owner",
                "--freshet.sources.far.database.password=" + Connected.PASSWORD
            };

            check();
            assertThat(dump(db)).isEqualTo(before);

            try (Jar jar = new Jar(db, Servers.kafka().address(), options).start();
                    Reader reader = new Reader(db, "REPEATABLE READ", "TABLE shop.names")) {
                adoptUnderKills(jar);
                jar.api.post("adoptions/shop.grand", "{}");
                jar.api.define(
                        "mine",
                        source.own(
                                "SELECT count(*), max(shop.label(t)) COLLATE \"C\" AS top FROM shop.t WHERE mood = 'glad'"),
                        "{table: 'public.mine', key: 'count', allowInexact: true}");
                jar.api.refreshed("mine", "{upTo: 'now'}");
                assertThat(uninstall(options, "--confirm=" + name()).errors()).contains("Stop all of its replicas");
                jar.stop();

                Programs.Result listed = uninstall(options, "--confirm=another");
                assertThat(listed.status()).isEqualTo(1);
                assertThat(listed.output())
                        .contains(
                                "the adopted view shop.totals",
                                "the triggers on shop.orders",
                                "the replication slot " + source.name,
                                "the mirrors " + source.own("shop.t"),
                                "the extension citext");
                assertThat(uninstall(options, "--confirm=" + name()).ok()).contains("Freshet has been removed");
            }

            assertThat(db.rows("TABLE public.mine")).containsExactly("(1,Kim)");
            assertThat(dump(db).toLowerCase(Locale.ROOT)).doesNotContain("freshet");
            db.execute("DROP TABLE public.mine");
            assertThat(dump(db)).isEqualTo(before);
            assertThat(dump(source.db)).isEqualTo(sourceBefore);
            assertThat(source.db.column("SELECT slot_name FROM pg_replication_slots"))
                    .doesNotContain(source.name);
        }
    }

    private void check() {
        String url = db.url().replaceFirst("jdbc:postgresql://(.*)\\?.*", "postgresql://service:database-secret@$1");
        assertThat(Jar.command(List.of("check", url)).ok()).isEqualTo("""
                shop.counted: would be recomputed
                  The query has no delta, because of the function shop.how_many(), which reads shop.orders.

                shop.grand: would be refreshed incrementally
                  Adopt first: shop.totals
                  Tables that would get triggers: shop.customers, shop.orders
                  An index that would help: CREATE INDEX ON "shop"."orders" ("customer")

                shop.lucky: would be refused
                  The function random is volatile, so the query has no one right result.

                shop.totals: would be refreshed incrementally
                  Tables that would get triggers: shop.customers, shop.orders
                  An index that would help: CREATE INDEX ON "shop"."orders" ("customer")

                Materialized views: 4. Of those, 2 would be kept incrementally, 1 recomputed and 1 refused. Nothing was changed.
                """);
    }

    /** The first kill comes between the two transactions of an adoption, and the second within the swap. */
    private void adoptUnderKills(Jar jar) {
        try (Db old = db.another();
                Db holder = db.another()) {
            old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
            CompletableFuture<?> request =
                    CompletableFuture.runAsync(() -> jar.api.post("adoptions/shop.totals", "{}"));
            Wait.until(
                    "the next table is filled",
                    () -> db.number("SELECT count(*) FROM pg_tables WHERE schemaname ~ '^freshet_next_\\d+$'") == 1);
            jar.kill();
            assertThatThrownBy(request::join).hasRootCauseInstanceOf(IOException.class);
            assertThat(kind()).isEqualTo("m");

            db.execute("UPDATE shop.orders SET v = v + 1");
            holder.execute("BEGIN; TABLE shop.totals");
            old.execute("COMMIT");
            jar.start();
            Wait.until(
                    "the swap waits for its lock",
                    () -> db.number(
                                    "SELECT count(*) FROM pg_locks WHERE NOT granted AND mode = 'AccessExclusiveLock' AND relation = 'shop.totals'::regclass")
                            > 0);
            jar.kill();
            holder.execute("COMMIT");
            assertThat(db.rows("TABLE shop.totals")).containsExactly("(Ann,10)", "(Bo,20)");
        }
        jar.start();
        Wait.until("the adoption has ended by itself", () -> kind().equals("r"));
        assertThat(db.rows("TABLE shop.totals")).containsExactly("(Ann,11)", "(Bo,21)");
    }

    private Programs.Result uninstall(String[] options, String confirmation) {
        return Jar.command(Stream.concat(
                        Stream.of("uninstall", confirmation),
                        Service.arguments(db, Servers.kafka().address(), Ports.free(), options).stream())
                .toList());
    }

    private String kind() {
        return db.text("SELECT relkind FROM pg_class WHERE oid = 'shop.totals'::regclass");
    }

    private String name() {
        return db.text("SELECT current_database()");
    }

    /** Without the lines in which pg_dump puts a random key. */
    private static String dump(Db of) {
        return Programs.run(Programs.find("pg_dump"), "--schema-only", of.url().substring("jdbc:".length()))
                .ok()
                .replaceAll("(?m)^\\\\(un)?restrict .*", "");
    }
}
