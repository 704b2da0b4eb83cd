package dev.freshet.mirror.infer;

import dev.freshet.event.DoubtCode;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.rows.StagedRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import lombok.RequiredArgsConstructor;

/**
 * Without the script and without publish.via.partition.root, Debezium's snapshot has a partitioned table and each of its partitions, and
 * its stream only the partitions. The table's mirror then never changes. All that shows it is that it holds another mirror's rows.
 */
@RequiredArgsConstructor
public final class UnannouncedPartitions {

    private final Database database;
    private final CachedMirrors mirrors;

    /** Returns a mirror without the doubt that it may be such a table, which one that gets a change of its own is not. */
    public static Mirror cleared(Mirror mirror) {
        return mirror.withoutDoubts(DoubtCode.UNANNOUNCED_PARTITIONS);
    }

    /** Doubts each unchanged mirror that seems to hold the rows of the one whose first change has come. */
    public void warnOfParents(Mirror changing) {
        List<Mirror> untouched = mirrors.all().stream()
                .filter(mirror -> !mirror.described()
                        && mirror.snapshot() != null
                        && !mirror.snapshot().changedSince())
                .toList();
        for (Mirror parent : untouched) {
            if (!changing.described()
                    && !parent.hasDoubt(DoubtCode.UNANNOUNCED_PARTITIONS)
                    && couldBePartitionOf(changing, parent)
                    && untouched.stream()
                            .anyMatch(part -> couldBePartitionOf(part, parent) && hasRowsIn(part, parent))) {
                mirrors.addDoubt(parent, DoubtCode.UNANNOUNCED_PARTITIONS.of());
            }
        }
    }

    /** Returns whether one mirror has all the columns of another, as its partition would. */
    private static boolean couldBePartitionOf(Mirror part, Mirror parent) {
        return !part.log().equals(parent.log())
                && part.definition().typed().containsAll(parent.definition().typed());
    }

    /** Returns whether a few of one mirror's rows are all in another too. */
    private boolean hasRowsIn(Mirror part, Mirror parent) {
        return database.exists(Sql.of("""
                SELECT FROM (SELECT * FROM ${part} LIMIT 10) l
                HAVING bool_and(EXISTS (SELECT FROM ${parent} p WHERE ${sameKey} AND ${sameRow}))""")
                .with("part", part.name().sql())
                .with("parent", parent.sql())
                .with("sameKey", StagedRows.sameKeyCondition(parent, "p", "l"))
                .with("sameRow", new RowMatch(parent.definition().typed()).equivalent("p", "l"))
                .text());
    }
}
