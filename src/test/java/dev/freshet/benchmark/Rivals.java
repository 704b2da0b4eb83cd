package dev.freshet.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;

/** The other ways to keep the three views: delta SQL by hand, pg_ivm and REFRESH. Each result is compared with the query's. */
final class Rivals {
    final boolean hasPgIvm;

    private final BenchDatabase bench;
    private final OrderTables orders;

    Rivals(BenchDatabase bench, OrderTables orders) {
        this.bench = bench;
        this.orders = orders;
        this.hasPgIvm = bench.db.number("SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_ivm'") == 1;
        bench.db.execute(
                "CREATE SCHEMA rivals; CREATE TABLE %1$s.delta (w int, LIKE %1$s.orders)".formatted(orders.source));
        for (Workload view : Workload.values()) {
            bench.report.progress("Building the rivals' views: " + view.title);
            bench.db.execute("""
                    CREATE MATERIALIZED VIEW %1$s AS %3$s; CREATE UNIQUE INDEX ON %1$s (%4$s);
                    CREATE TABLE %2$s AS TABLE %1$s; CREATE UNIQUE INDEX ON %2$s (%4$s)""".formatted(
                    view.named("rivals.refreshed"), view.named("rivals.hand"), view.query(orders.source), view.key));
            if (hasPgIvm) {
                orders.copyTo(view.named("ivm"));
                bench.db.execute("CREATE EXTENSION IF NOT EXISTS pg_ivm; SELECT pgivm.create_immv('%s.kept', '%s')"
                        .formatted(view.named("ivm"), immv(view)));
            }
        }
    }

    /** pg_ivm indexes a join only if it has the key of each table. Without that index it would scan the view. */
    private static String immv(Workload view) {
        String query = view.query(view.named("ivm"));
        return view == Workload.JOIN ? query.replace(" FROM", ", c.id AS customer FROM") : query;
    }

    /** Stages the changes, and gives the hand-written SQL its changed rows. It must come before they are written. */
    void stage(List<OrderTables.Change> changes) {
        orders.stage(changes);
        bench.db.execute("""
                TRUNCATE %1$s.delta;
                INSERT INTO %1$s.delta SELECT -1, o.* FROM %1$s.orders o JOIN %1$s.changes USING (id)
                UNION ALL SELECT 1, id, customer_id, dt, status, amount FROM %1$s.changes WHERE op <> 'delete';
                ANALYZE %1$s.delta""".formatted(orders.source));
    }

    double byHand(Workload view) {
        return Timings.millis(() -> bench.db.execute(view.byHand(orders.source, view.named("rivals.hand"))));
    }

    /** The time of the staged writes under pg_ivm's view. */
    double writeUnderPgIvm(Workload view) {
        return orders.write(view.named("ivm"));
    }

    double refresh(Workload view, boolean concurrently, String expected) {
        String refreshed = view.named("rivals.refreshed");
        double millis = Timings.millis(() ->
                bench.db.execute("REFRESH MATERIALIZED VIEW " + (concurrently ? "CONCURRENTLY " : "") + refreshed));
        bench.check(refreshed, expected);
        return millis;
    }

    void check(Workload view, boolean withPgIvm, String expected) {
        String hand = view.named("rivals.hand");
        bench.check(hand, expected);
        if (withPgIvm) {
            String columns = bench.db.text(
                    "SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute WHERE attnum > 0 AND attrelid = '"
                            + hand + "'::regclass");
            assertThat(bench.digest("SELECT %s FROM %s.kept".formatted(columns, view.named("ivm"))))
                    .isEqualTo(expected);
        }
    }

    String pgIvm() {
        return "pg_ivm " + bench.db.text("SELECT extversion FROM pg_extension WHERE extname = 'pg_ivm'");
    }

    void drop() {
        bench.db.execute("DROP SCHEMA rivals CASCADE");
        Stream.of(Workload.values())
                .forEach(view -> bench.db.execute("DROP SCHEMA IF EXISTS " + view.named("ivm") + " CASCADE"));
    }
}
