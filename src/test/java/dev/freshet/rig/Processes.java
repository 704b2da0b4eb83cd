package dev.freshet.rig;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Signals to processes that the tests have started. */
public final class Processes {
    private Processes() {}

    public static void signal(String name, long pid) {
        try {
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start()
                    .onExit()
                    .join();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
