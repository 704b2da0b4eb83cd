package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.DroppedPartition;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Changes a mirror's partitions. A partition is a control record; its rows go by DELETE, and are not logged: the views that read them get a barrier instead. */
@RequiredArgsConstructor
public final class PartitionDdl {
    private final Database database;
    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final DependentViews views;

    /** Makes a mirror, and then gives it its partitions. */
    public Mirror createTable(
            TableName name, TableDefinition definition, List<Partition> partitions, boolean described) {
        Mirror plain = tables.create(name, definition.withPartitioning(null), described);
        return setPartitioning(plain, definition.partitioning(), partitions);
    }

    /** Gives a mirror this partitioning and these partitions, in place of those that it had. */
    public Mirror setPartitioning(Mirror mirror, @Nullable Partitioning partitioning, List<Partition> partitions) {
        Mirror changed = mirror.withDefinition(mirror.definition().withPartitioning(partitioning));
        if (partitioning != null && !changed.definition().names().containsAll(partitioning.columns())) {
            throw ValueRules.refusal("%s is partitioned by %s, which is skipped or not one of its columns."
                    .formatted(mirror.name(), String.join(", ", partitioning.columns())));
        }
        List<String> before = mirror.definition().partitionColumns();
        if (!changed.definition().partitionColumns().equals(before)) {
            indexPartitionColumn(changed);
            if (!before.isEmpty()) {
                views.tableChanged(mirror.name(), "The table is partitioned by another column");
            }
        }
        return store(changed, canonical(changed, partitions));
    }

    /** Spells a mirror's partition bounds anew after its column's type has changed. A date's bound has no offset, and a timestamptz's must have one. */
    public void respellBounds(Mirror mirror) {
        Partitioning by = mirror.definition().partitioning();
        if (by != null && by.followable().isPresent()) {
            Mirror plain = mirror.withDefinition(
                    mirror.definition().withPartitioning(new Partitioning(by.kind(), by.columns(), null)));
            store(mirror, canonical(plain, mirror.partitions()));
        }
    }

    /** Gives a new mirror the partitions of another. */
    public void copyPartitions(Mirror mirror, Mirror model) {
        mirrors.save(setPartitioning(mirror, model.definition().partitioning(), List.of())
                .withPartitions(model.partitions()));
    }

    public void add(Mirror mirror, Partition added) {
        if (mirror.definition().partitioning() == null) {
            throw ValueRules.refusal(
                    mirror.name() + " is not partitioned, so it cannot take the partition " + added.name() + ".");
        }
        Partition partition = canonical(mirror, added);
        List<Partition> partitions = new ArrayList<>(mirror.partitions());
        int known =
                mirror.findPartition(partition.name()).map(partitions::indexOf).orElse(-1);
        if (known < 0) {
            partitions.add(partition);
        } else if (isSuccessive(mirror) || partitions.get(known).bounds().equals(partition.bounds())) {
            partitions.set(known, partition);
        } else {
            throw ValueRules.refusal(
                    "%s already has a partition %s, with other bounds.".formatted(mirror.name(), added.name()));
        }
        refuseOverlap(mirror, partition);
        store(mirror, partitions);
    }

    /** Truncates or drops a partition. With {@code rowsStay}, the mirror has the later rows already, and only its list of partitions follows. */
    public void removeRows(Mirror mirror, TableChange.RemoveRows change, boolean rowsStay) {
        removeRows(mirror, change, rowsStay, null);
    }

    /** Truncates or drops a partition, and tells the views. The doubt says why the mirror's rows of it may not be those that the source last had. */
    void removeRows(Mirror mirror, TableChange.RemoveRows change, boolean rowsStay, @Nullable String doubt) {
        Optional<Partition> known = mirror.findPartition(change.partition());
        if (!rowsStay
                && (known.isPresent()
                        || !change.ifExists()
                        || mirror.definition().partitioning() == null)) {
            Partition partition = change.bounds() == null
                    ? known.orElseGet(() -> partitionWithUnknownBounds(mirror, change.partition()))
                    : canonical(mirror, new Partition(change.partition(), change.bounds()));
            if (change.drop() && canBeFollowed(mirror, partition)) {
                Long oid = Stream.ofNullable(mirror.origin())
                        .flatMap(origin -> origin.members().stream())
                        .filter(member -> known.map(Partition::leaf).equals(Optional.of(member.name())))
                        .map(TableOrigin.Member::oid)
                        .findFirst()
                        .orElse(null);
                String rows =
                        mirror.sql() + " WHERE " + new PartitionRows(database, mirrors, mirror).condition(partition);
                views.partitionGoing(mirror.name(), new DroppedPartition(partition, rows, false, oid, doubt));
                if (deleteRows(mirror, partition) > 0) {
                    views.partitionGone(mirror.name(), partition, "The partition " + partition.name() + " was dropped");
                }
            } else if (deleteRows(mirror, partition) > 0) {
                raiseBarrier(mirror, partition, change.drop() ? "dropped" : "truncated");
            }
        }
        if (change.drop()) {
            store(
                    mirror,
                    mirror.partitions().stream()
                            .filter(partition -> !known.equals(Optional.of(partition)))
                            .toList());
        }
    }

