package dev.freshet.source.backfill;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Change;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.rows.StreamGaps;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.catalog.TableVersions;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.publish.ChangeWriter;
import dev.freshet.source.spill.BufferedChanges;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.WantedKeys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Writes the changes of a source whose mirrors are made from its catalog and filled by backfills. A change that the stream cannot carry halts
 * nothing: the row is wanted by its key, or the table is due for a load.
 */
@RequiredArgsConstructor
final class CatalogBackedWriter implements ChangeWriter, StreamGaps {
    /** Finding each refused row takes many statements. Past so many, a load is quicker. */
    private static final int MOST_REFUSALS = 20;

    private final Source source;
    private final MirrorWriter writer;
    private final ReceivingMirrors receivers;
    private final Backfills backfills;
    private final WantedKeys wantedKeys;
    private final BufferedChanges bufferedChanges;
    private final CatalogWatches watches;
    private final TableVersions versions;
    private final IdentityHashMap<Shape, List<Mirror>> waitingRooms = new IdentityHashMap<>();
    private final IdentityHashMap<Shape, List<Mirror>> targets = new IdentityHashMap<>();
    private final Map<ChangeLog, Backfill> states = new HashMap<>();
    private final Map<ChangeLog, Boolean> retained = new HashMap<>();
    private final Map<ChangeLog, Integer> refusals = new HashMap<>();
    private final List<BufferedChanges.Entry> buffered = new ArrayList<>();
    private final Set<WantedKeys.Wanted> wanted = new LinkedHashSet<>();
    private boolean snapshotMet;
    private TableVersions.@Nullable Reading catalog;

    @Override
    public void apply(Change change, SpilledEvent event, @Nullable Position committed) {
        if (!(change instanceof RowChange row)) {
            applyDdl((TableChange) change, event.transaction());
            return;
        }
        if (row.snapshot() != null) {
            // Its rows are no better than a backfill's. But a connector takes one when it has lost its place, and a
            // table that is empty by now sends none.
            if (!snapshotMet) {
                writer.mirrors().forEach(mirror -> requireLoad(mirror, "The connector has taken a new snapshot", true));
            }
            snapshotMet = true;
            return;
        }
        List<Mirror> receiving = targets.computeIfAbsent(row.shape(), this::checkNewShape);
        if (receiving.isEmpty()) {
            waitingRooms
                    .computeIfAbsent(row.shape(), this::noteStrayRows)
                    .forEach(room -> writer.withinShard(row, room)
                            .ifPresent(own -> writer.write(own, room, StreamGaps.REFUSED)));
        }
        for (Mirror target : receiving) {
            if (isAfterDetach(
                    target, row.table(), row.shape().oid(), event.transaction(), row.kind() == RowChange.Kind.DELETE)) {
                continue;
            }
            if (row.kind() != RowChange.Kind.INSERT && lacksKey(row.shape(), target)) {
                requireLoad(
                        target,
                        "Its changes do not carry its key. Give it, and each of its partitions, the same replica identity",
                        false);
            }
            if (event.transaction() == null && row.kind() == RowChange.Kind.DELETE) {
                // A tombstone, of a delete that compaction has removed.
                writer.keysOf(row, target).ifPresent(keys -> keys.forEach(key -> lacksRow(target, key)));
            } else if (event.transaction() != null) {
                // That leaves out the rows of an incremental snapshot, which nothing orders against a backfill.
                writer.withinShard(row, target)
                        .ifPresent(own -> writeOrBuffer(own, target, requireNonNull(event.transaction())));
            }
        }
    }

    /** Stores that rows have come which no mirror takes, and returns the tables in which they are to wait. */
    private List<Mirror> noteStrayRows(Shape shape) {
        return writer.unknownPartitions().waitingTables(shape, watches.noteStray(source, shape.table()));
    }

    /** Returns whether a change is of a partition that had been detached by then, and so is to be left out. Where nothing tells, the table is due for a load. */
    private boolean isAfterDetach(
            Mirror target, TableName table, @Nullable Long oid, @Nullable String transaction, boolean removes) {
        if (target.definition().partitioning() == null
                || !retained.computeIfAbsent(target.log(), log -> writer.isRetained(target))) {
            return false;
        }
        DetachedPartitions.Order order =
                new DetachedPartitions(this::catalog).orderOf(target, table, oid, transaction, removes);
        if (order == DetachedPartitions.Order.UNKNOWN) {
            requireLoad(target, table + " was changed at about the time that it left the table", false);
        }
        return order != DetachedPartitions.Order.WHILE_ATTACHED;
    }

    /** Buffers a row change for a backfill that is reading, and writes it to the mirror unless that is frozen. */
    private void writeOrBuffer(RowChange row, Mirror target, String transaction) {
        Backfill backfill = backfillOf(target);
        if (backfill.buffering()) {
            buffered.add(new BufferedChanges.Entry(target.log(), transaction, row));
        }
        if (!backfill.frozen()) {
            writer.write(row, target, this);
            if (mayDeleteSuccessor(row, target)) {
                writer.keysOf(row, target).ifPresent(keys -> keys.forEach(key -> lacksRow(target, key)));
            }
        }
    }

