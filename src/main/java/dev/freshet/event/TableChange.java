package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.freshet.postgres.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change that comes without row events: DDL, or word of something that cannot be applied. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "change")
@JsonSubTypes({
    @JsonSubTypes.Type(name = "CreateTable", value = TableChange.CreateTable.class),
    @JsonSubTypes.Type(name = "CreateTableLike", value = TableChange.CreateTableLike.class),
    @JsonSubTypes.Type(name = "TruncateTable", value = TableChange.TruncateTable.class),
    @JsonSubTypes.Type(name = "DropTable", value = TableChange.DropTable.class),
    @JsonSubTypes.Type(name = "DropSchema", value = TableChange.DropSchema.class),
    @JsonSubTypes.Type(name = "RenameTable", value = TableChange.RenameTable.class),
    @JsonSubTypes.Type(name = "Repartition", value = TableChange.Repartition.class),
    @JsonSubTypes.Type(name = "AddPartition", value = TableChange.AddPartition.class),
    @JsonSubTypes.Type(name = "RemoveRows", value = TableChange.RemoveRows.class),
    @JsonSubTypes.Type(name = "ReorganizePartitions", value = TableChange.ReorganizePartitions.class),
    @JsonSubTypes.Type(name = "ExchangePartition", value = TableChange.ExchangePartition.class),
    @JsonSubTypes.Type(name = "AddColumn", value = TableChange.AddColumn.class),
    @JsonSubTypes.Type(name = "AlterColumn", value = TableChange.AlterColumn.class),
    @JsonSubTypes.Type(name = "RenameColumn", value = TableChange.RenameColumn.class),
    @JsonSubTypes.Type(name = "DropColumn", value = TableChange.DropColumn.class),
    @JsonSubTypes.Type(name = "ChangeKey", value = TableChange.ChangeKey.class),
    @JsonSubTypes.Type(name = "Unreproducible", value = TableChange.Unreproducible.class),
    @JsonSubTypes.Type(name = "Warning", value = TableChange.Warning.class),
    @JsonSubTypes.Type(name = "Unreadable", value = TableChange.Unreadable.class)
})
public sealed interface TableChange extends Change {
    /** Whether rows may leave a table by it, with no event of their own. */
    static boolean removesRows(Change change) {
        return change instanceof TruncateTable
                || change instanceof RemoveRows
                || change instanceof DropTable
                || change instanceof RenameTable
                || change instanceof ExchangePartition;
    }

    /** Makes the table. Where it exists, {@code ifAbsent} leaves its columns alone; otherwise they must be the same. */
    record CreateTable(
            @JsonProperty("table") TableName table,
            @JsonProperty("definition") TableDefinition definition,
            @JsonProperty("partitions") List<Partition> partitions,
            @JsonProperty("ifAbsent") boolean ifAbsent)
            implements TableChange {}

    record CreateTableLike(
            @JsonProperty("table") TableName table,
            @JsonProperty("model") TableName model) implements TableChange {}

    record TruncateTable(@JsonProperty("table") TableName table) implements TableChange {}

    record DropTable(@JsonProperty("table") TableName table) implements TableChange {}

    /** Drops every table in the schema of {@code table}, whose own name means nothing. */
    record DropSchema(@JsonProperty("table") TableName table) implements TableChange {}

    record RenameTable(
            @JsonProperty("table") TableName table,
            @JsonProperty("to") TableName to) implements TableChange {}

    /** States all of the table's partitions anew. No row comes or goes. */
    record Repartition(
            @JsonProperty("table") TableName table,
            @JsonProperty("partitioning") @Nullable Partitioning partitioning,
            @JsonProperty("partitions") List<Partition> partitions)
            implements TableChange {}

    record AddPartition(
            @JsonProperty("table") TableName table,
            @JsonProperty("partition") Partition partition) implements TableChange {}

    /**
     * Truncates a partition, or drops it too.
     *
     * @param bounds where the producer sends them; otherwise the name finds them
     */
    record RemoveRows(
            @JsonProperty("table") TableName table,
            @JsonProperty("partition") String partition,
            @JsonProperty("bounds") @Nullable Bounds bounds,
            @JsonProperty("drop") boolean drop,
            @JsonProperty("ifExists") boolean ifExists)
            implements TableChange {}

    record ReorganizePartitions(
            @JsonProperty("table") TableName table,
            @JsonProperty("replaced") List<String> replaced,
            @JsonProperty("into") List<Partition> into)
            implements TableChange {}

    record ExchangePartition(
            @JsonProperty("table") TableName table,
            @JsonProperty("partition") String partition,
            @JsonProperty("with") TableName with)
            implements TableChange {}

    /** Rows that exist take the column's default. */
    record AddColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") ColumnDefinition column) implements TableChange {}

    record AlterColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") ColumnDefinition column) implements TableChange {}

    record RenameColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") String column,
            @JsonProperty("to") String to)
            implements TableChange {}

    record DropColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") String column) implements TableChange {}

    record ChangeKey(
            @JsonProperty("table") TableName table,
            @JsonProperty("key") List<String> key) implements TableChange {}

    /** Rows came, went or changed in a way that the stream does not tell. Only a load mends the table. */
    record Unreproducible(
            @JsonProperty("table") TableName table,
            @JsonProperty("cause") String cause,
            @JsonProperty("matters") Matters matters)
            implements TableChange {
        public enum Matters {
            ALWAYS,
            IF_MIRRORED,
            IF_ANY_ROWS
        }
    }

    /** The mirror may lack rows that the stream can still bring. Its views say so. */
    record Warning(
            @JsonProperty("table") TableName table,
            @JsonProperty("cause") String cause) implements TableChange {}

    /** A record that cannot be used, but whose place in its transaction is known. */
    record Unreadable(
            @JsonProperty("table") TableName table,
            @JsonProperty("cause") String cause) implements TableChange {}
}