    /** Replaces some partitions with others that cover the same values. The rows stay. */
    public void reorganize(Mirror mirror, List<String> replaced, List<Partition> into) {
        List<Partition> old = replaced.stream()
                .flatMap(name -> mirror.findPartition(name).stream())
                .toList();
        if (old.size() < replaced.size()) {
            // Without bounds for all, a later drop must halt rather than guess.
            store(mirror.withDefinition(mirror.definition().withPartitioning(Partitioning.OPAQUE)), List.of());
            return;
        }
        List<Partition> partitions = new ArrayList<>(mirror.partitions());
        int first = old.stream().mapToInt(partitions::indexOf).min().orElse(partitions.size());
        // A declaration may already have the new ones.
        partitions.removeIf(known -> old.contains(known)
                || into.stream().anyMatch(added -> added.name().equalsIgnoreCase(known.name())));
        partitions.addAll(
                (int) mirror.partitions().stream()
                        .limit(first)
                        .filter(partitions::contains)
                        .count(),
                canonical(mirror, into));
        store(mirror, partitions);
    }

    /** Swaps the rows of a partition with those of another table. */
    public void exchange(Mirror mirror, String label, Mirror other) {
        Partition partition = mirror.findPartition(label).orElseGet(() -> partitionWithUnknownBounds(mirror, label));
        String within = new PartitionRows(database, mirrors, mirror).condition(partition);
        if (!Set.copyOf(mirror.definition().names())
                .equals(Set.copyOf(other.definition().names()))) {
            throw ValueRules.refusal(
                    "%s and %s cannot exchange rows: their columns differ.".formatted(mirror.name(), other.name()));
        }
        if (database.exists(
                "SELECT FROM %s WHERE %s IS NOT TRUE".formatted(other.name().sql(), within))) {
            throw MirrorErrors.unreproducible(
                    mirror.name(),
                    "%s holds rows outside the bounds of the partition %s".formatted(other.name(), label));
        }
        boolean rowsMove =
                !mirrors.isEmpty(other) || database.exists("SELECT FROM " + mirror.sql() + " WHERE " + within);
        if (!rowsMove) {
            return;
        }
        database.execute(Sql.of("""
                CREATE TEMP TABLE exchanged AS WITH gone AS (DELETE FROM ${mirror} WHERE ${within} RETURNING ${columns}) TABLE gone;
                WITH gone AS (DELETE FROM ${other} RETURNING ${columns}) INSERT INTO ${mirror} (${columns}) TABLE gone;
                INSERT INTO ${other} (${columns}) TABLE exchanged;
                DROP TABLE exchanged""")
                .with("mirror", mirror.sql())
                .with("other", other.name().sql())
                .with("columns", Sql.names(mirror.definition().names()))
                .with("within", within));
        raiseBarrier(mirror, partition, "exchanged");
        views.tableChanged(other.name(), "The table was exchanged with a partition of " + mirror.name());
    }

    private long deleteRows(Mirror mirror, Partition partition) {
        return database.execute("DELETE FROM %s WHERE %s"
                .formatted(mirror.sql(), new PartitionRows(database, mirrors, mirror).condition(partition)));
    }

    private void raiseBarrier(Mirror mirror, Partition partition, String how) {
        String reason = "The partition " + partition.name() + " was " + how;
        if (canBeFollowed(mirror, partition)) {
            views.partitionChanged(mirror.name(), partition, reason);
        } else {
            views.tableChanged(mirror.name(), reason);
        }
    }

    /** Returns whether a view can rebuild just this partition, which takes explicit bounds on one column. */
    private static boolean canBeFollowed(Mirror mirror, Partition partition) {
        Partitioning partitioning = mirror.definition().partitioning();
        return partition.bounds().isExplicit()
                && partitioning != null
                && partitioning.followable().isPresent();
    }

    /** Stands in for a partition of a table whose partitioning is not known. Where that is known, a partition that is not is refused. */
    private static Partition partitionWithUnknownBounds(Mirror mirror, String label) {
        if (!mirror.definition().partitionColumns().isEmpty()) {
            throw ValueRules.refusal(mirror.name() + " has no partition " + label + ".");
        }
        return new Partition(label, new Bounds.Unknown());
    }

