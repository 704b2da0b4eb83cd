package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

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
    private final boolean hasPgIvm;
    private final Map<Cell, Timings> times = new HashMap<>();
    private final Map<Double, Timings> ingest = new HashMap<>();

    Comparison(Bench bench, Orders orders) {
        this.bench = bench;
        this.orders = orders;
        this.hasPgIvm = bench.db.number("SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_ivm'") == 1;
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
        bench.db.execute("DROP SCHEMA contenders CASCADE");
        Stream.of(Workload.values())
                .forEach(view -> bench.db.execute("DROP SCHEMA IF EXISTS " + view.named("ivm") + " CASCADE"));
    }

    Timings of(Workload view, double share, Contender contender) {
        return times.computeIfAbsent(new Cell(view, share, contender), cell -> new Timings());
    }

    private void build(Orders tenth) {
        bench.db.execute(
                "CREATE SCHEMA contenders; CREATE TABLE %1$s.delta (w int, LIKE %1$s.orders)".formatted(orders.source));
        for (Workload view : Workload.values()) {
            bench.report.progress("Building every contender's view: " + view.title);
            for (Orders each : List.of(orders, tenth)) {
                bench.api.define(view.named(each.mirror), view.query(each.mirror), Bench.MANUAL);
                bench.refresh(view.named(each.mirror), "{}");
            }
            bench.db.execute("""
                    CREATE MATERIALIZED VIEW %1$s AS %3$s; CREATE UNIQUE INDEX ON %1$s (%4$s);
                    CREATE TABLE %2$s AS TABLE %1$s; CREATE UNIQUE INDEX ON %2$s (%4$s)""".formatted(
                            view.named("contenders.refreshed"),
                            view.named("contenders.hand"),
                            view.query(orders.source),
                            view.key));
            if (hasPgIvm) {
                orders.copyTo(view.named("ivm"));
                bench.db.execute("CREATE EXTENSION IF NOT EXISTS pg_ivm; SELECT pgivm.create_immv('%s.kept', '%s')"
                        .formatted(view.named("ivm"), immv(view)));
            }
        }
        bench.settle();
    }

    /** pg_ivm indexes a join only if it has the key of each table. Without that index it would scan the view. */
    private static String immv(Workload view) {
        String query = view.query(view.named("ivm"));
        return view == Workload.JOIN ? query.replace(" FROM", ", c.id AS customer FROM") : query;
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
        orders.stage(changes);
        bench.db.execute("""
                TRUNCATE %1$s.delta;
                INSERT INTO %1$s.delta SELECT -1, o.* FROM %1$s.orders o JOIN %1$s.changes USING (id)
                UNION ALL SELECT 1, id, customer_id, dt, status, amount FROM %1$s.changes WHERE op <> 'delete';
                ANALYZE %1$s.delta""".formatted(orders.source));
        double bare = orders.write(orders.source);
        ingest.computeIfAbsent(share, same -> new Timings()).add(orders.ingest(changes));
        for (Workload view : Workload.values()) {
            String expected = bench.digest(view.query(orders.source));
            of(view, share, Contender.FRESHET).add(bench.refresh(view.named(orders.mirror), "{}"));
            bench.check("views." + view.named(orders.mirror), expected);
            String hand = view.named("contenders.hand");
            of(view, share, Contender.BY_HAND)
                    .add(Timings.millis(() -> bench.db.execute(view.byHand(orders.source, hand))));
            bench.check(hand, expected);
            // It takes minutes there, and that is the last size.
            if (hasPgIvm && !(view == Workload.EXTREMES && share > 0.01)) {
                of(view, share, Contender.PG_IVM).add(orders.write(view.named("ivm")) - bare);
                String columns = bench.db.text(
                        "SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute WHERE attnum > 0 AND attrelid = '"
                                + hand + "'::regclass");
                assertThat(bench.digest("SELECT %s FROM %s.kept".formatted(columns, view.named("ivm"))))
                        .isEqualTo(expected);
            }
            if (recomputing != null) {
                String refreshed = view.named("contenders.refreshed");
                of(view, share, recomputing)
                        .add(Timings.millis(() -> bench.db.execute("REFRESH MATERIALIZED VIEW "
                                + (recomputing == Contender.CONCURRENTLY ? "CONCURRENTLY " : "") + refreshed)));
                bench.check(refreshed, expected);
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
        if (hasPgIvm) {
            report.text("Against pg_ivm %s at 0.1%% and 1%%, geometric mean: %s"
                    .formatted(
                            bench.db.text("SELECT extversion FROM pg_extension WHERE extname = 'pg_ivm'"),
                            lead(Contender.PG_IVM, 0.001, 0.01)));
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
