package dev.freshet.view.partition;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out a view's partitions from the followed table's, and compares bounds. PostgreSQL does the truncating and the
 * ordering, in the view's time zone, which the caller's transaction has set.
 */
public final class PartitionLayout {
    private final Database database;
    private final FollowedPartitions following;
    private final String type;
    private final Map<String, Integer> ranks = new HashMap<>();

    /** The bucket that a value lies in: where it begins, where the next one does, and the first bound not below it. */
    private record Bucket(String floor, String next, String ceiling) {}

    public PartitionLayout(Database database, FollowedPartitions following) {
        this.database = database;
        this.following = following;
        ColumnType column = following.column().type();
        this.type = following.unit() != null && column.name().equals("date")
                ? "timestamp"
                : column.isString() ? "text" : column.base();
    }

    /** Oldest first. A roll-up has one for each stretch of buckets between two of the table's bounds. */
    public List<Partition> follow(List<Partition> base) {
        List<Partition> explicit = base.stream()
                .filter(partition -> partition.bounds().isExplicit())
                .map(partition -> new Partition(partition.name(), partition.bounds()))
                .toList();
        if (following.unit() == null) {
            return sorted(explicit);
        }
        Map<String, Bucket> buckets =
                buckets(explicit.stream().map(Partition::bounds).toList());
        List<Bounds> covered = explicit.stream()
                .flatMap(partition -> widen(partition.bounds(), buckets).stream())
                .toList();
        List<String> cuts = Stream.concat(
                        buckets.values().stream().flatMap(bucket -> Stream.of(bucket.floor(), bucket.ceiling())),
                        covered.stream().filter(Bounds.Range.class::isInstance).flatMap(PartitionLayout::values))
                .distinct()
                .toList();
        rank(cuts.stream());
        List<String> ordered =
                cuts.stream().sorted(Comparator.comparing(this::rankOf)).toList();
        boolean nullsFirst =
                covered.stream().anyMatch(bounds -> bounds instanceof Bounds.Range range && range.nullsFirst());
        List<Partition> partitions = new ArrayList<>();
        for (int at = 0; at <= ordered.size(); at++) {
            Bounds.Range stretch = new Bounds.Range(
                    ordered.subList(Math.max(at - 1, 0), at),
                    ordered.subList(at, Math.min(at + 1, ordered.size())),
                    nullsFirst);
            if (covered.stream().anyMatch(bounds -> overlap(bounds, stretch))) {
                partitions.add(new Partition(name(stretch), stretch));
            }
        }
        return partitions;
    }

    /** The view's rows that a range of the table's can reach. */
    public List<Bounds> widen(Bounds base) {
        return following.unit() == null ? List.of(base) : widen(base, buckets(List.of(base)));
    }

    public boolean overlap(Bounds first, Bounds second) {
        rank(Stream.of(first, second).flatMap(PartitionLayout::values));
        if (first instanceof Bounds.Range one && second instanceof Bounds.Range other) {
            return start(one) < end(other) && start(other) < end(one);
        }
        return first instanceof Bounds.Values one
                && second instanceof Bounds.Values other
                && !Collections.disjoint(one.tuples(), other.tuples());
    }

    public boolean contains(Bounds outer, Bounds inner) {
        rank(Stream.of(outer, inner).flatMap(PartitionLayout::values));
        if (outer instanceof Bounds.Range whole && inner instanceof Bounds.Range part) {
            return start(whole) <= start(part) && end(part) <= end(whole);
        }
        return outer instanceof Bounds.Values whole
                && inner instanceof Bounds.Values part
                && whole.tuples().containsAll(part.tuples());
    }

    /** Whether no row of the view within the table's range depends on a row outside it. */
    public boolean isAligned(Bounds base) {
        return base instanceof Bounds.Range
                ? contains(base, widen(base).get(0))
                : following.unit() == null
                        || (following.unit() == FollowedPartitions.Unit.DAY
                                && following.column().type().name().equals("date"));
    }

    /** By where it ends, among the bounds that were prepared. */
    public int placeOf(Bounds bounds) {
        return bounds instanceof Bounds.Range range
                ? end(range)
                : values(bounds).mapToInt(this::rankOf).max().orElse(0);
    }

