package dev.freshet.source.parts;

import dev.freshet.ErrorCode;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.Source;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The one way to wait for a source. Every wait fails once the source is paused or halted, or this replica stops it. */
@PerSource
@RequiredArgsConstructor
public final class SourceWaits {
    /** Another replica's progress raises no signal here. */
    private static final Duration POLL = Duration.ofMillis(25);

    private static final Duration FOR_EVER = Duration.ofDays(36_500);

    /** Raised after each publish on this replica. */
    public final Signal published = new Signal();

    private final Source source;
    private final SourceStates states;
    private final CatalogWatches watches;
    private volatile boolean stopped;

    /** Waits until the condition holds, however long that takes. */
    public void until(BooleanSupplier condition) {
        until(condition, Deadline.in(FOR_EVER));
    }

    /** Waits until the condition holds. Returns false if the deadline passes first. */
    public boolean until(BooleanSupplier condition, Deadline deadline) {
        for (long seen = published.count(); !condition.getAsBoolean(); seen = published.count()) {
            if (deadline.hasPassed()) {
                return false;
            }
            requireSourceRunning();
            published.await(seen, POLL);
        }
        return true;
    }

    /**
     * Asks for the source's catalog to be read. The condition that it returns holds once the mirrors follow that reading,
     * and all that the source had committed by then is published. It throws if the reading fails.
     */
    public BooleanSupplier requestCatalogRead() {
        long request = watches.requestRead(source);
        return () -> {
            CatalogWatches.Watch watch = watches.of(source);
            if (watch.looked() < request && watch.failedAt() >= request) {
                failOn(watch.failure());
            }
            return watch.looked() >= request;
        };
    }

    /** Throws the given failure, if there is one, as the reason why a wait cannot end. */
    public void failOn(@Nullable String failure) {
        if (failure != null) {
            requireSourceRunning();
            throw ErrorCode.UNAVAILABLE.error(failure);
        }
    }

    /** Throws if the source is paused or halted, or if this replica is stopping it. */
    public void requireSourceRunning() {
        SourceStates.State state = states.of(source);
        Halt halt = state.halt();
        if (stopped || !state.reads()) {
            throw ErrorCode.CONFLICT.error(
                    state.reads()
                            ? "The source " + source.name() + " is stopping on this replica."
                            : "The source %s is %s. Resume it first, or do not wait for it.%s"
                                    .formatted(
                                            source.name(),
                                            halt == null ? "paused" : "halted",
                                            halt == null ? "" : " " + halt.message()));
        }
    }

    /** Makes every wait fail from now on. */
    public void stop() {
        stopped = true;
    }
}
