package dev.freshet.plan.delta.rule;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.InPlace;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The SQL that finds one group's rows, in parts of which each has its index. A table of the service's own has an index on a hash of the keys,
 * and a second one for {@link LongNumbers}. A table in place has only plain indexes, which {@code IS NOT DISTINCT FROM} cannot use. So there, a
 * key that can be NULL makes two parts:
 *
 * <pre>
 * s.g = k.g   and   s.g IS NULL AND k.g IS NULL
 * </pre>
 *
 * <p>Given {@code g = k.g ORDER BY v LIMIT 1}, PostgreSQL may walk an index on {@code v} until it meets the group, and so read the whole table
 * for a group that is rare or gone. It is therefore asked for {@code g = ANY (ARRAY[k.g]) ORDER BY g, v}, an order that only the group's index has.
 */
public final class GroupSearch {
    /**
     * Some of the group's rows.
     *
     * @param from what follows FROM, up to the end of a WHERE clause
     * @param leading what an ORDER BY must begin with: the keys that PostgreSQL does not know to be constant
     */
    record Part(String from, List<SortKey> leading) {
        /** Empty, or ends with a comma. */
        String orderStart() {
            return leading.stream()
                    .map(key -> (key.column() + " " + key.direction()).strip() + ", ")
                    .collect(joining());
        }
    }

    private final Node node;
    private final List<Column> keys;
    private final ColumnTypes types;
    private final LongNumbers longNumbers;
    private final @Nullable TableLookup lookup;

    /**
     * For a node that holds the columns {@link Lookups#together}.
     *
     * @param order as far as it is {@link Lookups#indexable}
     * @param plain tells the sort keys that are compared as they are, and not inside an expression
     */
    GroupSearch(Node node, List<Column> keys, List<SortKey> order, Predicate<SortKey> plain, ColumnTypes types) {
        this.node = node;
        this.keys = keys;
        this.types = types;
        this.longNumbers = order.isEmpty() ? new LongNumbers(node, List.of()) : LongNumbers.in(node, keys, order);
        this.lookup = Stream.concat(keys.stream(), order.stream().map(SortKey::column))
                .findFirst()
                .flatMap(node::origin)
                .flatMap(Node.Origin::inPlace)
                .map(table -> TableLookup.byGroup(
                        table,
                        keys.stream().map(this::stored).toList(),
                        order.stream()
                                .takeWhile(plain)
                                .map(key ->
                                        new InPlace.Entry(stored(key.column()).name(), key.direction()))
                                .toList(),
                        order.stream().allMatch(plain)))
                .orElse(null);
    }

    GroupSearch(Node node, List<Column> keys, List<SortKey> order, ColumnTypes types) {
        this(node, keys, order, any -> true, types);
    }

    private GroupSearch(Node node, Column key, TableLookup lookup, ColumnTypes types) {
        this.node = node;
        this.keys = List.of(key);
        this.types = types;
        this.longNumbers = new LongNumbers(node, List.of());
        this.lookup = lookup;
    }

    /** For a table of the service's own that has a plain index on the key. It is searched as a table in place is. */
    static GroupSearch byPlainIndex(Node node, Column key, ColumnTypes types) {
        TypedColumn stored = node.origin(key).orElseThrow().column();
        InPlace indexed = new InPlace(
                List.of(List.of(new InPlace.Entry(stored.name(), ""))), Set.of(), Set.of(), Set.of(), List.of());
        return new GroupSearch(node, key, TableLookup.byGroup(indexed, List.of(stored), List.of(), true), types);
    }

    /** What it asks of a table in place. Empty for any other table. */
    Optional<TableLookup> lookup() {
        return Optional.ofNullable(lookup);
    }

    /** Each of the node's rows that is in the group of another row meets exactly one of these. */
    Stream<String> conditions(String row, String other) {
        return nullCombinations().stream().map(nulls -> condition(nulls, List.of(), row, other));
    }

    /** For reading the group of {@code other} in order. */
    Stream<Part> parts(String rows, String row, String other) {
        TableLookup.Use use = lookup().flatMap(TableLookup::use).orElse(null);
        // Where the group's index has no order, OFFSET keeps PostgreSQL from any other.
        String from = lookup != null && use != null && lookup.readsAll(use)
                ? "(SELECT * FROM (%s) %s WHERE %s OFFSET 0) %2$s WHERE true"
                : "(%s) %s WHERE %s";
        return longNumbers
                .parts(rows)
                .flatMap(part -> nullCombinations().stream().map(nulls -> {
                    List<SortKey> leading = use == null || use.sorted().isEmpty() ? List.of() : leading(use, nulls);
                    return new Part(from.formatted(part, row, condition(nulls, leading, row, other)), leading);
                }));
    }

    /** An equality after which PostgreSQL still sorts by the column. */
    static String pinning(Column column, String row, String other) {
        return "%s.%s = ANY (ARRAY[%s.%2$s])".formatted(row, column, other);
    }

    private List<SortKey> leading(TableLookup.Use use, Set<String> nulls) {
        return use.found().stream()
                // Before PostgreSQL 17, ANY keeps an index's order only in its first column.
                .filter(entry -> nulls.contains(entry.column())
                        || entry.equals(use.found().get(0)))
                .flatMap(entry -> keys.stream()
                        .filter(key -> stored(key).name().equals(entry.column()))
                        .limit(1)
                        .map(key -> new SortKey(key, entry.direction())))
                .toList();
    }

    /** Each set of the table's columns that can be the NULL ones of a group. */
    private List<Set<String>> nullCombinations() {
        List<Set<String>> combinations = new ArrayList<>(List.of(Set.of()));
        if (lookup != null) {
            for (String column : lookup.equal()) {
                if (!lookup.table().notNull().contains(column)) {
                    List.copyOf(combinations)
                            .forEach(without -> combinations.add(Stream.concat(without.stream(), Stream.of(column))
                                    .collect(toSet())));
                }
            }
        }
        return combinations;
    }

    private String condition(Set<String> nulls, List<SortKey> leading, String row, String other) {
        List<String> conditions = new ArrayList<>();
        List<Column> rest = new ArrayList<>();
        for (Column key : keys) {
            if (lookup == null || !lookup.equal().contains(stored(key).name())) {
                rest.add(key);
            } else if (nulls.contains(stored(key).name())) {
                conditions.add("%s.%s IS NULL AND %s.%2$s IS NULL".formatted(row, key, other));
            } else if (leading.stream().map(SortKey::column).anyMatch(key::equals)
                    && !types.of(key).isArray()) {
                conditions.add(pinning(key, row, other));
            } else {
                conditions.add("%s.%s = %s.%2$s".formatted(row, key, other));
            }
        }
        if (conditions.isEmpty() || !rest.isEmpty()) {
            conditions.add(types.match(rest).equal(row, other));
        }
        return String.join(" AND ", conditions);
    }

    private TypedColumn stored(Column column) {
        return node.origin(column).orElseThrow().column();
    }
}
