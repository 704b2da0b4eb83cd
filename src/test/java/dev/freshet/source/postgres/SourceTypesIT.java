package dev.freshet.source.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Application;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.scenario.Expected;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tables of every type against the source: through real Debezium and a connection, through a slot, and in place. {@code -Dseed},
 * {@code -Ddraws} and {@code -Drounds} set the random run.
 */
class SourceTypesIT {
    private static final int ROUNDS = Integer.getInteger("rounds", 3);

    private final Service service = Service.shared();

    static Stream<Map<String, String>> connectors() {
        return Stream.of(
                Map.of(), Map.of("schemas.enable", "false", "decimal.handling.mode", "", "interval.handling.mode", ""));
    }

    @Test
    @Tag("long")
    void atDebeziumsDefaultsEveryValueArrivesOrIsFetched() {
        everyValueArrivesOrIsFetched(Debezium.DEFAULTS);
    }

    @Test
    @Tag("long")
    void withTheScriptRandomTablesEqualTheSource() {
        randomTablesEqualTheSource(Map.of(), true);
    }

    @Test
    void inPlaceViewsOfRandomTablesEqualTheirQueries() {
        Application application = Application.shared();
        application.addExtensions();
        Random random = new Random(Long.getLong("seed", 1));
        String schema = application.newSchema(RandomSettings.FACTS);
        try {
            viewsEqualTheirQueries(application, schema, List.of(), Integer.getInteger("rounds", 2), random);
        } finally {
            service.dropViews();
            application.execute("DROP SCHEMA " + schema + " CASCADE");
        }
    }

    /** Each draw has a service of its own, since the settings are those of the service's database. */
    @Test
    @Tag("long")
    void inPlaceTheyDoUnderRandomSettings() {
        Random random = new Random(Long.getLong("seed", 1) + 1);
        for (int draw = 0; draw < Integer.getInteger("draws", 2); draw++) {
            RandomSettings settings = RandomSettings.draw(random, draw % 2 == 0);
            try (Db db = settings.newDatabase();
                    Service own = new Service(db);
                    Application application = new Application(own)) {
                String schema = application.newSchema("");
                settings.applyTo(application.db(), schema);
                viewsEqualTheirQueries(application, schema, RandomSettings.PROBES, ROUNDS, random);
            } catch (AssertionError error) {
                throw new AssertionError("With " + settings + ": " + error.getMessage(), error);
            }
        }
    }

