package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.format.PostgresText;
import dev.freshet.format.ValueRules;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.AmbiguousDates;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Has PostgreSQL check bounds against the partition columns and spell them one way, so that equal ones are equal. */
@RequiredArgsConstructor
final class CanonicalBounds {
    private final Database database;
    private final Mirror mirror;

    /** Checks the bounds of partitions and returns them in their one spelling, with a few statements however many there are. */
    List<Partition> canonicalize(List<Partition> partitions) {
        List<Bounds> plain = partitions.stream()
                .map(partition -> inColumnValues(partition.bounds()))
                .toList();
        Map<Literal, String> spellings = spellings(plain);
        List<Partition> spelt = IntStream.range(0, plain.size())
                .mapToObj(at -> partitions
                        .get(at)
                        .with(respelled(plain.get(at), literal -> requireNonNull(spellings.get(literal)))))
                .toList();
        if (plain.stream().anyMatch(Bounds.Range.class::isInstance)
                && partitioning().kind() == Partitioning.Kind.RANGE
                && firstRange(spelt, "low >= high").isPresent()) {
            throw ValueRules.refusal("A partition of " + mirror.name() + " must begin below its end.");
        }
        return spelt;
    }

    /** Turns bounds on a function of the partition column into bounds on its own values, or into unknown bounds where that cannot be done. */
    private Bounds inColumnValues(Bounds bounds) {
        Partitioning partitioning = mirror.definition().partitioning();
        if (partitioning == null || partitioning.kind() == Partitioning.Kind.OPAQUE) {
            return new Bounds.Unknown();
        }
        if (bounds.isExplicit()
                && (bounds instanceof Bounds.Values) != (partitioning.kind() == Partitioning.Kind.LIST)) {
            throw ValueRules.refusal("%s takes %s, by its partitionKind."
                    .formatted(
                            mirror.name(),
                            bounds instanceof Bounds.Values ? "ranges, not lists" : "lists, not ranges"));
        }
        if (bounds instanceof Bounds.Range range) {
            // Strings follow MySQL's collation. Only digits are in the same order under all.
            if (partitioning.kind() == Partitioning.Kind.SUCCESSIVE_RANGE
                    && IntStream.range(
                                    0,
                                    Math.min(
                                            range.to().size(),
                                            partitioning.columns().size()))
                            .anyMatch(at -> partitionColumnType(at).equals("text")
                                    && !range.to().get(at).matches("\\d*"))) {
                return new Bounds.Unknown();
            }
            return new Bounds.Range(asColumnValues(range.from()), asColumnValues(range.to()), range.nullsFirst());
        }
        return bounds;
    }

    /** Returns the name of one of the others that shares values with the added partition. All have canonical bounds, on one column. */
    Optional<String> overlapping(Partition added, List<Partition> others) {
        if (added.bounds() instanceof Bounds.Range range) {
            return firstRange(
                    others,
                    "(low < %s) IS NOT FALSE AND (high > %s) IS NOT FALSE"
                            .formatted(firstValueLiteral(range.to()), firstValueLiteral(range.from())));
        }
        return others.stream()
                .filter(other -> added.bounds() instanceof Bounds.Values one
                        && other.bounds() instanceof Bounds.Values list
                        && !Collections.disjoint(one.tuples(), list.tuples()))
                .map(Partition::name)
                .findFirst();
    }

    /** Returns the PostgreSQL expression for one of MySQL's partitioning functions, applied to a column. */
    static String functionSql(Partitioning.BoundFunction function, String column) {
        return switch (function) {
            case YEAR -> "extract(year FROM " + column + ")";
            case TO_DAYS ->
                "(" + column + "::date - date '1970-01-01' + " + Partitioning.BoundFunction.EPOCH_DAYS + ")";
            case UNIX_TIMESTAMP -> "floor(extract(epoch FROM " + column + "))";
        };
    }

