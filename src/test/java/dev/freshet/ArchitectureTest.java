package dev.freshet;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.freshet.postgres.Database;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The borders between packages. */
class ArchitectureTest {
    private static final List<String> TOP_DOWN =
            List.of("control", "source", "refresh", "view", "plan", "mirror", "log", "format", "event", "postgres");
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.freshet");

    @Test
    void importsPointDownOnly() {
        for (int layer = 1; layer < TOP_DOWN.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAPackage(named(TOP_DOWN.get(layer)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(TOP_DOWN.subList(0, layer).stream()
                            .map(ArchitectureTest::named)
                            .toArray(String[]::new))
                    .check(CLASSES);
        }
    }

    @Test
    void plansAndEventsArePure() {
        noClasses()
                .that()
                .resideInAnyPackage(named("plan"), named("event"))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "java.sql..", "org.postgresql..", "org.apache.kafka..")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(Database.class)
                .check(CLASSES);
    }

    private static String named(String layer) {
        return "dev.freshet." + layer + "..";
    }
}
