package dev.freshet.queries;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.Resources;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Postgres;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/**
 * After twelve changes, the refresh of each view in {@code corpus/proportional.sql} reads few rows, as PostgreSQL's statistics show. That
 * holds for mirrors and for tables in place. {@code -Dview=pattern} picks some views, and {@code -Drows} sets the size.
 */
class ProportionalIT {
    private static final int ROWS = Integer.getInteger("rows", 60_000);
    private static final long MOST_READ = 2_000;

    private static final String OPTIONS = "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}";
    private static final List<String> ORDERS = List.of("v", "v DESC", "id", "x", "d", "d DESC");
    /** One view for each way of looking rows up. */
    private static final String EACH_LOOKUP = "inner_join|small_groups_recomputed|deleted_extreme|lag";

    private final Random random = new Random(1);

    @Test
    void aFewChangesReadAFewRows() {
        try (Feed feed = Feed.of("freshet-json")) {
            tables(ROWS, "long").forEach((table, select) -> fill(feed, table, "id", select));
            Map<String, Long> reads = new TreeMap<>();
            views(feed.name, ".*").forEach((view, query) -> {
                feed.api.define(view, query, OPTIONS);
                reads.put(view, readAfter(() -> change(feed), feed.service, feed.name, view, query));
                assertThat(feed.api.get("plans/" + view).path("warnings").isEmpty())
                        .as("whether the plan of %s has no warning", view)
                        .isEqualTo(!view.matches(".*recomputed|not_in"));
                feed.api.drop(view);
            });
            assertFew(reads);
        }
    }

    @Test
    void inPlaceWithCopiesAndThenWithTheWantedIndexes() {
        inPlace(ROWS / 4, EACH_LOOKUP);
    }

    @Tag("long")
    @Test
    void everyViewInPlace() {
        inPlace(ROWS, ".*");
    }

    /** Domains with a length are among the keys, since a cast to that length would hide them from their indexes. */
    @Test
    void theApplicationsUsualIndexesSpareEveryCopy() {
        Service service = Service.shared();
        withOwnTables(ROWS / 4, schema -> {
            service.db.execute("""
                    CREATE DOMAIN %1$s.number AS numeric(9); CREATE DOMAIN %1$s.code AS char(9);
                    ALTER TABLE %1$s.groups ALTER id TYPE %1$s.number;
                    ALTER TABLE %1$s.facts ALTER g TYPE %1$s.number, ALTER v TYPE %1$s.number, ALTER tenant TYPE %1$s.code;
                    CREATE INDEX ON %1$s.facts (g); CREATE INDEX ON %1$s.facts (tenant, v DESC);
                    ANALYZE %1$s.facts, %1$s.groups""".formatted(schema));
            String query = """
                    SELECT g.name, f.v FROM %1$s.facts f JOIN %1$s.groups g ON g.id = f.g
                    UNION ALL SELECT g::text, max(v) - min(id) FROM %1$s.facts GROUP BY g
                    UNION ALL SELECT concat(tenant, '.'), min(v) FROM %1$s.facts GROUP BY tenant""".formatted(schema);
            service.api.define("usual", query, OPTIONS);
            Runnable change = () -> {
                changeInPlace(service.db, schema + ".facts", ROWS / 4);
                service.db.execute("UPDATE " + schema + ".groups SET name = 'other' WHERE id = 7");
            };

            assertThat(readAfter(change, service, schema, "usual", query)).isBetween(1L, MOST_READ);
            assertThat(service.api.get("plans/usual").findValuesAsString("strategy"))
                    .contains("BILINEAR")
                    .doesNotContain("STORED");
        });
    }

    /** The tables have their primary keys alone. No number is long, since the application could then not index its column. */
    private static void withOwnTables(int rows, Consumer<String> inSchema) {
        Service service = Service.shared();
        String schema = Servers.name("big");
        service.db.execute("CREATE SCHEMA " + schema + " AUTHORIZATION service");
        try {
            tables(rows, "''")
                    .forEach((table, select) -> service.db.execute(
                            "CREATE TABLE %1$s AS %2$s; ALTER TABLE %1$s ADD PRIMARY KEY (id), OWNER TO service; ANALYZE %1$s"
                                    .formatted(schema + "." + table, select)));
            inSchema.accept(schema);
        } finally {
            service.dropViews();
            service.db.execute("DROP SCHEMA " + schema + " CASCADE");
        }
    }

