package dev.freshet.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.FreshetException;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** A thread that runs a step again and again. A failure is logged once, and tried again until it passes. */
@Slf4j
public final class Loop {
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(50), Duration.ofSeconds(2));

    private final Signal wake;
    private final Thread thread;
    private @Nullable Liveness liveness;
    private volatile boolean running = true;
    private volatile @Nullable String failure;

    /** The step returns whether there is more to do at once; if not, the loop waits for the signal or the interval. */
    public Loop(String name, Duration interval, Signal wake, BooleanSupplier step) {
        this(name, () -> interval, wake, step);
    }

    /** The interval is asked for after each step. */
    public Loop(String name, Supplier<Duration> interval, Signal wake, BooleanSupplier step) {
        this.wake = wake;
        this.thread = new Thread(() -> run(interval, step), name);
        thread.setDaemon(true);
    }

    /** One whose interval grows while the signal is not raised. */
    public static Loop slowing(String name, Duration shortest, Duration longest, Signal wake, BooleanSupplier step) {
        return new Loop(
                name,
                () -> Collections.max(List.of(
                        shortest, Collections.min(List.of(wake.sinceRaised().dividedBy(4), longest)))),
                wake,
                step);
    }

    public static Loop every(String name, Duration interval, Runnable step) {
        return new Loop(name, interval, new Signal(), () -> {
            step.run();
            return false;
        });
    }

    public Loop start(Liveness watcher) {
        liveness = watcher;
        thread.start();
        return this;
    }

    /** Why the last step failed, if it did. */
    public @Nullable String failure() {
        return failure;
    }

    public static void stop(Collection<Loop> loops, Duration patience) {
        loops.forEach(loop -> {
            loop.running = false;
            loop.wake.raise();
        });
        long end = System.nanoTime() + patience.toNanos();
        try {
            for (Loop loop : loops) {
                TimeUnit.NANOSECONDS.timedJoin(loop.thread, end - System.nanoTime());
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run(Supplier<Duration> interval, BooleanSupplier step) {
        int failures = 0;
        while (running) {
            long seen = wake.count();
            try {
                boolean more = step.getAsBoolean();
                if (failure != null) {
                    log.info("{} works again", thread.getName());
                }
                failure = null;
                failures = 0;
                if (!more && running) {
                    wake.await(seen, interval.get());
                }
            } catch (RuntimeException | Error error) {
                if (error instanceof Error && !(error instanceof StackOverflowError)) {
                    requireNonNull(liveness).fail(thread.getName(), error);
                }
                Throwable root = FreshetException.mostTellingCause(error);
                String cause = requireNonNullElse(root.getMessage(), root.toString());
                if (failure == null && running) {
                    // A server that is away needs no stack trace.
                    boolean expected = root instanceof SQLException
                            || root instanceof IOException
                            || error instanceof FreshetException;
                    log.atWarn()
                            .setCause(expected ? null : error)
                            .log("{} failed and will try again: {}", thread.getName(), cause);
                }
                failure = cause;
                Signal.sleep(RETRY.after(++failures));
            }
        }
    }
}
