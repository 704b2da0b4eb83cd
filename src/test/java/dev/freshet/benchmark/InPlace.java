package dev.freshet.benchmark;

import dev.freshet.rig.Api;
import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Service;
import java.util.List;
import java.util.Map;

/** Views over tables in place, kept by a jar that has no source and no broker. */
final class InPlace {
    private InPlace() {}

    static void run(BenchDatabase bench, List<String> parts, int orders) {
        try (Jar jar = new Jar(
                        port -> Service.arguments(bench.db, "", port).stream()
                                .filter(argument -> !argument.contains("kafka"))
                                .toList(),
                        Map.of())
                .start()) {
            bench.describe(jar, "it, the service and the load");
            if (parts.contains("inplace")) {
                new InPlaceRefresh(bench, jar.api, new OrderTables(bench, "twin", orders)).run();
            }
            if (parts.contains("inplace-latency")) {
                latency(bench, jar.api);
            }
            if (parts.contains("writes")) {
                new InPlaceWrites(bench, jar, new OrderTables(bench, "bare", orders / 10)).run();
            }
        }
    }

    private static void latency(BenchDatabase bench, Api api) {
        Pgbench pgbench = new Pgbench(bench.db);
        pgbench.load();
        bench.db.execute("ALTER TABLE pgbench_accounts OWNER TO service");
        api.define("by_branch", Pgbench.VIEW.formatted("public"), "{}");
        api.refreshed("by_branch", "{}");
        bench.settle();
        bench.report.text("In place. " + pgbench.latency(bench.db));
        api.refreshed("by_branch", "{}");
        bench.check("views.by_branch", bench.digest(Pgbench.VIEW.formatted("public")));
        api.drop("by_branch");
    }

    /** Gives a schema and its tables to the service's role. */
    static void own(Db db, String schema) {
        db.execute("ALTER SCHEMA " + schema + " OWNER TO service");
        db.column("SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace = '%s'::regnamespace"
                        .formatted(schema))
                .forEach(table -> db.execute("ALTER TABLE " + table + " OWNER TO service"));
    }
}
