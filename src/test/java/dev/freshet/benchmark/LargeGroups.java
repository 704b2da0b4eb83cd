package dev.freshet.benchmark;

import java.util.List;

/** The queries that dashboards are made of, over twelve months of orders: a dozen groups, each large. */
record LargeGroups(Bench bench, Orders orders) {
    private static final int ROUNDS = 5;
    private static final int CHANGES = 12;

    private record Measured(String title, String query, Timings delta, Timings refresh) {
        Measured(String title, String query) {
            this(title, query, new Timings(), new Timings());
        }
    }

    void run() {
        String rows = "(SELECT *, extract(month FROM dt)::int AS month FROM " + orders.mirror + ".orders) o";
        List<Measured> views = List.of(
                new Measured(
                        "`count(DISTINCT)` beside `sum`",
                        "SELECT month, sum(amount), count(DISTINCT customer_id) FROM " + rows + " GROUP BY 1"),
                new Measured(
                        "`stddev`, and `avg` of a float",
                        "SELECT month, stddev(amount), avg(amount::float8)::real FROM " + rows + " GROUP BY 1"),
                new Measured("`min` and `max`", "SELECT month, min(amount), max(amount) FROM " + rows + " GROUP BY 1"),
                new Measured(
                        "Top 3 by `row_number`",
                        "SELECT month, id FROM (SELECT *, row_number() OVER (PARTITION BY month ORDER BY amount DESC, id) AS n FROM "
                                + rows + ") t WHERE n <= 3"),
                new Measured("`lag`", "SELECT id, lag(amount) OVER (PARTITION BY month ORDER BY id) FROM " + rows));
        bench.report.table(
                "%d changes to %,d orders in twelve groups, in ms".formatted(CHANGES, orders.size),
                "View",
                "Freshet",
                "REFRESH",
                "Lead");
        for (Measured each : views) {
            bench.api.define("grouped", each.query(), Bench.MANUAL);
            bench.refresh("grouped", "{}");
            bench.db.execute("CREATE MATERIALIZED VIEW grouped AS " + each.query() + " WITH NO DATA");
            for (int round = 0; round < ROUNDS; round++) {
                orders.apply(orders.next(CHANGES));
                each.delta().add(bench.refresh("grouped", "{}"));
                each.refresh().add(Timings.millis(() -> bench.db.execute("REFRESH MATERIALIZED VIEW grouped")));
                bench.check("views.grouped", bench.digest("TABLE grouped"));
            }
            bench.db.execute("DROP MATERIALIZED VIEW grouped");
            bench.dropViews();
            bench.report.row(
                    each.title(),
                    each.delta(),
                    each.refresh(),
                    Report.ratio(each.refresh().median() / each.delta().median()));
        }
    }
}
