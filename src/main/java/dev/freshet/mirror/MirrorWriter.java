package dev.freshet.mirror;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.format.Format;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.TableName;
import java.time.ZoneId;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies one source's changes to its mirrors, inside a transaction that holds the source's lock. Row changes are
 * gathered until {@link #flush}. What cannot be applied throws; the caller rolls back and calls {@link #forget}.
 */
public final class MirrorWriter {
    /** A gathered row has a cell for every column of its mirror, however few the record had. */
    private static final int GATHERED_CELLS = 1_000_000;

    private final SourceMirrors mirrors;
    private final Format format;
    private final Map<TableName, Declaration> declarations;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final ApplyDdl ddl;
    private final FitShape shapes;
    private final IdentityHashMap<Shape, RowReader> readers = new IdentityHashMap<>();
    private final Map<TableName, RowBatch> batches = new LinkedHashMap<>();

    private @Nullable Long published;
    private long cells;

    MirrorWriter(SourceMirrors mirrors, Format format, Map<TableName, Declaration> declarations) {
        this.mirrors = mirrors;
        this.format = format;
        this.declarations = declarations;
        this.tables = new TableDdl(mirrors);
        this.columns = new ColumnDdl(mirrors, tables);
        this.partitions = new PartitionDdl(mirrors, tables);
        this.ddl = new ApplyDdl(
                mirrors, tables, columns, partitions, format.rowsDescribeTables(), format.ignoresColumnCase());
        this.shapes = new FitShape(mirrors, tables, columns, partitions);
    }

    /** Tells it that transactions up to this position have been applied, perhaps ahead of a snapshot's first row. */
    public void publishedUpTo(@Nullable Long position) {
        published = position;
    }

    /** The position is that of the change's commit, where the stream has one. */
    public void apply(Change change, @Nullable Long position) {
        if (change instanceof RowChange row) {
            // The second half of a key change takes values from the first.
            if (cells >= GATHERED_CELLS && row.kind() != RowChange.Kind.MOVE) {
                flush();
            }
            add(row, position);
        } else if (!(change instanceof TableChange.Warning warning
                && mirrors.find(change.table())
                        .filter(mirror -> mirror.warnings().contains(warning.cause()))
                        .isPresent())) {
            flush();
            ddl.apply((TableChange) change, position);
        }
    }

    public void flush() {
        batches.forEach((table, batch) -> batch.write(mirrors.readers.any(table)));
        batches.clear();
        readers.clear();
        cells = 0;
    }

    public void forget() {
        batches.clear();
        readers.clear();
        cells = 0;
        mirrors.forget();
    }

    public List<Mirror> mirrors() {
        return mirrors.all();
    }

    /** Whether a load or a snapshot has already brought in what the table's change at this position did. */
    public boolean holds(TableName table, @Nullable Long position) {
        return mirrors.receiving(table).filter(mirror -> mirror.holds(position)).isPresent();
    }

    /** For columns that the configuration has come to skip. */
    public void dropColumns(TableName table, Set<String> names) {
        names.forEach(name -> mirrors.find(table).ifPresent(mirror -> columns.drop(mirror, name)));
    }

    public void warn(Mirror mirror, String warning) {
        mirrors.warn(mirror, warning);
    }

    /** Throws {@link MirrorInUse} while DDL on the mirror would have to wait. */
    public void lock(ChangeLog log) {
        mirrors.all().stream().filter(mirror -> mirror.log().equals(log)).forEach(tables::lock);
    }

    /** Somebody vouches for the tables. */
    public void clearWarnings() {
        mirrors.all().forEach(mirror -> mirrors.save(mirror.restarted(mirror.loadedAt(), mirror.snapshot())));
    }

    /** The table whose mirror takes the rows that come under this name. */
    public TableName receiver(TableName table) {
        return mirrors.receiving(table).map(Mirror::name).orElse(table);
    }

    public void warnIfKeyless(TableName table, String warning) {
        mirrors.receiving(table)
                .filter(mirror -> mirror.definition().key().isEmpty())
                .ifPresent(mirror -> mirrors.warn(mirror, warning));
    }

    /** Empties every mirror, and lets the stream say anew what each table is. */
    public void reset() {
        mirrors.all().forEach(mirror -> startOver(mirror.described(false), null, "The source was reset"));
    }

    /** Empties a mirror and forgets where it stood, under a complete barrier. */
    public void startOver(Mirror mirror, @Nullable SnapshotMark snapshot, String reason) {
        flush();
        if (!mirrors.isEmpty(mirror) || snapshot == null) {
            tables.empty(mirror, reason);
        }
        mirrors.save(mirror.restarted(null, snapshot));
    }

    /** Fills a mirror from a table of this database that holds an export taken at the position. */
    public long load(TableName table, TableName from, @Nullable Long position, Set<String> skipped, ZoneId zone) {
        flush();
        return new LoadExport(mirrors, tables, columns, partitions)
                .load(table, declared(table), from, position, skipped, zone);
    }

    private void add(RowChange row, @Nullable Long position) {
        RowReader reader = readers.get(row.shape());
        Mirror mirror = reader != null
                ? reader.mirror()
                : mirrors.receiving(row.table()).orElse(null);
        if (mirror != null && (mirror.holds(position) || isOutdated(row, mirror))) {
            return;
        }
        if (mirror == null
                && row.kind() == RowChange.Kind.DELETE
                && format.rowsDescribeTables()
                && row.shape().key() == null) {
            // A row that was there before the stream began, of a table that has sent no other yet.
            return;
        }
        if (mirror != null && startsOver(row, mirror)) {
            begin(requireNonNull(mark(row, mirror.name())), row.table());
            reader = null;
        } else if (mirror != null
                && row.snapshot() == null
                && mirror.snapshot() != null
                && !mirror.snapshot().changedSince()) {
            flush();
            mirrors.save(mirrors.receiving(row.table()).orElseThrow().changedSinceSnapshot());
            reader = null;
        }
        RowReader fitted = reader != null ? reader : fit(row);
        Mirror target = fitted.mirror();
        cells += target.definition().columns().size();
        batches.computeIfAbsent(
                        target.name(),
                        name -> target.definition().key().isEmpty()
                                ? new MultisetBatch(mirrors, target)
                                : new KeyedBatch(mirrors, target))
                .add(row, fitted);
    }

    private void begin(SnapshotMark snapshot, TableName table) {
        flush();
        Mirror mirror = mirrors.receiving(table).orElseThrow();
        if (published == null || published <= snapshot.of().position() || mirrors.isEmpty(mirror)) {
            startOver(mirror, snapshot, "A new snapshot began");
        } else if (mirror.snapshot() == null
                && mirror.loadedAt() == null
                && mirrors.all().stream()
                        .noneMatch(other -> other.snapshot() != null
                                && snapshot.of().isAfter(other.snapshot().of()))) {
            // The rows that it holds came after the snapshot, on Kafka partitions that were read sooner.
            mirrors.save(mirror.restarted(null, snapshot));
        } else {
            throw unreproducible(mirror, "A new snapshot began below the position that is already published");
        }
    }

    private RowReader fit(RowChange row) {
        Shape shape = row.shape();
        Mirror mirror = mirrors.receiving(shape.table()).orElse(null);
        if (mirror == null) {
            flush();
            mirror = mirrors.save(
                    shapes.create(shape, declared(shape.table())).restarted(null, mark(row, shape.table())));
        } else if (!shapes.fits(mirror, shape)) {
            flush();
            mirror = shapes.fit(mirrors.receiving(shape.table()).orElseThrow(), shape);
        }
        RowReader reader = new RowReader(mirror, shape, format);
        readers.put(shape, reader);
        return reader;
    }

    /** A row of a snapshot that a later one, or a later load, has replaced. */
    private static boolean isOutdated(RowChange row, Mirror mirror) {
        SnapshotMark snapshot = mark(row, mirror.name());
        return snapshot != null
                && ((mirror.snapshot() != null && mirror.snapshot().supersedes(snapshot))
                        || (mirror.loadedAt() != null
                                && mirror.loadedAt() >= snapshot.of().position()));
    }

    private static boolean startsOver(RowChange row, Mirror mirror) {
        SnapshotMark snapshot = mark(row, mirror.name());
        return snapshot != null && (mirror.snapshot() == null || snapshot.supersedes(mirror.snapshot()));
    }

    private static @Nullable SnapshotMark mark(RowChange row, TableName mirror) {
        return row.snapshot() == null
                ? null
                : new SnapshotMark(row.snapshot(), !row.table().equals(mirror), false);
    }

    private Declaration declared(TableName table) {
        return declarations.getOrDefault(table, Declaration.NOTHING);
    }

    static FreshetException unreproducible(Mirror mirror, String cause) {
        return unreproducible(mirror.name(), cause);
    }

    static FreshetException unreproducible(TableName table, String cause) {
        return new FreshetException(
                ErrorCode.CANNOT_REPRODUCE,
                "%s. The rows of %s cannot be known from the stream: export the table, and fill its mirror with the action load."
                        .formatted(cause, table));
    }
}
