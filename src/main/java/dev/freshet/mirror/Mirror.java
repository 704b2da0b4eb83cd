package dev.freshet.mirror;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.Position;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The control record of a mirror.
 *
 * @param described whether DDL or configuration gave its columns, rather than the rows that arrived
 * @param loadedAt the source position of the export that it was loaded from
 * @param snapshot the newest snapshot whose rows it holds
 * @param origin what a PostgreSQL source's catalog has said of the table
 */
public record Mirror(
        ChangeLog log,
        int sourceId,
        TableName name,
        TableDefinition definition,
        List<Partition> partitions,
        boolean described,
        @Nullable Position loadedAt,
        @Nullable SnapshotMark snapshot,
        List<Doubt> doubts,
        @Nullable TableOrigin origin) {
    /** Null until a connection has read the source's catalog. */
    public @Nullable TableOrigin catalogued() {
        return origin == null || origin.oid() == 0 ? null : origin;
    }

    public boolean isOnDemand() {
        return origin != null && origin.onDemand();
    }

    /** The columns of its table that it leaves out. */
    public List<String> unmirrored() {
        return origin == null ? List.of() : origin.unmirrored();
    }

    /** Whether it has the rows of this table of the source: its own, a partition or an heir. */
    public boolean holds(long oid) {
        return origin != null && origin.members().stream().anyMatch(member -> member.oid() == oid);
    }

    /** The name by which it knows that table of the source. */
    public Optional<TableName> nameOf(long oid) {
        return origin != null && origin.oid() == oid
                ? Optional.of(name)
                : Stream.ofNullable(origin)
                        .flatMap(known -> known.members().stream())
                        .filter(member -> member.oid() == oid)
                        .map(TableOrigin.Member::name)
                        .findFirst();
    }

    public Mirror from(@Nullable TableOrigin described) {
        return new Mirror(
                log, sourceId, name, definition, partitions, this.described, loadedAt, snapshot, doubts, described);
    }

    public Mirror withDoubts(List<Doubt> all) {
        return new Mirror(log, sourceId, name, definition, partitions, described, loadedAt, snapshot, all, origin);
    }

    Mirror withColumns(UnaryOperator<ColumnDefinition> change) {
        return with(
                definition.withColumns(definition.columns().stream().map(change).toList()));
    }

    public Optional<Partition> partition(String label) {
        return partitions.stream()
                .filter(partition -> partition.name().equals(label))
                .findFirst()
                .or(() -> partitions.stream()
                        .filter(partition -> partition.name().equalsIgnoreCase(label))
                        .findFirst());
    }

    Mirror named(TableName newName) {
        return new Mirror(
                log, sourceId, newName, definition, partitions, described, loadedAt, snapshot, doubts, origin);
    }

    Mirror with(TableDefinition newDefinition) {
        return new Mirror(
                log, sourceId, name, newDefinition, partitions, described, loadedAt, snapshot, doubts, origin);
    }

    Mirror withPartitions(List<Partition> newPartitions) {
        return new Mirror(
                log, sourceId, name, definition, newPartitions, described, loadedAt, snapshot, doubts, origin);
    }

    Mirror described(boolean byDdl) {
        return new Mirror(log, sourceId, name, definition, partitions, byDdl, loadedAt, snapshot, doubts, origin);
    }

    /** With all of its rows replaced, nothing that was doubtful about the old ones holds. */
    public Mirror restarted(@Nullable Position newLoadedAt, @Nullable SnapshotMark newSnapshot) {
        return new Mirror(
                log, sourceId, name, definition, partitions, described, newLoadedAt, newSnapshot, lasting(), origin);
    }

    /** With none of the doubts that a load ends. */
    public Mirror vouchedFor() {
        return withDoubts(lasting()).withColumns(column -> column.doubted(null));
    }

    /** With none of the doubts that an operator may dismiss. */
    Mirror acknowledged() {
        return vouchedFor()
                .without(doubt -> doubt.code().end() == DoubtCode.End.ACKNOWLEDGE)
                .withColumns(column ->
                        column.mismatch() != null && column.mismatch().code().end() == DoubtCode.End.ACKNOWLEDGE
                                ? column.mismatched(null)
                                : column);
    }

    public boolean has(DoubtCode code) {
        return doubts.stream().anyMatch(doubt -> doubt.code() == code);
    }

    /** Whether MySQL's DDL has described it. */
    boolean isOfMysql() {
        return definition.columns().stream().anyMatch(column -> column.sourceType() != null);
    }

    private List<Doubt> lasting() {
        return doubts.stream()
                .filter(doubt -> doubt.code().end() != DoubtCode.End.LOAD)
                .toList();
    }

    Mirror without(DoubtCode code) {
        return without(doubt -> doubt.code() == code);
    }

    Mirror without(Predicate<Doubt> ended) {
        return withDoubts(doubts.stream().filter(ended.negate()).toList());
    }

    public Mirror changedSinceSnapshot() {
        SnapshotMark changed =
                snapshot == null ? null : new SnapshotMark(snapshot.of(), snapshot.fromPartitions(), true);
        return new Mirror(log, sourceId, name, definition, partitions, described, loadedAt, changed, doubts, origin);
    }

    public Mirror doubted(Doubt doubt) {
        return withDoubts(
                Stream.concat(doubts.stream(), Stream.of(doubt)).distinct().toList());
    }
}
