package dev.freshet.source.publish;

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
import dev.freshet.mirror.Gaps;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.spill.HeldChanges;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.WantedKeys;
import dev.freshet.source.state.Watches;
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
import org.jspecify.annotations.Nullable;

/**
 * For a source with a connection, whose mirrors are made from its catalog and filled by copies. The stream only keeps them up. A change
 * that it cannot carry halts nothing: the row is wanted by its key, or the table is due for a load.
 */
final class ConnectedWriter implements ChangeWriter, Gaps {
    /** Finding each refused row takes many statements. Past so many, a load is quicker. */
    private static final int MOST_REFUSALS = 20;

    private final Source source;
    private final MirrorWriter writer;
    private final Copies copies;
    private final WantedKeys wantedKeys;
    private final HeldChanges heldChanges;
    private final Watches watches;
    private final DetachedPartitions detached;
    private final IdentityHashMap<Shape, List<Mirror>> waitingRooms = new IdentityHashMap<>();
    private final IdentityHashMap<Shape, List<Mirror>> targets = new IdentityHashMap<>();
    private final Map<ChangeLog, Copy> states = new HashMap<>();
    private final Map<ChangeLog, Boolean> retained = new HashMap<>();
    private final Map<ChangeLog, Integer> refusals = new HashMap<>();
    private final List<HeldChanges.Held> held = new ArrayList<>();
    private final Set<WantedKeys.Wanted> wanted = new LinkedHashSet<>();
    private boolean snapshotMet;

    ConnectedWriter(
            Source source,
            MirrorWriter writer,
            Copies copies,
            WantedKeys wantedKeys,
            HeldChanges heldChanges,
            Watches watches,
            DetachedPartitions detached) {
        this.detached = detached;
        this.source = source;
        this.writer = writer;
        this.copies = copies;
        this.wantedKeys = wantedKeys;
        this.heldChanges = heldChanges;
        this.watches = watches;
    }

    @Override
    public void apply(Change change, SpilledEvent event, @Nullable Position committed) {
        if (!(change instanceof RowChange row)) {
            apply((TableChange) change, event.transaction());
            return;
        }
        if (row.snapshot() != null) {
            // Its rows are no better than a copy's. But a connector takes one when it has lost its place, and a table
            // that is empty by now sends none.
            if (!snapshotMet) {
                writer.mirrors().forEach(mirror -> load(mirror, "The connector has taken a new snapshot", true));
            }
            snapshotMet = true;
            return;
        }
        List<Mirror> receiving = targets.computeIfAbsent(row.shape(), this::meet);
        if (receiving.isEmpty()) {
            waitingRooms
                    .computeIfAbsent(
                            row.shape(),
                            shape -> writer.unknownPartitions()
                                    .waitingRooms(shape, watches.noteStray(source, shape.table())))
                    .forEach(room -> writer.ofShard(row, room).ifPresent(own -> writer.write(own, room, Gaps.REFUSED)));
        }
        for (Mirror target : receiving) {
            if (hasLeft(
                    target, row.table(), row.shape().oid(), event.transaction(), row.kind() == RowChange.Kind.DELETE)) {
                continue;
            }
            if (row.kind() != RowChange.Kind.INSERT && lacksKey(row.shape(), target)) {
                load(
                        target,
                        "Its changes do not carry its key. Give it, and each of its partitions, the same replica identity",
                        false);
            }
            if (event.transaction() == null && row.kind() == RowChange.Kind.DELETE) {
                // A tombstone, of a delete that compaction has removed.
                writer.keysOf(row, target).ifPresent(keys -> keys.forEach(key -> lacksRow(target, key)));
            } else if (event.transaction() != null) {
                // That leaves out the rows of an incremental snapshot, which nothing orders against a copy.
                writer.ofShard(row, target).ifPresent(own -> write(own, target, requireNonNull(event.transaction())));
            }
        }
    }

    /** Where nothing tells, the load has the views that retain the partition held. */
    private boolean hasLeft(
            Mirror target, TableName table, @Nullable Long oid, @Nullable String transaction, boolean removes) {
        if (target.definition().partitioning() == null
                || !retained.computeIfAbsent(target.log(), log -> writer.isRetained(target))) {
            return false;
        }
        DetachedPartitions.Order order = detached.of(target, table, oid, transaction, removes);
        if (order == DetachedPartitions.Order.UNKNOWN) {
            load(target, table + " was changed at about the time that it left the table", false);
        }
        return order != DetachedPartitions.Order.WHILE_ATTACHED;
    }

