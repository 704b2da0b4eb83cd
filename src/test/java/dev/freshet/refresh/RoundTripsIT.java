package dev.freshet.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Proxy;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Counts the round trips to the views' database, at a proxy. What runs in the background only adds to a count, so the least of several tells. */
class RoundTripsIT {
    private static final int ROUNDS = 20;
    private static final String QUERY = "SELECT k, sum(v) AS total FROM %s.t GROUP BY k";
    private static final String TABLE =
            "CREATE TABLE %1$s.t (id int PRIMARY KEY, k int, v int); INSERT INTO %1$s.t VALUES (1, 1, 0)";

    private static Db db;
    private static Proxy proxy;
    private static Service service;

    @BeforeAll
    static void startBehindAProxy() {
        db = Servers.newDatabase();
        proxy = new Proxy(db.url());
        service = new Service(db, "--spring.datasource.url=" + proxy.url());
        db.execute(
                "CREATE SCHEMA own AUTHORIZATION service; SET ROLE service;" + TABLE.formatted("own") + "; RESET ROLE");
    }

    @AfterAll
    static void stop() throws IOException {
        service.close();
        proxy.close();
        db.close();
    }

    @AfterEach
    void dropViews() {
        service.dropViews();
    }

    @Test
    void aTaskInPlaceTakesAFew() {
        assertThat(leastFromARowToItsView(db, "own")).isBetween(3L, 10L);
    }

    @Test
    void aRowFromASlotPassesTheSpillAndTakesAtMost25() {
        try (Connected source = new Connected(service, null)) {
            source.execute(TABLE.formatted("shop"));
            source.start(false, "", "").sync("shop.t");
            db.execute("""
                    CREATE TABLE public.spilled (n int); GRANT ALL ON public.spilled TO service;
                    CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.spilled VALUES (1); RETURN NULL; END';
                    CREATE TRIGGER note AFTER INSERT ON freshet.spill FOR EACH ROW EXECUTE FUNCTION public.note()""");
            assertThat(leastFromARowToItsView(source.db, source.name)).isBetween(3L, 25L);
            assertThat(db.number("SELECT count(*) FROM public.spilled"))
                    .as("events that were spilled")
                    .isLessThan(ROUNDS / 2);
        }
    }

    @Test
    void anIdleSecondTakesAtMostADozenHoweverManyViewsThereAre() {
        IntStream.range(0, Integer.getInteger("views", 20))
                .forEach(number -> service.api.define("idle_" + number, QUERY.formatted("own"), "{}"));
        Wait.until(
                "all are built", () -> db.number("SELECT count(*) FROM freshet.baseline WHERE meaning IS NULL") == 0);
        // The metrics are read once in this time.
        int seconds = 5;
        Deque<Long> counts = new ArrayDeque<>();
        Wait.until("five seconds have had few round trips", () -> {
            Signal.sleep(Duration.ofSeconds(1));
            counts.add(proxy.roundTrips());
            long trips = counts.size() > seconds ? counts.getLast() - counts.removeFirst() : Long.MAX_VALUE;
            System.out.println("Round trips in five idle seconds: " + trips);
            return trips <= 12L * seconds;
        });
    }

    private static long leastFromARowToItsView(Db source, String schema) {
        service.api.define("counted", QUERY.formatted(schema), "{}");
        service.api.refreshed("counted", "{}");
        long least = Long.MAX_VALUE;
        for (int round = 1; round <= ROUNDS; round++) {
            long value = source.number("SELECT v + 1 FROM " + schema + ".t");
            long before = proxy.roundTrips();
            source.execute("UPDATE " + schema + ".t SET v = " + value);
            Wait.until("the view has the row", () -> db.number("SELECT total FROM views.counted") == value);
            least = Math.min(least, proxy.roundTrips() - before);
        }
        System.out.println("Round trips from a row of " + schema + " to its view: " + least);
        return least;
    }
}
