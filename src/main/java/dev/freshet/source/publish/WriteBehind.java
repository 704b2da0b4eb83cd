package dev.freshet.source.publish;

import static java.util.Objects.requireNonNull;

import dev.freshet.source.config.Source;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.util.ReflectionUtils;

/** Runs one write at a time on another thread, so that a reader can decode its next batch meanwhile. */
@RequiredArgsConstructor
public final class WriteBehind<T> {
    private static final SimpleAsyncTaskExecutor WRITERS = new SimpleAsyncTaskExecutor("write-behind-");

    static {
        WRITERS.setDaemon(true);
    }

    private final Source source;
    private @Nullable CompletableFuture<T> pending;

    /** Starts a write on another thread. The last one must have been finished. */
    public void start(Supplier<T> write) {
        pending = CompletableFuture.supplyAsync(
                () -> {
                    try (MDC.MDCCloseable ignored = MDC.putCloseable("source", source.name())) {
                        return write.get();
                    }
                },
                WRITERS);
    }

    /** Forgets the write that is under way. It goes on, and nobody learns how it ends. */
    public void abandon() {
        pending = null;
    }

    public boolean isStarted() {
        return pending != null;
    }

    public boolean isBusy() {
        return pending != null && !pending.isDone();
    }

    /** Waits for the write that was started, if any was, and returns its result or throws its error. */
    public Optional<T> finish() {
        Optional<CompletableFuture<T>> last = Optional.ofNullable(pending);
        pending = null;
        try {
            return last.map(CompletableFuture::join);
        } catch (CompletionException failed) {
            ReflectionUtils.rethrowRuntimeException(requireNonNull(failed.getCause()));
            throw failed;
        }
    }
}
