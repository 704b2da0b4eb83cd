package dev.freshet.runtime;

import java.time.Duration;

/** The one rule for how long to wait before trying again: the delay doubles with each failure, up to a limit. */
public record Backoff(Duration first, Duration longest) {
    /** Returns the delay after so many failures in a row, which is zero after none. */
    public Duration after(int failures) {
        Duration doubled = failures == 0 ? Duration.ZERO : first.multipliedBy(1L << Math.min(failures - 1, 20));
        return doubled.compareTo(longest) < 0 ? doubled : longest;
    }
}
