package dev.freshet.benchmark;

import dev.freshet.queries.Tpch;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** The 22 TPC-H queries at scale factor 0.1, after a change of 1% to every table. REFRESH reads the mirrors, with their indexes. */
record TpchViews(Bench bench) {
    private static final int ROUNDS = 3;

    private record Measured(String view, String query, Timings delta, Timings refresh) {}

    void run() {
        bench.report.progress("Loading TPC-H");
        Tpch tpch = new Tpch("tpch", 0.1, bench::send);
        bench.published();
        bench.report.progress("Building the TPC-H views");
        List<Measured> views = IntStream.rangeClosed(1, 22)
                .mapToObj(number -> new Measured(
                        "q" + number, Tpch.query(number).replace("shop.", "tpch."), new Timings(), new Timings()))
                .toList();
        bench.settle();
        views.forEach(each -> {
            bench.api.define(each.view(), each.query(), Bench.MANUAL);
            bench.refresh(each.view(), "{}");
        });
        views.forEach(each -> bench.db.execute(
                "CREATE MATERIALIZED VIEW %s AS %s WITH NO DATA".formatted(each.view(), each.query())));
        bench.settle();
        for (int round = 1; round <= ROUNDS; round++) {
            bench.report.progress("TPC-H, round %d of %d".formatted(round, ROUNDS));
            tpch.change(0.01, 0);
            bench.published();
            for (Measured each : views) {
                each.delta().add(bench.refresh(each.view(), "{}"));
                each.refresh().add(Timings.millis(() -> bench.db.execute("REFRESH MATERIALIZED VIEW " + each.view())));
                bench.check("views." + each.view(), bench.digest("TABLE " + each.view()));
            }
        }
        bench.report.table(
                "TPC-H at scale factor 0.1 with a change of 1%, in ms", "Query", "Freshet", "REFRESH", "Lead");
        ToDoubleFunction<Measured> lead =
                each -> each.refresh().median() / each.delta().median();
        views.forEach(each ->
                bench.report.row(each.view(), each.delta(), each.refresh(), Report.ratio(lead.applyAsDouble(each))));
        bench.report.text("Geometric mean: "
                + Report.ratio(Timings.geometricMean(views.stream().mapToDouble(lead))));
    }
}
