package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Programs;
import java.util.Map;

/** A load and a verify through a connection and real Debezium, against two psql processes in a pipe. The source is a second database of the server. */
record CopyRate(Bench bench, int rows) {

    private static final String COLUMNS = "(id bigint, customer_id int, dt date, amount numeric(12,2), note text)";

    void run() {
        bench.report.progress("Copying from the source");
        try (Db source = bench.newDatabase("source")) {
            Connected.addReader(source);
            source.execute("CREATE SCHEMA copied; CREATE TABLE copied.orders " + COLUMNS
                    + "; INSERT INTO copied.orders SELECT g, g % 100000, date '2026-01-01' + g % 365, g % 99991 / 100.0, "
                    + "md5(g::text) FROM generate_series(1, " + rows
                    + ") g; ALTER TABLE copied.orders ADD PRIMARY KEY (id)");
            source.execute("VACUUM ANALYZE");
            String own = "--freshet.sources.copied.";
            try (Debezium debezium = new Debezium(bench.kafka, source, "cp", Map.of("snapshot.mode", "no_data"));
                    Jar jar = new Jar(
                            bench.db,
                            bench.kafka.address(),
                            own + "format=debezium-json",
                            own + "include=.*",
                            own + "topic-pattern=cp\\..*",
                            own + "transaction-topic=cp.transaction",
                            own + "database.url=" + source.url().replaceFirst("\\?.*", ""),
                            own + "database.username=reader",
                            own + "database.password=" + Connected.PASSWORD)) {
                debezium.start();
                measure(source, jar.start().api);
            }
        }
    }

    private void measure(Db source, Api api) {
        Timings pipe = new Timings();
        Timings load = new Timings();
        Timings verify = new Timings();
        String table = "{action: '%s', table: 'copied.orders', wait: true}";
        api.post("sources/copied", table.formatted("verify"));
        for (int round = 0; round < 3; round++) {
            bench.db.execute("DROP TABLE IF EXISTS piped; CREATE TABLE piped " + COLUMNS
                    + "; TRUNCATE copied.orders; CHECKPOINT");
            pipe.add(Timings.millis(() -> {
                Programs.run(
                                "sh",
                                "-c",
                                "psql \"$0\" -c 'COPY copied.orders TO STDOUT' | psql \"$1\" -c 'COPY piped FROM STDIN'",
                                address(source),
                                address(bench.db))
                        .ok();
                bench.db.execute("ALTER TABLE piped ADD PRIMARY KEY (id)");
            }));
            bench.db.execute("CHECKPOINT");
            load.add(Timings.millis(() -> api.post("sources/copied", table.formatted("load"))));
            bench.check("copied.orders", bench.digest("TABLE piped"));
            bench.settle();
            verify.add(Timings.millis(() -> assertThat(api.post("sources/copied", table.formatted("verify"))
                            .at("/tables/0/differences")
                            .asLong(-1))
                    .isZero()));
        }
        bench.report.table(
                "Copying %,d rows from the source, in ms".formatted(rows), "Path", "Time", "Against the pipe");
        bench.report.row("COPY TO, COPY FROM and the key's index", pipe, Report.ratio(1));
        bench.report.row("A load into an empty mirror", load, Report.ratio(load.median() / pipe.median()));
        bench.report.row("A verify", verify, Report.ratio(verify.median() / pipe.median()));
    }

    static String address(Db db) {
        return db.url().substring("jdbc:".length());
    }
}
