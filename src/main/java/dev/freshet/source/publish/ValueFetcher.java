package dev.freshet.source.publish;

import dev.freshet.event.TableChange;
import dev.freshet.source.order.Decision;
import java.util.List;
import java.util.Set;

/** Fetches from the source the values that its stream has left out, within the publish that lacks them. */
public interface ValueFetcher {
    /** Goes on publishing in the publisher's current transaction. */
    interface Publishing {
        /** Publishes up to so many of the source's transactions. With {@code dry}, it only takes them out of the spill. */
        Published next(int most, boolean dry);
    }

    /** What one decision has published. The transactions' ids are in the order of their commits. */
    record Published(long events, Decision.Pace pace, Set<String> transactions, List<TableChange.Marker> markers) {}

    /** Returns whether values are to be fetched after a publish of so many events. */
    boolean isDue(long events);

    /** Fetches the missing values, and returns how many further events it has published to reach their moment. */
    long fetch(Publishing publishing);

    /** Returns whether a fetch is waiting for its marker, which the source's reader must therefore go on to store. */
    boolean awaitsStream();
}
