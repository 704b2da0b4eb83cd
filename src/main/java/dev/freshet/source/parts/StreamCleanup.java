package dev.freshet.source.parts;

import dev.freshet.source.config.Source;
import java.util.Collection;
import java.util.Optional;

/** Removes what one kind of stream keeps for a source. It is a bean, since the source may have left the configuration. */
public interface StreamCleanup {
    /** Deletes the positions of a source that is reset or detached. The caller holds the source's lock. */
    default void forgetPositions(int sourceId) {}

    /** Has what a detached source left on its server removed. Returns instructions for whatever stays there. */
    default Optional<String> releaseServer(int sourceId, Collection<Source> running) {
        return Optional.empty();
    }

    /** Logs a warning for what any source that is not running still has on its server. */
    default void warnOfLeftovers(Collection<Source> running) {}
}
