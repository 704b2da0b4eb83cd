package dev.freshet.rig;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Programs that some tests need and a developer may lack. Such a test is skipped, aloud; where CI is set, it fails. */
public final class Programs {
    public record Result(int status, String output, String errors) {
        public String ok() {
            assertThat(status).as(output + errors).isZero();
            return output;
        }
    }

    private Programs() {}

    /** The first of these names that is on the PATH. */
    public static String find(String... names) {
        Optional<Path> found = Stream.of(names)
                .flatMap(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .map(folder -> Path.of(folder, name)))
                .filter(Files::isExecutable)
                .findFirst();
        require(found.isPresent(), names[0] + " on the PATH");
        return found.orElseThrow().toString();
    }

    /** One of the JDK that runs the tests. */
    public static String ofJdk(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    public static void require(boolean present, String what) {
        if (!present) {
            assertThat(System.getenv("CI")).as("CI, which must have " + what).isNullOrEmpty();
            System.err.println("SKIPPED a test that needs " + what);
            Assumptions.abort("It needs " + what);
        }
    }

    public static Result run(String... command) {
        try {
            Path errors = Files.createTempFile("freshet", ".err");
            Process process =
                    new ProcessBuilder(command).redirectError(errors.toFile()).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            Result result = new Result(process.onExit().join().exitValue(), output, Folders.read(errors));
            Files.delete(errors);
            return result;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
