package dev.freshet.scenario;

import dev.freshet.rig.Folders;
import dev.freshet.rig.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Every file under {@code scenarios} is a test for each place that it suits. {@code -Dscenario=text} runs those whose path has that text,
 * and {@code -Dplace} chooses a place. Unless files are chosen, most folders run in place only in the long profile.
 */
class ScenariosIT {
    private static final Path FOLDER = Path.of("src/test/resources/scenarios");
    private static final String CHOSEN = System.getProperty("scenario", "");
    private static final List<String> ALWAYS_IN_PLACE = List.of("in-place", "adoption", "barriers", "triggers");

    @TestFactory
    Stream<DynamicTest> scenarios() throws IOException {
        return tests(ScenariosIT::isShort);
    }

    @TestFactory
    @Tag("long")
    Stream<DynamicTest> theOtherScenariosInPlace() throws IOException {
        return tests((file, place) -> !isShort(file, place));
    }

    private static boolean isShort(Path file, Place place) {
        return place == Place.MIRRORED
                || !CHOSEN.isEmpty()
                || ALWAYS_IN_PLACE.stream().anyMatch(FOLDER.relativize(file)::startsWith);
    }

    private static Stream<DynamicTest> tests(BiPredicate<Path, Place> wanted) throws IOException {
        try (Stream<Path> files = Files.walk(FOLDER)) {
            return files
                    .filter(file -> Files.isRegularFile(file)
                            && Pattern.compile(CHOSEN).matcher(file.toString()).find())
                    .sorted()
                    .flatMap(file -> Place.chosen()
                            .filter(place -> wanted.test(file, place) && Scenario.suits(Folders.read(file), place))
                            .map(place -> DynamicTest.dynamicTest(
                                    FOLDER.relativize(file) + (place == Place.IN_PLACE ? ", in place" : ""),
                                    () -> Scenario.run(Folders.read(file), place))))
                    .toList()
                    .stream();
        }
    }
}
