package dev.freshet.runtime;

import java.time.Duration;

/** A moment on the monotonic clock, so a change of the system's time does not move it. */
public record Deadline(long nanos) {
    public static Deadline in(Duration time) {
        return new Deadline(System.nanoTime() + time.toNanos());
    }

    public static Deadline now() {
        return in(Duration.ZERO);
    }

    public boolean hasPassed() {
        return System.nanoTime() - nanos >= 0;
    }

    public Duration remaining() {
        return Duration.ofNanos(Math.max(0, nanos - System.nanoTime()));
    }
}