    private void inPlace(int rows, String picked) {
        Service service = Service.shared();
        Db db = service.db;
        withOwnTables(rows, schema -> {
            String added =
                    "SELECT indexrelid::regclass FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE NOT indisprimary AND relnamespace = '%s'::regnamespace"
                            .formatted(schema);
            Runnable change = () -> changeInPlace(db, schema + ".facts", rows);
            Map<String, Long> reads = new TreeMap<>();
            views(schema, picked).forEach((view, query) -> {
                service.api.define(view, query, OPTIONS);
                reads.put(view, readAfter(change, service, schema, view, query));
                assertThat(db.column(added)).as("indexes made for %s", view).isEmpty();
                JsonNode copying = service.api.get("plans/" + view);
                if (view.matches(EACH_LOOKUP)) {
                    assertThat(copying.path("wantedIndexes").size()).as(view).isPositive();
                }
                if (!copying.path("wantedIndexes").isEmpty()) {
                    copying.path("wantedIndexes").forEach(statement -> db.execute(statement.asString()));
                    reads.put(view + " with indexes", readAfter(change, service, schema, view, query));
                    JsonNode direct = service.api.get("plans/" + view);
                    assertThat(direct.path("wantedIndexes").size()).as(view).isZero();
                    assertThat(db.number(
                                    "SELECT count(*) FROM pg_tables WHERE tablename ~ (SELECT '^view_' || id || '_[0-9]' FROM freshet.view_definition WHERE name = '%s')"
                                            .formatted(view)))
                            .as("hidden tables of %s", view)
                            .isEqualTo(direct.path("hiddenTables").size())
                            .isLessThan(copying.path("hiddenTables").size());
                }
                service.api.drop(view);
                db.column(added).forEach(index -> db.execute("DROP INDEX " + index));
            });
            assertFew(reads);
        });
    }

    /** The rows of each table. A few values of {@code d} end with the {@code digits}, of which {@code long} has thousands. */
    private static Map<String, String> tables(int rows, String digits) {
        return new TreeMap<>(Map.of(
                "facts",
                """
                SELECT n AS id, n / 10 AS g, n %% 4 AS k, 'tenant ' || n %% 4 AS tenant, (n * 7919::bigint %% 1000003)::int AS v, (n * 104729::bigint %% 1000003)::float8 / 4 AS x,
                    (n * 611953::bigint %% 1000003 || CASE WHEN n %% 5001 = 0 THEN %s ELSE '' END)::numeric AS d
                FROM generate_series(1, %d) n,
                    (SELECT '.' || string_agg(abs(hashint4(n))::text, '') FROM generate_series(1, 1000) n) digits (long)""".formatted(digits, rows),
                "groups",
                "SELECT n AS id, 'n' || n AS name FROM generate_series(0, " + rows / 10 + ") n",
                "kinds",
                "SELECT n AS id, 'n' || n AS name FROM generate_series(0, 4) n"));
    }

    /** The query of each view whose name matches. */
    private static Map<String, String> views(String schema, String picked) {
        Map<String, String> queries = new LinkedHashMap<>();
        Resources.text("corpus/proportional.sql")
                .lines()
                .filter(line -> !line.startsWith("--") && line.matches("(" + System.getProperty("view", "") + ").*"))
                .map(line -> line.split(":", 2))
                .filter(parts -> parts[0].matches(picked))
                .forEach(parts -> queries.put(parts[0], parts[1].replace("big.", schema + ".")));
        return queries;
    }

    /** Brings the view up to date, and returns how many rows its refresh after a change reads. */
    private static long readAfter(Runnable change, Service service, String schema, String view, String query) {
        service.api.refreshed(view, "{}");
        change.run();
        Map<String, Long> before = rowsRead(service, schema);
        service.api.refreshed(view, "{}");
        long read = rowsRead(service, schema).entrySet().stream()
                .mapToLong(count -> count.getValue() - before.getOrDefault(count.getKey(), 0L))
                .sum();
        System.out.printf("%-28s %,7d rows read%n", view, read);
        assertThat(service.db.number(differing(query, view))).as(view).isZero();
        return read;
    }

    private static void assertFew(Map<String, Long> reads) {
        assertThat(reads)
                .isNotEmpty()
                .allSatisfy((view, read) -> assertThat(read).as(view).isBetween(1L, MOST_READ));
    }

    /**
     * The second and third columns of the join follow from the first, so the planner expects one row of it. PostgreSQL 15 then takes a nested loop.
     * A trigger on the view notes what the task's own transaction has read, since the counts of temporary tables go with them.
     * The smaller change is one that is kept in settings.
     */
    @Tag("long")
    @ParameterizedTest
    @ValueSource(ints = {1_100, 3_000})
    void changesToBothSidesOfAnUnderestimatedJoinAreNotReadOnceForEachRow(int changes) {
        try (Postgres postgres = new Postgres(Map.of(), "15.19.0");
                Db db = Servers.newDatabase(postgres::url);
                Service service = new Service(db);
                Feed feed = new Feed(service, 1, "format: freshet-json")) {
            List<String> records = new ArrayList<>();
            for (String table : List.of("lines", "offers")) {
                fill(
                        feed,
                        table,
                        "tenant, id",
                        "SELECT 'one' AS tenant, n::text AS id, n AS a, n AS b, n AS c, 0 AS v FROM generate_series(1, 50000) n");
                int first = table.equals("lines") ? 1 : changes / 2;
                IntStream.range(first, first + changes)
                        .forEach(id -> records.add(json(
                                "{op: 'update', table: 'shop.%s', after: {tenant: 'one', id: '%d', a: %2$d, b: %2$d, c: %2$d, v: 1}}"
                                        .formatted(table, id))));
            }
            String view = feed.name + "_joined";
            String query = "SELECT l.id, l.v + 2 * o.v AS v FROM %1$s.lines l JOIN %1$s.offers o USING (a, b, c)"
                    .formatted(feed.name);
            feed.api.define(view, query, OPTIONS);
            feed.api.refreshed(view, "{}");
            db.execute("""
                    CREATE TABLE %1$s.reads (scanned bigint, looked_up bigint);
                    CREATE FUNCTION %1$s.note() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN
                        INSERT INTO %1$s.reads SELECT sum(seq_tup_read), sum(idx_scan + idx_tup_fetch) FROM pg_stat_xact_all_tables WHERE schemaname ~ '^pg_temp';
                        RETURN NULL;
                    END $$;
                    CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON views.%2$s EXECUTE FUNCTION %1$s.note()""".formatted(feed.name, view));
            feed.send(records.toArray(String[]::new));
            feed.api.drained(feed.name);

            feed.api.refreshed(view, "{}");

            assertThat(db.number(
                            "SELECT max(coalesce(scanned, 0) + coalesce(looked_up, 0)) FROM " + feed.name + ".reads"))
                    .isBetween(1L, 50L * changes);
            assertThat(db.number(differing(query, view))).isZero();
        }
    }

