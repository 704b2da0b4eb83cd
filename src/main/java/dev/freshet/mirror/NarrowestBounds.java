package dev.freshet.mirror;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the bounds of a partition that was dropped before it was ever seen, and of which only rows are known.
 *
 * @param type of the partition column
 * @param known the table's other partitions
 */
public record NarrowestBounds(Partitioning.Kind kind, String type, List<Partition> known) {
    /**
     * Returns the narrowest bounds around the first of some rows and the others below the next partition. {@code rows} is a FROM clause, and
     * {@code value} the partition column in it.
     */
    public Optional<Bounds> around(Database database, String value, String rows) {
        boolean listed = kind == Partitioning.Kind.LIST;
        if (listed || type.matches("boolean|uuid")) {
            List<@Nullable String> values = database.query(
                    "SELECT DISTINCT " + value + "::text FROM " + rows, (row, number) -> row.getString(1));
            return Optional.<Bounds>of(Bounds.Values.of(values)).filter(any -> listed && !values.isEmpty());
        }
        List<String> starts = known.stream()
                .flatMap(partition ->
                        partition.bounds() instanceof Bounds.Range range ? range.from().stream() : Stream.empty())
                .toList();
        return database
                .<Bounds>query(
                        Sql.of("""
                                WITH found AS (SELECT ${value} AS value FROM ${rows}),
                                next AS (SELECT min(start::${type}) AS start FROM unnest(${starts}) start WHERE start::${type} > (SELECT min(value) FROM found))
                                SELECT min(value)::text, (max(value) + ${step})::text FROM found, next WHERE (value < start) IS NOT FALSE
                                HAVING min(value) < max(value) + ${step}""")
                                .with("value", value)
                                .with("rows", rows)
                                .with("type", type)
                                .with("starts", Sql.array(starts))
                                .with(
                                        "step",
                                        type.startsWith("timestamp")
                                                ? "interval '1 microsecond'"
                                                : type.startsWith("numeric") ? "1e-30" : "1")
                                .text(),
                        (row, number) -> Bounds.Range.of(row.getString(1), row.getString(2)))
                .stream()
                .findFirst();
    }
}