    /** Statement triggers log a plain table, and row triggers a partitioned one. A value must also find its row again, to leave. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "PARTITION BY HASH (id); CREATE TABLE shop.one PARTITION OF shop.t FOR VALUES WITH (MODULUS 1, REMAINDER 0)"
            })
    void inPlaceEveryValuePassesThroughTheLog(String partitions) {
        Application application = Application.shared();
        application.addExtensions();
        Random random = new Random(Long.getLong("seed", 1));
        String schema = application.newSchema(RandomTable.TYPES + tableOfEveryType() + partitions);
        String query = "SELECT * FROM " + schema + ".t";
        Consumer<String> check = statement -> {
            application.execute(RandomSettings.oddFormats(random) + statement.replace("shop.", schema + "."));
            service.api.refreshed("v", "{}");
            assertThat(RandomRun.brief(service.db.rows("TABLE views.v")))
                    .isEqualTo(RandomRun.brief(service.db.rows(query)));
        };
        try {
            service.api.define("v", query, RandomRun.VIEW);
            check.accept("INSERT INTO shop.t (id) VALUES (-1)");
            check.accept(IntStream.range(
                            0,
                            RandomTable.ALL.stream()
                                    .mapToInt(type -> type.values().size())
                                    .max()
                                    .orElseThrow())
                    .mapToObj(id -> RandomTable.ALL.stream()
                            .map(type -> id < type.values().size() ? type.value(id) : "NULL")
                            .collect(joining(", ", "INSERT INTO shop.t VALUES (" + id + ", 0, ", ")")))
                    .collect(joining("; ")));
            check.accept("UPDATE shop.t SET n = 1");
            check.accept("DELETE FROM shop.t");
        } finally {
            service.dropViews();
            application.execute("DROP SCHEMA " + schema + " CASCADE");
        }
    }

    @Test
    void throughASlotRandomTablesEqualTheSource() {
        randomTablesEqualTheSource(null, false);
    }

    @Test
    @Tag("long")
    void throughASlotWithTheScriptRandomTablesEqualTheSource() {
        randomTablesEqualTheSource(null, true);
    }

    @Test
    @Tag("long")
    void throughASlotEveryValueArrives() {
        everyValueArrivesOrIsFetched(null);
    }

    @Test
    @Tag("long")
    void atDebeziumsDefaultsRandomTablesEqualTheSource() {
        randomTablesEqualTheSource(Debezium.DEFAULTS, false);
    }

    /** With no verify: what the stream changes must be known, and fetched. */
    @ParameterizedTest
    @Tag("long")
    @MethodSource("connectors")
    void everyValueArrivesOrIsFetched(Map<String, String> connector) {
        try (Connected source = new Connected(service, connector)) {
            List<RandomTable.Type> types = RandomTable.ALL;
            source.execute(RandomTable.TYPES + tableOfEveryType());
            // A row that is fetched for one column would hide what the stream did to another, so each has a table of
            // its own too.
            List<String> tables = new ArrayList<>(List.of("shop.t"));
            for (int at = 0; at < types.size(); at++) {
                tables.add("shop.t" + at);
                source.execute("CREATE TABLE shop.t" + at + " (id int PRIMARY KEY, n int, v "
                        + types.get(at).name() + ")");
            }
            source.start(false, "", "").sync(tables.toArray(String[]::new));
            for (int at = 0; at < types.size(); at++) {
                List<String> values = types.get(at).values();
                for (int id = 0; id < values.size(); id++) {
                    String value = types.get(at).value(id);
                    source.execute(
                            "INSERT INTO shop.t%d VALUES (%d, 0, %s); INSERT INTO shop.t (id, c%1$d) VALUES (%2$d, %3$s) ON CONFLICT (id) DO UPDATE SET c%1$d = excluded.c%1$d"
                                    .formatted(at, id, value));
                }
            }
            assertThat(differing(source, tables)).isEmpty();
            tables.forEach(table -> source.execute("UPDATE " + table + " SET n = 1"));
            assertThat(differing(source, tables)).isEmpty();
        }
    }

    private static String tableOfEveryType() {
        return IntStream.range(0, RandomTable.ALL.size())
                .mapToObj(at -> "c" + at + " " + RandomTable.ALL.get(at).name())
                .collect(joining(", ", "CREATE TABLE shop.t (id int PRIMARY KEY, n int, ", ") "));
    }

    /** In place there is no mirror to compare, so the views read every column. Rounds with DDL take turns with rounds that have none. */
    private static void viewsEqualTheirQueries(
            Application application, String schema, List<RandomSettings.Probe> probes, int rounds, Random random) {
        Service service = application.service();
        RandomRun run =
                new RandomRun(service, application.db(), schema, random, () -> RandomSettings.oddFormats(random));
        Map<String, Supplier<String>> wide = new TreeMap<>();
        for (RandomTable table : run.tables) {
            wide.put("all_" + wide.size(), table::everyColumn);
            wide.put("groups_" + wide.size(), table::groups);
        }
        run.define(probes);
        wide.forEach((view, query) -> run.define(view, query.get()));
        run.compare(List.of());
        for (int round = 0; round < rounds; round++) {
            List<String> altered =
                    run.alter(() -> {}).stream().map(table -> table.name).toList();
            wide.forEach((view, query) -> {
                if (!run.isValid(view)) {
                    List<String> before = service.db.rows("TABLE views." + view);
                    assertThat(Api.result(service.api.refresh(view, "{fallback: true}")))
                            .as(() -> run.history(List.of(query.get())))
                            .startsWith("FAILED");
                    assertThat(service.db.rows("TABLE views." + view)).isEqualTo(before);
                    run.define(view, query.get());
                } else if (random.nextInt(3) == 0) {
                    // It comes to read the columns that were added.
                    run.define(view, query.get());
                }
            });
            run.compare(altered);
            run.write(3);
            run.compare(List.of());
        }
    }