    /**
     * Asks the source which tables have had DDL, and has the views of those wait. The stream carries no DDL, so what is published may come
     * after a dropped partition or a swapped table that the mirrors still have. A catalog that is unchanged after the events have come shows
     * that it does not. The views of any other table wait.
     */
    @Override
    public void checkForUnseenDdl(Progress progress, Set<String> transactions) {
        TableVersions.Reading found = catalog();
        progress.confirm(
                found.changedLogs(), transactions.stream().map(Long::valueOf).toList(), found.unseen());
        // A load reads the catalog by itself.
        if (found.unseen() != null
                && found.changed().stream()
                        .anyMatch(mirror -> backfills.of(mirror).loadCause() == null)) {
            watches.requestReadUnlessPending(source);
        }
    }

    @Override
    public boolean recover(Change change, String cause) {
        for (Mirror target : change instanceof RowChange refused
                ? receivers.of(refused.shape())
                : receivers.of((TableChange) change)) {
            Optional<List<List<String>>> keys =
                    change instanceof RowChange row && refusals.merge(target.log(), 1, Integer::sum) <= MOST_REFUSALS
                            ? writer.keysOf(row, target)
                            : Optional.empty();
            keys.ifPresentOrElse(
                    all -> all.forEach(key -> lacksRow(target, key)),
                    () -> requireLoad(target, cause.replaceFirst("(?s)\\.( The rows of .*)?$", ""), true));
        }
        if (change instanceof RowChange row && receivers.of(row.shape()).isEmpty()) {
            // The refusal has rolled back the note that the table's rows have come.
            noteStrayRows(row.shape());
            writer.unknownPartitions().possibleParents(row.shape()).stream()
                    .filter(writer::isRetained)
                    .forEach(parent -> requireLoad(parent, "A row of " + row.table() + " could not be kept", false));
        }
        // An enum may have a new label.
        watches.requestRead(source);
        flush();
        return true;
    }

    @Override
    public void flush() {
        writer.flush();
        bufferedChanges.add(buffered);
        wantedKeys.add(wanted);
        if (!wanted.isEmpty()) {
            watches.wake(source);
        }
        buffered.clear();
        wanted.clear();
    }

    @Override
    public void forget() {
        writer.forget();
        targets.clear();
        waitingRooms.clear();
        states.clear();
        snapshotMet = false;
        buffered.clear();
        wanted.clear();
    }

    @Override
    public void lacksValues(Mirror mirror, List<String> key, List<String> columns) {
        wanted.add(new WantedKeys.Wanted(
                mirror.log(), key.stream().map(Sql::storable).toList(), columns));
    }

    @Override
    public void lacksRow(Mirror mirror, List<String> key) {
        lacksValues(mirror, key, List.of(WantedKeys.WHOLE_ROW));
    }

    @Override
    public void tableDisagrees(Mirror mirror, DoubtCode cause) {
        if (backfillOf(mirror).loadCause() == null) {
            requireLoad(mirror, "A change did not fit the rows that the mirror had", false);
        }
    }

    /** Applies the source script's DDL where it stands in order with the rows, or else makes the table due for a load. The catalog has the last word. */
    private void applyDdl(TableChange given, @Nullable String transaction) {
        if (given instanceof TableChange.Marker) {
            return;
        }
        Long oid = given instanceof TableChange.TruncateTable truncate ? truncate.oid() : null;
        List<Mirror> receiving = receivers.of(given);
        if (receiving.isEmpty() && given instanceof TableChange.TruncateTable) {
            flush();
            writer.unknownPartitions().truncate(given.table(), oid);
        }
        // These tell of what the catalog shows better.
        boolean describes = given instanceof TableChange.CreateTable || given instanceof TableChange.Warning;
        boolean ordered = source.changeOrigin().hasCommitPositions();
        for (Mirror target : describes ? List.<Mirror>of() : receiving) {
            TableChange change = oid == null
                    ? given
                    : new TableChange.TruncateTable(target.nameOf(oid).orElse(given.table()));
            if (change instanceof TableChange.TruncateTable
                    && isAfterDetach(target, change.table(), oid, transaction, true)) {
                continue;
            }
            TableOrigin origin = requireNonNullElse(target.origin(), TableOrigin.ANNOUNCED);
            boolean own = writer.mirrorTaking(change.table())
                    .filter(mirror -> mirror.log().equals(target.log()))
                    .isPresent();
            if (change instanceof TableChange.Unreproducible lost) {
                requireLoad(target, lost.cause(), false);
            } else if (ordered
                    && own
                    && !origin.hasHeirs()
                    && !backfillOf(target).frozen()) {
                flush();
                changeBackfill(target, Backfill::withoutBuffering);
                if (change instanceof TableChange.ChangeKey && wantedKeys.hasMoreThan(target.log(), 0)) {
                    requireLoad(
                            target, "The key has changed while rows were still to be fetched by the old one", false);
                }
                writer.applyDdl(change, mirror -> false);
                if (change instanceof TableChange.RemoveRows removed && removed.drop()) {
                    forgetDroppedPartition(target, origin, removed.partition());
                }
                targets.clear();
            } else if (ordered
                    || change instanceof TableChange.TruncateTable
                    || change instanceof TableChange.Unreadable) {
                requireLoad(
                        target,
                        "DDL has changed " + change.table(),
                        backfillOf(target).frozen());
            }
        }
        watches.requestRead(source);
    }

