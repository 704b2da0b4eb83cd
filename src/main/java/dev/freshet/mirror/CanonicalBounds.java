package dev.freshet.mirror;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partitioning;
import dev.freshet.event.PostgresText;
import dev.freshet.event.ValueRules;
import dev.freshet.postgres.ColumnType;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Has PostgreSQL check bounds against the partition columns and spell them one way, so that equal ones are equal. */
record CanonicalBounds(Database database, Mirror mirror) {

    Bounds of(Bounds bounds) {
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
                            .anyMatch(at -> type(at).equals("text")
                                    && !range.to().get(at).matches("\\d*"))) {
                return new Bounds.Unknown();
            }
            Bounds.Range spelt = new Bounds.Range(bound(range.from()), bound(range.to()), range.nullsFirst());
            if (partitioning.kind() == Partitioning.Kind.RANGE && !isBelow(spelt.from(), spelt.to())) {
                throw ValueRules.refusal("A partition of " + mirror.name() + " must begin below its end.");
            }
            return spelt;
        }
        if (bounds instanceof Bounds.Values list && partitioning.function() == null) {
            return new Bounds.Values(list.tuples().stream().map(this::spell).toList());
        }
        return bounds;
    }

    /** For canonical bounds on one column. */
    boolean overlap(Bounds first, Bounds second) {
        if (first instanceof Bounds.Range one && second instanceof Bounds.Range other) {
            return isBelow(one.from(), other.to()) && isBelow(other.from(), one.to());
        }
        return first instanceof Bounds.Values one
                && second instanceof Bounds.Values other
                && !Collections.disjoint(one.tuples(), other.tuples());
    }

    /** MySQL's function of a column, in PostgreSQL's words. */
    static String apply(Partitioning.BoundFunction function, String column) {
        return switch (function) {
            case YEAR -> "extract(year FROM " + column + ")";
            case TO_DAYS ->
                "(" + column + "::date - date '1970-01-01' + " + Partitioning.BoundFunction.EPOCH_DAYS + ")";
            case UNIX_TIMESTAMP -> "floor(extract(epoch FROM " + column + "))";
        };
    }

    private boolean isBelow(List<String> from, List<String> to) {
        return from.isEmpty()
                || to.isEmpty()
                || database.exists("SELECT WHERE %s::%s < %s"
                        .formatted(Sql.literal(from.get(0)), type(0), Sql.literal(to.get(0))));
    }

    private List<String> bound(List<String> values) {
        Partitioning.BoundFunction function = partitioning().function();
        List<@Nullable String> plain = new ArrayList<>();
        values.forEach(value -> plain.add(function == null ? value : firstWith(function, value)));
        return spell(plain).stream().map(Objects::requireNonNull).toList();
    }

    /** The first value of the column for which the function reaches the bound. */
    private static String firstWith(Partitioning.BoundFunction function, String bound) {
        long number = Long.parseLong(bound);
        return switch (function) {
            case YEAR -> PostgresText.date(LocalDate.of(Math.toIntExact(number), 1, 1));
            case TO_DAYS -> PostgresText.date(LocalDate.ofEpochDay(number - Partitioning.BoundFunction.EPOCH_DAYS));
            case UNIX_TIMESTAMP ->
                PostgresText.timestamp(LocalDateTime.ofEpochSecond(number, 0, ZoneOffset.UTC), "+00");
        };
    }

    private List<@Nullable String> spell(List<@Nullable String> values) {
        if (values.size() > partitioning().columns().size()) {
            throw ValueRules.refusal(
                    "A bound of " + mirror.name() + " has more values than there are partition columns.");
        }
        List<@Nullable String> spelt = new ArrayList<>();
        for (int at = 0; at < values.size(); at++) {
            String select = "SELECT concat(%s::%s)".formatted(Sql.literal(values.get(at)), type(at));
            spelt.add(
                    values.get(at) == null
                            ? null
                            : database.query(select, (row, number) -> row.getString(1))
                                    .get(0));
        }
        return spelt;
    }

    /** Without its modifier, which would round or cut a bound. */
    private String type(int column) {
        String name = partitioning().columns().get(column);
        ColumnType type = mirror.definition().column(name).orElseThrow().typed().type();
        return type.isString() ? "text" : type.base();
    }

    private Partitioning partitioning() {
        return requireNonNull(mirror.definition().partitioning());
    }
}
