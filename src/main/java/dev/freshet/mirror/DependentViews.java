package dev.freshet.mirror;

import dev.freshet.event.Partition;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The views, as a mirror knows them. Every call is made inside the transaction that changes the mirror. */
public interface DependentViews {
    /** Whether any view reads the table, and so needs its change log. */
    boolean anyReads(TableName table);

    /** Returns a test of whether any view uses a column of the table. It is empty if no view reads the table. */
    Optional<Predicate<String>> usedColumns(TableName table);

    /** Whether any view uses the column, by its name or as part of the whole row. */
    default boolean anyUses(TableName table, String column) {
        return usedColumns(table).filter(used -> used.test(column)).isPresent();
    }

    /** Raises a barrier on one partition for the table's views, because its rows came or went without row events. */
    void partitionChanged(TableName table, Partition partition, String reason);

    /** Hands the rows of a partition that is being dropped to the views that retain it, before they are deleted. */
    void partitionGoing(TableName table, DroppedPartition dropped);

    /** Whether any view keeps its rows when a partition of the table is dropped. */
    boolean retains(TableName table);

    /** Tells the views which partitions the table has now, by their oids on the source. One that was retained when it was detached is live again. */
    void partitionsAttached(TableName table, Set<Long> oids);

    /** Tells the views that an operator accepts their retained rows of this table as they are. */
    void acknowledged(TableName table);

    /** Raises a complete barrier for the table's views, because its rows were not those that its log told of, so theirs may be wrong. */
    void tableWasWrong(TableName table, String reason);

    /** Raises a barrier on a dropped partition for the views that do not retain it, once its rows are deleted. */
    void partitionGone(TableName table, Partition partition, String reason);

    /** Returns the tables that hold the rows of this table's dropped partitions until a view has used them. */
    List<TableName> asidesOf(TableName table);

    /** Raises a complete barrier for the table's views, because any of its rows may have changed without row events. */
    void tableChanged(TableName table, String reason);

    /** Makes the views that read this name read the table with this log, which is new or had another name. */
    void tableReplaced(TableName table, ChangeLog log, String reason);

    /** Raises a complete barrier for the views that use a column which DDL has changed. */
    void columnChanged(TableName table, String column, String reason);
}