    /**
     * Takes a dropped or detached partition out of a mirror's record, so that its later rows are not the table's. If it may have had
     * partitions of its own, a load is due.
     */
    private void forgetDroppedPartition(Mirror before, TableOrigin origin, String partition) {
        TableName leaf = before.findPartition(partition).map(Partition::leaf).orElse(null);
        writer.update(before.name(), mirror -> mirror.withOrigin(origin.without(leaf)));
        if (origin.members().size() > before.partitions().size() + 1) {
            requireLoad(before, "The partition " + partition + " is gone, and may have had partitions", false);
        }
    }

    /**
     * Returns whether a delete may remove the row that has replaced its own. The key Ann becomes ANN, which is equal. The two halves take
     * different Kafka partitions, and the delete may come last.
     */
    private boolean mayDeleteSuccessor(RowChange row, Mirror target) {
        return row.kind() == RowChange.Kind.DELETE
                && !source.changeOrigin().hasCommitPositions()
                && target.definition().typed().stream()
                        .anyMatch(column ->
                                !column.type().isExact() && target.key().contains(column.name()));
    }

    /**
     * Returns whether changes of this shape do not carry the old values of the mirror's whole key. An update sends the old row only if its
     * replica identity has changed. A change of any other key would leave that row behind.
     */
    private static boolean lacksKey(Shape shape, Mirror target) {
        return shape.oid() != null && shape.key() != null && !shape.key().containsAll(target.key());
    }

    /** Returns whether rows come with their columns in another order than the mirror knows. Values go by name, so that is how a swap of names shows. */
    private static boolean hasOtherOrder(Shape shape, Mirror target) {
        List<String> own = target.columns().stream()
                .sorted(Comparator.comparing(column -> column.origin() == null
                        ? Integer.MAX_VALUE
                        : column.origin().number()))
                .map(ColumnDefinition::name)
                .toList();
        List<String> sent = shape.fields().stream()
                .map(Shape.Field::name)
                .filter(own::contains)
                .toList();
        return target.catalogued() != null
                && Objects.equals(
                        shape.oid(), requireNonNull(target.catalogued()).oid())
                && !sent.equals(own.stream().filter(sent::contains).toList());
    }

    /** Checks the first row of a shape for signs of DDL, makes loads due if there are any, and returns the mirrors that take such rows. */
    private List<Mirror> checkNewShape(Shape shape) {
        watches.noteShape(source, shape);
        for (Mirror target : receivers.of(shape)) {
            TableOrigin origin = requireNonNullElse(target.origin(), TableOrigin.ANNOUNCED);
            if (origin.writes() != null) {
                writer.update(target.name(), mirror -> mirror.withOrigin(origin.with(origin.keepsTypes(), null)));
                if (target.hasDoubt(DoubtCode.NOT_CAPTURED)) {
                    requireLoad(target, Backfill.NEWLY_CAPTURED, false);
                }
            }
            // An heir has columns of its own.
            boolean heir = origin.hasHeirs() && !shape.table().equals(target.name());
            shape.fields().stream()
                    .map(Shape.Field::name)
                    .filter(name -> !heir
                            && !origin.onDemand()
                            && target.column(name).isEmpty()
                            && !origin.unmirrored().contains(name))
                    .findFirst()
                    .ifPresent(name -> requireLoad(target, "The column " + name + " is new", false));
            if (hasOtherOrder(shape, target)) {
                requireLoad(target, "Columns have swapped their names", false);
            }
        }
        return receivers.of(shape);
    }

    /** Makes a mirror due for a load, and wakes the backfiller. With {@code freeze}, the mirror takes no changes until then. */
    private void requireLoad(Mirror mirror, String cause, boolean freeze) {
        if (!backfillOf(mirror).needingLoad(cause, freeze).equals(backfillOf(mirror))) {
            changeBackfill(mirror, backfill -> backfill.needingLoad(Sql.storable(cause), freeze));
            watches.wake(source);
        }
    }

    private void changeBackfill(Mirror mirror, UnaryOperator<Backfill> change) {
        states.put(mirror.log(), backfills.change(mirror, change));
    }

    /** Reads the tables' versions on first use. That is after the decision has chosen its events, so it is newer than all of them. */
    private TableVersions.Reading catalog() {
        catalog = catalog == null ? versions.read(writer.mirrors()) : catalog;
        return catalog;
    }

    private Backfill backfillOf(Mirror mirror) {
        return states.computeIfAbsent(mirror.log(), log -> backfills.of(mirror));
    }
}
