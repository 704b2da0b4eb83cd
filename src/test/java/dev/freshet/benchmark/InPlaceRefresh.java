package dev.freshet.benchmark;

import dev.freshet.rig.Api;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The three views over tables in place: their refresh and the triggers' time against the rivals, and the space that they take. */
final class InPlaceRefresh {
    private static final String WATCHED = "shop";
    private static final int WARM_UP = 600;
    private static final int FEW = 3;

    private record Storage(String when, double tables, double hidden, double logs) {}

    /** One view's times for one size of change. {@code own} is by the task's own report. */
    private record Times(Timings asked, Timings own, Timings byHand, Timings pgIvm) {}

    private final BenchDatabase bench;
    private final Api api;
    private final OrderTables orders;
    private final Rivals rivals;
    private final List<Storage> storage = new ArrayList<>();
    private final List<Double> againstRefresh = new ArrayList<>();
    private final List<Double> againstPgIvm = new ArrayList<>();

    /** The orders are the twin, which has the same rows and no triggers. */
    InPlaceRefresh(BenchDatabase bench, Api api, OrderTables orders) {
        this.bench = bench;
        this.api = api;
        this.orders = orders;
        this.rivals = new Rivals(bench, orders);
    }

    void run() {
        build();
        bench.report.table(
                "Refresh of %,d orders in place, in ms: median (least–greatest)".formatted(orders.size),
                "View",
                "Changes",
                "The writes alone",
                "The triggers add",
                "Freshet",
                "By its own report",
                "By hand",
                "pg_ivm",
                "REFRESH");
        compare(FEW, 41);
        compare(orders.size / 1000, 9);
        compare(orders.size / 100, 3);
        bench.report.text(
                "Against REFRESH at 0.1%, with the triggers counted, geometric mean: " + mean(againstRefresh));
        if (rivals.hasPgIvm) {
            bench.report.text("Against %s at 0.1%% and 1%%, with the triggers counted, geometric mean: %s"
                    .formatted(rivals.pgIvm(), mean(againstPgIvm)));
        }
        reportStorage();
        Stream.of(Workload.values()).forEach(view -> api.drop(view.named(WATCHED)));
        rivals.drop();
        bench.db.execute("DROP SCHEMA %s, %s CASCADE".formatted(orders.source, WATCHED));
    }

    private void build() {
        orders.copyTo(WATCHED);
        InPlace.own(bench.db, WATCHED);
        Stream.of(Workload.values())
                .forEach(view -> api.define(view.named(WATCHED), view.query(WATCHED), Bench.MANUAL));
        Stream.of(Workload.values()).forEach(view -> api.refreshed(view.named(WATCHED), "{}"));
        bench.settle();
        bench.report.progress("Warming up");
        for (int round = 0; round < WARM_UP; round++) {
            // These cancel out, so that the rivals need not take them.
            bench.db.execute((round % 2 == 0
                            ? "INSERT INTO %1$s.orders SELECT -id, customer_id, dt, status, amount FROM %1$s.orders WHERE id <= 2"
                            : "DELETE FROM %s.orders WHERE id < 0")
                    .formatted(WATCHED));
            Stream.of(Workload.values()).forEach(view -> api.refreshed(view.named(WATCHED), "{}"));
        }
    }

    private void compare(int changes, int rounds) {
        Timings bare = new Timings();
        Timings triggers = new Timings();
        Map<Workload, Times> times = new EnumMap<>(Workload.class);
        for (int round = 0; round < rounds; round++) {
            rivals.stage(orders.next(changes));
            // Whichever goes first warms the staged rows for the other, so they take turns.
            Map<String, Double> millis = new HashMap<>();
            (round % 2 == 0 ? List.of(orders.source, WATCHED) : List.of(WATCHED, orders.source))
                    .forEach(schema -> millis.put(schema, orders.write(schema)));
            bare.add(millis.get(orders.source));
            triggers.add(millis.get(WATCHED) - millis.get(orders.source));
            for (Workload view : Workload.values()) {
                Times own = times.computeIfAbsent(
                        view, same -> new Times(new Timings(), new Timings(), new Timings(), new Timings()));
                own.asked().add(Timings.millis(() -> own.own().add(reported(api.refresh(view.named(WATCHED), "{}")))));
                own.byHand().add(rivals.byHand(view));
                if (rivals.hasPgIvm) {
                    own.pgIvm().add(rivals.writeUnderPgIvm(view) - millis.get(orders.source));
                }
            }
        }
        times.forEach((view, own) -> {
            String expected = bench.digest(view.query(orders.source));
            bench.check("views." + view.named(WATCHED), expected);
            rivals.check(view, rivals.hasPgIvm, expected);
            double whole = rivals.refresh(view, false, expected);
            double counted = own.asked().median() + Math.max(0, triggers.median());
            if (changes == orders.size / 1000) {
                againstRefresh.add(whole / counted);
            }
            if (changes > FEW && rivals.hasPgIvm) {
                againstPgIvm.add(own.pgIvm().median() / counted);
            }
            bench.report.row(
                    view.title,
                    "%,d".formatted(changes),
                    bare,
                    triggers,
                    own.asked(),
                    own.own(),
                    own.byHand(),
                    own.pgIvm(),
                    whole);
        });
        storage.add(storage("After rounds of %,d changes".formatted(changes)));
    }

    private static double reported(JsonNode task) {
        return Duration.between(
                                Instant.parse(task.path("startedAt").asString()),
                                Instant.parse(task.path("finishedAt").asString()))
                        .toNanos()
                / 1e6;
    }

    private static String mean(List<Double> ratios) {
        return Report.ratio(Timings.geometricMean(ratios.stream().mapToDouble(Double::doubleValue)));
    }

    /** All that the service stores beside the views' own tables is either a log or counted as hidden. */
    private Storage storage(String when) {
        String data = "relnamespace = 'freshet_data'::regnamespace AND ";
        return new Storage(
                when,
                bench.megabytes("relnamespace = '%s'::regnamespace".formatted(WATCHED)),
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
            api.get("plans/" + view.named(WATCHED))
                    .path("wantedIndexes")
                    .forEach(index -> bench.report.text(
                            "%s keeps a hidden copy for lack of `%s`.".formatted(view.title, index.asString())));
        }
    }
}
