package dev.freshet;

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
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.stereotype.Component;

/** The borders between packages. */
class ArchitectureTest {
    /** A package imports only those that come after it. */
    private static final List<String> TOP_DOWN = List.of("""
            control.command control.security control.endpoint control.topic control
            source.query source source.postgres source.code source.intake source.publish source.spill source.state source.kafka source.config source.order
            refresh.run refresh.queue
            view.adopt view.definition view.storage view.tables view.inspect view.barrier view.partition view
            plan plan.delta plan.bind plan.rewrite plan.tree capture mirror log
            format.pgoutput format.debezium format.canal format.freshet format.mysql format format.json
            event postgres""".split("\\s+", -1));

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
                        "dev.freshet.source.order..")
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

    /** Another class that needs a table's rows in its own statement takes a SELECT from the owner. */
    @Test
    void oneClassHoldsTheSqlOnEachControlTable() throws IOException {
        List<String> tables = Pattern.compile("CREATE TABLE (\\w+)")
                .matcher(texts("src/main/resources/db/migration").values().toString())
                .results()
                .map(table -> table.group(1))
                .toList();
        Map<Path, String> sources = texts("src/main/java");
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
