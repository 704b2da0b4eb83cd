package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.Bounds;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.Shape;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.DroppedPartition;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.NarrowestBounds;
import dev.freshet.mirror.rows.StagedRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * A partition can be made, written and dropped or detached between two readings of the source's catalog. Its rows are then in the stream, and
 * nothing says whose they were. A view that retains has the only copy of them, so they must not be passed over.
 *
 * <p>Rows that come under the partition's own name wait in a table beside each mirror that they could belong to, which has a doubt
 * for each such table. Rows that come under the parent's name are in the mirror, outside all of its partitions.
 *
 * <p>A connector's rows can also come under a name that their partitioned table no longer has, since PostgreSQL does not tell it of the
 * rename. They wait in the same way, whether or not a view retains.
 */
@RequiredArgsConstructor
public final class UnknownPartitions {
    private final Database database;
    private final CachedMirrors mirrors;
    private final DependentViews views;
    private final PartitionDdl partitions;
    private final Function<Mirror, StagedRows> staged;

    /** A table of the source whose rows wait. Its oid is 0 where the stream does not give it. */
    public record Stray(TableName name, long oid) {}

    /**
     * The tables in which rows of this shape are to wait, each as a mirror that a writer can take. None is made unless they are the
     * {@code first} of their table, since a reading of the catalog has then found that to be no partition.
     */
    public List<Mirror> waitingTables(Shape shape, boolean first) {
        Doubt doubt = doubtFor(shape.table(), shape.oid());
        List<Mirror> rooms = new ArrayList<>();
        for (Mirror mirror : possibleParents(shape).stream()
                .filter(parent -> first || parent.doubts().contains(doubt))
                .toList()) {
            List<String> key = mirror.key();
            database.execute("CREATE TABLE IF NOT EXISTS %s (LIKE %s%s)"
                    .formatted(
                            waitingTableName(mirror, doubt).sql(),
                            mirror.sql(),
                            key.isEmpty() ? "" : ", PRIMARY KEY (" + Sql.names(key) + ")"));
            rooms.add(mirrors.addDoubt(mirror, doubt).withName(waitingTableName(mirror, doubt)));
        }
        return rooms;
    }

    /** The mirrors that rows of this shape could belong to, and that cannot do without them. Only a slot's rows have their table's oid. */
    public List<Mirror> possibleParents(Shape shape) {
        return partitionedMirrorsWith(
                        shape.fields().stream().map(Shape.Field::name).toList())
                .stream()
                .filter(mirror -> shape.oid() == null || views.retains(mirror.name()))
                .toList();
    }

    /** Empties the tables in which the rows of an unknown partition wait, because it was truncated. */
    public void truncate(TableName table, @Nullable Long oid) {
        Doubt doubt = doubtFor(table, oid);
        mirrors.all().stream()
                .filter(mirror -> mirror.doubts().contains(doubt))
                .forEach(mirror -> database.execute(
                        "DELETE FROM " + waitingTableName(mirror, doubt).sql()));
    }

    private static Doubt doubtFor(TableName table, @Nullable Long oid) {
        return DoubtCode.UNKNOWN_PARTITION.of(table, table.schema(), table.table(), requireNonNullElse(oid, 0L));
    }

    /**
     * Merges, retains or drops the waiting rows of a mirror that has just been fitted to the catalog. Returns why the mirror
     * needs a load, if it does.
     *
     * @param earlier the doubts that it had before that reading. Any later partition may be newer than the reading.
     * @param exists whether the reading has a table that has not been detached
     * @param onlyPartitions whether the stream brings no rows of unknown tables but those of partitions
     * @param oldNames whether a partitioned table's rows may come under a name that it no longer has
     */
    public Optional<String> settle(
            Mirror mirror, List<Doubt> earlier, Predicate<Stray> exists, boolean onlyPartitions, boolean oldNames) {
        String load = null;
        for (Doubt doubt : mirror.doubts()) {
            if (doubt.code() == DoubtCode.UNKNOWN_PARTITION && earlier.contains(doubt)) {
                TableName room = waitingTableName(mirror, doubt);
                Stray stray = new Stray(
                        new TableName(doubt.argument(1), doubt.argument(2)), Long.parseLong(doubt.argument(3)));
                if (requireNonNull(mirror.origin()).members().stream()
                        .anyMatch(member ->
                                stray.oid() == 0 ? member.name().equals(stray.name()) : member.oid() == stray.oid())) {
                    merge(mirror, room);
                    load = "Rows of " + stray.name() + " came before the partition was known";
                } else if (!exists.test(stray)) {
                    if (oldNames) {
                        load = "Rows have come of " + stray.name()
                                + ", which may be an earlier name of the table. If it is, restart the connector. If it is another table, exclude it";
                    }
                    boolean sure = onlyPartitions
                            && partitionedMirrorsWith(mirror.definition().names())
                                            .size()
                                    == 1;
                    retain(
                            mirror,
                            room,
                            stray.name(),
                            sure ? null : "nothing tells whether " + stray.name() + " was a partition");
                }
                database.execute("DROP TABLE " + room.sql());
            }
        }
        if (mirror.hasDoubt(DoubtCode.UNKNOWN_PARTITION)) {
            mirrors.save(mirror.withoutDoubts(
                    doubt -> doubt.code() == DoubtCode.UNKNOWN_PARTITION && earlier.contains(doubt)));
        }
        return Optional.ofNullable(load);
    }