    /** The views' database is new, since the first source decides where its extensions are. */
    private static void randomTablesEqualTheSource(Map<String, String> connector, boolean script) {
        Random random = new Random(Long.getLong("seed", 1) * 2 + (script ? 1 : 0));
        try (Service service = new Service(Servers.newDatabase())) {
            for (int draw = 0; draw < Integer.getInteger("draws", 2); draw++) {
                RandomSettings settings = RandomSettings.draw(random, draw % 2 == 1);
                try (Connected source = new Connected(service, connector, settings.newDatabase())) {
                    settings.applyTo(source.db, source.name);
                    randomTablesEqualTheSource(source, script, settings, random);
                    // Or an unqualified name would stand for a table of this source too.
                    service.dropViews();
                    service.api.post("sources/" + source.name, "{action: 'detach', confirm: '" + source.name + "'}");
                } catch (AssertionError error) {
                    throw new AssertionError("With " + settings + ": " + error.getMessage(), error);
                }
            }
        }
    }

    private static void randomTablesEqualTheSource(
            Connected source, boolean script, RandomSettings settings, Random random) {
        RandomRun run = new RandomRun(source.service, source.db, source.name, random, () -> "");
        List<String> names = run.tables.stream().map(table -> table.name).toList();
        source.start(script, "", "copy-rows: 4").syncAll();
        Map<Boolean, List<RandomSettings.Probe>> refused = RandomSettings.PROBES.stream()
                .collect(Collectors.partitioningBy(probe -> settings.icu() && probe.ofLocale()));
        refused.get(true)
                .forEach(probe -> Expected.within(
                        source.api
                                .tryToDefine("refused", source.own(probe.query()), RandomRun.VIEW)
                                .json(),
                        "{code: 'INEXACT'}"));
        run.define(refused.get(false));
        for (int round = 0; round < ROUNDS; round++) {
            // Debezium parses older rows as the column's new type, and fails for good on one that does not fit.
            run.alter(source.debezium == null ? () -> {} : source::syncAll);
            if (!script && source.debezium != null) {
                // At its defaults, Debezium sends no truncate, and nothing orders a key's changes across its topics.
                source.syncAll();
                names.stream()
                        .map(name -> source.verify(name, true))
                        .filter(table -> table.path("differences").asLong() > 0
                                && table.path("key").isEmpty())
                        .forEach(table -> source.api.post(
                                "sources/" + source.name,
                                "{action: 'load', wait: true, table: " + table.path("name") + "}"));
            }
            source.syncAll();
            List<String> differing = differing(source, names);
            assertThat(differing).as(() -> run.history(differing)).isEmpty();
            run.compare(Stream.concat(names.stream(), Stream.of("facts")).toList());
        }
    }

    private static List<String> differing(Connected source, List<String> tables) {
        source.sync(tables.toArray(String[]::new));
        Service service = source.service;
        service.db.execute("SET TimeZone = '" + source.db.text("SHOW TimeZone") + "'");
        BiFunction<Db, String, String> rows = (db, table) ->
                RandomRun.brief(db.rows(source.own("TABLE " + table))).toString();
        return tables.stream()
                .filter(table -> !rows.apply(service.db, table).equals(rows.apply(source.db, table)))
                .map(table -> table + " "
                        + source.table(table).path("columns").findValuesAsString("type").stream()
                                .limit(8)
                                .toList() + ": " + rows.apply(service.db, table) + " for "
                        + rows.apply(source.db, table))
                .toList();
    }
}
