package dev.freshet.mirror;

import dev.freshet.event.Partition;
import org.jspecify.annotations.Nullable;

/**
 * A partition that the source has dropped or detached, for the views that retain it.
 *
 * @param rows a FROM clause, with its WHERE, that gives its rows
 * @param changesOnly whether those are only its rows in the change log, since the table is in place and the rest are gone
 * @param oid of its table on the source, if that is known
 * @param doubt why the rows may not be those that the source last had, in words that follow "since"
 */
public record DroppedPartition(
        Partition partition,
        String rows,
        boolean changesOnly,
        @Nullable Long oid,
        @Nullable String doubt) {}
