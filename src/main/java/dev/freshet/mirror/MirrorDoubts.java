package dev.freshet.mirror;

import dev.freshet.event.Partition;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.sql.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Every reason to doubt a mirror, as the current snapshot has it. So a task sees the doubts that go with the rows that it sees. */
public interface MirrorDoubts {
    /** Returns the doubts of each of these tables, and leaves out those that are no mirrors. */
    Map<TableName, List<TableDoubt>> of(Collection<TableName> tables);

    /** Returns the doubts of every mirror. */
    Map<TableName, List<TableDoubt>> all();

    /** Returns the doubts that concern the rows of a partition which is about to be dropped, and which no load will mend. */
    List<TableDoubt> ofPartition(TableName table, Partition partition);

    /** Returns the notes in which sources say why a table of this name has no mirror. */
    List<String> whyMissing(String table);
}
