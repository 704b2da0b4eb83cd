package dev.freshet.source.parts;

import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.Source;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** A part of a source that has a thread of its own. */
public interface SourceWorker {
    /** How often a loop runs at least while nothing wakes it. Some loop must renew the lease before that runs out. */
    Duration QUIET = Duration.ofSeconds(3);

    /** Makes the loop that the worker's thread runs. It is called once. */
    Loop loop();

    /** Asks the worker to stop, from another thread, before its loop is waited for. */
    default void interrupt() {}

    /** Frees what the worker holds, even if its loop has not ended yet. */
    default void close() {}

    /** Returns the error that the worker is retrying, unless it stores that for all replicas. */
    default @Nullable String failure() {
        return null;
    }

    /** Makes a loop that logs under the source's name, and that runs less often while its signal is not raised. */
    static Loop slowingLoop(String name, Source source, Duration longest, Signal wake, BooleanSupplier step) {
        return Loop.slowing(name + "-" + source.name(), Duration.ofMillis(500), longest, wake, () -> {
            MDC.put("source", source.name());
            return step.getAsBoolean();
        });
    }
}
