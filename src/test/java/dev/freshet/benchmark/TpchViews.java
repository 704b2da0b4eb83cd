package dev.freshet.benchmark;

import dev.freshet.queries.Tpch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The 22 TPC-H queries, after orders have come and gone with their items, and after a change of 1% to every table.
 * REFRESH reads the mirrors, with their indexes.
 */
record TpchViews(Bench bench, String schema, double scale) {
    private static final int ROUNDS = 3;

    void run() {
        bench.report.progress("Loading TPC-H");
        Tpch tpch = new Tpch(schema, scale, false, bench::send);
        bench.published();
        tpch.export(this::load);
        bench.settle();
        bench.report.progress("Building the TPC-H views");
        List<String> views =
                IntStream.rangeClosed(1, 22).mapToObj(number -> "q" + number).toList();
        for (String view : views) {
            String query = Tpch.query(views.indexOf(view) + 1).replace("shop.", schema + ".");
            bench.api.define(view, query, Bench.MANUAL);
            bench.refresh(view, "{}");
            bench.db.execute("CREATE MATERIALIZED VIEW %s AS %s WITH NO DATA".formatted(view, query));
        }
        bench.settle();
        // The first turnover has no orders to bring back, and warms the service up.
        measure("when 0.1% of the orders come and 0.1% go", views, 2, "{}", () -> tpch.turnOver(0.001));
        // AUTO learns from the first round.
        measure(
                "with AUTO, after a change of 1% to every table",
                views, 1, "{method: 'AUTO'}", () -> tpch.change(0.01, 0));
        views.forEach(view -> bench.db.execute("DROP MATERIALIZED VIEW " + view));
    }

    private void load(String table, List<String> lines) {
        bench.db.execute("CREATE UNLOGGED TABLE public.export (LIKE %s.%s)".formatted(schema, table));
        for (int first = 0; first < lines.size(); first += 100_000) {
            bench.copy(
                    "public.export FROM STDIN (DELIMITER '|')",
                    lines.subList(first, Math.min(lines.size(), first + 100_000)).stream()
                            .map(line -> line.substring(0, line.length() - 1)));
        }
        bench.load(Bench.SOURCE, schema + "." + table, "public.export");
        bench.db.execute("DROP TABLE public.export");
    }

    private void measure(String title, List<String> views, int unmeasured, String request, Runnable change) {
        Map<String, Timings> times = new HashMap<>();
        for (int round = -unmeasured; round < ROUNDS; round++) {
            bench.report.progress("TPC-H %s, round %d".formatted(title, round + 1));
            change.run();
            bench.published();
            for (String view : views) {
                double millis = bench.refresh(view, request);
                if (round >= 0) {
                    times.computeIfAbsent(view, same -> new Timings()).add(millis);
                }
            }
        }
        bench.report.table(
                "TPC-H at scale factor %s, %s, in ms".formatted(scale, title),
                "Query",
                "Freshet",
                "Its last task",
                "REFRESH",
                "Lead");
        List<Double> leads = new ArrayList<>();
        for (String view : views) {
            double whole = Timings.millis(() -> bench.db.execute("REFRESH MATERIALIZED VIEW " + view));
            bench.check("views." + view, bench.digest("TABLE " + view));
            leads.add(whole / times.get(view).median());
            bench.report.row(
                    view,
                    times.get(view),
                    bench.api.get("views/" + view).at("/lastTask/steps/0/kind").asString(),
                    whole,
                    Report.ratio(whole / times.get(view).median()));
        }
        bench.report.text("The geometric mean of the lead is %s, and the least is %s."
                .formatted(
                        Report.ratio(Timings.geometricMean(leads.stream().mapToDouble(Double::doubleValue))),
                        Report.ratio(Collections.min(leads))));
    }
}
