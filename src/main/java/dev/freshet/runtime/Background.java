package dev.freshet.runtime;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.SmartLifecycle;

/** A bean whose work is one {@link Loop}, which runs as long as the service does. */
public abstract class Background implements SmartLifecycle {
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private @Nullable Liveness liveness;
    private volatile @Nullable Loop running;

    @Autowired
    final void setLiveness(Liveness liveness) {
        this.liveness = liveness;
    }

    protected abstract Loop loop();

    @Override
    public final void start() {
        running = loop().start(requireNonNull(liveness));
    }

    @Override
    public void stop() {
        Loop.stop(Stream.ofNullable(running).toList(), PATIENCE);
        running = null;
    }

    @Override
    public final boolean isRunning() {
        return running != null;
    }
}
