package dev.freshet.queries;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Oracle;
import dev.freshet.rig.Origin;
import dev.freshet.rig.Place;
import dev.freshet.rig.Service;
import dev.freshet.scenario.Scenario;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/**
 * Generated queries, as strict views, against PostgreSQL. {@code -Dqueries=2000 -Dseed=1} makes a long run, and {@code -Dplace} and
 * {@code -Dclock} choose among its four parts.
 */
class GeneratorIT {
    private static final int QUERIES = Integer.getInteger("queries", 20);
    private static final int TOGETHER = 20;

    /** How many views are defined, refreshed or dropped at once. */
    private static final int AT_ONCE = Integer.getInteger("threads", 3);

    private final Service service = Service.shared();
    private final Api api = service.api;
    private final Map<String, Integer> tally = new ConcurrentSkipListMap<>();

    static Stream<Arguments> parts() {
        return Place.chosen()
                .flatMap(place -> Stream.of(false, true)
                        .filter(clock ->
                                System.getProperty("clock", clock.toString()).equals(clock.toString()))
                        .map(clock -> Arguments.of(place, clock)));
    }

    @AfterEach
    void dropViews() {
        service.dropViews();
        service.queryTime = null;
    }

    @ParameterizedTest
    @MethodSource("parts")
    void noGeneratedQueryHasAWrongRow(Place place, boolean clock) {
        long seed = Long.getLong("seed", 1);
        for (int done = 0; done < QUERIES; done += TOGETHER) {
            runTogether(place, new Random(seed * 1_000_003 + done), clock);
            System.out.println("Generated queries: " + tally);
        }
        assertThat(tally.get("right")).isGreaterThan(QUERIES * 9 / 10);
    }

    @Test
    @Tag("long")
    void aFailureShrinksToWhatItNeeds() {
        Random random = new Random(3);
        RandomQuery window = new RandomQuery(
                "SELECT a, rank() OVER (ORDER BY a) b, d, t FROM ($1) x", List.of(RandomQuery.of(random, 2)));
        Trial trial = new Trial(
                new RandomQuery("($1) UNION ($2)", List.of(RandomQuery.of(random, 2), window)),
                "{}",
                Layout.BARE,
                Trial.rounds(random));
        Trial shrunk = trial.shrunk(candidate -> candidate.scenario().contains("OVER (ORDER BY a) b")
                && candidate.scenario().contains("source INSERT INTO shop.bag"));
        assertThat(shrunk.query().inputs()).hasSize(1).isSubsetOf(RandomQuery.TABLES);
        assertThat(shrunk.rounds().stream().flatMap(List::stream)).hasSize(1);
        Scenario.run(shrunk.scenario(), Place.MIRRORED);
    }

    private void runTogether(Place place, Random random, boolean clock) {
        Origin origin = place.shared();
        Layout layout = Layout.of(place, random);
        List<List<String>> rounds = Trial.rounds(random, layout);
        String schema = origin.newSchema(layout.statements());
        UnaryOperator<String> own = sql -> sql.replace("shop.", schema + ".");
        Map<String, RandomQuery> queries = new TreeMap<>();
        while (queries.size() < TOGETHER) {
            RandomQuery query = RandomQuery.of(random, 1 + random.nextInt(3), clock);
            if (!clock || query.sql().matches(".*(now\\(\\)|current_date|localtimestamp).*")) {
                queries.put("q" + queries.size(), query);
            }
        }
        Map<String, Trial> trials = new ConcurrentSkipListMap<>();
        Map<String, String> inForce = new ConcurrentHashMap<>();
        for (List<String> round : rounds) {
            origin.db().execute(own.apply(String.join(";", round)));
            origin.sync();
            service.queryTime = Trial.time(round);
            if (round.equals(rounds.get(0))) {
                sideBySide(
                        queries,
                        (view, query) -> define(view, own.apply(query.sql()))
                                .ifPresent(options -> trials.put(view, new Trial(query, options, layout, rounds))));
            }
            Map<String, JsonNode> wrong = new ConcurrentSkipListMap<>();
            sideBySide(trials, (view, trial) -> {
                String query = own.apply(trial.query().sql());
                if (!trial.options(round).equals(inForce.getOrDefault(view, trial.options()))) {
                    inForce.put(view, trial.options(round));
                    api.define(view, query, strict(trial.options(round)));
                }
                String compared = trial.passesOver(round) ? " WHERE d >= '2026-02-01' OR d IS NULL" : "";
                JsonNode task = api.refresh(view, Trial.request(round));
                if (!Api.result(task).matches("SUCCESS / \\w+ / (null|BINLOG_BROKEN)")
                        || !service.db
                                .rows("SELECT * FROM views." + view + compared)
                                .equals(origin.db()
                                        .rows("SELECT * FROM (" + Oracle.at(query, Trial.time(round)) + ") q"
                                                + compared))) {
                    wrong.put(view, task);
                }
            });
            wrong.forEach((view, task) -> fail(place, trials.get(view), task));
        }
        tally.merge("right", trials.size(), Integer::sum);
        sideBySide(trials, (view, trial) -> api.drop(view));
        origin.db().execute("DROP SCHEMA " + schema + " CASCADE");
    }

    private static <T> void sideBySide(Map<String, T> views, BiConsumer<String, T> work) {
        ExecutorService threads = Executors.newFixedThreadPool(AT_ONCE);
        try {
            CompletableFuture.allOf(views.entrySet().stream()
                            .map(view -> CompletableFuture.runAsync(
                                    () -> work.accept(view.getKey(), view.getValue()), threads))
                            .toArray(CompletableFuture[]::new))
                    .join();
        } finally {
            threads.shutdown();
        }
    }

    /** Partitioned by d where that is the table's partition column. Empty if the query is refused. */
    private Optional<String> define(String view, String query) {
        Api.Answer answer = null;
        for (String options : List.of("{partitionBy: 'd'}", "{}")) {
            answer = api.tryToDefine(view, query, strict(options));
            if (answer.status() == 200) {
                tally.merge("of them partitioned", options.equals("{}") ? 0 : 1, Integer::sum);
                return Optional.of(options);
            }
        }
        assertThat(answer.text()).as(query).contains("PLAN_UNSUPPORTED");
        tally.merge("refused: " + answer.json().path("message").asString(), 1, Integer::sum);
        return Optional.empty();
    }

    private static String strict(String options) {
        return options.replace("{", "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED', ")
                .replace(", }", "}");
    }

    private void fail(Place place, Trial trial, JsonNode task) {
        dropViews();
        Trial shrunk = Boolean.getBoolean("unshrunk")
                ? trial
                : trial.shrunk(candidate -> {
                    try {
                        Scenario.run(candidate.scenario(), place);
                        return false;
                    } catch (AssertionError failed) {
                        return !failed.getMessage().startsWith("At: view");
                    }
                });
        Path file = Folders.write(
                Path.of("target", "failures", Math.abs((long) shrunk.hashCode()) + ".txt"), shrunk.scenario());
        throw new AssertionError(
                "%s%n%s%nThe scenario is in %s".formatted(shrunk.query().sql(), task, file));
    }
}
