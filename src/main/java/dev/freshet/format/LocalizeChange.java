package dev.freshet.format;

import dev.freshet.ErrorCode;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.ForeignKey;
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
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Restates DDL in the mirrors' names, without the tables and columns that are not mirrored. */
final class LocalizeChange implements TableChange.Visitor {
    private final TableRules rules;
    private final TableName table;
    private final boolean included;
    private final Predicate<String> skipped;
    private @Nullable TableChange local;

    private LocalizeChange(TableRules rules, TableName source) {
        this.rules = rules;
        this.table = rules.mirror(source);
        // Where DDL does not show a table's database, the mirrors will tell.
        this.included = source.schema().isEmpty() || rules.includes(source.schema(), source.table());
        this.skipped = rules.skippedIn(table);
    }

    static Optional<TableChange> of(TableChange change, TableRules rules) {
        LocalizeChange localizing = new LocalizeChange(rules, change.table());
        change.accept(localizing);
        return Optional.ofNullable(localizing.local);
    }

    @Override
    public void createTable(CreateTable change) {
        List<ColumnDefinition> columns = change.definition().columns().stream()
                .filter(column -> !skipped.test(column.name()))
                .toList();
        becomes(new CreateTable(
                table,
                change.definition().withColumns(columns),
                leaves(change.partitions()),
                change.ifAbsent(),
                change.announced(),
                change.mayDoNothing(),
                change.foreignKeys() == null
                        ? null
                        : change.foreignKeys().stream().map(this::local).toList()));
    }

    @Override
    public void createTableLike(CreateTableLike change) {
        becomes(new CreateTableLike(table, rules.mirror(change.model())));
    }

    @Override
    public void truncateTable(TruncateTable change) {
        becomes(new TruncateTable(table));
    }

    @Override
    public void dropTable(DropTable change) {
        becomes(new DropTable(table));
    }

    @Override
    public void dropSchema(DropSchema change) {
        local = new DropSchema(table);
    }

    @Override
    public void renameTable(RenameTable change) {
        if (rules.includes(change.to().schema(), change.to().table())) {
            local = included
                    ? new RenameTable(table, rules.mirror(change.to()))
                    : tookRows(change.to(), change.table());
        } else {
            // It may as well be a table of the same name in another database that is left out.
            becomes(
                    table.schema().isEmpty()
                            ? new Unreproducible(
                                    table,
                                    "A table of this name was renamed, and the record does not say in which database; if it was another, skip this",
                                    Unreproducible.Matters.IF_MIRRORED)
                            : new DropTable(table));
        }
    }

    @Override
    public void repartition(Repartition change) {
        becomes(new Repartition(table, change.partitioning(), leaves(change.partitions())));
    }

    @Override
    public void addPartition(AddPartition change) {
        becomes(new AddPartition(table, leaves(List.of(change.partition())).get(0)));
    }

    @Override
    public void removeRows(RemoveRows change) {
        becomes(new RemoveRows(table, change.partition(), change.bounds(), change.drop(), change.ifExists()));
    }

    @Override
    public void reorganizePartitions(ReorganizePartitions change) {
        becomes(new ReorganizePartitions(table, change.replaced(), change.into()));
    }

    @Override
    public void exchangePartition(ExchangePartition change) {
        if (change.with().schema().isEmpty()
                || rules.includes(change.with().schema(), change.with().table())) {
            local = included
                    ? new ExchangePartition(table, change.partition(), rules.mirror(change.with()))
                    : tookRows(change.with(), change.table());
        } else {
            becomes(tookRows(change.table(), change.with()));
        }
    }

    @Override
    public void addColumn(AddColumn change) {
        becomes(skipped.test(change.column().name()) ? null : new AddColumn(table, change.column()));
    }

    @Override
    public void alterColumn(AlterColumn change) {
        becomes(skipped.test(change.column().name()) ? null : new AlterColumn(table, change.column()));
    }

    @Override
    public void renameColumn(RenameColumn change) {
        if (!skipped.test(change.column())) {
            becomes(
                    skipped.test(change.to())
                            ? new DropColumn(table, change.column())
                            : new RenameColumn(table, change.column(), change.to()));
        } else if (included && !skipped.test(change.to())) {
            // Refused here, while decoding, so that no later record brings the values in under their new name.
            throw ErrorCode.BAD_RECORD.error(
                    "The skipped column %s of %s was renamed to %s. Add that name to skip-columns, or take it out of only-columns, then resume."
                            .formatted(change.column(), table, change.to()));
        }
    }

    @Override
    public void dropColumn(DropColumn change) {
        becomes(skipped.test(change.column()) ? null : new DropColumn(table, change.column()));
    }

    @Override
    public void changeKey(ChangeKey change) {
        becomes(new ChangeKey(table, change.key()));
    }

    @Override
    public void addForeignKey(TableChange.AddForeignKey change) {
        becomes(new TableChange.AddForeignKey(table, local(change.key())));
    }

    @Override
    public void dropForeignKey(TableChange.DropForeignKey change) {
        becomes(new TableChange.DropForeignKey(table, change.name(), change.ifExists()));
    }

    @Override
    public void unreproducible(Unreproducible change) {
        becomes(
                change.column() != null && skipped.test(change.column())
                        ? null
                        : new Unreproducible(table, change.cause(), change.matters(), change.column()));
    }

    @Override
    public void warning(TableChange.Warning change) {
        becomes(new TableChange.Warning(table, change.doubt()));
    }

    @Override
    public void unreadable(Unreadable change) {
        becomes(new Unreadable(table, change.cause()));
    }

    @Override
    public void marker(TableChange.Marker change) {
        local = change;
    }

    private ForeignKey local(ForeignKey key) {
        return key.referringTo(rules.mirror(key.parent()));
    }

    private void becomes(@Nullable TableChange change) {
        local = included ? change : null;
    }

    /** Rows that move from a table which is not mirrored into one that is were never seen. */
    private TableChange tookRows(TableName mirrored, TableName other) {
        return new Unreproducible(
                rules.mirror(mirrored),
                "It took the rows of " + other + ", which the source leaves out",
                Unreproducible.Matters.ALWAYS);
    }

    private List<Partition> leaves(List<Partition> partitions) {
        return partitions.stream()
                .map(partition -> partition.leaf() == null
                        ? partition
                        : new Partition(partition.name(), partition.bounds(), rules.mirror(partition.leaf())))
                .toList();
    }
}
