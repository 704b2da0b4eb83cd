package dev.freshet.scenario;

import dev.freshet.rig.Folders;
import dev.freshet.rig.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Every file under {@code scenarios} is a test for each place that it suits. {@code -Dscenario=text} runs those whose path has that text,
 * and {@code -Dplace} chooses a place.
 */
class ScenariosIT {
    private static final Path FOLDER = Path.of("src/test/resources/scenarios");

    @TestFactory
    Stream<DynamicTest> scenarios() throws IOException {
        Pattern chosen = Pattern.compile(System.getProperty("scenario", ""));
        try (Stream<Path> files = Files.walk(FOLDER)) {
            return files
                    .filter(file -> Files.isRegularFile(file)
                            && chosen.matcher(file.toString()).find())
                    .sorted()
                    .flatMap(ScenariosIT::tests)
                    .toList()
                    .stream();
        }
    }

    private static Stream<DynamicTest> tests(Path file) {
        String text = Folders.read(file);
        return Place.chosen()
                .filter(place -> Scenario.suits(text, place))
                .map(place -> DynamicTest.dynamicTest(
                        FOLDER.relativize(file) + (place == Place.IN_PLACE ? ", in place" : ""),
                        () -> Scenario.run(text, place)));
    }
}
