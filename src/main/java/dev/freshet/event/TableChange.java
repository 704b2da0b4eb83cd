package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.freshet.postgres.sql.TableName;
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
    @JsonSubTypes.Type(name = "AddForeignKey", value = TableChange.AddForeignKey.class),
    @JsonSubTypes.Type(name = "DropForeignKey", value = TableChange.DropForeignKey.class),
    @JsonSubTypes.Type(name = "Unreproducible", value = TableChange.Unreproducible.class),
    @JsonSubTypes.Type(name = "Marker", value = TableChange.Marker.class),
    @JsonSubTypes.Type(name = "Warning", value = TableChange.Warning.class),
    @JsonSubTypes.Type(name = "Unreadable", value = TableChange.Unreadable.class)
})
public sealed interface TableChange extends Change {
    /** Whoever must deal with every kind has one, so that a new kind breaks the build there. */
    interface Visitor {
        void createTable(CreateTable change);

        void createTableLike(CreateTableLike change);

        void truncateTable(TruncateTable change);

        void dropTable(DropTable change);

        void dropSchema(DropSchema change);

        void renameTable(RenameTable change);

        void repartition(Repartition change);

        void addPartition(AddPartition change);

        void removeRows(RemoveRows change);

        void reorganizePartitions(ReorganizePartitions change);

        void exchangePartition(ExchangePartition change);

        void addColumn(AddColumn change);

        void alterColumn(AlterColumn change);

        void renameColumn(RenameColumn change);

        void dropColumn(DropColumn change);

        void changeKey(ChangeKey change);

        void addForeignKey(AddForeignKey change);

        void dropForeignKey(DropForeignKey change);

        void unreproducible(Unreproducible change);

        void warning(Warning change);

        void unreadable(Unreadable change);

        void marker(Marker change);
    }

    void accept(Visitor visitor);

    /** Whether rows may leave a table by it, with no event of their own. */
    static boolean removesRows(Change change) {
        return change instanceof TruncateTable
                || change instanceof RemoveRows
                || change instanceof DropTable
                || change instanceof RenameTable
                || change instanceof ExchangePartition;
    }

    /** Makes the table. Where it exists, {@code ifAbsent} leaves its columns alone; otherwise they must be the same.
     * With {@code mayDoNothing}, as after MySQL's IF NOT EXISTS, it says nothing of a table that exists. */
    record CreateTable(
            @JsonProperty("table") TableName table,
            @JsonProperty("definition") TableDefinition definition,
            @JsonProperty("partitions") List<Partition> partitions,
            @JsonProperty("ifAbsent") boolean ifAbsent,
            @JsonProperty("announced") @Nullable Announced announced,

            @JsonProperty("mayDoNothing") @JsonInclude(JsonInclude.Include.NON_DEFAULT)
            boolean mayDoNothing,

            @JsonProperty("foreignKeys") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<ForeignKey> foreignKeys)
            implements TableChange {
        public CreateTable(TableName table, TableDefinition definition, List<Partition> partitions, boolean ifAbsent) {
            this(table, definition, partitions, ifAbsent, null, false, null);
        }

        /** Null says nothing of them. Only MySQL's DDL does. */
        public CreateTable with(@Nullable List<ForeignKey> keys) {
            return new CreateTable(table, definition, partitions, ifAbsent, announced, mayDoNothing, keys);
        }

        /**
         * What the source script adds, from the source's catalog. It outranks what the rows suggest.
         *
         * @param unique the lists of columns that tell all rows apart at every moment
         * @param uniqueAtCommit those that do so between transactions
         * @param filled whether the table had rows before the stream could tell of them
         */
        public record Announced(
                @JsonProperty("unique") List<List<String>> unique,
                @JsonProperty("uniqueAtCommit") List<List<String>> uniqueAtCommit,
                @JsonProperty("filled") boolean filled) {}

        @Override
        public void accept(Visitor visitor) {
            visitor.createTable(this);
        }
    }

