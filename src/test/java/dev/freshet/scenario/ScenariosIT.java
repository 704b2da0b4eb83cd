package dev.freshet.scenario;

import dev.freshet.rig.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Every file under {@code scenarios} is a test. {@code -Dscenario=text} runs those whose path has that text. */
class ScenariosIT {
    @TestFactory
    Stream<DynamicTest> scenarios() throws IOException {
        Path folder = Path.of("src/test/resources/scenarios");
        try (Stream<Path> files = Files.walk(folder)) {
            return files
                    .filter(file -> Files.isRegularFile(file)
                            && Pattern.compile(System.getProperty("scenario", ""))
                                    .matcher(file.toString())
                                    .find())
                    .sorted()
                    .map(file -> DynamicTest.dynamicTest(
                            folder.relativize(file).toString(), () -> Scenario.run(Folders.read(file))))
                    .toList()
                    .stream();
        }
    }
}
