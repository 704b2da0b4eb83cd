package dev.freshet.benchmark;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Three copies of each view take the same change: by the delta, by recomputing, and as AUTO chooses. */
record AutoChoice(Bench bench, Orders orders) {
    private static final List<Double> SHARES = List.of(0.01, 0.1, 0.25, 0.5, 1.0);
    private static final int ROUNDS = 3;
    private static final List<String> METHODS = List.of("incremental", "complete", "auto");

    void run() {
        for (Workload view : Workload.values()) {
            for (String method : METHODS) {
                bench.api.define(
                        view.named(method), view.query(orders.mirror), Bench.MANUAL.replace("INCREMENTAL", method));
                bench.refresh(view.named(method), "{}");
            }
        }
        bench.report.table(
                "AUTO on %,d orders, in ms".formatted(orders.size),
                "View",
                "Change",
                "Delta",
                "Recompute",
                "AUTO",
                "It chose",
                "Against the better");
        for (double share : SHARES) {
            Map<String, Timings> times = new HashMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                orders.apply(orders.next((int) (share * orders.size)));
                bench.db.execute("VACUUM");
                for (Workload view : Workload.values()) {
                    String expected = bench.digest(view.query(orders.source));
                    for (String method : METHODS) {
                        times.computeIfAbsent(view.named(method), same -> new Timings())
                                .add(bench.refresh(view.named(method), "{}"));
                        bench.check("views." + view.named(method), expected);
                    }
                }
            }
            for (Workload view : Workload.values()) {
                List<Double> medians = METHODS.stream()
                        .map(method -> times.get(view.named(method)).median())
                        .toList();
                boolean recomputed = bench.api
                        .get("views/" + view.named("auto"))
                        .path("lastTask")
                        .toString()
                        .contains("DELTA_TOO_LARGE");
                bench.report.row(
                        view.title,
                        Report.percent(share),
                        medians.get(0),
                        medians.get(1),
                        medians.get(2),
                        recomputed ? "recompute" : "delta",
                        Report.ratio(medians.get(2) / Math.min(medians.get(0), medians.get(1))));
            }
        }
    }
}
