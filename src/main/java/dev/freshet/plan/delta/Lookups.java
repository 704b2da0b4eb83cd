package dev.freshet.plan.delta;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.postgres.ColumnType;
import dev.freshet.postgres.Index;
import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes nodes fit to be looked up: through an index on the table that they come from, or else on a stored copy. */
final class Lookups {
    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final String tablePrefix;
    private final Set<Index> indexes = new LinkedHashSet<>();
    private final Map<Node, Node> copies = new HashMap<>();
    private int tables;

    Lookups(ColumnTypes types, Column.Allocator allocator, String tablePrefix) {
        this.types = types;
        this.allocator = allocator;
        this.tablePrefix = tablePrefix;
    }

    Set<Index> indexes() {
        return indexes;
    }

    HiddenTable.Slot slot() {
        Column id = allocator.next();
        types.put(id, ColumnType.of("bigint"));
        return new HiddenTable.Slot(TableName.data(tablePrefix + ++tables), id, types);
    }

    Node keyed(Node node) {
        return node.key().isEmpty() ? copy(node) : node;
    }

    /** For matches by {@code =} on all of these columns. */
    Node byEquality(Node node, List<Column> columns) {
        Node indexed = columns.stream().allMatch(column -> node.origin(column).isPresent()) ? node : copy(node);
        origins(indexed, columns).stream()
                .collect(Collectors.groupingBy(Node.Origin::holder, LinkedHashMap::new, Collectors.toList()))
                .forEach((holder, origins) -> {
                    List<TypedColumn> stored =
                            origins.stream().map(Node.Origin::column).distinct().toList();
                    if (!(holder instanceof ChangeLogScan leaf && leaf.isServedByKey(stored))) {
                        indexes.addAll(Index.forEquality(origins.get(0).table(), stored));
                    }
                });
        return indexed;
    }

    /** For finding all the rows of a group, in which NULL is a value. */
    Node byGroup(Node node, List<Column> keys) {
        if (keys.isEmpty()) {
            return node;
        }
        List<Node.Origin> found = origins(node, keys);
        boolean together = found.size() == keys.size()
                && found.stream().map(Node.Origin::holder).distinct().count() == 1;
        Node indexed = together ? node : copy(node);
        List<Node.Origin> origins = origins(indexed, keys);
        new RowMatch(origins.stream().map(Node.Origin::column).toList())
                .index(origins.get(0).table())
                .ifPresent(indexes::add);
        return indexed;
    }

    /** For reading the first rows in an order. */
    Node inOrder(Node node, SortKey key) {
        if (!types.of(key.column()).isShort() || key.direction().contains("USING")) {
            return node;
        }
        Node indexed = node.origin(key.column()).isPresent() ? node : copy(node);
        Node.Origin origin = indexed.origin(key.column()).orElseThrow();
        // A b-tree is read in either direction; only NULLs at the unusual end need one of their own.
        boolean usual = key.direction().matches("|DESC");
        if (usual && origin.holder() instanceof ChangeLogScan leaf && leaf.isServedByKey(List.of(origin.column()))) {
            return indexed;
        }
        indexes.add(
                new Index(origin.table(), "(" + origin.column().sql() + (usual ? "" : " " + key.direction()) + ")"));
        return indexed;
    }

    Node copy(Node node) {
        return copies.computeIfAbsent(node, original -> new StoredCopy(slot(), original));
    }

    private static List<Node.Origin> origins(Node node, List<Column> columns) {
        return columns.stream().flatMap(column -> node.origin(column).stream()).toList();
    }
}