    private static String differing(String query, String view) {
        return "WITH q AS (%s) SELECT count(*) FROM (TABLE q EXCEPT ALL TABLE views.%2$s UNION ALL (TABLE views.%2$s EXCEPT ALL TABLE q)) t"
                .formatted(query, view);
    }

    private static void fill(Feed feed, String table, String key, String select) {
        feed.service.db.execute(
                "CREATE TABLE public.export AS %s; ALTER TABLE public.export ADD PRIMARY KEY (%s); GRANT SELECT ON public.export TO service"
                        .formatted(select, key));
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
        for (String order : ORDERS) {
            records.add(json("{op: 'delete', table: 'shop.facts', before: {id: %d}}"
                    .formatted(feed.service.db.number(
                            "SELECT id FROM %s.facts ORDER BY %s LIMIT 1".formatted(feed.name, order)))));
        }
        while (records.size() < 12) {
            int id = 100 + random.nextInt(ROWS * 3 / 2);
            records.add(json(
                    "{op: 'insert', table: 'shop.facts', after: {id: %d, g: %d, k: %d, tenant: 'tenant %3$d', v: %d, x: %d, d: %4$d}}"
                            .formatted(id, id / 20, id % 4, random.nextInt(1_000_000), random.nextInt(250_000))));
        }
        feed.send(records.toArray(String[]::new));
        feed.api.drained(feed.name);
    }

    /** The same changes by SQL. One of the new rows is in the groups of NULL. */
    private void changeInPlace(Db db, String facts, int rows) {
        ORDERS.forEach(order -> db.execute(
                "DELETE FROM %1$s WHERE id = (SELECT id FROM %1$s ORDER BY %2$s LIMIT 1)".formatted(facts, order)));
        for (int row = 0; row < 6; row++) {
            int id = 100 + random.nextInt(rows * 3 / 2);
            db.execute("""
                    INSERT INTO %s SELECT %d, g, k, 'tenant ' || k, %d, %d, %3$d FROM (VALUES (%s)) keys (g, k)
                    ON CONFLICT (id) DO UPDATE SET (g, k, tenant, v) = (excluded.g, excluded.k, excluded.tenant, excluded.v)""".formatted(
                            facts,
                            id,
                            random.nextInt(1_000_000),
                            random.nextInt(250_000),
                            row == 0 ? "NULL::int, NULL::int" : id / 20 + ", " + id % 4));
        }
    }

    /** From each input, hidden table and view, and each of their indexes. A backend reports its counts when it ends, so every one is ended first. */
    private static Map<String, Long> rowsRead(Service service, String schema) {
        Db db = service.db;
        db.execute("SELECT pg_stat_force_next_flush()");
        // The watch for silent sessions has a connection outside the pool, and reads none of these tables.
        String backends = """
                SELECT pid FROM pg_stat_activity
                WHERE datname = current_database() AND usename = 'service' AND query !~ 'pg_stat_progress_copy'""";
        List<String> ending = db.column(backends);
        Wait.until("the service's connections have been replaced", () -> {
            service.bean(DataSource.class)
                    .unwrap(HikariDataSource.class)
                    .getHikariPoolMXBean()
                    .softEvictConnections();
            return Collections.disjoint(ending, db.column(backends));
        });
        return db.column("""
                SELECT id || ' ' || rows FROM (
                    SELECT relid AS id, schemaname, relname, seq_tup_read AS rows FROM pg_stat_user_tables
                    UNION ALL SELECT indexrelid, schemaname, relname, idx_tup_read FROM pg_stat_user_indexes) counts
                WHERE schemaname IN ('%s', 'views') OR relname ~ '^view_[0-9]'""".formatted(schema)).stream()
                .map(count -> count.split(" ", -1))
                .collect(Collectors.toMap(count -> count[0], count -> Long.valueOf(count[1])));
    }
}
