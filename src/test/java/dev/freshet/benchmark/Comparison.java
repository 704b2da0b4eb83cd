package dev.freshet.benchmark;

import dev.freshet.rig.Folders;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Every contender takes the same changes to the three views, in turn, and every result is compared with the query. */
final class Comparison {
    enum Contender {
        FRESHET("Freshet", "#0072b2"),
        BY_HAND("By hand", "#777777"),
        PG_IVM("pg_ivm", "#d55e00"),
        REFRESH("REFRESH", "#009e73"),
        CONCURRENTLY("CONCURRENTLY", "#cc79a7");

        final String title;
        final String colour;

        Contender(String title, String colour) {
            this.title = title;
            this.colour = colour;
        }
    }

    record Cell(Workload view, double share, Contender contender) {}

    static final List<Double> SHARES = List.of(0.0001, 0.001, 0.01, 0.1);
    private static final List<Integer> ROUNDS = List.of(3, 7, 5, 2);
    private static final int WARM_UP = 300;

    private final Bench bench;
    private final Orders orders;
    private final Rivals rivals;
    private final Map<Cell, Timings> times = new HashMap<>();
    private final Map<Double, Timings> ingest = new HashMap<>();

    Comparison(Bench bench, Orders orders) {
        this.bench = bench;
        this.orders = orders;
        this.rivals = new Rivals(bench, orders);
    }

    void run() {
        Orders tenth = new Orders(bench, "tenth", orders.size / 10);
        build(tenth);
        Map<Workload, Timings> onTenth = onTenth(tenth);
        for (double share : SHARES) {
            int rounds = ROUNDS.get(SHARES.indexOf(share));
            for (int round = 1; round <= rounds; round++) {
                bench.report.progress("A change of %s, round %d of %d".formatted(Report.percent(share), round, rounds));
                // CONCURRENTLY must find the change of one round only, so it follows a plain refresh.
                round(
                        share,
                        round == rounds
                                ? Contender.CONCURRENTLY
                                : round == rounds - 1 || (share == 0.001 && round > 3) ? Contender.REFRESH : null);
            }
        }
        report(onTenth);
        rivals.drop();
    }

    Timings of(Workload view, double share, Contender contender) {
        return times.computeIfAbsent(new Cell(view, share, contender), cell -> new Timings());
    }

    private void build(Orders tenth) {
        for (Workload view : Workload.values()) {
            for (Orders each : List.of(orders, tenth)) {
                bench.api.define(view.named(each.mirror), view.query(each.mirror), Bench.MANUAL);
                bench.refresh(view.named(each.mirror), "{}");
            }
        }
        bench.settle();
    }

    /** The change of 0.1%, on a tenth of the data. The rounds before it warm the service up. */
    private Map<Workload, Timings> onTenth(Orders tenth) {
        bench.report.progress("Warming up, and measuring on a tenth of the data");
        Map<Workload, Timings> found = new EnumMap<>(Workload.class);
        for (int round = -WARM_UP; round < 7; round++) {
            if (round >= 0 || round % 10 == 0) {
                tenth.apply(tenth.next(round < 0 ? 300 : orders.size / 1000));
            }
            for (Workload view : Workload.values()) {
                double millis = bench.refresh(view.named(tenth.mirror), "{}");
                if (round >= 0) {
                    found.computeIfAbsent(view, same -> new Timings()).add(millis);
                    bench.check("views." + view.named(tenth.mirror), bench.digest(view.query(tenth.source)));
                }
            }
        }
        return found;
    }

    private void round(double share, Contender recomputing) {
        List<OrderTables.Change> changes = orders.next((int) (share * orders.size));
        rivals.stage(changes);
        double bare = orders.write(orders.source);
        ingest.computeIfAbsent(share, same -> new Timings()).add(orders.ingest(changes));
        for (Workload view : Workload.values()) {
            String expected = bench.digest(view.query(orders.source));
            of(view, share, Contender.FRESHET).add(bench.refresh(view.named(orders.mirror), "{}"));
            bench.check("views." + view.named(orders.mirror), expected);
            of(view, share, Contender.BY_HAND).add(rivals.byHand(view));
            // It takes minutes there, and that is the last size.
            boolean withPgIvm = rivals.hasPgIvm && !(view == Workload.EXTREMES && share > 0.01);
            if (withPgIvm) {
                of(view, share, Contender.PG_IVM).add(rivals.writeUnderPgIvm(view) - bare);
            }
            rivals.check(view, withPgIvm, expected);
            if (recomputing != null) {
                of(view, share, recomputing).add(rivals.refresh(view, recomputing == Contender.CONCURRENTLY, expected));
            }
        }
    }

    private void report(Map<Workload, Timings> onTenth) {
        Report report = bench.report;
        report.table(
                "Refresh of %,d orders, in ms: median (least–greatest)".formatted(orders.size),
                "View",
                "Change",
                "Freshet",
                "By hand",
                "pg_ivm",
                "REFRESH",
                "CONCURRENTLY",
                "Freshet's ingest");
        for (Workload view : Workload.values()) {
            SHARES.forEach(share -> report.row(Stream.of(
                            Stream.of(view.title, Report.percent(share)),
                            Stream.of(Contender.values()).map(contender -> of(view, share, contender)),
                            Stream.of(ingest.get(share)))
                    .flatMap(Function.identity())
                    .toArray()));
        }
        report.text("Against REFRESH at 0.1%, geometric mean: " + lead(Contender.REFRESH, 0.001));
        if (rivals.hasPgIvm) {
            report.text("Against %s at 0.1%% and 1%%, geometric mean: %s"
                    .formatted(rivals.pgIvm(), lead(Contender.PG_IVM, 0.001, 0.01)));
        }
        report.table(
                "%,d changes, in ms".formatted(orders.size / 1000),
                "View",
                "On a tenth of the orders",
                "On all",
                "Ratio");
        onTenth.forEach((view, small) -> {
            Timings large = of(view, 0.001, Contender.FRESHET);
            report.row(view.title, small, large, Report.ratio(large.median() / small.median()));
        });
        report.table("Storage, in MB with indexes", "What", "Size");
        report.row(
                "The source's tables",
                bench.megabytes("relnamespace = '%s'::regnamespace AND relname IN ('orders', 'customers')"
                        .formatted(orders.source)));
        report.row("Their mirrors", bench.megabytes("relnamespace = '%s'::regnamespace".formatted(orders.mirror)));
        for (Workload view : Workload.values()) {
            String name = view.named(orders.mirror);
            report.row(view.title + ": the view", bench.megabytes("oid = 'views.%s'::regclass".formatted(name)));
            report.row(
                    view.title + ": hidden tables",
                    bench.megabytes(
                            "starts_with(relname, (SELECT 'view_' || id || '_' FROM freshet.view_definition WHERE name = '%s'))"
                                    .formatted(name)));
        }
        Folders.write(Report.FOLDER.resolve("refresh.svg"), Chart.of(this));
    }

    private String lead(Contender other, double... shares) {
        return Report.ratio(Timings.geometricMean(DoubleStream.of(shares)
                .flatMap(share -> Stream.of(Workload.values())
                        .mapToDouble(view -> of(view, share, other).median()
                                / of(view, share, Contender.FRESHET).median()))));
    }
}
