package dev.freshet.source.parts;

import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Unpublished;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What publishing, actions and reports need of a source's stream. There is one class for each {@code ChangeOrigin}. */
public interface ChangeStream {
    /**
     * The state of the stream, for reports.
     *
     * @param retainedBytes how much of its log the source keeps for this stream
     * @param ofViews the warnings that the views of the source repeat
     */
    record Status(@Nullable Long retainedBytes, List<String> warnings, List<String> ofViews) {}

    /** How many records are not stored yet, or else why the stream's server cannot tell. */
    record Lag(@Nullable Long records, @Nullable String unreachable) {}

    /** Decides which of the stored events to publish next. It moves the progress, so the two must commit together. */
    Decision decide(Progress progress, Unpublished events, Decision.Scope scope);

    /** Says in words what the oldest stored transaction waits for. */
    Optional<String> waitingFor(Progress progress);

    /** Returns whether the changes of different tables arrive in the order in which they were made. */
    boolean keepsOrderAcrossTables();

    /** Waits until all that is in the stream now has been stored. Returns whether some of that may still be unpublished. */
    boolean awaitStored();

    /** Asks the stream's server where the stream ends. The supplier then compares that with the stored position. */
    Supplier<Lag> measureLag();

    /** Describes the stream for a report, from the control tables alone. */
    Status status(SourceStates.State state);

    /** Goes on past the change that has halted the source. The caller holds the source's lock. */
    void skip(Halt halt);

    /** Gives up what the stream has on the source's server, for a source that is reset. The caller holds the source's lock. */
    default void reset() {}
}
