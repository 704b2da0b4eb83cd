package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/** A job of Flink SQL, in a process of its own. Its libraries are those of {@code src/test/flink}. */
public final class Flink implements AutoCloseable {
    private static final String STARTED = "The job has started";
    private static final String LOCAL = """
            SET rest.bind-address = 127.0.0.1;
            SET jobmanager.bind-host = 127.0.0.1;
            SET taskmanager.bind-host = 127.0.0.1;
            SET heartbeat.timeout = 1h;
            SET execution.checkpointing.dir = %s;
            """;

    private final Process process;

    /** Each statement but the last ends its line with a semicolon. The last starts the job. */
    public Flink(String statements) {
        Path folder = Folders.temporary("flink");
        Path libraries = folder.resolve("class-path");
        Path log = Folders.write(Path.of("target", "logs", "flink.log"), "");
        Programs.run(
                        "./mvnw",
                        "-q",
                        "-f",
                        "src/test/flink/pom.xml",
                        "dependency:build-classpath",
                        "-Dmdep.outputFile=" + libraries)
                .ok();
        try {
            process = new ProcessBuilder(
                            Programs.ofJdk("java"),
                            "-Xmx6g",
                            "-XX:+UseParallelGC",
                            "--add-opens=java.base/java.util=ALL-UNNAMED",
                            "-cp",
                            Folders.read(libraries)
                                    + File.pathSeparator
                                    + Job.class
                                            .getProtectionDomain()
                                            .getCodeSource()
                                            .getLocation()
                                            .getPath(),
                            Job.class.getName(),
                            LOCAL.formatted(folder.toUri()) + statements)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        Wait.patiently(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(200))
                .until(() -> {
                    assertThat(process.isAlive()).as(Folders.read(log)).isTrue();
                    return Folders.read(log).contains(STARTED);
                });
    }

    /** Takes the processor from it, and leaves it its state and its compiled code. */
    public void hold() {
        Processes.signal("STOP", process.pid());
    }

    public void release() {
        Processes.signal("CONT", process.pid());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    /** What runs in that process. */
    public static final class Job {
        private Job() {}

        public static void main(String[] arguments) throws ExecutionException, InterruptedException {
            TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
            TableResult last = null;
            for (String statement : arguments[0].split(";\\n", -1)) {
                if (statement.startsWith("SET ")) {
                    String[] setting = statement.substring("SET ".length()).split(" = ", -1);
                    tables.getConfig().set(setting[0], setting[1]);
                } else {
                    last = tables.executeSql(statement);
                }
            }
            // Its tasks are deployed after the statement returns, which is no part of any measure.
            Thread.sleep(10_000);
            System.out.println(STARTED);
            last.await();
        }
    }
}
