package dev.freshet.event;

import dev.freshet.postgres.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds row changes from images keyed by column, and lets the records of one shape share it. */
public final class Shapes {
    private static final int REMEMBERED = 2_000;

    private record Known(Shape shape, List<String> columns) {}

    private record Description(
            TableName table,
            List<String> columns,
            Object details,
            @Nullable List<String> key) {}

    private final TableRules rules;
    private final Map<Description, Known> known = new HashMap<>();

    public Shapes(TableRules rules) {
        this.rules = rules;
    }

    /**
     * What a record says of its columns.
     *
     * @param details equal for two records exactly if {@code field} gives the same for both
     */
    public record Typing(Object details, Function<String, Shape.Field> field) {
        public static final Typing NONE = new Typing("", Shape.Field::untyped);
    }

    public RowChange change(
            RowChange.Kind kind,
            TableName table,
            Typing typing,
            @Nullable List<String> key,
            Map<String, Value> before,
            Map<String, Value> after) {
        List<String> columns = new ArrayList<>(after.keySet());
        for (String column : before.keySet()) {
            if (!after.containsKey(column)) {
                columns.add(column);
            }
        }
        if (known.size() > REMEMBERED) {
            known.clear();
        }
        Known found = known.computeIfAbsent(new Description(table, columns, typing.details(), key), description -> {
            Set<String> skipped = rules.skippedIn(table);
            List<String> kept =
                    columns.stream().filter(column -> !skipped.contains(column)).toList();
            return new Known(new Shape(table, kept.stream().map(typing.field()).toList(), key), kept);
        });
        return new RowChange(kind, found.shape(), image(found.columns(), before), image(found.columns(), after));
    }

    private static List<Value> image(List<String> columns, Map<String, Value> row) {
        if (row.isEmpty()) {
            return List.of();
        }
        List<Value> image = new ArrayList<>(columns.size());
        for (String column : columns) {
            image.add(row.getOrDefault(column, Value.ABSENT));
        }
        return image;
    }
}
