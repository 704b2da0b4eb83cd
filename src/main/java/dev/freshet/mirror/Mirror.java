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
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * The control record of a mirror.
 *
 * @param described whether DDL or configuration gave its columns, rather than the rows that arrived
 * @param loadedAt the source position of the export that it was loaded from
 * @param snapshot the newest snapshot whose rows it holds
 * @param origin what a PostgreSQL source's catalog has said of the table
 */
@With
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
    /** Returns what the source's catalog has said of the table, or null until a connection has read that. */
    public @Nullable TableOrigin catalogued() {
        return origin == null || origin.oid() == 0 ? null : origin;
    }

    /** Returns whether it exists only while views read it, and has only the columns that they use. */
    public boolean isOnDemand() {
        return origin != null && origin.onDemand();
    }

    /** The columns of its table that it leaves out. */
    public List<String> unmirroredColumns() {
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

    Mirror withColumns(UnaryOperator<ColumnDefinition> change) {
        return withDefinition(
                definition.withColumns(definition.columns().stream().map(change).toList()));
    }

    /** Finds its own column that stands for a wanted one: by the source's column number where both have one, and otherwise by name. */
    public Optional<ColumnDefinition> columnFor(ColumnDefinition wanted) {
        return definition.columns().stream()
                .filter(own -> (own.origin() == null || wanted.origin() == null)
                        ? own.name().equals(wanted.name())
                        : own.origin().number() == wanted.origin().number())
                .findFirst();
    }

    public Optional<Partition> findPartition(String label) {
        return partitions.stream()
                .filter(partition -> partition.name().equals(label))
                .findFirst()
                .or(() -> partitions.stream()
                        .filter(partition -> partition.name().equalsIgnoreCase(label))
                        .findFirst());
    }

    /** Returns the record for a mirror whose rows are all replaced, by a load at this position or by this snapshot. The old rows' doubts end. */
    public Mirror restarted(@Nullable Position newLoadedAt, @Nullable SnapshotMark newSnapshot) {
        return withLoadedAt(newLoadedAt).withSnapshot(newSnapshot).withDoubts(doubtsThatOutlastALoad());
    }

    /** Returns the record without the doubts that a load ends, of the table and of its columns. */
    public Mirror vouchedFor() {
        return withDoubts(doubtsThatOutlastALoad()).withColumns(column -> column.doubted(null));
    }

    /** Returns the record without the doubts that an operator may dismiss. */
    public Mirror acknowledged() {
        return vouchedFor()
                .withoutDoubts(doubt -> doubt.code().end() == DoubtCode.End.ACKNOWLEDGE)
                .withColumns(column ->
                        column.mismatch() != null && column.mismatch().code().end() == DoubtCode.End.ACKNOWLEDGE
                                ? column.mismatched(null)
                                : column);
    }

    /** Returns the names of its key's columns. There are none if it has no key. */
    public List<String> key() {
        return definition.key();
    }

    public List<ColumnDefinition> columns() {
        return definition.columns();
    }

    public Optional<ColumnDefinition> column(String name) {
        return definition.column(name);
    }

    /** Returns its table's quoted name, for a statement. */
    public String sql() {
        return name.sql();
    }

    public boolean hasDoubt(DoubtCode code) {
        return doubts.stream().anyMatch(doubt -> doubt.code() == code);
    }

    /** Whether MySQL's DDL has described it. */
    public boolean isOfMysql() {
        return definition.columns().stream().anyMatch(column -> column.sourceType() != null);
    }

    private List<Doubt> doubtsThatOutlastALoad() {
        return doubts.stream()
                .filter(doubt -> doubt.code().end() != DoubtCode.End.LOAD)
                .toList();
    }

    public Mirror withoutDoubts(DoubtCode code) {
        return withoutDoubts(doubt -> doubt.code() == code);
    }

    public Mirror withoutDoubts(Predicate<Doubt> ended) {
        return withDoubts(doubts.stream().filter(ended.negate()).toList());
    }

    /** Returns the record with the note that the mirror has had a change on top of its snapshot. */
    public Mirror changedSinceSnapshot() {
        SnapshotMark changed =
                snapshot == null ? null : new SnapshotMark(snapshot.of(), snapshot.fromPartitions(), true);
        return withSnapshot(changed);
    }

    /** Returns the record for a mirror that has taken rows of another. It gets the doubts about those rows, and about their columns. */
    public Mirror withDoubtsOf(Mirror giver) {
        Stream<Doubt> taken = giver.doubts.stream().filter(doubt -> doubt.code().followsRows());
        return withDoubts(Stream.concat(doubts.stream(), taken).distinct().toList())
                .withColumns(own -> own.doubt() != null
                        ? own
                        : own.doubted(giver.column(own.name())
                                .map(ColumnDefinition::doubt)
                                .filter(doubt -> doubt.code().followsRows())
                                .orElse(null)));
    }

    /** Returns whether its rows may arrive under the names of its partitions. */
    public boolean hasLeaves() {
        return partitions.stream().anyMatch(partition -> partition.leaf() != null);
    }

    public Mirror withDoubt(Doubt doubt) {
        return withDoubts(
                Stream.concat(doubts.stream(), Stream.of(doubt)).distinct().toList());
    }
}
