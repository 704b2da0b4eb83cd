package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.rig.Oracle;
import dev.freshet.rig.Origin;
import dev.freshet.rig.Place;
import dev.freshet.rig.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Generated views with {@code retain}, against their queries on a twin of the table from which nothing is dropped. The other tables and the
 * clock count as of the task after a drop, so each range is compared with what the twin gave then. {@code -Dqueries}, {@code -Dseed} and {@code -Dplace} set the run.
 */
class RetainingGeneratorIT {
    private static final int QUERIES = Integer.getInteger("queries", 15);
    private static final int TOGETHER = 15;
    private static final Map<String, String> MONTHS =
            Map.of("jan", "d >= '2026-01-01' AND d < '2026-02-01'", "feb", "d >= '2026-02-01' AND d < '2026-03-01'");

    private final Service service = Service.shared();

    @AfterEach
    void dropViews() {
        service.dropViews();
        service.queryTime = null;
    }

    @Test
    void onMirrorsNoRetainingViewHasAWrongRow() {
        noRetainingViewHasAWrongRow(Place.MIRRORED);
    }

    /** The short profile has scenario files for retain in place. */
    @Test
    @Tag("long")
    void inPlaceNoRetainingViewHasAWrongRow() {
        noRetainingViewHasAWrongRow(Place.IN_PLACE);
    }

    private void noRetainingViewHasAWrongRow(Place place) {
        int retained = 0;
        for (int done = 0; done < QUERIES; done += TOGETHER) {
            retained += runTogether(place, new Random(Long.getLong("seed", 1) * 1_000_003 + done));
            System.out.println("Retaining views: " + (done + TOGETHER) + ", with " + retained + " retained rows");
        }
        assertThat(retained).isPositive();
    }

    private int runTogether(Place place, Random random) {
        Origin origin = place.shared();
        Layout layout = Layout.of(place, random);
        String schema = origin.newSchema(
                layout.statements()
                        + "; CREATE TABLE shop.twin (LIKE shop.parted INCLUDING ALL); INSERT INTO shop.parted SELECT 9, 1, 1, d, 'z' FROM unnest('{2026-01-05,2026-02-05}'::date[]) d; INSERT INTO shop.twin TABLE shop.parted");
        origin.sync();
        Map<String, String> queries = define(random, schema);
        Map<String, List<String>> frozen = new HashMap<>();
        List<String> gone = new ArrayList<>();
        int firstDrop = 1 + random.nextInt(2);
        for (int round = 0; round < 5; round++) {
            String dropped = round == firstDrop || (round == 3 && random.nextBoolean())
                    ? (gone.contains("jan") || (gone.isEmpty() && random.nextInt(3) == 0) ? "feb" : "jan")
                    : null;
            List<String> statements = new ArrayList<>();
            for (int left = round == 0 ? 40 : 4 + random.nextInt(12), dropAt = 1 + random.nextInt(left);
                    left > 0;
                    left--) {
                if (dropped != null && left == dropAt) {
                    statements.add((random.nextBoolean()
                                    ? "DROP TABLE shop."
                                    : "ALTER TABLE shop.parted DETACH PARTITION shop.")
                            + dropped);
                    gone.add(dropped);
                }
                statements.addAll(withTwin(Trial.change(random, layout), gone));
            }
            origin.db().execute(String.join(";", statements).replace("shop.", schema + "."));
            origin.sync();
            service.queryTime = Trial.time(Trial.rounds(random).get(0));
            queries.forEach((view, query) -> {
                service.api.refreshed(
                        view,
                        List.of("{}", "{}", "{}", "{method: 'PARTITIONS'}", "{method: 'COMPLETE'}")
                                .get(random.nextInt(5)));
                Function<String, List<String>> twin = where -> origin.db()
                        .rows("SELECT * FROM (" + Oracle.at(query.replace(".parted", ".twin"), service.queryTime)
                                + ") q WHERE " + where);
                List<String> kept = frozen.computeIfAbsent(view, none -> new ArrayList<>());
                kept.addAll(dropped == null ? List.of() : twin.apply(MONTHS.get(dropped)));
                assertThat(service.db.rows("TABLE views." + view))
                        .as("%s after %s", query, statements)
                        .isEqualTo(Stream.concat(kept.stream(), twin.apply(live(gone)).stream())
                                .sorted()
                                .toList());
            });
        }
        dropViews();
        origin.db().execute("DROP SCHEMA " + schema + " CASCADE");
        return frozen.values().stream().mapToInt(List::size).sum();
    }

    /** Most queries cannot retain, and are refused. */
    private Map<String, String> define(Random random, String schema) {
        Map<String, String> queries = new TreeMap<>();
        while (queries.size() < TOGETHER) {
            String view = "q" + queries.size();
            String query = RandomQuery.of(random, 1 + random.nextInt(3), random.nextInt(3) == 0)
                    .sql()
                    .replace("shop.moving", "shop.parted")
                    .replace("shop.", schema + ".");
            if (query.contains(".parted")
                    && service.api
                                    .tryToDefine(
                                            view,
                                            query,
                                            "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED', partitionBy: 'd', retain: 'all'}")
                                    .status()
                            == 200) {
                queries.put(view, query);
            }
        }
        return queries;
    }

    /** The twin takes each change that the table can. The rows with the id 9 stay, since an empty partition leaves nothing to retain. */
    private static List<String> withTwin(String change, List<String> gone) {
        if (!change.contains("shop.parted")) {
            return List.of(change);
        }
        if (change.startsWith("INSERT")
                && gone.stream().anyMatch(month -> change.contains(month.equals("jan") ? "2026-01" : "2026-02"))) {
            return List.of();
        }
        String own = change.startsWith("INSERT")
                ? change
                : change.replaceFirst("WHERE (.*)", "WHERE ($1) AND id < 9 AND " + live(gone));
        return List.of(own, own.replace("shop.parted", "shop.twin"));
    }

    private static String live(List<String> gone) {
        return Sql.any(gone, MONTHS::get) + " IS NOT TRUE";
    }
}
