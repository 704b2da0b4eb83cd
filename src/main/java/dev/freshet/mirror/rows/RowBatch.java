package dev.freshet.mirror.rows;

import dev.freshet.event.RowChange;

/** Row changes of one mirror that are written together, by a few set-based statements. */
public interface RowBatch {
    /** Adds a change to the batch. If it is known to come exactly {@code once} and in order, a table with a key checks it against the row that the mirror has. */
    void add(RowChange change, RowReader reader, boolean once);

    /**
     * Writes the mirror, and its change log if a view reads it. A batch of several changes may be refused where they
     * would pass one by one, and the caller then splits it.
     */
    void write();
}
