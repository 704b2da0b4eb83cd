package dev.freshet.mirror.write;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.ForeignKey;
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
import dev.freshet.format.Format;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.ForeignKeys;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.mirror.ddl.ColumnDdl;
import dev.freshet.mirror.ddl.PartitionDdl;
import dev.freshet.mirror.ddl.TableDdl;
import dev.freshet.mirror.infer.DescribeTable;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/**
 * Hands each kind of DDL to the class that carries it out. A mirror that a load has overtaken holds the rows and columns as they were
 * after the change. It still takes what an export cannot have brought: partitions, keys and labels.
 */
@RequiredArgsConstructor
final class ApplyDdl implements TableChange.Visitor {

    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final Format format;
    private final Predicate<Mirror> overtaken;
    private final DescribeTable description;
    private final ForeignKeys foreignKeys;

    @Override
    public void createTable(CreateTable change) {
        boolean existed = mirrors.find(change.table()).isPresent();
        description.apply(change, overtaken);
        List<ForeignKey> keys = change.foreignKeys();
        if (keys != null && !(existed && change.mayDoNothing())) {
            mirrors.find(change.table())
                    .filter(mirror -> !change.ifAbsent() || !foreignKeys.areKnown(mirror))
                    .ifPresent(mirror -> {
                        if (keys.stream().anyMatch(ForeignKey::acts)
                                && !foreignKeys.areKnown(mirror)
                                && !mirrors.isEmpty(mirror)) {
                            foreignKeys.doubt(mirror, "the key was not known until now");
                        }
                        foreignKeys.replaceAll(mirror, keys);
                    });
        }
    }

    @Override
    public void createTableLike(CreateTableLike change) {
        mirrors.find(change.model())
                .filter(model -> mirrors.find(change.table()).isEmpty())
                .ifPresent(model -> {
                    Mirror copy =
                            tables.create(change.table(), model.definition().withPartitioning(null), model.described());
                    partitions.copyPartitions(copy, model);
                });
    }

