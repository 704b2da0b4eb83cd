package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import lombok.RequiredArgsConstructor;

/** Which of a mirror's rows a partition holds. */
@RequiredArgsConstructor
final class PartitionRows {
    private final Database database;
    private final CachedMirrors mirrors;
    private final Mirror mirror;

    /** Returns the SQL condition for the mirror's rows in a partition. Where that cannot be known, the source halts. */
    String condition(Partition partition) {
        if (partition.bounds() instanceof Bounds.Unknown
                || mirror.definition().partitionColumns().isEmpty()) {
            if (mirrors.isEmpty(mirror)) {
                return "(false)";
            }
            throw MirrorErrors.unreproducible(
                    mirror.name(),
                    "The service cannot tell which rows the partition " + partition.name()
                            + " held; if its bounds are plain, declare them under the source's tables and resume");
        }
        refuseCollated();
        if (partition.bounds().isExplicit()) {
            return Bounds.predicate(List.of(partition.bounds()), operands());
        }
        List<Bounds> others = mirror.partitions().stream()
                .map(Partition::bounds)
                .filter(Bounds::isExplicit)
                .toList();
        if (mirror.partitions().stream().anyMatch(other -> other.bounds() instanceof Bounds.Unknown)) {
            return condition(partition.with(new Bounds.Unknown()));
        }
        return "(" + Bounds.predicate(others, operands()) + " IS NOT TRUE)";
    }

    /** Halts the source if a row is in its list partition only by MySQL's collation, as 'US' is in the list that has 'us'. */
    private void refuseCollated() {
        List<Bounds> lists = mirror.partitions().stream()
                .map(Partition::bounds)
                .filter(Bounds.Values.class::isInstance)
                .toList();
        boolean collated = mirror.definition().partitionColumns().stream()
                .flatMap(name -> mirror.column(name).stream())
                .anyMatch(column ->
                        column.sourceType() != null && column.typed().type().isString());
        if (!collated || lists.isEmpty()) {
            return;
        }
        List<String> folded = operands().stream()
                .map(column -> "lower(rtrim(" + column + "::text))")
                .toList();
        boolean rest = mirror.partitions().stream().anyMatch(partition -> partition.bounds() instanceof Bounds.Rest);
        String stray = rest
                ? Bounds.predicate(
                        lists.stream()
                                .map(list -> ((Bounds.Values) list).lowered())
                                .toList(),
                        folded)
                : "true";
        if (database.exists("SELECT FROM %s WHERE %s IS NOT TRUE AND %s"
                .formatted(mirror.sql(), Bounds.predicate(lists, operands()), stray))) {
            throw MirrorErrors.unreproducible(
                    mirror.name(), "A row is in its list partition only by MySQL's collation");
        }
    }

    /** Returns the SQL expressions that the partitions' bounds are compared with. */
    private List<String> operands() {
        Partitioning partitioning = requireNonNull(mirror.definition().partitioning());
        List<String> columns = partitioning.columns().stream().map(Sql::name).toList();
        return partitioning.kind() == Partitioning.Kind.LIST && partitioning.function() != null
                ? List.of(CanonicalBounds.functionSql(partitioning.function(), columns.get(0)))
                : columns;
    }
}
