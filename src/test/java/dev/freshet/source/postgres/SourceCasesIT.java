package dev.freshet.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Api;
import dev.freshet.rig.Application;
import dev.freshet.rig.Connected;
import dev.freshet.rig.Db;
import dev.freshet.rig.Debezium;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.source.Sources;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Every case of {@code corpus/sources.sql}, through real Debezium, through a slot and in place. They take their steps side by side. {@code -Dcase=text} picks some. */
class SourceCasesIT {
    private static final String VIEW = "{method: 'INCREMENTAL', trigger: 'MANUAL', build: 'DEFERRED'}";

    private final Service service = Service.shared();
    private final List<SourceCase> cases = SourceCase.all();
    private final List<String> faults = new ArrayList<>();

    @Test
    @Tag("long")
    void inPlaceEachEqualsItsQuery() {
        Application application = Application.shared();
        application.addExtensions();
        cases.forEach(each -> application.db().execute(each.setUp()));
        try {
            takeSteps(application.db(), application::execute, going -> {}, SourceCase::hasDdl);
        } finally {
            service.dropViews();
            cases.forEach(each -> application.db().execute("DROP SCHEMA " + each.schema() + " CASCADE"));
        }
    }

    @Test
    void throughASlotEachEqualsTheSource() {
        connected(null, false);
    }

    @Test
    @Tag("long")
    void throughASlotWithTheScriptEachEqualsTheSource() {
        connected(null, true);
    }

    @Test
    @Tag("long")
    void withAConnectionAndTheScriptEachEqualsTheSource() {
        connected(Map.of(), true);
    }

    @Test
    @Tag("long")
    void withAConnectionAndDebeziumsDefaultsEachEqualsTheSource() {
        connected(Debezium.DEFAULTS, false);
    }

    @Test
    @Tag("long")
    void withAConnectionAndNeitherScriptNorSchemasEachEqualsTheSource() {
        connected(Map.of("schemas.enable", "false"), false);
    }

    @Test
    @Tag("long")
    void withTheScriptAloneEachEqualsTheSourceOrIsHeldOrRefused() {
        try (Connected source = new Connected(service, Map.of())) {
            cases.forEach(each -> source.db.execute(each.setUp() + "CREATE TABLE " + each.schema()
                    + ".mark (id int PRIMARY KEY); INSERT INTO " + each.schema() + ".mark VALUES (0)"));
            source.startConnector(true);
            // A source each, since one's halt would stop all.
            cases.forEach(each -> service.source(
                    each.schema(),
                    "{format: debezium-json, topic-pattern: '%1$s\\..*', transaction-topic: %1$s.transaction, include: '%2$s\\..*'}"
                            .formatted(source.name, each.schema())));
            List<SourceCase> going = new ArrayList<>(cases);
            for (int step = 0; !going.isEmpty(); step++) {
                int taken = step;
                going.stream()
                        .filter(each -> taken > 0)
                        .forEach(each -> source.db.execute(each.steps().get(taken - 1)));
                going.forEach(each -> source.db.execute("UPDATE " + each.schema() + ".mark SET id = " + (taken + 1)));
                for (SourceCase each : List.copyOf(going)) {
                    String stop = halt(each, taken + 1);
                    if (stop == null && taken == 0) {
                        Api.Answer defined = service.api.tryToDefine(each.schema(), each.query(), VIEW);
                        stop = defined.status() == 200 ? null : defined.text();
                    }
                    if (stop == null) {
                        each.fault(service, source.db, !each.plain(), true)
                                .ifPresent(fault -> faults.add("Step " + taken + " of " + fault));
                    } else if (each.plain()) {
                        faults.add(each.title() + ": " + stop);
                    }
                    if (stop != null || taken == each.steps().size()) {
                        going.remove(each);
                    }
                }
            }
            assertThat(faults).isEmpty();
        } finally {
            cases.parallelStream().forEach(each -> service.bean(Sources.class).remove(each.schema()));
        }
    }

    private void connected(Map<String, String> connector, boolean script) {
        try (Connected source = new Connected(service, connector)) {
            cases.forEach(each -> source.db.execute(each.setUp()));
            source.start(script, "", "copy-rows: 2");
            takeSteps(
                    source.db,
                    source::execute,
                    going -> source.sync(
                            going.stream().map(each -> each.schema() + ".t").toArray(String[]::new)),
                    (each, step) -> true);
            JsonNode report =
                    service.api.post("sources/" + source.name, "{action: 'verify', repair: false, wait: true}");
            assertThat(report.path("tables")
                            .valueStream()
                            .filter(table -> table.path("differences").asLong(-1) != 0))
                    .isEmpty();
        }
    }

    private void takeSteps(
            Db oracle,
            Consumer<String> execute,
            Consumer<List<SourceCase>> sync,
            BiPredicate<SourceCase, Integer> mayRaiseBarrier) {
        int last = cases.stream().mapToInt(each -> each.steps().size()).max().orElseThrow();
        for (int step = 0; step <= last; step++) {
            int taken = step;
            List<SourceCase> going =
                    cases.stream().filter(each -> each.steps().size() >= taken).toList();
            going.stream()
                    .filter(each -> taken > 0)
                    .forEach(each -> execute.accept(each.steps().get(taken - 1)));
            sync.accept(going);
            for (SourceCase each : going) {
                if (taken == 0) {
                    service.api.define(each.schema(), each.query(), VIEW);
                }
                each.fault(service, oracle, false, mayRaiseBarrier.test(each, taken))
                        .ifPresent(fault -> faults.add("Step " + taken + " of " + fault));
            }
        }
        assertThat(faults).isEmpty();
    }

    /** Waits until the case's mirrors have come so far, and returns null; or until its source halts. */
    private String halt(SourceCase each, int mark) {
        Supplier<String> halt =
                () -> service.db.text("SELECT halt FROM freshet.source WHERE name = '" + each.schema() + "'");
        Wait.until(
                each.title(),
                () -> halt.get() != null
                        || (service.db.has(each.schema() + ".mark")
                                && service.db
                                        .rows("TABLE " + each.schema() + ".mark")
                                        .equals(List.of("(" + mark + ")"))));
        return halt.get();
    }
}
