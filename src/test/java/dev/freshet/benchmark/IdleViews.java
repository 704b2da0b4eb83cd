package dev.freshet.benchmark;

import dev.freshet.rig.Wait;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.List;

/** Counts the service's transactions while nothing changes. A statement outside one counts as one. */
record IdleViews(Bench bench) {
    private static final Duration WINDOW = Duration.ofSeconds(12);

    void run() {
        bench.send("{\"op\":\"create_table\",\"table\":\"idle.t\",\"columns\":[{\"name\":\"n\",\"type\":\"int\"}]}");
        bench.published();
        bench.report.table("Idle views", "Views", "Transactions a second");
        int defined = 0;
        for (int views : List.of(1, 200)) {
            for (; defined < views; defined++) {
                bench.api.define("idle_" + defined, "SELECT count(*) + " + defined + " AS n FROM idle.t", "{}");
            }
            Wait.until(
                    "all are built",
                    () -> bench.db.number("SELECT count(*) FROM freshet.task WHERE finished_at IS NULL") == 0);
            // A backend may take ten seconds to report its counts.
            Signal.sleep(WINDOW);
            long before = transactions();
            Signal.sleep(WINDOW);
            bench.report.row(views, (transactions() - before) / (double) WINDOW.toSeconds());
        }
    }

    private long transactions() {
        return bench.db.number(
                "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = current_database()");
    }
}
