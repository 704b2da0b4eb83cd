package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/** Tests whose input and expected output stand in one file, parted by a line of dashes. {@code -Drewrite} writes the output anew. */
public final class TextFiles {
    private static final String DASHES = "\n----\n";

    private TextFiles() {}

    /** One test for each file in a folder of the tests' resources. The function gets the file's name and its input. */
    public static Stream<DynamicTest> in(String folder, BinaryOperator<String> output) throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources", folder))) {
            return files.sorted().toList().stream()
                    .map(file -> DynamicTest.dynamicTest(file.getFileName().toString(), () -> {
                        String stored = Folders.read(file);
                        String input = stored.split(DASHES, 2)[0].strip();
                        String whole = input + DASHES
                                + output.apply(file.getFileName().toString(), input)
                                        .strip() + "\n";
                        if (System.getProperty("rewrite") == null) {
                            assertThat(whole)
                                    .as("%s; if the change is meant, run with -Drewrite", file)
                                    .isEqualTo(stored);
                        } else {
                            Folders.write(file, whole);
                        }
                    }));
        }
    }
}
