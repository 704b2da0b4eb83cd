package dev.freshet.queries;

import static java.util.stream.Collectors.joining;

import dev.freshet.rig.Place;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * The indexes and NOT NULL constraints that an application has on {@link Trial#TABLES}. In place they decide which of a plan's lookups
 * the tables serve, and which need a hidden copy. A column is written as {@code table.column}.
 */
record Layout(List<String> indexes, List<String> notNull) {
    static final Layout BARE = new Layout(List.of(), List.of());

    private static final List<String> KEYS =
            List.of("a", "b", "d", "t", "a, b", "a, d", "d, a", "b, t", "a, t", "t, a DESC", "a, b, d, t");

    /** A mirror's indexes are the service's own, so there it draws nothing. */
    static Layout of(Place place, Random random) {
        if (place == Place.MIRRORED) {
            return BARE;
        }
        List<String> indexes = new ArrayList<>();
        List<String> notNull = new ArrayList<>();
        for (String table : List.of("keyed", "bag", "parted", "moving")) {
            int density = random.nextInt(4);
            KEYS.stream()
                    .filter(key -> random.nextInt(3) < density)
                    .forEach(key -> indexes.add(table + " (" + key + ")"));
            Stream.of("a", "b", "d", "t")
                    .filter(column -> random.nextInt(3) == 0)
                    .forEach(column -> notNull.add(table + "." + column));
        }
        return new Layout(indexes, notNull);
    }

    /** Makes the tables. */
    String statements() {
        return Stream.of(
                        Stream.of(Trial.TABLES),
                        indexes.stream().map(index -> "CREATE INDEX ON shop." + index),
                        notNull.stream()
                                .map(column -> "ALTER TABLE shop." + column.replace(".", " ALTER ") + " SET NOT NULL"))
                .flatMap(statements -> statements)
                .collect(joining(";\n  "));
    }

    /** Those of the values that the column takes. */
    List<String> allowed(String table, String column, List<String> values) {
        return values.stream()
                .filter(value -> !value.equals("NULL") || !notNull.contains(table + "." + column))
                .toList();
    }
}