    /** Removes a mirror's rows that are in none of its partitions, as if the partitions that they were in had been dropped. */
    public void dropOrphans(Mirror mirror, @Nullable String doubt) {
        if (isFollowable(mirror)
                && mirror.partitions().stream()
                        .allMatch(partition -> partition.bounds().isExplicit())) {
            String orphans = mirror.sql() + " WHERE NOT " + inKnownPartitionsCondition(mirror);
            Optional<Partition> next = partitionAround(mirror, orphans, "unknown");
            while (next.isPresent()) {
                partitions.removeRows(
                        mirror,
                        new TableChange.RemoveRows(
                                mirror.name(), "unknown", next.get().bounds(), true, false),
                        false,
                        doubt);
                next = partitionAround(mirror, orphans, "unknown");
            }
        }
    }

    static void dropWaitingTables(Database database, Mirror mirror) {
        mirror.doubts().stream()
                .filter(doubt -> doubt.code() == DoubtCode.UNKNOWN_PARTITION)
                .forEach(doubt -> database.execute(
                        "DROP TABLE " + waitingTableName(mirror, doubt).sql()));
    }

    /** Adds the waiting rows of a partition to its mirror. A load follows, and until then these are all that there is if the partition is dropped. */
    private void merge(Mirror mirror, TableName room) {
        if (database.columns(room.sql()).equals(database.columns(mirror.sql()))) {
            if (!mirror.key().isEmpty()) {
                database.execute("DELETE FROM %s r USING %s m WHERE %s"
                        .formatted(room.sql(), mirror.sql(), StagedRows.sameKeyCondition(mirror, "m", "r")));
            }
            staged.apply(mirror).add(room.sql());
        }
    }

    /** Hands the waiting rows of a partition that is gone to the views that retain it, unless they lie within a partition that exists. */
    private void retain(Mirror mirror, TableName room, TableName stray, @Nullable String doubt) {
        if (views.retains(mirror.name())
                && isFollowable(mirror)
                && !database.exists("SELECT FROM " + room.sql() + " WHERE " + inKnownPartitionsCondition(mirror))) {
            String rows = room.sql() + " WHERE true";
            partitionAround(mirror, rows, stray.table())
                    .ifPresent(partition -> views.partitionGoing(
                            mirror.name(), new DroppedPartition(partition, rows, false, null, doubt)));
        }
    }

    /** Makes up a partition with the narrowest bounds around the first of these rows, since the real bounds are not known. */
    private Optional<Partition> partitionAround(Mirror mirror, String rows, String name) {
        ColumnDefinition column =
                mirror.column(mirror.definition().partitionColumns().get(0)).orElseThrow();
        return new NarrowestBounds(
                        requireNonNull(mirror.definition().partitioning()).kind(),
                        column.typed().type().base(),
                        mirror.partitions())
                .around(database, Sql.name(column.name()), rows)
                .map(bounds -> new Partition(name, bounds))
                .map(partition ->
                        partitions.canonical(mirror, List.of(partition)).get(0));
    }

    /** Returns the partitioned mirrors that have just these columns. A generated column may be left out of the stream. */
    private List<Mirror> partitionedMirrorsWith(List<String> names) {
        return mirrors.all().stream()
                .filter(mirror -> mirror.definition().partitioning() != null
                        && names.stream()
                                .allMatch(name -> mirror.column(name).isPresent()
                                        || mirror.unmirroredColumns().contains(name))
                        && mirror.columns().stream()
                                .allMatch(column -> column.generated() != null || names.contains(column.name())))
                .toList();
    }

    /** Returns whether views can follow the table's partitions, which takes ranges or lists on one column. */
    private static boolean isFollowable(Mirror mirror) {
        Partitioning partitioning = mirror.definition().partitioning();
        return partitioning != null && partitioning.followable().isPresent();
    }

    private static String inKnownPartitionsCondition(Mirror mirror) {
        return Bounds.predicate(
                Bounds.joined(mirror.partitions().stream()
                        .map(Partition::bounds)
                        .filter(Bounds::isExplicit)
                        .toList()),
                List.of(Sql.name(mirror.definition().partitionColumns().get(0))));
    }

    private static TableName waitingTableName(Mirror mirror, Doubt doubt) {
        return TableName.data("stray_" + mirror.log().id() + "_"
                + Sql.digest(doubt.arguments().toString()).toString().substring(0, 8));
    }
}
