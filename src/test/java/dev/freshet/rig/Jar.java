package dev.freshet.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The packaged service, as a process of its own with a heap of 256 MB. */
public final class Jar implements AutoCloseable {
    public final Api api;
    private final List<String> command = new ArrayList<>();
    private final Path log;
    private final Map<String, String> environment;
    private Process process;

    public Jar(Db db, String brokers, String... arguments) {
        this(port -> Service.arguments(db, brokers, port, arguments), Map.of());
    }

    /** With no arguments but those that the function gives for a port. */
    public Jar(IntFunction<List<String>> arguments, Map<String, String> environment) {
        this.environment = environment;
        int port = Ports.free();
        api = new Api(port);
        log = Path.of("target", "logs", "freshet-" + port + ".log");
        command.addAll(
                List.of(Programs.ofJdk("java"), "-Xmx256m", "-XX:+UseParallelGC", "-XX:+ExitOnOutOfMemoryError"));
        // Tests care more for a quick start than for speed, and the benchmark does not.
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.startsWith("-XX:TieredStop"))
                .forEach(command::add);
        command.addAll(List.of("-jar", System.getProperty("jar", "target/freshet.jar")));
        command.addAll(arguments.apply(port));
        Folders.write(log, "");
    }

    /** Runs one of the jar's commands to its end. */
    public static Programs.Result command(List<String> arguments) {
        return Programs.run(new Jar(port -> arguments, Map.of()).command.toArray(String[]::new));
    }

    /** Another build than the one under test. */
    public Jar from(Path file) {
        command.set(command.indexOf("-jar") + 1, file.toString());
        return this;
    }

    public Jar launch() {
        try {
            ProcessBuilder builder = new ProcessBuilder(command);
            builder.environment().putAll(environment);
            process = builder.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                    .start();
            return this;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public Jar ready() {
        Wait.patiently(Duration.ofMinutes(3))
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptionsInstanceOf(IllegalStateException.class)
                .until(() -> {
                    assertThat(process.isAlive()).as(log()).isTrue();
                    return api.call("GET", "health/readiness", null).status() == 200;
                });
        return this;
    }

    public Jar start() {
        return launch().ready();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    public String log() {
        return Folders.read(log);
    }

    /** kill -9 */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** SIGTERM */
    public void stop() {
        process.destroy();
        process.onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
