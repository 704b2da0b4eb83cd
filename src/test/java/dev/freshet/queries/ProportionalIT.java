package dev.freshet.queries;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.Resources;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** After twelve changes, the refresh of each view in {@code corpus/proportional.sql} reads few rows, as PostgreSQL's statistics show. {@code -Dview=pattern} picks some. */
@Tag("long")
class ProportionalIT {
    private static final int ROWS = 200_000;
    private static final long MOST_READ = 2_000;

    private final Random random = new Random(1);

    @Test
    void aFewChangesReadAFewRows() {
        try (Feed feed = Feed.of("freshet-json")) {
            Db db = feed.service.db;
            UnaryOperator<String> own = text -> text.replace("big.", feed.name + ".");
            fill(feed, "facts", """
                    SELECT n AS id, n / 10 AS g, n %% 4 AS k, 'tenant ' || n %% 4 AS tenant, (n * 7919::bigint %% 1000003)::int AS v, (n * 104729::bigint %% 1000003)::float8 / 4 AS x
                    FROM generate_series(1, %d) n""".formatted(ROWS));
            fill(feed, "groups", "SELECT n AS id, 'n' || n AS name FROM generate_series(0, " + ROWS / 10 + ") n");
            fill(feed, "kinds", "SELECT n AS id, 'n' || n AS name FROM generate_series(0, 4) n");
            Map<String, Long> reads = new TreeMap<>();
            for (String line : Resources.text("corpus/proportional.sql")
                    .lines()
                    .filter(line ->
                            !line.startsWith("--") && line.matches("(" + System.getProperty("view", "") + ").*"))
                    .toList()) {
                String view = line.substring(0, line.indexOf(':'));
                String query = own.apply(line.substring(view.length() + 1));
                feed.api.define(view, query, "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}");
                feed.api.refreshed(view, "{}");
                change(feed);
                Map<String, Long> before = rowsRead(feed);
                feed.api.refreshed(view, "{}");
                reads.put(
                        view,
                        rowsRead(feed).entrySet().stream()
                                .mapToLong(count -> count.getValue() - before.getOrDefault(count.getKey(), 0L))
                                .sum());
                System.out.printf("%-28s %,7d rows read%n", view, reads.get(view));
                assertThat(db.number(
                                "WITH q AS (%s) SELECT count(*) FROM (TABLE q EXCEPT ALL TABLE views.%2$s UNION ALL (TABLE views.%2$s EXCEPT ALL TABLE q)) t"
                                        .formatted(query, view)))
                        .as(view)
                        .isZero();
                assertThat(feed.api.get("plans/" + view).path("warnings").isEmpty())
                        .as("whether the plan of %s has no warning", view)
                        .isEqualTo(!view.matches(".*recomputed|not_in"));
                feed.api.drop(view);
            }
            assertThat(reads)
                    .isNotEmpty()
                    .allSatisfy((view, read) -> assertThat(read).as(view).isBetween(1L, MOST_READ));
        }
    }

    private static void fill(Feed feed, String table, String select) {
        feed.service.db.execute(
                "CREATE TABLE public.export AS %s; ALTER TABLE public.export ADD PRIMARY KEY (id); GRANT SELECT ON public.export TO service"
                        .formatted(select));
        feed.api.act(feed.name, "pause");
        feed.api.post(
                "sources/" + feed.name,
                "{action: 'load', table: '%s.%s', from: 'public.export'}".formatted(feed.name, table));
        feed.api.act(feed.name, "resume");
        feed.service.db.execute("DROP TABLE public.export; ANALYZE " + feed.name + "." + table);
    }

    /** Among them, the rows with the least and the greatest value and the oldest row go. */
    private void change(Feed feed) {
        List<String> records = new ArrayList<>();
        for (String order : List.of("v", "v DESC", "id", "x")) {
            records.add(json("{op: 'delete', table: 'shop.facts', before: {id: %d}}"
                    .formatted(feed.service.db.number(
                            "SELECT id FROM %s.facts ORDER BY %s LIMIT 1".formatted(feed.name, order)))));
        }
        while (records.size() < 12) {
            int id = 100 + random.nextInt(ROWS * 3 / 2);
            records.add(json(
                    "{op: 'insert', table: 'shop.facts', after: {id: %d, g: %d, k: %d, tenant: 'tenant %3$d', v: %d, x: %d}}"
                            .formatted(id, id / 20, id % 4, random.nextInt(1_000_000), random.nextInt(250_000))));
        }
        feed.send(records.toArray(String[]::new));
        feed.api.drained(feed.name);
    }

    /** From each mirror, hidden table and view, and each of their indexes. A backend reports its counts when it ends, so every one is ended first. */
    private static Map<String, Long> rowsRead(Feed feed) {
        Db db = feed.service.db;
        db.execute("SELECT pg_stat_force_next_flush()");
        db.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND usename = 'service'");
        Wait.asserted(() -> IntStream.range(0, 25).forEach(call -> feed.api.get("views")));
        return db.column("""
                SELECT id || ' ' || rows FROM (
                    SELECT relid AS id, schemaname, relname, seq_tup_read AS rows FROM pg_stat_user_tables
                    UNION ALL SELECT indexrelid, schemaname, relname, idx_tup_read FROM pg_stat_user_indexes) counts
                WHERE schemaname IN ('%s', 'views') OR relname ~ '^view_[0-9]'""".formatted(feed.name)).stream()
                .map(count -> count.split(" ", -1))
                .collect(Collectors.toMap(count -> count[0], count -> Long.valueOf(count[1])));
    }
}
