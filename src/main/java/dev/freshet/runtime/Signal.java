package dev.freshet.runtime;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Wakes threads that wait for something to happen, and loses no call that comes between two waits. */
public final class Signal {
    private long raised;
    private long raisedAt = System.nanoTime();

    public synchronized void raise() {
        raised++;
        raisedAt = System.nanoTime();
        notifyAll();
    }

    public synchronized Duration sinceRaised() {
        return Duration.ofNanos(System.nanoTime() - raisedAt);
    }

    /** Read this before looking for work, and pass it to {@link #await} if there is none. */
    public synchronized long count() {
        return raised;
    }

    public synchronized void await(long seen, Duration timeout) {
        long end = System.nanoTime() + timeout.toNanos();
        try {
            for (long left = timeout.toNanos(); raised == seen && left > 0; left = end - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new FreshetException(ErrorCode.UNAVAILABLE, "The service is shutting down.", interrupted);
        }
    }

    public static void sleep(Duration duration) {
        new Signal().await(0, duration);
    }
}
