package dev.freshet.benchmark;

import dev.freshet.rig.Oracle;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/** Totals by kind over the last 24 hours, of one day's events and of ten days'. Each round is a view of its own, so that one real minute serves them all. */
record SlidingWindow(Bench bench, int daily) {
    private static final int ROUNDS = 7;
    private static final int WARM_UP = 300;
    private static final String QUERY =
            "SELECT kind, count(*) AS n, sum(amount) AS amount FROM %s WHERE ts > now() - interval '24 hours' GROUP BY kind";

    void run() {
        bench.report.table(
                "A 24-hour roll-up, moved on by a minute, in ms",
                "Events",
                "Freshet",
                "Of that, the delta",
                "REFRESH",
                "Lead");
        measure(1);
        measure(10);
    }

    private void measure(int days) {
        String table = "sliding.events" + days;
        String query = QUERY.formatted(table);
        bench.db.execute("""
                CREATE UNLOGGED TABLE public.events AS SELECT id, 'kind ' || id %% 20 AS kind, (id %% 9999 / 100.0)::numeric(12,2) AS amount,
                    now() - interval '%d days' + id * interval '1 day' / %d AS ts
                FROM generate_series(1::bigint, %1$d * %2$d) id;
                ALTER TABLE public.events ADD PRIMARY KEY (id)""".formatted(days, daily));
        bench.load(Bench.SOURCE, table, "public.events");
        bench.db.execute("DROP TABLE public.events");
        List<String> views =
                IntStream.range(0, ROUNDS).mapToObj(round -> "sliding" + round).toList();
        for (String view : views) {
            bench.api.define(view, query, Bench.MANUAL);
            bench.refresh(view, "{}");
        }
        bench.settle();
        IntStream.range(0, WARM_UP).forEach(task -> bench.refresh(views.get(task % ROUNDS), "{}"));
        Signal.sleep(Duration.ofMinutes(1));
        Timings delta = new Timings();
        views.forEach(view -> delta.add(bench.refresh(view, "{}")));
        Timings step = new Timings();
        views.forEach(view -> step.add(
                bench.api.get("views/" + view).at("/lastTask/steps/0/millis").asDouble()));
        Timings refresh = new Timings();
        bench.db.execute("CREATE MATERIALIZED VIEW sliding AS " + query + " WITH NO DATA");
        for (String view : views) {
            refresh.add(Timings.millis(() -> bench.db.execute("REFRESH MATERIALIZED VIEW sliding")));
            bench.check(
                    "views." + view,
                    bench.digest(Oracle.at(
                            query,
                            Instant.parse(bench.api
                                    .get("views/" + view)
                                    .path("instant")
                                    .asString()))));
        }
        bench.db.execute("DROP MATERIALIZED VIEW sliding");
        bench.dropViews();
        bench.report.row(
                "%,d".formatted((long) days * daily),
                delta,
                step,
                refresh,
                Report.ratio(refresh.median() / delta.median()));
    }
}
