package dev.freshet.source.order;

import dev.freshet.event.Position;
import org.jspecify.annotations.Nullable;

/** Looks at each event of a selection in turn, and says what becomes of it. */
public interface Review {
    /** What can become of an event. Where none of these is called, it is dropped as a duplicate. */
    interface Verdicts {
        /** Applies an event to the mirrors, at its commit position if the stream has one. A mirror may turn out to have it already. */
        void apply(SpilledEvent event, @Nullable Position committed);

        /** Stores an event's identity, and returns whether no event had it before. */
        boolean isNew(SpilledEvent event);

        /** Drops the waiting rows that came before this tombstone with its key. It goes ahead of their transactions, and they would bring the row back. */
        void supersede(SpilledEvent tombstone);

        /** Halts the source at an event that cannot be reproduced, until its table is loaded. */
        void refuse(SpilledEvent event, String cause);

        /** Halts the source because its stream is broken, unless a load or a snapshot has brought what was committed at that position. */
        void halt(SpilledEvent event, Position committed, String cause);

        /** Stores a doubt with a mirror once the selection's changes are applied, one of which may create that mirror. */
        void warn(OrderDoubt doubt);
    }

    /** Tells the verdicts what is to become of one event. */
    void judge(SpilledEvent event, Verdicts verdicts);
}
