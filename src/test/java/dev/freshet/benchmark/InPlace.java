package dev.freshet.benchmark;

import dev.freshet.rig.Db;
import dev.freshet.rig.Jar;
import dev.freshet.rig.Service;
import java.util.Map;

/** Views over tables in place, kept by a jar that has no source and no broker. */
final class InPlace {
    private InPlace() {}

    static void run(BenchDatabase bench, int orders) {
        try (Jar jar = new Jar(
                        port -> Service.arguments(bench.db, "", port).stream()
                                .filter(argument -> !argument.contains("kafka"))
                                .toList(),
                        Map.of())
                .start()) {
            bench.describe(jar, "it, the service and the load");
            new InPlaceRefresh(bench, jar.api, new OrderTables(bench, "shop", orders)).run();
            new InPlaceWrites(bench, jar, new OrderTables(bench, "bare", orders / 10)).run();
        }
    }

    /** Gives a schema and its tables to the service's role. */
    static void own(Db db, String schema) {
        db.execute("ALTER SCHEMA " + schema + " OWNER TO service");
        db.column("SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace = '%s'::regnamespace"
                        .formatted(schema))
                .forEach(table -> db.execute("ALTER TABLE " + table + " OWNER TO service"));
    }
}
