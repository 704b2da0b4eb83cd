package dev.freshet.source.config;

import dev.freshet.event.Bounds;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.Shard;
import dev.freshet.format.ValueRules;
import dev.freshet.format.mysql.MysqlDdl;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * What the configuration says of one table. Every field but the name is optional.
 *
 * @param skipColumns never stored: not in the mirror, the spill or the dead letters
 * @param onlyColumns if given, every other column is skipped
 * @param topic the one that carries its rows, where they do not name their table
 * @param ddl instead of the rest, the text of MySQL's SHOW CREATE TABLE
 */
public record TableOptions(
        @Nullable String name,
        @DefaultValue List<ColumnOptions> columns,
        @DefaultValue List<String> key,
        @Nullable String partitionBy,
        @DefaultValue List<PartitionOptions> partitions,
        @DefaultValue Set<String> skipColumns,
        @DefaultValue Set<String> onlyColumns,
        @Nullable String topic,
        @Nullable String ddl,
        @Nullable ShardOptions shard) {
    /** The share of the rows that this installation keeps, from the index 0 on. */
    public record ShardOptions(
            @Nullable String column,
            @Nullable Integer count,
            @Nullable Integer index) {
        Shard toCheckedShard() {
            if (column == null || count == null || index == null || index < 0 || index >= count) {
                throw new IllegalArgumentException("a shard needs a column, a count, and an index from 0 to count - 1");
            }
            return new Shard(column, count, index);
        }
    }

    /** {@code encoding} is Debezium's name for how the values are written, for a stream with no schemas. */
    public record ColumnOptions(
            @Nullable String name,
            @Nullable String type,
            @Nullable String encoding) {}

    /** A range, or with {@code values} a list. */
    public record PartitionOptions(
            @Nullable String name,
            @Nullable String from,
            @Nullable String to,
            @DefaultValue List<String> values) {}

    TableName tableName() {
        return TableName.parse(requirePresent(name, "a table's name"));
    }

    /** Turns the declaration into the CREATE TABLE that it stands for, in the source's names. */
    TableChange.CreateTable toCreateTable(ValueRules rules, MysqlDdl.Dialect dialect) {
        if (!onlyColumns.isEmpty() && !skipColumns.isEmpty()) {
            throw new IllegalArgumentException("the table " + name + " has both only-columns and skip-columns");
        }
        if (ddl != null) {
            if (!(new MysqlDdl(tableName(), rules, dialect)
                            .read(ddl).stream().findFirst().orElse(null)
                    instanceof TableChange.CreateTable read)) {
                throw new IllegalArgumentException(
                        "the ddl of " + name + " is not a CREATE TABLE that the service understands");
            }
            return new TableChange.CreateTable(
                            tableName(),
                            key.isEmpty()
                                    ? read.definition()
                                    : read.definition().withKey(key),
                            read.partitions(),
                            true)
                    .with(read.foreignKeys());
        }
        boolean list =
                partitions.stream().anyMatch(partition -> !partition.values().isEmpty());
        if (partitionBy == null && !partitions.isEmpty()) {
            throw new IllegalArgumentException("the table " + name + " has partitions, but no partition-by");
        }
        TableDefinition definition = new TableDefinition(
                columns.stream()
                        // One with only an encoding leaves its type to the stream.
                        .filter(column -> column.type() != null || column.encoding() == null)
                        .map(column -> new ColumnDefinition(
                                requirePresent(column.name(), "a column's name"),
                                requirePresent(column.type(), "a column's type")))
                        .toList(),
                key,
                partitionBy == null
                        ? null
                        : Partitioning.by(list ? Partitioning.Kind.LIST : Partitioning.Kind.RANGE, partitionBy));
        return new TableChange.CreateTable(
                tableName(),
                definition,
                partitions.stream().map(this::toPartition).toList(),
                true);
    }

    /** Turns a declared partition into a partition. On leaf topics, its rows come under its own name, in the table's schema. */
    private Partition toPartition(PartitionOptions given) {
        String label = requirePresent(given.name(), "a partition's name");
        Bounds bounds = given.values().isEmpty()
                ? Bounds.Range.of(given.from(), given.to())
                : Bounds.Values.of(new ArrayList<>(given.values()));
        return new Partition(label, bounds, new TableName(tableName().schema(), label));
    }

    private static String requirePresent(@Nullable String value, String what) {
        if (value == null) {
            throw new IllegalArgumentException(what + " is missing under tables");
        }
        return value;
    }
}