    /** Returns the name of the first range partition that meets a condition on {@code low} and {@code high}, which are NULL where it is open. */
    private Optional<String> firstRange(List<Partition> partitions, String condition) {
        List<String> ranges = new ArrayList<>();
        for (int at = 0; at < partitions.size(); at++) {
            if (partitions.get(at).bounds() instanceof Bounds.Range range) {
                ranges.add(
                        "(%d, %s, %s)".formatted(at, firstValueLiteral(range.from()), firstValueLiteral(range.to())));
            }
        }
        return ranges.isEmpty()
                ? Optional.empty()
                : database.first(
                        "SELECT place FROM (VALUES %s) r (place, low, high) WHERE %s ORDER BY place LIMIT 1"
                                .formatted(String.join(", ", ranges), condition),
                        (row, number) -> partitions.get(row.getInt(1)).name());
    }

    private String firstValueLiteral(List<String> bound) {
        return Sql.literal(bound.isEmpty() ? null : bound.get(0)) + "::" + partitionColumnType(0);
    }

    private List<String> asColumnValues(List<String> values) {
        Partitioning.BoundFunction function = partitioning().function();
        return values.stream()
                .map(value -> function == null ? value : firstValueReaching(function, value))
                .toList();
    }

    /** The first value of the column for which the function reaches the bound. */
    private static String firstValueReaching(Partitioning.BoundFunction function, String bound) {
        long number = Long.parseLong(bound);
        return switch (function) {
            case YEAR -> PostgresText.date(LocalDate.of(Math.toIntExact(number), 1, 1));
            case TO_DAYS -> PostgresText.date(LocalDate.ofEpochDay(number - Partitioning.BoundFunction.EPOCH_DAYS));
            case UNIX_TIMESTAMP ->
                PostgresText.timestamp(LocalDateTime.ofEpochSecond(number, 0, ZoneOffset.UTC), "+00");
        };
    }

    /** A value of the partition column with this number. */
    private record Literal(int column, String text) {}

    /** Has PostgreSQL parse and print each value in these bounds, and returns how it spells them. */
    private Map<Literal, String> spellings(List<Bounds> all) {
        Map<Literal, String> spellings = new LinkedHashMap<>();
        all.forEach(bounds -> respelled(bounds, literal -> spellings.computeIfAbsent(literal, Literal::text)));
        List<Literal> literals = List.copyOf(spellings.keySet());
        literals.forEach(
                literal -> AmbiguousDates.refuse(ColumnType.of(partitionColumnType(literal.column())), literal.text()));
        if (!literals.isEmpty()) {
            Iterator<Literal> next = literals.iterator();
            database.stream(
                    "SELECT unnest(ARRAY[%s])"
                            .formatted(Sql.list(
                                    literals,
                                    literal -> "concat(%s::%s)"
                                            .formatted(
                                                    Sql.literal(literal.text()),
                                                    partitionColumnType(literal.column())))),
                    0,
                    row -> spellings.put(next.next(), row.getString(1)));
        }
        return spellings;
    }

    private Bounds respelled(Bounds bounds, Function<Literal, String> spelling) {
        if (bounds instanceof Bounds.Range range) {
            UnaryOperator<List<String>> bound =
                    values -> respelled(new ArrayList<@Nullable String>(values), spelling).stream()
                            .map(Objects::requireNonNull)
                            .toList();
            return new Bounds.Range(bound.apply(range.from()), bound.apply(range.to()), range.nullsFirst());
        }
        return bounds instanceof Bounds.Values list && partitioning().function() == null
                ? new Bounds.Values(list.tuples().stream()
                        .map(tuple -> respelled(tuple, spelling))
                        .toList())
                : bounds;
    }

    private List<@Nullable String> respelled(List<@Nullable String> values, Function<Literal, String> spelling) {
        if (values.size() > partitioning().columns().size()) {
            throw ValueRules.refusal(
                    "A bound of " + mirror.name() + " has more values than there are partition columns.");
        }
        List<@Nullable String> spelt = new ArrayList<>();
        for (String value : values) {
            spelt.add(value == null ? null : spelling.apply(new Literal(spelt.size(), value)));
        }
        return spelt;
    }

    /** Returns the type of a partition column without its modifier, which would round or cut a bound. */
    private String partitionColumnType(int column) {
        String name = partitioning().columns().get(column);
        ColumnType type = mirror.column(name).orElseThrow().typed().type();
        return type.isString() ? "text" : type.base();
    }

    private Partitioning partitioning() {
        return requireNonNull(mirror.definition().partitioning());
    }
}