    record CreateTableLike(
            @JsonProperty("table") TableName table,
            @JsonProperty("model") TableName model) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.createTableLike(this);
        }
    }

    /** A replication slot also gives the table's oid. The name may be one that the table had only within its transaction. */
    record TruncateTable(
            @JsonProperty("table") TableName table,

            @JsonProperty("oid") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Long oid)
            implements TableChange {
        public TruncateTable(TableName table) {
            this(table, null);
        }

        /** A Debezium event's identity, which is stored to tell a replay by, is a digest of this text. */
        @Override
        public String toString() {
            return "TruncateTable[table=" + table + (oid == null ? "" : ", oid=" + oid) + "]";
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.truncateTable(this);
        }
    }

    record DropTable(@JsonProperty("table") TableName table) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.dropTable(this);
        }
    }

    /** Drops every table in the schema of {@code table}, whose own name means nothing. */
    record DropSchema(@JsonProperty("table") TableName table) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.dropSchema(this);
        }
    }

    record RenameTable(
            @JsonProperty("table") TableName table,
            @JsonProperty("to") TableName to) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.renameTable(this);
        }
    }

    /** States all of the table's partitions anew. No row comes or goes. */
    record Repartition(
            @JsonProperty("table") TableName table,
            @JsonProperty("partitioning") @Nullable Partitioning partitioning,
            @JsonProperty("partitions") List<Partition> partitions)
            implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.repartition(this);
        }
    }

    record AddPartition(
            @JsonProperty("table") TableName table,
            @JsonProperty("partition") Partition partition) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.addPartition(this);
        }
    }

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
            implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.removeRows(this);
        }
    }

    record ReorganizePartitions(
            @JsonProperty("table") TableName table,
            @JsonProperty("replaced") List<String> replaced,
            @JsonProperty("into") List<Partition> into)
            implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.reorganizePartitions(this);
        }
    }

    record ExchangePartition(
            @JsonProperty("table") TableName table,
            @JsonProperty("partition") String partition,
            @JsonProperty("with") TableName with)
            implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.exchangePartition(this);
        }
    }

    /** Rows that exist take the column's default. */
    record AddColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") ColumnDefinition column) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.addColumn(this);
        }
    }

    record AlterColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") ColumnDefinition column) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.alterColumn(this);
        }
    }

    record RenameColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") String column,
            @JsonProperty("to") String to)
            implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.renameColumn(this);
        }
    }

    record DropColumn(
            @JsonProperty("table") TableName table,
            @JsonProperty("column") String column) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.dropColumn(this);
        }
    }

    record ChangeKey(
            @JsonProperty("table") TableName table,
            @JsonProperty("key") List<String> key) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.changeKey(this);
        }
    }

    record AddForeignKey(
            @JsonProperty("table") TableName table,
            @JsonProperty("key") ForeignKey key) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.addForeignKey(this);
        }
    }

    /** With {@code ifExists}, the name may be that of another kind of constraint. */
    record DropForeignKey(
            @JsonProperty("table") TableName table,
            @JsonProperty("name") String name,
            @JsonProperty("ifExists") boolean ifExists)
            implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.dropForeignKey(this);
        }
    }

    /** Rows came, went or changed in a way that the stream does not tell. Only a load mends the table, or the one column if that is given. */
    record Unreproducible(
            @JsonProperty("table") TableName table,
            @JsonProperty("cause") String cause,
            @JsonProperty("matters") Matters matters,
            @JsonProperty("column") @Nullable String column)
            implements TableChange {
        public Unreproducible(TableName table, String cause, Matters matters) {
            this(table, cause, matters, null);
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.unreproducible(this);
        }

        public enum Matters {
            ALWAYS,
            IF_MIRRORED,
            IF_ANY_ROWS
        }
    }

    /** The mirror, or the one column if that is given, may differ from the source from here on. */
    record Warning(
            @JsonProperty("table") TableName table,
            @JsonProperty("doubt") Doubt doubt,
            @JsonProperty("column") @Nullable String column)
            implements TableChange {
        /** Stands for every table of the source. */
        public static final TableName ALL = new TableName("", "");

        public static final Doubt CASCADES = DoubtCode.CASCADES.of();

        public Warning(TableName table, Doubt doubt) {
            this(table, doubt, null);
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.warning(this);
        }
    }

    /**
     * A message that the service has sent down the source's own log. Whatever was committed before it has come before it.
     *
     * @param position where the log stood when it was sent
     * @param sentAt by the source's clock, in milliseconds
     */
    record Marker(
            @JsonProperty("position") long position,
            @JsonProperty("sentAt") long sentAt) implements TableChange {
        /** Of its logical message, whose content is the position and the time, with a blank between. */
        public static final String PREFIX = "freshet.marker";

        /** A connector's own, by its clock. It has no place in the log. */
        public static Marker heartbeat(long sentAt) {
            return new Marker(0, sentAt);
        }

        public static boolean isHeartbeat(Change change) {
            return change instanceof Marker marker && marker.position == 0;
        }

        @Override
        public TableName table() {
            return new TableName("freshet", "marker");
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.marker(this);
        }
    }

    /** A record that cannot be used, but whose place in its transaction is known. */
    record Unreadable(
            @JsonProperty("table") TableName table,
            @JsonProperty("cause") String cause) implements TableChange {
        @Override
        public void accept(Visitor visitor) {
            visitor.unreadable(this);
        }
    }
}