    /** Returns the partitions with their bounds checked, and spelt as PostgreSQL prints them. */
    List<Partition> canonical(Mirror mirror, List<Partition> partitions) {
        return new CanonicalBounds(database, mirror).canonicalize(partitions);
    }

    private Partition canonical(Mirror mirror, Partition partition) {
        return canonical(mirror, List.of(partition)).get(0);
    }

    /** Stores a mirror's partitions, with the lower bounds of MySQL's ranges filled in, and takes over the rows of any that were mirrored by themselves. */
    private Mirror store(Mirror mirror, List<Partition> partitions) {
        List<Partition> stored = new ArrayList<>();
        List<String> from = List.of();
        boolean known = true;
        for (Partition partition : partitions) {
            // A range begins where the one before it ends, so it is not known where that one is not.
            known &= !isSuccessive(mirror) || partition.bounds() instanceof Bounds.Range;
            if (!known) {
                stored.add(partition.with(new Bounds.Unknown()));
            } else if (isSuccessive(mirror) && partition.bounds() instanceof Bounds.Range range) {
                stored.add(partition.with(new Bounds.Range(from, range.to(), true)));
                from = range.to();
            } else {
                stored.add(partition);
            }
        }
        Mirror changed = mirrors.save(mirror.withPartitions(stored));
        stored.stream().filter(partition -> partition.leaf() != null).forEach(partition -> absorb(changed, partition));
        return changed;
    }

    /** Moves into a mirror the rows of one of its partitions that were mirrored under their own name, before that was known to be one. */
    private void absorb(Mirror mirror, Partition partition) {
        mirrors.find(requireNonNull(partition.leaf())).ifPresent(leaf -> {
            SnapshotMark own = mirror.snapshot();
            boolean readTwice = own != null && !own.fromPartitions();
            if (own != null
                    && readTwice
                    && leaf.snapshot() != null
                    && !leaf.snapshot().changedSince()
                    && !leaf.snapshot().supersedes(own)) {
                tables.drop(leaf);
                return;
            }
            // Where both were in the snapshot, the changes since have come under the partition's name.
            long gone = readTwice ? deleteRows(mirror, partition) : 0;
            String columns = Sql.names(leaf.definition().names());
            long came = database.execute(Sql.of("INSERT INTO ${mirror} (${columns}) SELECT ${columns} FROM ${leaf}")
                    .with("mirror", mirror.sql())
                    .with("columns", columns)
                    .with("leaf", leaf.name().sql()));
            tables.drop(leaf);
            Mirror current = mirrors.find(mirror.name()).orElseThrow();
            if (current.snapshot() == null && leaf.snapshot() != null) {
                current = current.restarted(
                                current.loadedAt(),
                                new SnapshotMark(leaf.snapshot().of(), true, true))
                        .withDoubtsOf(current);
            }
            mirrors.save(current.withDoubtsOf(leaf));
            if (gone + came > 0) {
                raiseBarrier(mirror, partition, "attached");
            }
        });
    }

    private void refuseOverlap(Mirror mirror, Partition added) {
        if (isSuccessive(mirror) || !added.bounds().isExplicit()) {
            return;
        }
        List<Partition> others = mirror.partitions().stream()
                .filter(other -> !other.name().equalsIgnoreCase(added.name()))
                .toList();
        new CanonicalBounds(database, mirror).overlapping(added, others).ifPresent(other -> {
            throw ValueRules.refusal(
                    "The partition %s of %s overlaps %s.".formatted(added.name(), mirror.name(), other));
        });
    }

    private void indexPartitionColumn(Mirror mirror) {
        tables.lock(mirror);
        String name = Sql.name("freshet$partitions_" + mirror.log().id());
        database.execute(
                "DROP INDEX IF EXISTS %s.%s".formatted(Sql.name(mirror.name().schema()), name));
        if (!mirror.definition().partitionColumns().isEmpty()) {
            database.execute("CREATE INDEX %s ON %s (%s)"
                    .formatted(
                            name,
                            mirror.sql(),
                            Sql.name(mirror.definition().partitionColumns().get(0))));
        }
    }

    /** Returns whether the table has MySQL's ranges, of which each begins where the one before it ends. */
    private static boolean isSuccessive(Mirror mirror) {
        Partitioning partitioning = mirror.definition().partitioning();
        return partitioning != null && partitioning.kind() == Partitioning.Kind.SUCCESSIVE_RANGE;
    }
}
