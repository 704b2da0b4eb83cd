package dev.freshet.source.postgres;

import dev.freshet.Loop;
import java.time.Duration;
import java.util.List;
import org.slf4j.LoggerFactory;

/** The threads that work with one source's database on this replica. None holds up another. */
public final class SourceConnection {
    private final SourceDatabase remote;
    private final Runnable interrupt;
    private final List<Loop> loops;
    private final Runnable giveUpLease;

    private final SourceLookup lookup;

    SourceConnection(
            SourceDatabase remote, SourceLookup lookup, Runnable interrupt, List<Loop> loops, Runnable giveUpLease) {
        this.remote = remote;
        this.lookup = lookup;
        this.interrupt = interrupt;
        this.loops = loops;
        this.giveUpLease = giveUpLease;
    }

    public SourceLookup lookup() {
        return lookup;
    }

    public void stop() {
        interrupt.run();
        Loop.stop(loops, Duration.ofSeconds(1));
        // That ends a copy which is still reading.
        remote.close();
        Loop.stop(loops, Duration.ofSeconds(3));
        try {
            giveUpLease.run();
        } catch (RuntimeException error) {
            LoggerFactory.getLogger(SourceConnection.class).debug("The lease will run out by itself", error);
        }
    }
}
