package dev.freshet.source.publish;

import dev.freshet.event.Change;
import dev.freshet.event.Position;
import dev.freshet.postgres.TableName;
import dev.freshet.source.order.SpilledEvent;
import org.jspecify.annotations.Nullable;

/** Takes the changes that are published to the mirrors. What it cannot apply, it throws; the caller rolls back and calls {@link #forget}. */
interface ChangeWriter {
    void apply(Change change, SpilledEvent event, @Nullable Position committed);

    /** Whether the table's mirror has from elsewhere what was committed at that position. */
    boolean holds(TableName table, @Nullable Position committed);

    /** Returns whether the mirror will be put right without this change, which was refused. */
    boolean recover(Change change, String cause);

    void flush();

    void forget();
}