    private void write(RowChange row, Mirror target, String transaction) {
        Copy copy = state(target);
        if (copy.holding()) {
            held.add(new HeldChanges.Held(target.log(), transaction, row));
        }
        if (!copy.frozen()) {
            writer.write(row, target, this);
            if (mayDeleteSuccessor(row, target)) {
                writer.keysOf(row, target).ifPresent(keys -> keys.forEach(key -> lacksRow(target, key)));
            }
        }
    }

    @Override
    public boolean holds(TableName table, @Nullable Position committed) {
        return false;
    }

    @Override
    public boolean recover(Change change, String cause) {
        for (Mirror target :
                change instanceof RowChange refused ? containing(refused.shape()) : containing((TableChange) change)) {
            Optional<List<List<String>>> keys =
                    change instanceof RowChange row && refusals.merge(target.log(), 1, Integer::sum) <= MOST_REFUSALS
                            ? writer.keysOf(row, target)
                            : Optional.empty();
            keys.ifPresentOrElse(
                    all -> all.forEach(key -> lacksRow(target, key)),
                    () -> load(target, cause.replaceFirst("(?s)\\.( The rows of .*)?$", ""), true));
        }
        if (change instanceof RowChange row && containing(row.shape()).isEmpty()) {
            writer.unknownPartitions()
                    .parents(row.shape())
                    .forEach(parent -> load(parent, "A row of " + row.table() + " could not be kept", false));
        }
        // An enum may have a new label.
        watches.ask(source);
        flush();
        return true;
    }

    @Override
    public void flush() {
        writer.flush();
        heldChanges.add(held);
        wantedKeys.add(wanted);
        if (!wanted.isEmpty()) {
            watches.wake(source);
        }
        held.clear();
        wanted.clear();
    }

    @Override
    public void forget() {
        writer.forget();
        targets.clear();
        waitingRooms.clear();
        states.clear();
        snapshotMet = false;
        held.clear();
        wanted.clear();
    }

    @Override
    public void inColumns(Mirror mirror, List<String> key, List<String> columns) {
        wanted.add(new WantedKeys.Wanted(
                mirror.log(), key.stream().map(Sql::storable).toList(), columns));
    }

    @Override
    public void lacksRow(Mirror mirror, List<String> key) {
        inColumns(mirror, key, List.of(WantedKeys.WHOLE_ROW));
    }

    @Override
    public void inTable(Mirror mirror, DoubtCode cause) {
        if (state(mirror).load() == null) {
            load(mirror, "A change did not fit the rows that the mirror had", false);
        }
    }

    /** The script's DDL is applied where it stands in order with the rows, which spares a load. The catalog has the last word. */
    private void apply(TableChange given, @Nullable String transaction) {
        if (given instanceof TableChange.Marker) {
            return;
        }
        Long oid = given instanceof TableChange.TruncateTable truncate ? truncate.oid() : null;
        List<Mirror> receiving = containing(given);
        if (receiving.isEmpty() && given instanceof TableChange.TruncateTable) {
            flush();
            writer.unknownPartitions().truncate(given.table(), oid);
        }
        // These tell of what the catalog shows better.
        boolean describes = given instanceof TableChange.CreateTable || given instanceof TableChange.Warning;
        boolean ordered = source.options().hasCommitPositions();
        for (Mirror target : describes ? List.<Mirror>of() : receiving) {
            TableChange change = oid == null
                    ? given
                    : new TableChange.TruncateTable(target.nameOf(oid).orElse(given.table()));
            if (change instanceof TableChange.TruncateTable
                    && hasLeft(target, change.table(), oid, transaction, true)) {
                continue;
            }
            TableOrigin origin = requireNonNullElse(target.origin(), TableOrigin.ANNOUNCED);
            boolean own = writer.receiving(change.table())
                    .filter(mirror -> mirror.log().equals(target.log()))
                    .isPresent();
            if (change instanceof TableChange.Unreproducible lost) {
                load(target, lost.cause(), false);
            } else if (ordered && own && !origin.hasHeirs() && !state(target).frozen()) {
                flush();
                change(target, Copy::released);
                writer.apply(change, mirror -> false);
                if (change instanceof TableChange.RemoveRows removed && removed.drop()) {
                    forgetMember(target, origin, removed.partition());
                }
                targets.clear();
            } else if (ordered
                    || change instanceof TableChange.TruncateTable
                    || change instanceof TableChange.Unreadable) {
                load(target, "DDL has changed " + change.table(), state(target).frozen());
            }
        }
        watches.ask(source);
    }

