package dev.freshet.source.publish;

import dev.freshet.event.Change;
import dev.freshet.event.RowChange;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.TableName;
import java.util.HashSet;
import java.util.Set;
import lombok.RequiredArgsConstructor;

/** Keeps one publish to half of PostgreSQL's lock table. Each table that it writes, makes or drops holds locks until the commit. */
@RequiredArgsConstructor
final class LockBudget {
    private static final int LOCKS_PER_TABLE = 10;

    /** So many fit the smallest lock table, so the server is not asked for its size. */
    private static final int FEW = 150;

    private final Locks locks;
    private final Set<TableName> tables = new HashSet<>();
    private int catalogChanges;

    /** Counts a change's locks, and returns whether the publish now needs too many. */
    boolean isExceededBy(Change change) {
        return (changesCatalog(change) && ++catalogChanges > FEW)
                || (tables.add(change.table())
                        && tables.size() > FEW
                        && (long) tables.size() * LOCKS_PER_TABLE > locks.capacity() / 2);
    }

    private static boolean changesCatalog(Change change) {
        return !(change instanceof RowChange
                || change instanceof TableChange.TruncateTable
                || change instanceof TableChange.RemoveRows
                || change instanceof TableChange.AddPartition
                || change instanceof TableChange.Warning);
    }
}