    @Override
    public void truncateTable(TruncateTable change) {
        Optional<Mirror> root = mirrors.mirrorTaking(change.table())
                .filter(mirror -> !mirror.name().equals(change.table()));
        if (root.isPresent()) {
            String label = CachedMirrors.partitionNamed(root.get(), change.table())
                    .orElseThrow()
                    .name();
            partitions.removeRows(
                    root.get(),
                    new RemoveRows(root.get().name(), label, null, false, false),
                    overtaken.test(root.get()));
        } else {
            // Both the source script and Debezium may tell of one truncate.
            mirrorNotOvertaken(change)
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
        if (knownMirror(change).isEmpty()
                && mirrors.find(change.to()).isEmpty()
                && (tables.isRead(change.to()) || mirrors.wasJustRenamed(change.to()))) {
            throw MirrorErrors.unreproducible(
                    change.to(), "It took the rows of " + change.table() + ", which is not mirrored");
        }
        mirrorNotOvertaken(change).ifPresent(mirror -> {
            if (mirrors.find(change.to()).filter(overtaken).isPresent()) {
                // The table was loaded under the name that it gets here.
                tables.drop(mirror);
            } else {
                boolean unseen = mirror.hasDoubt(DoubtCode.NO_ROW_YET);
                foreignKeys.tableRenamed(mirror, change.to());
                tables.rename(
                        unseen ? mirror.withDoubt(DoubtCode.TOOK_UNSEEN_ROWS.of(mirror.name())) : mirror, change.to());
            }
        });
    }

    @Override
    public void repartition(Repartition change) {
        knownMirror(change).ifPresent(mirror -> {
            if (mirror.loadedAt() != null && overtaken.test(mirror)) {
                // The export has the rows of a partition that was mirrored as a table of its own until now.
                change.partitions().stream()
                        .flatMap(part -> Stream.ofNullable(part.leaf()))
                        .flatMap(leaf -> mirrors.find(leaf).stream())
                        .forEach(tables::drop);
            }
            Partitioning by = change.partitioning();
            partitions.setPartitioning(
                    mirror,
                    by != null && ignoresColumnCase(mirror)
                            ? mirror.definition().spelt(by)
                            : by,
                    change.partitions());
        });
    }

    @Override
    public void addPartition(AddPartition change) {
        knownMirror(change)
                .filter(mirror -> mirror.definition().partitioning() != null || !format.rowsDescribeTables())
                .ifPresent(mirror -> partitions.add(mirror, change.partition()));
    }

    @Override
    public void removeRows(RemoveRows change) {
        knownMirror(change).ifPresent(mirror -> partitions.removeRows(mirror, change, overtaken.test(mirror)));
    }

    @Override
    public void reorganizePartitions(ReorganizePartitions change) {
        knownMirror(change).ifPresent(mirror -> partitions.reorganize(mirror, change.replaced(), change.into()));
    }

    @Override
    public void exchangePartition(ExchangePartition change) {
        List<Mirror> behind = Stream.of(change.table(), change.with())
                .flatMap(name -> mirrors.find(name).stream())
                .filter(overtaken.negate())
                .toList();
        if (behind.size() == 2) {
            partitions.exchange(behind.get(0), change.partition(), behind.get(1));
            passDoubts(behind.get(0), change.with());
            passDoubts(behind.get(1), change.table());
        } else if (behind.size() == 1) {
            throw MirrorErrors.unreproducible(
                    behind.get(0).name(),
                    "%s and %s exchanged rows, and only one of them is mirrored as it was then"
                            .formatted(change.table(), change.with()));
        } else if (!format.rowsDescribeTables()) {
            throw unknownTableError(change.table());
        }
    }

    /** Gives a table the doubts of the mirror whose rows it has taken in an exchange. */
    private void passDoubts(Mirror giver, TableName to) {
        Mirror taker = mirrors.find(to).orElseThrow().withDoubtsOf(giver);
        if (giver.hasDoubt(DoubtCode.NO_ROW_YET)) {
            taker = taker.withDoubt(DoubtCode.TOOK_UNSEEN_ROWS.of(giver.name()));
        }
        mirrors.save(mirrors.isEmpty(taker) ? taker : taker.withoutDoubts(DoubtCode.NO_ROW_YET));
    }

    @Override
    public void addColumn(AddColumn change) {
        knownMirror(change).filter(overtaken).ifPresent(mirror -> columns.adoptLabelsAndType(mirror, change.column()));
        mirrorNotOvertaken(change).ifPresent(mirror -> columns.add(mirror, change.column()));
    }

    @Override
    public void alterColumn(AlterColumn change) {
        Function<Mirror, ColumnDefinition> column = mirror ->
                change.column().named(mirrorSpelling(mirror, change.column().name()));
        knownMirror(change)
                .filter(overtaken)
                .ifPresent(mirror -> columns.adoptLabelsAndType(mirror, column.apply(mirror)));
        mirrorNotOvertaken(change)
                .ifPresent(mirror -> partitions.respellBounds(columns.convertExactly(mirror, column.apply(mirror))));
    }

    @Override
    public void renameColumn(RenameColumn change) {
        knownMirror(change).ifPresent(mirror -> foreignKeys.columnRenamed(mirror, change.column(), change.to()));
        mirrorNotOvertaken(change)
                .ifPresent(mirror -> columns.rename(mirror, mirrorSpelling(mirror, change.column()), change.to()));
    }

    @Override
    public void dropColumn(DropColumn change) {
        mirrorNotOvertaken(change).ifPresent(mirror -> columns.drop(mirror, mirrorSpelling(mirror, change.column())));
    }

    @Override
    public void changeKey(ChangeKey change) {
        knownMirror(change).ifPresent(mirror -> {
            List<String> key = change.key().stream()
                    .map(column -> mirrorSpelling(mirror, column))
                    .toList();
            if (!overtaken.test(mirror) || mirror.definition().names().containsAll(key)) {
                tables.changeKey(mirror, key);
            }
        });
    }

    @Override
    public void addForeignKey(TableChange.AddForeignKey change) {
        knownMirror(change).ifPresent(mirror -> foreignKeys.add(mirror, change.key()));
    }

    @Override
    public void dropForeignKey(TableChange.DropForeignKey change) {
        knownMirror(change).ifPresent(mirror -> {
            // The server may have named a key otherwise than was assumed here.
            if (!foreignKeys.drop(mirror, change.name())
                    && !change.ifExists()
                    && foreignKeys.withActions().stream()
                            .anyMatch(each -> each.child().log().equals(mirror.log()))) {
                mirrors.addDoubt(mirror, Warning.CASCADES);
            }
        });
    }

    /** Handles DDL whose effect on the rows cannot be known: it doubts the column if that is enough, and otherwise halts the source. */
    @Override
    public void unreproducible(Unreproducible change) {
        boolean unmirrored = change.matters() == Unreproducible.Matters.ALWAYS
                && mirrors.find(change.table()).isEmpty();
        Mirror mirror = unmirrored
                ? null
                : mirrorNotOvertaken(change)
                        .filter(found ->
                                change.matters() != Unreproducible.Matters.IF_ANY_ROWS || !mirrors.isEmpty(found))
                        .orElse(null);
        String column = change.column();
        if (mirror != null
                && column != null
                && mirror.column(column).isPresent()
                && columns.canBeDoubted(mirror, column)) {
            mirrors.addDoubt(mirror, column, DoubtCode.NOT_REPRODUCIBLE.of(change.cause()));
        } else if (unmirrored || mirror != null) {
            throw MirrorErrors.unreproducible(change.table(), change.cause());
        }
    }

    /** Stores a doubt that the stream has brought, with the mirror or the column that it is about. */
    @Override
    public void warning(Warning change) {
        String column = change.column();
        if (change.table().equals(Warning.ALL)) {
            mirrors.all().forEach(mirror -> mirrors.addDoubt(mirror, change.doubt()));
        } else if (column != null) {
            mirrorNotOvertaken(change).ifPresent(mirror -> mirrors.addDoubt(mirror, column, change.doubt()));
        } else {
            (change.doubt().code() == DoubtCode.CASCADES ? knownMirror(change) : mirrorNotOvertaken(change))
                    .filter(mirror -> change.doubt().code() != DoubtCode.NO_ROW_YET
                            || (mirror.snapshot() == null && mirror.loadedAt() == null && mirrors.isEmpty(mirror)))
                    .ifPresent(mirror -> mirrors.addDoubt(mirror, change.doubt()));
        }
    }

    /** Halts the source at DDL that could not be parsed. */
    @Override
    public void unreadable(Unreadable change) {
        throw ErrorCode.BAD_RECORD.error(change.cause());
    }

    /** Does nothing, since a marker changes no mirror. */
    @Override
    public void marker(TableChange.Marker change) {}

    /** Finds the mirror that DDL is about. Where a table can still be created from its first row, it is no error that there is none. */
    private Optional<Mirror> knownMirror(TableChange change) {
        Optional<Mirror> mirror = mirrors.find(change.table());
        if (mirror.isEmpty() && !format.rowsDescribeTables()) {
            throw unknownTableError(change.table());
        }
        return mirror;
    }

    /** Finds the mirror that DDL is about, unless a load has already brought it past that DDL. */
    private Optional<Mirror> mirrorNotOvertaken(TableChange change) {
        return knownMirror(change).filter(overtaken.negate());
    }

    private String mirrorSpelling(Mirror mirror, String column) {
        return ignoresColumnCase(mirror) ? mirror.definition().spelt(column) : column;
    }

    private boolean ignoresColumnCase(Mirror mirror) {
        return format.ignoresColumnCase() || mirror.isOfMysql();
    }

    private static FreshetException unknownTableError(TableName table) {
        return ValueRules.refusal("The table " + table + " is not known. Send its create_table first.");
    }
}
