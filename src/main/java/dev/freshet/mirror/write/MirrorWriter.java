package dev.freshet.mirror.write;

import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.format.Format;
import dev.freshet.format.Shards;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Declaration;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.ForeignKeys;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.mirror.ddl.ColumnDdl;
import dev.freshet.mirror.ddl.FitCatalog;
import dev.freshet.mirror.ddl.PartitionDdl;
import dev.freshet.mirror.ddl.TableDdl;
import dev.freshet.mirror.ddl.UnknownPartitions;
import dev.freshet.mirror.infer.Cascades;
import dev.freshet.mirror.infer.DescribeTable;
import dev.freshet.mirror.infer.DoubtOnGaps;
import dev.freshet.mirror.infer.FitShape;
import dev.freshet.mirror.infer.LoadExport;
import dev.freshet.mirror.infer.MysqlNames;
import dev.freshet.mirror.infer.UnannouncedPartitions;
import dev.freshet.mirror.rows.KeyedBatch;
import dev.freshet.mirror.rows.MultisetBatch;
import dev.freshet.mirror.rows.RowBatch;
import dev.freshet.mirror.rows.RowReader;
import dev.freshet.mirror.rows.StagedRows;
import dev.freshet.mirror.rows.StreamGaps;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import java.time.ZoneId;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Applies one source's changes to its mirrors, inside a transaction that holds the source's lock. Row changes are gathered until
 * {@link #flush}. What cannot be applied throws; the caller rolls back and calls {@link #forget}.
 */
public final class MirrorWriter {
    /** A gathered row has a cell for every column of its mirror, however few the record had. */
    private static final int GATHERED_CELLS = 1_000_000;

    private final Database database;
    private final ChangeLogs logs;
    private final DependentViews views;
    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final Format format;
    private final Map<TableName, Declaration> declarations;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final FitShape shapes;
    private final Shards shards;
    private final Cascades cascades;
    private final IdentityHashMap<Shape, RowReader> rowReaders = new IdentityHashMap<>();
    private final Map<TableName, IdentityHashMap<Shape, RowReader>> fetchingReaders = new HashMap<>();
    private final Map<TableName, RowBatch> batches = new LinkedHashMap<>();
    private long cells;

    MirrorWriter(
            Database database,
            ChangeLogs logs,
            DependentViews views,
            CachedMirrors mirrors,
            TableDdl tables,
            Format format,
            Map<TableName, Declaration> declarations,
            Shards shards) {
        this.database = database;
        this.logs = logs;
        this.views = views;
        this.mirrors = mirrors;
        this.tables = tables;
        this.format = format;
        this.declarations = declarations;
        this.shards = shards;
        this.cascades = new Cascades(database, mirrors, format, shards, this::stagedRowsOf);
        this.columns = new ColumnDdl(database, mirrors, tables, views);
        this.partitions = new PartitionDdl(database, mirrors, tables, views);
        this.shapes = new FitShape(mirrors, tables, columns, partitions, format);
    }

    /**
     * Gathers a row change for its mirror, which is first created or altered to fit. A row that comes {@code once}, and in its place, must
     * agree with what the mirror holds.
     */
    public void write(RowChange row, boolean once) {
        makeRoom(row);
        if (row.kind() == RowChange.Kind.DELETE
                && format.rowsDescribeTables()
                && row.shape().key() == null
                && mirrorTaking(row).isEmpty()) {
            // A row that was there before the stream began, of a table that has sent no other yet.
            return;
        }
        RowReader known = rowReaders.get(row.shape());
        RowReader reader = known != null ? known : fitMirrorToRow(row);
        // A row that comes from another shard has no old self here to agree with.
        withinShard(row, reader.mirror())
                .ifPresent(own -> gather(
                        own,
                        reader,
                        new DoubtOnGaps(mirrors),
                        once && shards.of(reader.mirror().name()).isEmpty()));
    }

    /** Runs the write of a row, and does what foreign keys make of it to the mirrors that a load has not brought {@code ahead} of it. */
    public void cascading(
            RowChange row, Mirror target, Supplier<Cascades.Order> order, Predicate<Mirror> ahead, Runnable write) {
        cascades.writeAndCascade(row, target, order, ahead, write, this::flush);
    }

    /** Returns what a change does to this installation's shard of the table, if anything. */
    public Optional<RowChange> withinShard(RowChange row, Mirror target) {
        return shards.place(row, target.name(), target.definition(), format);
    }

    /** Gathers a row change for a mirror that the source's catalog defines. It changes no columns, and tells {@code gaps} of what the row lacks. */
    public void write(RowChange row, Mirror target, StreamGaps gaps) {
        makeRoom(row);
        gather(row, readerLeavingOutInexactValues(row, target), gaps, false);
    }

    /** Returns the keys that a change concerns. The result is empty if the mirror has no key, or one cannot be read. */
    public Optional<List<List<String>>> keysOf(RowChange row, Mirror target) {
        return Optional.of(target)
                .filter(mirror -> !mirror.key().isEmpty())
                .map(mirror -> new KeyedBatch(database, stagedRowsOf(mirror), new DoubtOnGaps(mirrors), mirror)
                        .keysOf(row, readerLeavingOutInexactValues(row, mirror)));
    }

    public FitCatalog catalogFitter() {
        flush();
        return new FitCatalog(database, mirrors, tables, columns, partitions, views);
    }

    public UnknownPartitions unknownPartitions() {
        return new UnknownPartitions(database, mirrors, views, partitions, this::stagedRowsOf);
    }

    /** Makes the mirror's rows with these keys what the source has: those of a COPY, and none for the other keys. */
    public void replace(Mirror mirror, Collection<List<String>> keys, Supplier<byte @Nullable []> copied) {
        flush();
        stagedRowsOf(mirror).replace(MirrorKeys.amongCondition(mirror, keys), copied);
    }

    /**
     * Applies DDL or a warning to the mirrors. {@code overtaken} says whether a load or a snapshot has already brought a mirror the rows as
     * they were after this change.
     */
    public void applyDdl(TableChange change, Predicate<Mirror> overtaken) {
        if (!(change instanceof TableChange.Marker)
                && !(change instanceof TableChange.Warning warning && isKnown(warning))) {
            flush();
            TableChange resolved = new MysqlNames(mirrors, format).resolved(change);
            ApplyDdl ddl = new ApplyDdl(
                    mirrors,
                    tables,
                    columns,
                    partitions,
                    format,
                    overtaken,
                    new DescribeTable(database, mirrors, tables, columns, partitions, this::declarationOf),
                    new ForeignKeys(database, mirrors));
            new ShardTrimmer(database, mirrors, views, shards).runAndTrim(resolved, () -> resolved.accept(ddl));
        }
    }

    /** Applies DDL that creates a table. It returns the mirror if that is new, or has replaced another. */
    public Optional<Mirror> applyCreate(TableChange create, Predicate<Mirror> overtaken) {
        Optional<Integer> before =
                mirrors.find(create.table()).map(mirror -> mirror.log().id());
        applyDdl(create, overtaken);
        return mirrors.find(create.table())
                .filter(mirror -> !before.equals(Optional.of(mirror.log().id())));
    }

    /** Returns whether a mirror has this warning already. Many rows in turn may bring the same one. */
    private boolean isKnown(TableChange.Warning warning) {
        String name = warning.column();
        return mirrors.find(warning.table())
                .filter(mirror -> name == null
                        ? mirror.doubts().contains(warning.doubt())
                        : mirror.column(name)
                                .filter(column -> column.doubt() != null
                                        || (column.sourceType() != null
                                                && warning.doubt().code() == DoubtCode.MAY_BE_UNSIGNED))
                                .isPresent())
                .isPresent();
    }

    /** Writes the gathered row changes to the mirrors and their logs. */
    public void flush() {
        batches.values().forEach(RowBatch::write);
        cascades.flush();
        discardGathered();
    }

    /** Discards the gathered changes and the cached records, after a rollback. */
    public void forget() {
        discardGathered();
        cascades.forget();
        mirrors.forget();
    }

    public List<Mirror> mirrors() {
        return mirrors.all();
    }

    /** The mirror that takes the rows of a table: its own, or that of the table it is a partition of. */
    public Optional<Mirror> mirrorTaking(TableName table) {
        return mirrors.mirrorTaking(table);
    }

    public Optional<Mirror> mirrorTaking(RowChange row) {
        RowReader known = rowReaders.get(row.shape());
        return known == null ? mirrorTaking(row.table()) : Optional.of(known.mirror());
    }

    /** Whether a view keeps the rows of partitions that leave the table. */
    public boolean isRetained(Mirror mirror) {
        return views.retains(mirror.name());
    }

    public boolean isEmpty(Mirror mirror) {
        flush();
        return mirrors.isEmpty(mirror);
    }

    /** Changes a mirror's control record alone. */
    public void update(TableName table, UnaryOperator<Mirror> change) {
        flush();
        mirrors.save(change.apply(mirrors.find(table).orElseThrow()));
    }

    /** Notes that a mirror gets its first change since its snapshot, and doubts the tables that it may be a partition of. */
    public void noteFirstChange(Mirror mirror) {
        flush();
        new UnannouncedPartitions(database, mirrors).warnOfParents(mirror);
        update(mirror.name(), known -> UnannouncedPartitions.cleared(known).changedSinceSnapshot());
    }

    /** Drops a mirror's columns that the configuration has come to skip. */
    public void dropColumns(TableName table, Predicate<String> skipped) {
        mirrors.find(table).stream()
                .flatMap(mirror -> mirror.definition().names().stream())
                .filter(skipped)
                .forEach(name -> mirrors.find(table).ifPresent(mirror -> columns.drop(mirror, name)));
    }

    public void addDoubt(Mirror mirror, Doubt doubt) {
        mirrors.addDoubt(mirror, doubt);
    }

    /** Doubts a mirror until its first row comes, if it has no rows and was neither loaded nor part of a snapshot. */
    public void doubtIfEmpty(Mirror mirror) {
        if (!mirror.hasDoubt(DoubtCode.ROWS_NOT_SENT)) {
            applyDdl(new TableChange.Warning(mirror.name(), DoubtCode.NO_ROW_YET.of()), any -> false);
        }
    }

    /** Locks the mirror with this log for DDL. It throws {@code MirrorInUse} if that would have to wait for readers. */
    public void lock(ChangeLog log) {
        mirrors.all().stream().filter(mirror -> mirror.log().equals(log)).forEach(tables::lock);
    }

    /** Clears the doubts of all mirrors that an operator may dismiss, and tells the views. */
    public void acknowledge() {
        for (Mirror mirror : mirrors.all()) {
            mirrors.save(mirror.acknowledged());
            views.acknowledged(mirror.name());
        }
    }

    /** Empties every mirror, and lets the stream say anew what each table is. */
    public void reset() {
        mirrors.all()
                .forEach(mirror ->
                        startOver(mirrors.save(mirror.withDescribed(false)).name(), null, "The source was reset"));
    }

    /** Empties a mirror and forgets where it stood, under a complete barrier. */
    public void startOver(TableName table, @Nullable SnapshotMark snapshot, String reason) {
        update(table, mirror -> {
            if (snapshot == null || !mirrors.isEmpty(mirror)) {
                tables.empty(mirror, reason);
            }
            return mirror.restarted(null, snapshot).vouchedFor();
        });
    }

    /** Fills a mirror from a table of this database that holds an export taken at the position. */
    public long load(
            TableName table, TableName from, @Nullable Position position, Predicate<String> skipped, ZoneId zone) {
        flush();
        long rows = new LoadExport(database, mirrors, tables, columns, partitions)
                .load(table, declarationOf(table), shards.of(table).orElse(null), from, position, skipped, zone);
        cascades.afterParentLoaded(mirrors.find(table).orElseThrow());
        return rows;
    }

    /** Writes what is gathered if that has grown too large, but never between the two halves of a change of key. */
    private void makeRoom(RowChange row) {
        if (cells >= GATHERED_CELLS && row.kind() != RowChange.Kind.MOVE) {
            flush();
        }
    }

    /** Adds a row change to its mirror's batch. */
    private void gather(RowChange row, RowReader reader, StreamGaps gaps, boolean once) {
        Mirror target = reader.mirror();
        cells += target.columns().size();
        batches.computeIfAbsent(
                        target.name(),
                        name -> target.key().isEmpty()
                                ? new MultisetBatch(database, stagedRowsOf(target), gaps, target)
                                : new KeyedBatch(database, stagedRowsOf(target), gaps, target))
                .add(row, reader, once);
    }

    private StagedRows stagedRowsOf(Mirror mirror) {
        return new StagedRows(database, logs, views, mirror);
    }

    /** Returns the cached reader of a row's shape that leaves out the values which the stream does not carry exactly, to be fetched later. */
    private RowReader readerLeavingOutInexactValues(RowChange row, Mirror target) {
        return fetchingReaders
                .computeIfAbsent(target.name(), name -> new IdentityHashMap<>())
                .computeIfAbsent(row.shape(), shape -> new RowReader(target, shape, format, true));
    }

    /** Creates or alters the mirror to fit a row's shape, and returns the reader for rows of that shape. */
    private RowReader fitMirrorToRow(RowChange row) {
        Shape shape = row.shape();
        Mirror mirror = mirrors.mirrorTaking(shape.table()).orElse(null);
        if (mirror == null) {
            flush();
            new MysqlNames(mirrors, format).refuseNameDifferingInCase(shape.table());
            mirror = mirrors.save(shapes.create(shape, declarationOf(shape.table()))
                    .restarted(null, SnapshotMark.of(row, shape.table())));
            if (row.snapshot() == null) {
                new UnannouncedPartitions(database, mirrors).warnOfParents(mirror);
            }
        } else if (!shapes.fits(mirror, shape, declarationOf(mirror.name())) || mirror.hasDoubt(DoubtCode.NO_ROW_YET)) {
            flush();
            Mirror current = mirrors.save(
                    mirrors.mirrorTaking(shape.table()).orElseThrow().withoutDoubts(DoubtCode.NO_ROW_YET));
            mirror = shapes.fit(current, shape, declarationOf(mirror.name()));
        }
        RowReader reader = new RowReader(mirror, shape, format, false);
        for (String column : reader.lossyColumns()) {
            mirrors.addMismatch(mirror, column, DoubtCode.CHANGED_BY_DEBEZIUM.of());
        }
        for (String column : reader.columnsWithDefaultForNull()) {
            mirrors.addDoubt(mirror, column, DoubtCode.NULL_REPLACED.of());
        }
        rowReaders.put(shape, reader);
        return reader;
    }

    private void discardGathered() {
        batches.clear();
        rowReaders.clear();
        fetchingReaders.clear();
        cells = 0;
    }

    private Declaration declarationOf(TableName table) {
        return declarations.getOrDefault(table, Declaration.NOTHING);
    }
}
