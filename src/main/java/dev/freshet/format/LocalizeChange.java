package dev.freshet.format;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Partition;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableChange.AddColumn;
import dev.freshet.event.TableChange.AddPartition;
import dev.freshet.event.TableChange.AlterColumn;
import dev.freshet.event.TableChange.ChangeKey;
import dev.freshet.event.TableChange.CreateTable;
import dev.freshet.event.TableChange.CreateTableLike;
import dev.freshet.event.TableChange.DropColumn;
import dev.freshet.event.TableChange.DropSchema;
import dev.freshet.event.TableChange.DropTable;
import dev.freshet.event.TableChange.ExchangePartition;
import dev.freshet.event.TableChange.RemoveRows;
import dev.freshet.event.TableChange.RenameColumn;
import dev.freshet.event.TableChange.RenameTable;
import dev.freshet.event.TableChange.ReorganizePartitions;
import dev.freshet.event.TableChange.Repartition;
import dev.freshet.event.TableChange.TruncateTable;
import dev.freshet.event.TableChange.Unreadable;
import dev.freshet.event.TableChange.Unreproducible;
import dev.freshet.event.TableDefinition;
import dev.freshet.postgres.TableName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Restates DDL in the mirrors' names, without the tables and columns that are not mirrored. */
record LocalizeChange(TableRules rules) {
    Optional<TableChange> apply(TableChange change) {
        TableName table = rules.mirror(change.table());
        if (change instanceof DropSchema) {
            return Optional.of(new DropSchema(table));
        }
        if (change instanceof RenameTable rename) {
            return across(rename.table(), rename.to(), new RenameTable(table, rules.mirror(rename.to())), true);
        }
        if (change instanceof ExchangePartition exchange) {
            TableChange local = new ExchangePartition(table, exchange.partition(), rules.mirror(exchange.with()));
            return across(exchange.table(), exchange.with(), local, false);
        }
        return included(change.table()) ? Optional.ofNullable(within(change, table)) : Optional.empty();
    }

    /** Rows that move from a table which is not mirrored into one that is were never seen. */
    private Optional<TableChange> across(TableName first, TableName second, TableChange local, boolean rename) {
        if (included(first) == included(second)) {
            return included(first) ? Optional.of(local) : Optional.empty();
        }
        if (rename && included(first)) {
            return Optional.of(new DropTable(rules.mirror(first)));
        }
        TableName mirrored = included(first) ? first : second;
        TableName other = included(first) ? second : first;
        return Optional.of(new Unreproducible(
                rules.mirror(mirrored),
                "It took the rows of " + other + ", which the source leaves out",
                Unreproducible.Matters.ALWAYS));
    }

    private @Nullable TableChange within(TableChange change, TableName table) {
        Set<String> skipped = rules.skippedIn(table);
        if (change instanceof CreateTable create) {
            TableDefinition kept = create.definition()
                    .withColumns(create.definition().columns().stream()
                            .filter(column -> !skipped.contains(column.name()))
                            .toList());
            return new CreateTable(table, kept, leaves(create.partitions()), create.ifAbsent());
        } else if (change instanceof CreateTableLike like) {
            return new CreateTableLike(table, rules.mirror(like.model()));
        } else if (change instanceof TruncateTable) {
            return new TruncateTable(table);
        } else if (change instanceof DropTable) {
            return new DropTable(table);
        } else if (change instanceof Repartition all) {
            return new Repartition(table, all.partitioning(), leaves(all.partitions()));
        } else if (change instanceof AddPartition add) {
            return new AddPartition(table, leaves(List.of(add.partition())).get(0));
        } else if (change instanceof RemoveRows remove) {
            return new RemoveRows(table, remove.partition(), remove.bounds(), remove.drop(), remove.ifExists());
        } else if (change instanceof ReorganizePartitions reorganize) {
            return new ReorganizePartitions(table, reorganize.replaced(), reorganize.into());
        } else if (change instanceof AddColumn add) {
            return skipped.contains(add.column().name()) ? null : new AddColumn(table, add.column());
        } else if (change instanceof AlterColumn alter) {
            return skipped.contains(alter.column().name()) ? null : new AlterColumn(table, alter.column());
        } else if (change instanceof RenameColumn rename) {
            return renamed(table, rename, skipped);
        } else if (change instanceof DropColumn drop) {
            return skipped.contains(drop.column()) ? null : new DropColumn(table, drop.column());
        } else if (change instanceof ChangeKey key) {
            return new ChangeKey(table, key.key());
        } else if (change instanceof TableChange.Warning warning) {
            return new TableChange.Warning(table, warning.cause());
        } else if (change instanceof Unreproducible lost) {
            return new Unreproducible(table, lost.cause(), lost.matters());
        }
        return new Unreadable(table, ((Unreadable) change).cause());
    }

    private static @Nullable TableChange renamed(TableName table, RenameColumn rename, Set<String> skipped) {
        if (!skipped.contains(rename.column())) {
            return skipped.contains(rename.to())
                    ? new DropColumn(table, rename.column())
                    : new RenameColumn(table, rename.column(), rename.to());
        }
        if (skipped.contains(rename.to()) || rename.to().equals(rename.column())) {
            return null;
        }
        // Refused here, while decoding, so that no later record brings the values in under their new name.
        throw new FreshetException(
                ErrorCode.BAD_RECORD,
                "The skipped column %s of %s was renamed to %s. Add that name to skip-columns, then resume."
                        .formatted(rename.column(), table, rename.to()));
    }

    private List<Partition> leaves(List<Partition> partitions) {
        return partitions.stream()
                .map(partition -> partition.leaf() == null
                        ? partition
                        : new Partition(partition.name(), partition.bounds(), rules.mirror(partition.leaf())))
                .toList();
    }

    private boolean included(TableName table) {
        return rules.includes(table.schema(), table.table());
    }
}