    /** Orders these bounds in one statement, ahead of comparisons among them. */
    public void prepare(Collection<Bounds> bounds) {
        rank(bounds.stream().flatMap(PartitionLayout::values));
    }

    private List<Partition> sorted(List<Partition> partitions) {
        prepare(partitions.stream().map(Partition::bounds).toList());
        return partitions.stream()
                .sorted(Comparator.comparing(partition -> partition.bounds() instanceof Bounds.Range range
                        ? start(range)
                        : values(partition.bounds())
                                .mapToInt(this::rankOf)
                                .max()
                                .orElse(0)))
                .toList();
    }

    private static List<Bounds> widen(Bounds base, Map<String, Bucket> buckets) {
        Function<String, Bucket> bucket = value -> requireNonNull(buckets.get(value));
        if (base instanceof Bounds.Range range) {
            return List.of(new Bounds.Range(
                    range.from().stream().map(bucket).map(Bucket::floor).toList(),
                    range.to().stream().map(bucket).map(Bucket::ceiling).toList(),
                    range.nullsFirst()));
        }
        List<Bounds> widened = new ArrayList<>();
        for (List<@Nullable String> tuple : ((Bounds.Values) base).tuples()) {
            String value = tuple.get(0);
            widened.add(
                    value == null || value.endsWith("infinity")
                            ? new Bounds.Values(List.of(tuple))
                            : Bounds.Range.of(
                                    bucket.apply(value).floor(),
                                    bucket.apply(value).next()));
        }
        return widened;
    }

    private Map<String, Bucket> buckets(List<Bounds> bounds) {
        FollowedPartitions.Unit unit = requireNonNull(following.unit());
        return database.map(
                Sql.of("""
                SELECT value, floor::text, next::text, CASE WHEN floor = value::${type} THEN floor ELSE next END::text
                FROM unnest(${values}) value,
                LATERAL date_trunc('${field}', value::${type}) floor,
                LATERAL (SELECT date_trunc('${field}', floor + interval '${interval}') AS next) n""")
                        .with("type", type)
                        .with("values", array(bounds.stream().flatMap(PartitionLayout::values)))
                        .with("field", unit.field())
                        .with("interval", unit.interval())
                        .text(),
                (row, number) -> row.getString(1),
                (row, number) -> new Bucket(row.getString(2), row.getString(3), row.getString(4)));
    }

    private String name(Bounds.Range range) {
        int digits = switch (requireNonNull(following.unit())) {
            case HOUR -> 10;
            case DAY, WEEK -> 8;
            case MONTH, QUARTER -> 6;
            case YEAR -> 4;
        };
        String start = range.from().isEmpty() ? "" : range.from().get(0).replaceAll("\\D", "");
        return start.length() < digits ? "pmin" : "p" + start.substring(0, digits);
    }

    private void rank(Stream<String> values) {
        List<String> wanted = values.toList();
        if (!ranks.keySet().containsAll(wanted)) {
            database.stream(
                    "SELECT value, dense_rank() OVER (ORDER BY value::%s) FROM unnest(%s) value"
                            .formatted(type, array(Stream.concat(ranks.keySet().stream(), wanted.stream()))),
                    0,
                    row -> ranks.put(row.getString(1), row.getInt(2)));
        }
    }

    private int rankOf(String value) {
        return requireNonNull(ranks.get(value));
    }

    private int start(Bounds.Range range) {
        return range.from().isEmpty() ? 0 : rankOf(range.from().get(0));
    }

    private int end(Bounds.Range range) {
        return range.to().isEmpty() ? Integer.MAX_VALUE : rankOf(range.to().get(0));
    }

    private static Stream<String> values(Bounds bounds) {
        if (bounds instanceof Bounds.Range range) {
            return Stream.concat(range.from().stream(), range.to().stream());
        }
        return ((Bounds.Values) bounds).tuples().stream().flatMap(tuple -> Stream.ofNullable(tuple.get(0)));
    }

    private static String array(Stream<String> values) {
        return Sql.array(values.distinct().toList());
    }
}
