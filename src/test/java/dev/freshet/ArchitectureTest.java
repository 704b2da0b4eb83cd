package dev.freshet;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.properties.CanBeAnnotated;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.freshet.postgres.Database;
import dev.freshet.rig.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.stereotype.Component;

/** The borders between packages. */
class ArchitectureTest {
    /** A package imports only those that come after it. */
    private static final List<String> TOP_DOWN = List.of("""
            control.command control.security control.sql control.http control.kafka control.report control sink
            source.query source.report source
            source.slot source.slot.order
            source.kafka source.kafka.arrival source.kafka.debezium source.kafka.ticdc source.kafka.order
            source.backfill source.inferred source.catalog source.code source.connection
            source.publish source.parts source.spill source.state source.kafka.client source.config source.order
            refresh.task refresh.audit refresh.partition refresh.queue refresh
            view.adopt view.definition view.storage view.tables view.inspect view.barrier view.partition view
            plan plan.delta plan.delta.join plan.delta.rule plan.bind plan.rewrite plan.tree
            capture mirror.write mirror.infer mirror.ddl mirror.rows mirror log
            format.pgoutput format.debezium format.canal format.freshet format.mysql format format.json
            event postgres postgres.sql runtime""".split("\\s+", -1));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.freshet");

    @Test
    void importsPointDownOnly() {
        List<String> order = Stream.concat(
                        TOP_DOWN.stream().map(name -> "dev.freshet." + name), Stream.of("dev.freshet"))
                .toList();
        classes().should().resideInAnyPackage(order.toArray(String[]::new)).check(CLASSES);
        for (int layer = 1; layer < order.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(order.get(layer))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(order.subList(0, layer).toArray(String[]::new))
                    .check(CLASSES);
        }
    }

    @Test
    void plansFormatsEventsAndOrderingArePure() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "dev.freshet.plan..",
                        "dev.freshet.format..",
                        "dev.freshet.event..",
                        "dev.freshet.postgres.sql",
                        "dev.freshet.source..order",
                        "dev.freshet.source.kafka.arrival",
                        "dev.freshet.source.kafka.debezium",
                        "dev.freshet.source.kafka.ticdc")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.springframework..",
                        "java.sql..",
                        "org.postgresql..",
                        "org.apache.kafka..",
                        "dev.freshet.mirror..",
                        "dev.freshet.source.config..")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(Database.class)
                .check(CLASSES);
    }

    /** Only the command that uninstalls the service knows of slots, since it removes them while no source runs. */
    @ParameterizedTest
    @CsvSource({
        "slot, dev.freshet.control.command",
        "kafka, dev.freshet.source.kafka..",
        "inferred, dev.freshet.source.inferred"
    })
    void nothingElseKnowsOfOneKindOfSource(String kind, String exception) {
        String own = "dev.freshet.source." + kind + "..";
        noClasses()
                .that()
                .resideOutsideOfPackages(own, exception)
                .should()
                .dependOnClassesThat(
                        resideInAPackage(own).and(resideOutsideOfPackage("dev.freshet.source.kafka.client")))
                .check(CLASSES);
    }

    @Test
    void eachPackageIsDescribedAndHasAtMost25Files() throws IOException {
        assertThat(texts("src/main/java").keySet().stream().collect(Collectors.groupingBy(Path::getParent)))
                .allSatisfy((folder, files) ->
                        assertThat(files).hasSizeLessThanOrEqualTo(25).contains(folder.resolve("package-info.java")));
    }

    @Test
    void noRecordBundlesServices() {
        noFields()
                .that()
                .areDeclaredInClassesThat()
                .areRecords()
                .should()
                .haveRawType(CanBeAnnotated.Predicates.annotatedWith(Component.class))
                .check(CLASSES);
    }

    /** Another class that needs a table's rows in its own statement takes a SELECT from the owner. The spill's has a second half, which only reads. */
    @Test
    void oneClassHoldsTheSqlOnEachControlTable() throws IOException {
        List<String> tables = Pattern.compile("CREATE TABLE (\\w+)")
                .matcher(texts("src/main/resources/db/migration").values().toString())
                .results()
                .map(table -> table.group(1))
                .toList();
        Map<Path, String> sources = new HashMap<>(texts("src/main/java"));
        assertThat(sources.remove(Path.of("src/main/java/dev/freshet/source/spill/SpilledEvents.java")))
                .doesNotContain("INSERT INTO", "UPDATE ", "DELETE FROM");
        assertThat(tables)
                .hasSizeGreaterThan(20)
                .allSatisfy(table -> assertThat(sources.keySet().stream()
                                .filter(file -> Pattern.compile(
                                                "(FROM|JOIN|INTO|UPDATE|TABLE|USING|['\"(,]) ?freshet\\." + table
                                                        + "(?![\\w.])")
                                        .matcher(sources.get(file))
                                        .find()))
                        .as(table)
                        .hasSizeLessThan(2));
    }

    private static Map<Path, String> texts(String folder) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(folder))) {
            return files.filter(Files::isRegularFile).collect(Collectors.toMap(Function.identity(), Folders::read));
        }
    }
}
