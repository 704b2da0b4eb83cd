package dev.freshet.source.order;

import dev.freshet.event.Position;
import org.jspecify.annotations.Nullable;

/** Looks at each event of a selection in turn, and says what becomes of it. */
public interface Review {
    /** What can become of an event. Where none of these is called, it is dropped as a copy. */
    interface Verdicts {
        /** At this commit position, if the stream has one. {@link Coverage} may still find that a mirror has it already. */
        void apply(SpilledEvent event, @Nullable Position committed);

        /** Applies it, and halts if one with its identity has been applied before. */
        void applyOnce(SpilledEvent event, String causeIfRepeated);

        /** Unless a load or a snapshot has brought what was committed at that position. */
        void halt(SpilledEvent event, Position committed, String cause);

        /** After the selection's changes, one of which may make the table's mirror. */
        void warn(Doubt doubt);
    }

    void judge(SpilledEvent event, Verdicts verdicts);
}
