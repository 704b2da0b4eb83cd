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
import dev.freshet.format.Format;
import dev.freshet.format.ValueRules;
import dev.freshet.postgres.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Hands each kind of DDL to the class that carries it out. A mirror that a load has overtaken holds the rows and columns as they were
 * after the change. It still takes what an export cannot have brought: partitions, keys and labels.
 */
final class ApplyDdl implements TableChange.Visitor {
    private final SourceMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final Format format;
    private final Predicate<Mirror> overtaken;

    ApplyDdl(
            SourceMirrors mirrors,
            TableDdl tables,
            ColumnDdl columns,
            PartitionDdl partitions,
            Format format,
            Predicate<Mirror> overtaken) {
        this.mirrors = mirrors;
        this.tables = tables;
        this.columns = columns;
        this.partitions = partitions;
        this.format = format;
        this.overtaken = overtaken;
    }

    @Override
    public void createTable(CreateTable change) {
        mirrors.find(change.table())
                .ifPresentOrElse(
                        mirror -> describe(mirror, change),
                        () -> partitions.createTable(change.table(), change.definition(), change.partitions(), true));
    }

    @Override
    public void createTableLike(CreateTableLike change) {
        mirrors.find(change.model())
                .filter(model -> mirrors.find(change.table()).isEmpty())
                .ifPresent(model -> {
                    Mirror copy =
                            tables.create(change.table(), model.definition().withPartitioning(null), model.described());
                    partitions.copy(copy, model);
                });
    }

    @Override
    public void truncateTable(TruncateTable change) {
        Optional<Mirror> root = mirrors.receiving(change.table())
                .filter(mirror -> !mirror.name().equals(change.table()));
        if (root.isPresent()) {
            String label =
                    SourceMirrors.leaf(root.get(), change.table()).orElseThrow().name();
            partitions.removeRows(
                    root.get(),
                    new RemoveRows(root.get().name(), label, null, false, false),
                    overtaken.test(root.get()));
        } else {
            // Both the source script and Debezium may tell of one truncate.
            behind(change)
                    .filter(mirror -> !mirrors.isEmpty(mirror))
                    .ifPresent(mirror ->
                            tables.empty(mirrors.save(mirror.changedSinceSnapshot()), "The table was truncated"));
        }
    }

    @Override
    public void dropTable(DropTable change) {
        mirrors.find(change.table()).filter(overtaken.negate()).ifPresent(tables::drop);
    }

    @Override
    public void dropSchema(DropSchema change) {
        mirrors.all().stream()
                .filter(mirror -> mirror.name().schema().equals(change.table().schema()))
                .filter(overtaken.negate())
                .forEach(tables::drop);
    }

    @Override
    public void renameTable(RenameTable change) {
        behind(change).ifPresent(mirror -> {
            if (mirrors.find(change.to()).filter(overtaken).isPresent()) {
                // The table was loaded under the name that it gets here.
                tables.drop(mirror);
            } else {
                tables.rename(mirror, change.to());
            }
        });
    }

    @Override
    public void repartition(Repartition change) {
        known(change).ifPresent(mirror -> {
            if (mirror.loadedAt() != null && overtaken.test(mirror)) {
                // The export has the rows of a partition that was mirrored as a table of its own until now.
                change.partitions().stream()
                        .flatMap(part -> Stream.ofNullable(part.leaf()))
                        .flatMap(leaf -> mirrors.find(leaf).stream())
                        .forEach(tables::drop);
            }
            Partitioning by = change.partitioning();
            partitions.restate(
                    mirror,
                    by != null && format.ignoresColumnCase()
                            ? mirror.definition().spelt(by)
                            : by,
                    change.partitions());
        });
    }

    @Override
    public void addPartition(AddPartition change) {
        known(change)
                .filter(mirror -> mirror.definition().partitioning() != null || !format.rowsDescribeTables())
                .ifPresent(mirror -> partitions.add(mirror, change.partition()));
    }

