package dev.freshet.benchmark;

import dev.freshet.rig.Api;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The three views over tables in place: their refresh and the triggers' time against {@code REFRESH}, and the space that they take. */
final class InPlaceRefresh {
    private static final List<Integer> ROUNDS = List.of(5, 7, 5, 2);
    private static final int WARM_UP = 200;
    private static final String TWIN = "twin";

    private record Storage(String when, double tables, double hidden, double logs) {}

    private final BenchDatabase bench;
    private final Api api;
    private final OrderTables orders;
    private final List<Storage> storage = new ArrayList<>();

    InPlaceRefresh(BenchDatabase bench, Api api, OrderTables orders) {
        this.bench = bench;
        this.api = api;
        this.orders = orders;
    }

    void run() {
        build();
        bench.report.table(
                "Refresh of %,d orders in place, in ms: median (least–greatest)".formatted(orders.size),
                "View",
                "Change",
                "The writes alone",
                "The triggers add",
                "Freshet",
                "REFRESH",
                "REFRESH against Freshet and the triggers");
        for (double share : Comparison.SHARES) {
            compare(share, ROUNDS.get(Comparison.SHARES.indexOf(share)));
            storage.add(storage("After changes of " + Report.percent(share)));
        }
        reportStorage();
        for (Workload view : Workload.values()) {
            api.drop(view.named(orders.source));
            bench.db.execute("DROP MATERIALIZED VIEW " + view.named(TWIN + ".refreshed"));
        }
        bench.db.execute("DROP SCHEMA %s, %s CASCADE".formatted(orders.source, TWIN));
    }

    /** The twin has the same rows and no triggers. */
    private void build() {
        orders.copyTo(TWIN);
        InPlace.own(bench.db, orders.source);
        for (Workload view : Workload.values()) {
            bench.report.progress("Building in place: " + view.title);
            api.define(view.named(orders.source), view.query(orders.source), Bench.MANUAL);
        }
        for (Workload view : Workload.values()) {
            refresh(view);
            bench.db.execute("CREATE MATERIALIZED VIEW %1$s AS %2$s; CREATE UNIQUE INDEX ON %1$s (%3$s)"
                    .formatted(view.named(TWIN + ".refreshed"), view.query(TWIN), view.key));
        }
        bench.report.progress("Warming up");
        for (int round = 0; round < WARM_UP; round++) {
            if (round % 10 == 0) {
                orders.stage(orders.next(300));
                orders.write(TWIN);
                orders.write(orders.source);
            }
            Stream.of(Workload.values()).forEach(this::refresh);
        }
        bench.settle();
    }

    private void compare(double share, int rounds) {
        Timings bare = new Timings();
        Timings triggers = new Timings();
        Map<Workload, Timings> refreshes = new EnumMap<>(Workload.class);
        for (int round = 0; round < rounds; round++) {
            orders.stage(orders.next((int) (share * orders.size)));
            // Whichever goes first warms the staged rows for the other, so they take turns.
            Map<String, Double> millis = new HashMap<>();
            (round % 2 == 0 ? List.of(TWIN, orders.source) : List.of(orders.source, TWIN))
                    .forEach(schema -> millis.put(schema, orders.write(schema)));
            bare.add(millis.get(TWIN));
            triggers.add(millis.get(orders.source) - millis.get(TWIN));
            for (Workload view : Workload.values()) {
                refreshes.computeIfAbsent(view, same -> new Timings()).add(refresh(view));
            }
        }
        refreshes.forEach((view, own) -> {
            String refreshed = view.named(TWIN + ".refreshed");
            double whole = Timings.millis(() -> bench.db.execute("REFRESH MATERIALIZED VIEW " + refreshed));
            bench.check("views." + view.named(orders.source), bench.digest("TABLE " + refreshed));
            bench.report.row(
                    view.title,
                    Report.percent(share),
                    bare,
                    triggers,
                    own,
                    whole,
                    Report.ratio(whole / (own.median() + Math.max(0, triggers.median()))));
        });
    }

    private double refresh(Workload view) {
        return Timings.millis(() -> api.refreshed(view.named(orders.source), "{}"));
    }

    /** All that the service stores beside the views' own tables is either a log or counted as hidden. */
    private Storage storage(String when) {
        String data = "relnamespace = 'freshet_data'::regnamespace AND ";
        return new Storage(
                when,
                bench.megabytes("relnamespace = '%s'::regnamespace AND relname IN ('orders', 'customers')"
                        .formatted(orders.source)),
                bench.megabytes(data + "NOT starts_with(relname, 'log_')"),
                bench.megabytes(data + "starts_with(relname, 'log_')"));
    }

    private void reportStorage() {
        bench.report.table(
                "Storage in place, in MB with indexes",
                "When",
                "The tables",
                "Hidden tables",
                "Logs",
                "Share of the tables' size");
        storage.forEach(each -> bench.report.row(
                each.when(),
                each.tables(),
                each.hidden(),
                each.logs(),
                Report.ratio((each.hidden() + each.logs()) / each.tables())));
        for (Workload view : Workload.values()) {
            api.get("plans/" + view.named(orders.source))
                    .path("wantedIndexes")
                    .forEach(index -> bench.report.text(
                            "%s keeps a hidden copy for lack of `%s`.".formatted(view.title, index.asString())));
        }
    }
}
