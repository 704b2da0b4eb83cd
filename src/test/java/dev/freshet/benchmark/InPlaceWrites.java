package dev.freshet.benchmark;

import dev.freshet.rig.Folders;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Programs;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * What the triggers cost the application. The same writes go, in alternating rounds, to a table that the three views read and to a twin
 * that has no triggers: once while the service refreshes those views after each commit, and once while it is stopped.
 */
final class InPlaceWrites {
    private static final int ROUNDS = 5;

    /** Many short ones, so that the two sides of a round meet the disk in the same state. */
    private static final int SINGLE_ROW_ROUNDS = 15;

    /** Each statement is a transaction of its own. */
    private static final String SINGLE_ROWS = """
            \\set old random(1, :size)
            \\set day (:old - 1) * 365 / :size
            \\set new random(1000000000, 1000000000000000)
            \\set cents random(0, 99999)
            INSERT INTO %1$s.orders VALUES (:new, 1 + :day, date '%2$s' + CAST(:day AS int), 'paid', :cents / 100.0);
            UPDATE %1$s.orders SET amount = :cents / 100.0 WHERE id = :old AND dt = date '%2$s' + CAST(:day AS int);
            DELETE FROM %1$s.orders WHERE id = :new AND dt = date '%2$s' + CAST(:day AS int);
            """;

    private record Twins(String title, String bare, String watched) {}

    private final BenchDatabase bench;
    private final Jar jar;
    private final OrderTables orders;
    private final Twins plain;
    private final Twins partitioned = new Twins("12 partitions", "bare_months", "watched_months");

    InPlaceWrites(BenchDatabase bench, Jar jar, OrderTables orders) {
        this.bench = bench;
        this.jar = jar;
        this.orders = orders;
        this.plain = new Twins("Plain", orders.source, "watched");
    }

    void run() {
        build();
        bench.report.table(
                "Writes to %,d orders, in rows a second: median (least–greatest)".formatted(orders.size),
                "Table",
                "Writes",
                "The service",
                "No triggers",
                "With triggers",
                "Share");
        // Bulk writes come last, since they delete rows that the single updates would then miss.
        singleRows();
        jar.stop();
        singleRows();
        singleRows(plain, "1 client, not prepared", 1, "on", "simple");
        singleRows(plain, "1 client, `synchronous_commit` off", 1, "off", "prepared");
        bulk();
        jar.start();
        catchUp(plain);
        catchUp(partitioned);
        bulk();
        for (Twins twins : List.of(plain, partitioned)) {
            for (Workload view : Workload.values()) {
                bench.check("views." + view.named(twins.watched()), bench.digest(view.query(twins.watched())));
                jar.api.drop(view.named(twins.watched()));
            }
        }
    }

    private void build() {
        orders.copyTo(plain.watched());
        List.of(partitioned.bare(), partitioned.watched()).forEach(orders::copyByMonthTo);
        for (Twins twins : List.of(plain, partitioned)) {
            InPlace.own(bench.db, twins.watched());
            for (Workload view : Workload.values()) {
                jar.api.define(view.named(twins.watched()), view.query(twins.watched()), "{}");
            }
            catchUp(twins);
        }
        bench.settle();
    }

    private void singleRows() {
        for (Twins twins : List.of(plain, partitioned)) {
            singleRows(twins, "1 client", 1, "on", "prepared");
            singleRows(twins, "4 clients", 4, "on", "prepared");
        }
    }

    private void singleRows(Twins twins, String title, int clients, String synchronous, String protocol) {
        Rates rates = new Rates(twins);
        // While the service is refreshing, a round must be long enough to meet its share of tasks.
        int rounds = jar.isAlive() ? ROUNDS : SINGLE_ROW_ROUNDS;
        int scripts = Math.max(1, orders.size / (jar.isAlive() ? 40 : 20) / rounds / clients);
        for (int round = 0; round < rounds; round++) {
            rates.measure(round, schema -> pgbench(schema, clients, scripts, synchronous, protocol));
        }
        rates.report("Single rows, " + title);
    }

    /** Every table takes every batch, so that each later one finds the rows that it names. */
    private void bulk() {
        List<Rates> all = List.of(new Rates(plain), new Rates(partitioned));
        for (int round = 0; round < ROUNDS; round++) {
            List<OrderTables.Change> changes = orders.next(orders.size / 10);
            orders.stage(changes);
            for (Rates rates : all) {
                rates.measure(round, schema -> 1e3 * changes.size() / orders.write(schema));
            }
        }
        all.forEach(rates -> rates.report("%,d rows in three statements".formatted(orders.size / 10)));
    }

    private double pgbench(String schema, int clients, int scripts, String synchronous, String protocol) {
        Path script = Folders.write(
                Report.FOLDER.resolve("single-rows.sql"), SINGLE_ROWS.formatted(schema, OrderTables.FIRST_DAY));
        return 3
                * Pgbench.rate(Programs.run(
                                "env",
                                "PGOPTIONS=-c synchronous_commit=" + synchronous,
                                "pgbench",
                                "--no-vacuum",
                                "--protocol=" + protocol,
                                "--file=" + script,
                                "--define=size=" + orders.size,
                                "--client=" + clients,
                                "--transactions=" + scripts,
                                CopyRate.address(bench.db))
                        .ok());
    }

    /** So that no round pays for the refresh of the one before. */
    private void catchUp(Twins twins) {
        if (jar.isAlive()) {
            Stream.of(Workload.values()).forEach(view -> jar.api.refreshed(view.named(twins.watched()), "{}"));
        }
    }

    /** The rounds of one kind of write. The share is worked out for each round, since the machine's speed drifts. */
    private final class Rates {
        private final Twins twins;
        private final Timings bare = new Timings();
        private final Timings watched = new Timings();
        private final Timings shares = new Timings();

        Rates(Twins twins) {
            this.twins = twins;
        }

        void measure(int round, ToDoubleFunction<String> rate) {
            Map<String, Double> rates = new HashMap<>();
            for (String schema :
                    round % 2 == 0 ? List.of(twins.bare(), twins.watched()) : List.of(twins.watched(), twins.bare())) {
                rates.put(schema, rate.applyAsDouble(schema));
                catchUp(twins);
            }
            bare.add(rates.get(twins.bare()));
            watched.add(rates.get(twins.watched()));
            shares.add(rates.get(twins.watched()) / rates.get(twins.bare()));
        }

        void report(String writes) {
            bench.report.row(
                    twins.title(),
                    writes,
                    jar.isAlive() ? "Refreshing" : "Stopped",
                    bare,
                    watched,
                    "%s (%s–%s)"
                            .formatted(
                                    Report.ratio(shares.median()),
                                    Report.ratio(shares.percentile(0)),
                                    Report.ratio(shares.percentile(1))));
        }
    }
}
