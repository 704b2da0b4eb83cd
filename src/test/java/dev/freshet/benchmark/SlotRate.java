package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Programs;
import dev.freshet.rig.Wait;
import java.time.Duration;
import java.util.List;

/**
 * A source under pgbench, read through a slot: against PostgreSQL's own subscription, from commit to view, and what it costs the writers.
 * The source and the subscriber are further databases of the server.
 */
final class SlotRate {

    private static final int BACKLOG = 100_000;
    private static final int ROUNDS = 3;
    private static final int WRITING_SECONDS = 10;
    private static final List<String> TABLES = List.of("accounts", "branches", "tellers", "history");
    private static final String VIEW = Pgbench.VIEW;
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final Bench bench;
    private final Db source;
    private final Db subscriber;
    private long marks;

    SlotRate(Bench bench) {
        this.bench = bench;
        this.source = bench.newDatabase("pgbench");
        this.subscriber = bench.newDatabase("subscriber");
    }

    void run() {
        bench.report.progress("Loading pgbench's tables");
        new Pgbench(subscriber).run("-i", "-I", "dtp");
        new Pgbench(source).load();
        for (Db db : List.of(source, subscriber)) {
            db.execute(
                    "ALTER TABLE pgbench_history REPLICA IDENTITY FULL; CREATE TABLE mark (id int PRIMARY KEY, n bigint)");
        }
        source.execute("INSERT INTO mark VALUES (0, 0)");
        bench.settle();
        double alone = writers(source);
        try (source;
                subscriber;
                Jar jar = new Jar(
                                bench.db,
                                bench.kafka.address(),
                                "--freshet.sources.slot.database.url=" + source.url(),
                                "--freshet.sources.slot.include=.*",
                                "--freshet.sources.slot.schemas.public=slot")
                        .start()) {
            jar.api.post("sources/slot", "{action: 'verify', wait: true}");
            againstSubscription(jar.api);
            jar.api.define("by_branch", VIEW.formatted("slot"), "{}");
            jar.api.refreshed("by_branch", "{upTo: 'now'}");
            bench.report.text("From a slot. " + new Pgbench(source).latency(bench.db));
            double withFreshet = writers(source);
            jar.api.refreshed("by_branch", "{upTo: 'now'}");
            assertThat(bench.db.rows("TABLE views.by_branch")).isEqualTo(source.rows(VIEW.formatted("public")));
            jar.api.drop("by_branch");
            jar.api.post("sources/slot", "{action: 'detach', confirm: 'slot'}");
            bench.report.table(
                    "pgbench's writers under a view of balances by branch",
                    "The view is kept by",
                    "Transactions/s",
                    "Share");
            bench.report.row("Nothing", alone, Report.ratio(1));
            bench.report.row("Freshet", withFreshet, Report.ratio(withFreshet / alone));
            if (source.number("SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_ivm'") > 0) {
                source.execute("CREATE EXTENSION pg_ivm; SELECT pgivm.create_immv('by_branch', '"
                        + VIEW.formatted("public") + "')");
                double withIvm = writers(source);
                bench.report.row("pg_ivm", withIvm, Report.ratio(withIvm / alone));
            }
        }
    }

    /** Each reads the same backlog, with the machine to itself. */
    private void againstSubscription(Api api) {
        // A subscription to its own server would wait for itself while it makes a slot.
        source.execute("CREATE PUBLICATION own FOR ALL TABLES");
        source.execute("SELECT pg_create_logical_replication_slot('own', 'pgoutput')");
        subscriber.execute("CREATE SUBSCRIPTION own CONNECTION '" + CopyRate.address(source)
                + "' PUBLICATION own WITH (create_slot = false)");
        Wait.patiently(PATIENCE)
                .until(() ->
                        subscriber.number("SELECT count(*) FROM pg_subscription_rel WHERE srsubstate <> 'r'") == 0);
        Timings own = new Timings();
        Timings freshet = new Timings();
        for (int round = 0; round < ROUNDS; round++) {
            api.act("slot", "pause");
            subscriber.execute("ALTER SUBSCRIPTION own DISABLE");
            Wait.until(
                    "neither reads",
                    () -> source.number("SELECT count(*) FROM pg_replication_slots WHERE active") == 0);
            Programs.run(
                            "env",
                            "PGOPTIONS=-c synchronous_commit=off",
                            "pgbench",
                            "-n",
                            "-M",
                            "prepared",
                            "-c",
                            "2",
                            "-t",
                            String.valueOf(BACKLOG / 2),
                            CopyRate.address(source))
                    .ok();
            mark();
            bench.settle();
            own.add(catchUp(() -> subscriber.execute("ALTER SUBSCRIPTION own ENABLE"), subscriber, "public"));
            freshet.add(catchUp(() -> api.act("slot", "resume"), bench.db, "slot"));
        }
        subscriber.execute("DROP SUBSCRIPTION own");
        source.execute("DROP PUBLICATION own");
        for (String table : TABLES) {
            String digest = "SELECT count(*), sum(hash_record(t.*)) FROM %s.pgbench_" + table + " t";
            assertThat(bench.db.rows(digest.formatted("slot"))).isEqualTo(source.rows(digest.formatted("public")));
        }
        bench.report.table(
                "A backlog of %,d pgbench transactions".formatted(BACKLOG),
                "Reader",
                "ms",
                "Changes/s",
                "Share of the subscription's rate");
        bench.report.row("PostgreSQL's subscription", own, 4e3 * BACKLOG / own.median(), Report.ratio(1));
        bench.report.row(
                "Freshet's mirrors",
                freshet,
                4e3 * BACKLOG / freshet.median(),
                Report.ratio(own.median() / freshet.median()));
    }

    /** From when it has connected, since the subscription's launcher may wait for seconds before that. */
    private double catchUp(Runnable resume, Db reader, String schema) {
        resume.run();
        long active = source.number("SELECT count(*) FROM pg_replication_slots");
        Wait.until(
                "it reads",
                () -> source.number("SELECT count(*) FROM pg_replication_slots WHERE active")
                        == (reader == subscriber ? 1 : active));
        return Timings.millis(() ->
                Wait.patiently(PATIENCE).until(() -> reader.number("SELECT n FROM " + schema + ".mark") == marks));
    }

    private void mark() {
        source.execute("UPDATE mark SET n = " + ++marks);
    }

    private static double writers(Db db) {
        db.execute("CHECKPOINT");
        return Pgbench.rate(
                new Pgbench(db).run("-n", "-M", "prepared", "-c", "4", "-T", String.valueOf(WRITING_SECONDS)));
    }
}