    /** A partition that is detached may go on being written, and those rows are no longer the table's. Which tables went with it is not known. */
    private void forgetMember(Mirror before, TableOrigin origin, String partition) {
        TableName leaf = before.partition(partition).map(Partition::leaf).orElse(null);
        writer.update(before.name(), mirror -> mirror.from(origin.without(leaf)));
        if (origin.members().size() > before.partitions().size() + 1) {
            load(before, "The partition " + partition + " is gone, and may have had partitions", false);
        }
    }

    /** The key Ann becomes ANN, which is equal. The two halves take different Kafka partitions, and the delete may come last. */
    private boolean mayDeleteSuccessor(RowChange row, Mirror target) {
        return row.kind() == RowChange.Kind.DELETE
                && !source.options().hasCommitPositions()
                && target.definition().typed().stream()
                        .anyMatch(column -> !column.type().isExact()
                                && target.definition().key().contains(column.name()));
    }

    /** An update sends the old row only if its replica identity has changed. A change of any other key would leave that row behind. */
    private static boolean lacksKey(Shape shape, Mirror target) {
        return shape.oid() != null
                && shape.key() != null
                && !shape.key().containsAll(target.definition().key());
    }

    /** Values go by their columns' names, and a swap of those shows in their order. A partition may have an order of its own. */
    private static boolean hasOtherOrder(Shape shape, Mirror target) {
        List<String> own = target.definition().columns().stream()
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

    /** For the first row of a shape. */
    private List<Mirror> meet(Shape shape) {
        watches.noteShape(source, shape);
        for (Mirror target : containing(shape)) {
            TableOrigin origin = requireNonNullElse(target.origin(), TableOrigin.ANNOUNCED);
            if (origin.writes() != null) {
                writer.update(target.name(), mirror -> mirror.from(origin.with(origin.keepsTypes(), null)));
                if (target.has(DoubtCode.NOT_CAPTURED)) {
                    load(target, Copy.NEWLY_CAPTURED, false);
                }
            }
            // An heir has columns of its own.
            boolean heir = origin.hasHeirs() && !shape.table().equals(target.name());
            shape.fields().stream()
                    .map(Shape.Field::name)
                    .filter(name -> !heir
                            && !origin.onDemand()
                            && target.definition().column(name).isEmpty()
                            && !origin.unmirrored().contains(name))
                    .findFirst()
                    .ifPresent(name -> load(target, "The column " + name + " is new", false));
            if (hasOtherOrder(shape, target)) {
                load(target, "Columns have swapped their names", false);
            }
        }
        return containing(shape);
    }

    private List<Mirror> containing(Shape shape) {
        return containing(shape.table(), shape.oid());
    }

    private List<Mirror> containing(TableChange change) {
        return containing(change.table(), change instanceof TableChange.TruncateTable truncate ? truncate.oid() : null);
    }

    /** A slot's changes go by their table's oid, which no rename changes. Only a partition that the script has just announced is known by its name alone. */
    private List<Mirror> containing(TableName table, @Nullable Long oid) {
        if (oid == null) {
            return containing(table);
        }
        List<Mirror> holding =
                writer.mirrors().stream().filter(mirror -> mirror.holds(oid)).toList();
        return holding.isEmpty()
                ? writer.receiving(table).filter(mirror -> !mirror.name().equals(table)).stream()
                        .toList()
                : holding;
    }

    /** The mirrors that hold a table's rows: its own, that of the table it is a partition of, and those of the tables it inherits from. */
    private List<Mirror> containing(TableName table) {
        Optional<ChangeLog> own = writer.receiving(table).map(Mirror::log);
        return writer.mirrors().stream()
                .filter(mirror -> own.equals(Optional.of(mirror.log()))
                        || (mirror.origin() != null
                                && mirror.origin().members().stream()
                                        .anyMatch(member -> member.oid()
                                                        != requireNonNull(mirror.origin())
                                                                .oid()
                                                && member.name().equals(table))))
                .toList();
    }

    private void load(Mirror mirror, String cause, boolean freeze) {
        if (!state(mirror).needingLoad(cause, freeze).equals(state(mirror))) {
            change(mirror, copy -> copy.needingLoad(Sql.storable(cause), freeze));
            watches.wake(source);
        }
    }

    private void change(Mirror mirror, UnaryOperator<Copy> change) {
        states.put(mirror.log(), copies.change(mirror, change));
    }

    private Copy state(Mirror mirror) {
        return states.computeIfAbsent(mirror.log(), log -> copies.of(mirror));
    }
}
