package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.freshet.postgres.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change that comes without row events: DDL, or word of something that cannot be applied. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "change")
@JsonSubTypes({
    @JsonSubTypes.Type(TableChange.CreateTable.class),
    @JsonSubTypes.Type(TableChange.CreateTableLike.class),
    @JsonSubTypes.Type(TableChange.TruncateTable.class),
    @JsonSubTypes.Type(TableChange.DropTable.class),
    @JsonSubTypes.Type(TableChange.DropSchema.class),
    @JsonSubTypes.Type(TableChange.RenameTable.class),
    @JsonSubTypes.Type(TableChange.Repartition.class),
    @JsonSubTypes.Type(TableChange.AddPartition.class),
    @JsonSubTypes.Type(TableChange.RemoveRows.class),
    @JsonSubTypes.Type(TableChange.ReorganizePartitions.class),
    @JsonSubTypes.Type(TableChange.ExchangePartition.class),
    @JsonSubTypes.Type(TableChange.AddColumn.class),
    @JsonSubTypes.Type(TableChange.AlterColumn.class),
    @JsonSubTypes.Type(TableChange.RenameColumn.class),
    @JsonSubTypes.Type(TableChange.DropColumn.class),
    @JsonSubTypes.Type(TableChange.ChangeKey.class),
    @JsonSubTypes.Type(TableChange.Unreproducible.class),
    @JsonSubTypes.Type(TableChange.Warning.class),
    @JsonSubTypes.Type(TableChange.Unreadable.class)
})
public sealed interface TableChange extends Change {
    /** Makes the table. Where it exists, {@code ifAbsent} leaves its columns alone; otherwise they must be the same. */
    record CreateTable(TableName table, TableDefinition definition, List<Partition> partitions, boolean ifAbsent)
            implements TableChange {}

    record CreateTableLike(TableName table, TableName model) implements TableChange {}

    record TruncateTable(TableName table) implements TableChange {}

    record DropTable(TableName table) implements TableChange {}

    /** Drops every table in the schema of {@code table}, whose own name means nothing. */
    record DropSchema(TableName table) implements TableChange {}

    record RenameTable(TableName table, TableName to) implements TableChange {}

    /** States all of the table's partitions anew. No row comes or goes. */
    record Repartition(TableName table, @Nullable Partitioning partitioning, List<Partition> partitions)
            implements TableChange {}

    record AddPartition(TableName table, Partition partition) implements TableChange {}

    /**
     * Truncates a partition, or drops it too.
     *
     * @param bounds where the producer sends them; otherwise the name finds them
     */
    record RemoveRows(
            TableName table, String partition, @Nullable Bounds bounds, boolean drop, boolean ifExists)
            implements TableChange {}

    record ReorganizePartitions(TableName table, List<String> replaced, List<Partition> into) implements TableChange {}

    record ExchangePartition(TableName table, String partition, TableName with) implements TableChange {}

    /** Rows that exist take the column's default. */
    record AddColumn(TableName table, ColumnDefinition column) implements TableChange {}

    record AlterColumn(TableName table, ColumnDefinition column) implements TableChange {}

    record RenameColumn(TableName table, String column, String to) implements TableChange {}

    record DropColumn(TableName table, String column) implements TableChange {}

    record ChangeKey(TableName table, List<String> key) implements TableChange {}

    /** Rows came, went or changed in a way that the stream does not tell. Only a load mends the table. */
    record Unreproducible(TableName table, String cause, Matters matters) implements TableChange {
        public enum Matters {
            ALWAYS,
            IF_MIRRORED,
            IF_ANY_ROWS
        }
    }

    /** The mirror may lack rows that the stream can still bring. Its views say so. */
    record Warning(TableName table, String cause) implements TableChange {}

    /** A record that cannot be used, but whose place in its transaction is known. */
    record Unreadable(TableName table, String cause) implements TableChange {}
}
