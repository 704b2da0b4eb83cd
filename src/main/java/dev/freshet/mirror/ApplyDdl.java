package dev.freshet.mirror;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Partitioning;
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
import dev.freshet.event.TableChange.Warning;
import dev.freshet.event.TableDefinition;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.TableName;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hands each kind of DDL to the class that carries it out.
 *
 * @param rowsDescribeTables whether a table can still be made from its first row, so that DDL before then is no error
 * @param ignoresCase whether DDL may spell a column's name with other capitals
 */
record ApplyDdl(
        SourceMirrors mirrors,
        TableDdl tables,
        ColumnDdl columns,
        PartitionDdl partitions,
        boolean rowsDescribeTables,
        boolean ignoresCase) {

    void apply(TableChange change, @Nullable Long position) {
        Optional<Mirror> found = mirrors.find(change.table());
        if (change instanceof Unreadable unreadable) {
            throw new FreshetException(ErrorCode.BAD_RECORD, unreadable.cause());
        } else if (change instanceof DropSchema) {
            mirrors.all().stream()
                    .filter(mirror ->
                            mirror.name().schema().equals(change.table().schema()) && !mirror.holds(position))
                    .forEach(tables::drop);
        } else if (change instanceof ExchangePartition exchange) {
            exchange(exchange, position);
        } else if (found.isEmpty()) {
            withoutMirror(change, position);
        } else if (onPartitions(found.get(), change, position)) {
            return;
        } else if (found.get().holds(position)) {
            overtaken(found.get(), change);
        } else if (change instanceof RenameTable rename
                && mirrors.find(rename.to())
                        .filter(other -> other.holds(position))
                        .isPresent()) {
            // The table was loaded under the name that it gets here.
            tables.drop(found.get());
        } else {
            onTable(found.get(), change);
        }
    }

    /** What a load or a snapshot cannot have brought. */
    private void overtaken(Mirror mirror, TableChange change) {
        if (change instanceof AlterColumn alter) {
            columns.learn(
                    mirror, alter.column().named(spelt(mirror, alter.column().name())));
        } else if (change instanceof AddColumn add) {
            columns.learn(mirror, add.column());
        } else if (change instanceof ChangeKey key
                && mirror.definition().names().containsAll(spelt(mirror, key))) {
            tables.changeKey(mirror, spelt(mirror, key));
        }
    }

    private String spelt(Mirror mirror, String column) {
        return ignoresCase ? mirror.definition().spelt(column) : column;
    }

    private List<String> spelt(Mirror mirror, ChangeKey key) {
        return key.key().stream().map(column -> spelt(mirror, column)).toList();
    }

    private void withoutMirror(TableChange change, @Nullable Long position) {
        Optional<Mirror> root = mirrors.receiving(change.table());
        if (change instanceof CreateTable create) {
            partitions.createTable(create.table(), create.definition(), create.partitions(), true);
        } else if (change instanceof CreateTableLike like) {
            mirrors.find(like.model()).ifPresent(model -> {
                Mirror copy = tables.create(like.table(), model.definition().withPartitioning(null), model.described());
                partitions.copy(copy, model);
            });
        } else if (change instanceof TruncateTable && root.isPresent()) {
            String label =
                    SourceMirrors.leaf(root.get(), change.table()).orElseThrow().name();
            partitions.removeRows(
                    root.get(),
                    new RemoveRows(root.get().name(), label, null, false, false),
                    root.get().holds(position));
        } else if (change instanceof Unreproducible lost && lost.matters() == Unreproducible.Matters.ALWAYS) {
            throw MirrorWriter.unreproducible(lost.table(), lost.cause());
        } else if (!rowsDescribeTables && !(change instanceof DropTable)) {
            throw unknown(change.table());
        }
    }

    /** Partitions follow the stream even where a load already holds the rows. */
    private boolean onPartitions(Mirror mirror, TableChange change, @Nullable Long position) {
        if (change instanceof CreateTable create) {
            describe(mirror, create);
        } else if (change instanceof Repartition all) {
            if (mirror.loadedAt() != null && mirror.holds(position)) {
                // The export has the rows of a partition that was mirrored as a table of its own until now.
                all.partitions().stream()
                        .flatMap(part -> Stream.ofNullable(part.leaf()))
                        .flatMap(leaf -> mirrors.find(leaf).stream())
                        .forEach(tables::drop);
            }
            Partitioning by = all.partitioning();
            partitions.restate(
                    mirror, by != null && ignoresCase ? mirror.definition().spelt(by) : by, all.partitions());
        } else if (change instanceof AddPartition add) {
            if (mirror.definition().partitioning() != null || !rowsDescribeTables) {
                partitions.add(mirror, add.partition());
            }
        } else if (change instanceof RemoveRows remove) {
            partitions.removeRows(mirror, remove, mirror.holds(position));
        } else if (change instanceof ReorganizePartitions reorganize) {
            partitions.reorganize(mirror, reorganize.replaced(), reorganize.into());
        } else {
            return false;
        }
        return true;
    }

    private void onTable(Mirror mirror, TableChange change) {

        if (change instanceof TruncateTable) {
            // Both the source script and Debezium may tell of one truncate.
            if (!mirrors.isEmpty(mirror)) {
                tables.empty(mirrors.save(mirror.changedSinceSnapshot()), "The table was truncated");
            }
        } else if (change instanceof DropTable) {
            tables.drop(mirror);
        } else if (change instanceof RenameTable rename) {
            tables.rename(mirror, rename.to());
        } else if (change instanceof AddColumn add) {
            columns.add(mirror, add.column());
        } else if (change instanceof AlterColumn alter) {
            partitions.respell(columns.alter(
                    mirror, alter.column().named(spelt(mirror, alter.column().name()))));
        } else if (change instanceof Warning warning) {
            mirrors.warn(mirror, warning.cause());
        } else if (change instanceof RenameColumn rename) {
            columns.rename(mirror, spelt(mirror, rename.column()), rename.to());
        } else if (change instanceof DropColumn drop) {
            columns.drop(mirror, spelt(mirror, drop.column()));
        } else if (change instanceof ChangeKey key) {
            tables.changeKey(mirror, spelt(mirror, key));
        } else if (change instanceof Unreproducible lost
                && !(lost.matters() == Unreproducible.Matters.IF_ANY_ROWS && mirrors.isEmpty(mirror))) {
            throw MirrorWriter.unreproducible(mirror, lost.cause());
        }
    }

    /** A table that exists learns from its CREATE what its rows did not tell. */
    private void describe(Mirror mirror, CreateTable create) {
        TableDefinition stated = create.definition();
        boolean blank = !mirror.described()
                && mirror.loadedAt() == null
                && mirror.snapshot() == null
                && mirrors.isEmpty(mirror);
        if (blank && new Declaration(stated, create.partitions()).isWhole()) {
            // After a reset the stream is read from its beginning, where the table may have been another.
            tables.drop(mirror);
            partitions.createTable(create.table(), stated, create.partitions(), true);
            return;
        }
        if (!create.ifAbsent()
                && !(stated.typed().equals(mirror.definition().typed())
                        && stated.key().equals(mirror.definition().key()))) {
            throw ValueRules.refusal(mirror.name() + " exists with other columns or another key. Drop it first.");
        }
        List<ColumnDefinition> merged = mirror.definition().columns().stream()
                .map(column -> stated.column(column.name())
                        .filter(given -> column.sourceType() == null && given.sourceType() != null)
                        .map(given -> new ColumnDefinition(
                                column.name(), column.type(), column.defaultValue(), given.sourceType()))
                        .orElse(column))
                .toList();
        Mirror described = mirrors.save(
                mirror.with(mirror.definition().withColumns(merged)).described(true));
        if (!mirror.described() && !stated.key().isEmpty()) {
            described = tables.changeKey(described, stated.key());
        }
        Partitioning known = mirror.definition().partitioning();
        if (stated.partitioning() != null
                && (known == null
                        || (known.equals(Partitioning.OPAQUE)
                                && mirror.partitions().isEmpty()))) {
            partitions.restate(described, stated.partitioning(), create.partitions());
        }
    }

    private void exchange(ExchangePartition exchange, @Nullable Long position) {
        List<Mirror> behind = Stream.of(exchange.table(), exchange.with())
                .flatMap(name -> mirrors.find(name).stream())
                .filter(mirror -> !mirror.holds(position))
                .toList();
        if (behind.size() == 2) {
            partitions.exchange(behind.get(0), exchange.partition(), behind.get(1));
        } else if (behind.size() == 1) {
            throw MirrorWriter.unreproducible(
                    behind.get(0),
                    "%s and %s exchanged rows, and only one of them is mirrored as it was then"
                            .formatted(exchange.table(), exchange.with()));
        } else if (!rowsDescribeTables) {
            throw unknown(exchange.table());
        }
    }

    private static FreshetException unknown(TableName table) {
        return ValueRules.refusal("The table " + table + " is not known. Send its create_table first.");
    }
}
