package dev.freshet.format;

import dev.freshet.event.RowChange;
import dev.freshet.event.Shape;
import dev.freshet.event.Value;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Builds row changes from images keyed by column, and lets the records of one shape share it. */
@RequiredArgsConstructor
public final class Shapes {
    /** Of all the shapes that are remembered. */
    private static final int REMEMBERED_FIELDS = 30_000;

    private static final int RECENT = 8;

    private record Known(Description description, Shape shape, List<String> columns) {}

    private record Description(
            TableName table,
            List<String> columns,
            Object details,
            @Nullable List<String> key) {
        /** With no hashing, and nothing to allocate. */
        boolean isOf(TableName name, Typing typing, @Nullable List<String> keyColumns, Set<String> sent) {
            if (columns.size() != sent.size()
                    || !table.table().equals(name.table())
                    || !table.schema().equals(name.schema())) {
                return false;
            }
            int at = 0;
            for (String column : sent) {
                if (!column.equals(columns.get(at++))) {
                    return false;
                }
            }
            return Objects.equals(details, typing.details()) && Objects.equals(key, keyColumns);
        }
    }

    private final TableRules rules;
    private final Map<Description, Known> known = new HashMap<>();

    private final Deque<Known> recent = new ArrayDeque<>();

    private int fields;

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
        Set<String> sent = after.isEmpty() ? before.keySet() : after.keySet();
        if (!after.isEmpty() && !sent.containsAll(before.keySet())) {
            sent = new LinkedHashSet<>(sent);
            sent.addAll(before.keySet());
        }
        Known found = find(table, typing, key, sent);
        return new RowChange(kind, found.shape(), image(found.columns(), before), image(found.columns(), after));
    }

    private Known find(TableName table, Typing typing, @Nullable List<String> key, Set<String> sent) {
        for (Known candidate : recent) {
            if (candidate.description().isOf(table, typing, key, sent)) {
                return candidate;
            }
        }
        if (fields > REMEMBERED_FIELDS) {
            known.clear();
            fields = 0;
        }
        Known found =
                known.computeIfAbsent(new Description(table, List.copyOf(sent), typing.details(), key), description -> {
                    fields += 1 + description.columns().size();
                    Predicate<String> skipped = rules.skippedIn(table);
                    List<String> kept = sent.stream()
                            .filter(column -> !skipped.test(column))
                            .toList();
                    return new Known(
                            description,
                            new Shape(table, kept.stream().map(typing.field()).toList(), key),
                            kept);
                });
        recent.addFirst(found);
        if (recent.size() > RECENT) {
            recent.removeLast();
        }
        return found;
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
