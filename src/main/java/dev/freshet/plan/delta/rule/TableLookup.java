package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.InPlace;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A lookup in a table in place, which only the table's own indexes can serve. An index serves it if it leads straight to the wanted rows, or
 * to a few more. For the least {@code amount} of a {@code customer}:
 *
 * <pre>
 * (customer, amount)   always serves
 * (customer)           serves unless one customer has very many rows, since they are all read
 * (day, customer)      never serves
 * </pre>
 *
 * @param equal the columns whose values are given, as far as an index can be searched for them
 * @param order in which the rows are read, as far as an index can give it
 * @param complete whether those two leave nothing out
 */
record TableLookup(InPlace table, List<String> equal, List<InPlace.Entry> order, boolean complete) {
    /** A group is searched for once with each combination of its keys that can be NULL. */
    private static final int NULLABLE_KEYS = 2;

    private static final int INDEX_COLUMNS = 32;

    /**
     * What one index does for the lookup.
     *
     * @param found its leading columns that have given values, with the direction in which they are read
     * @param sorted its next columns, which give the beginning of the order
     */
    record Use(List<InPlace.Entry> found, List<InPlace.Entry> sorted) {}

    /** For matches by {@code =}. */
    static TableLookup byEquality(InPlace table, List<TypedColumn> columns) {
        return of(table, columns, Integer.MAX_VALUE, List.of(), true);
    }

    /**
     * For a group, in which NULL is a value.
     *
     * @param wholeOrder false if the rows are also sorted by something that no plain index holds
     */
    static TableLookup byGroup(InPlace table, List<TypedColumn> keys, List<InPlace.Entry> order, boolean wholeOrder) {
        return of(table, keys, NULLABLE_KEYS, order, wholeOrder);
    }

    private static TableLookup of(
            InPlace table, List<TypedColumn> keys, int mostNullable, List<InPlace.Entry> order, boolean wholeOrder) {
        // No index of a hidden copy would hold the other types either.
        List<TypedColumn> indexable =
                keys.stream().filter(key -> key.type().isHashable()).distinct().toList();
        List<String> equal = new ArrayList<>();
        int nullable = 0;
        for (TypedColumn key : indexable) {
            // The cast of an array converts each element, and so hides the column from its indexes.
            boolean hidden = key.type().isArray() && table.domains().contains(key.name());
            if (!hidden && (table.notNull().contains(key.name()) || nullable++ < mostNullable)) {
                equal.add(key.name());
            }
        }
        if (equal.size() < indexable.size()) {
            return new TableLookup(table, equal, List.of(), false);
        }
        Set<String> settled = new HashSet<>(equal);
        return new TableLookup(
                table,
                equal,
                order.stream().filter(entry -> settled.add(entry.column())).toList(),
                wholeOrder);
    }

    /** The use of the index that serves best, if any does. A lookup that asks for nothing needs none. */
    Optional<Use> use() {
        return Stream.concat(table.indexes().stream(), Stream.of(List.<InPlace.Entry>of()))
                .map(this::useOf)
                .filter(this::serves)
                .max(Comparator.comparing(
                        use -> use.found().size() + use.sorted().size()));
    }

    /** The columns of an index that would serve, if any would. */
    Optional<List<InPlace.Entry>> wanted() {
        List<InPlace.Entry> index = Stream.concat(
                        equal.stream().map(column -> new InPlace.Entry(column, "")),
                        order.stream()
                                .map(entry ->
                                        order.size() == 1 && entry.direction().equals("DESC")
                                                ? entry.reversed()
                                                : entry))
                .limit(INDEX_COLUMNS)
                .toList();
        return Optional.of(index).filter(entries -> serves(useOf(entries)));
    }

    /** Whether the rows that a use finds must all be read, and then sorted. */
    boolean readsAll(Use use) {
        return use.sorted().isEmpty() && !(complete && order.isEmpty());
    }

    private Use useOf(List<InPlace.Entry> index) {
        List<InPlace.Entry> found = index.stream()
                .takeWhile(entry -> equal.contains(entry.column()))
                .toList();
        if (!findsAll(found) || order.isEmpty() || found.size() == index.size()) {
            return new Use(found, List.of());
        }
        boolean backward = !index.get(found.size()).equals(order.get(0));
        List<InPlace.Entry> read =
                backward ? index.stream().map(InPlace.Entry::reversed).toList() : index;
        int sorted = 0;
        while (sorted < order.size()
                && found.size() + sorted < read.size()
                && read.get(found.size() + sorted).equals(order.get(sorted))) {
            sorted++;
        }
        return new Use(read.subList(0, found.size()), order.subList(0, sorted));
    }

    private boolean serves(Use use) {
        return (complete && findsAll(use.found()) && use.sorted().equals(order))
                || Stream.concat(use.found().stream(), use.sorted().stream())
                        .anyMatch(entry -> !table.crowded().contains(entry.column()));
    }

    private boolean findsAll(List<InPlace.Entry> found) {
        return found.stream().map(InPlace.Entry::column).toList().containsAll(equal);
    }
}