    @Override
    public void removeRows(RemoveRows change) {
        known(change).ifPresent(mirror -> partitions.removeRows(mirror, change, overtaken.test(mirror)));
    }

    @Override
    public void reorganizePartitions(ReorganizePartitions change) {
        known(change).ifPresent(mirror -> partitions.reorganize(mirror, change.replaced(), change.into()));
    }

    @Override
    public void exchangePartition(ExchangePartition change) {
        List<Mirror> behind = Stream.of(change.table(), change.with())
                .flatMap(name -> mirrors.find(name).stream())
                .filter(overtaken.negate())
                .toList();
        if (behind.size() == 2) {
            partitions.exchange(behind.get(0), change.partition(), behind.get(1));
        } else if (behind.size() == 1) {
            throw MirrorWriter.unreproducible(
                    behind.get(0),
                    "%s and %s exchanged rows, and only one of them is mirrored as it was then"
                            .formatted(change.table(), change.with()));
        } else if (!format.rowsDescribeTables()) {
            throw unknown(change.table());
        }
    }

    @Override
    public void addColumn(AddColumn change) {
        known(change).filter(overtaken).ifPresent(mirror -> columns.learn(mirror, change.column()));
        behind(change).ifPresent(mirror -> columns.add(mirror, change.column()));
    }

    @Override
    public void alterColumn(AlterColumn change) {
        Function<Mirror, ColumnDefinition> column =
                mirror -> change.column().named(spelt(mirror, change.column().name()));
        known(change).filter(overtaken).ifPresent(mirror -> columns.learn(mirror, column.apply(mirror)));
        behind(change).ifPresent(mirror -> partitions.respell(columns.alter(mirror, column.apply(mirror))));
    }

    @Override
    public void renameColumn(RenameColumn change) {
        behind(change).ifPresent(mirror -> columns.rename(mirror, spelt(mirror, change.column()), change.to()));
    }

    @Override
    public void dropColumn(DropColumn change) {
        behind(change).ifPresent(mirror -> columns.drop(mirror, spelt(mirror, change.column())));
    }

    @Override
    public void changeKey(ChangeKey change) {
        known(change).ifPresent(mirror -> {
            List<String> key =
                    change.key().stream().map(column -> spelt(mirror, column)).toList();
            if (!overtaken.test(mirror) || mirror.definition().names().containsAll(key)) {
                tables.changeKey(mirror, key);
            }
        });
    }

    @Override
    public void unreproducible(Unreproducible change) {
        boolean unmirrored = change.matters() == Unreproducible.Matters.ALWAYS
                && mirrors.find(change.table()).isEmpty();
        if (unmirrored
                || behind(change)
                        .filter(mirror ->
                                change.matters() != Unreproducible.Matters.IF_ANY_ROWS || !mirrors.isEmpty(mirror))
                        .isPresent()) {
            throw MirrorWriter.unreproducible(change.table(), change.cause());
        }
    }

    @Override
    public void warning(Warning change) {
        behind(change).ifPresent(mirror -> mirrors.warn(mirror, change.cause()));
    }

    @Override
    public void unreadable(Unreadable change) {
        throw new FreshetException(ErrorCode.BAD_RECORD, change.cause());
    }

    /** Where a table can still be made from its first row, DDL before then is no error. */
    private Optional<Mirror> known(TableChange change) {
        Optional<Mirror> mirror = mirrors.find(change.table());
        if (mirror.isEmpty() && !format.rowsDescribeTables()) {
            throw unknown(change.table());
        }
        return mirror;
    }

    private Optional<Mirror> behind(TableChange change) {
        return known(change).filter(overtaken.negate());
    }

    private String spelt(Mirror mirror, String column) {
        return format.ignoresColumnCase() ? mirror.definition().spelt(column) : column;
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

    private static FreshetException unknown(TableName table) {
        return ValueRules.refusal("The table " + table + " is not known. Send its create_table first.");
    }
}
