package dev.freshet.source.publish;

import dev.freshet.event.Change;
import dev.freshet.event.Position;
import dev.freshet.event.SnapshotMark;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.SpilledEvent;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes published changes to the mirrors. It throws what it cannot apply; the caller then rolls back and calls {@link #forget}. */
public interface ChangeWriter {
    /** Applies one change of an event, or gathers it for the next {@link #flush}. */
    void apply(Change change, SpilledEvent event, @Nullable Position committed);

    /** Returns whether a load or a snapshot has already brought the table's mirror what was committed at this position. */
    default boolean holds(TableName table, @Nullable Position committed) {
        return false;
    }

    /** Arranges for the mirror to be repaired without a change that it has refused. Returns false if that cannot be done. */
    default boolean recover(Change change, String cause) {
        return false;
    }

    /** Empties a mirror that takes a snapshot's rows, because that snapshot has started over. */
    default void restartSnapshot(TableName table, SnapshotMark snapshot) {}

    /** Stores an ordering's doubt with the mirror, unless a backfill makes up for its cause. */
    default void warn(OrderDoubt doubt) {}

    /** Notes in the progress which mirrors may lack DDL that came before these transactions. */
    default void checkForUnseenDdl(Progress progress, Set<String> transactions) {}

    /** Writes the changes that have been gathered. */
    void flush();

    /** Discards the gathered changes and all that is cached, after a rollback. */
    void forget();
}
