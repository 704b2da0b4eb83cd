package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.InPlace;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import lombok.Getter;
import lombok.RequiredArgsConstructor;

/** Makes nodes fit to be looked up: through an index on the table that they come from, or else on a stored copy. A table in place gets no index, so its lookups go to {@link TableCopies}. */
@RequiredArgsConstructor
public final class Lookups {
    /** So many short values fit one entry of a b-tree. */
    public static final int ORDERED_COLUMNS = 4;

    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final String tablePrefix;

    @Getter
    private final Set<Index> indexes = new LinkedHashSet<>();

    private final Map<Node, Node> copies = new HashMap<>();
    private final TableCopies tableCopies;

    @Getter
    private final Set<TableName> withSmallGroups = new HashSet<>();

    private int tables;

    public HiddenTable.Slot slot() {
        Column id = allocator.next();
        types.put(id, ColumnType.of("bigint"));
        return new HiddenTable.Slot(TableName.data(tablePrefix + ++tables), id, types);
    }

    public Node keyed(Node node) {
        if (!node.key().isEmpty()) {
            return node;
        }
        node.scans()
                .filter(leaf -> leaf.key().isEmpty())
                .map(ChangeLogScan::scan)
                .filter(scan -> !tableCopies.has(scan))
                .forEach(tableCopies::storedAnyway);
        return copy(node);
    }

    /** For matches by {@code =} on all of these columns. */
    public Node byEquality(Node node, List<Column> columns) {
        Node indexed = columns.stream().allMatch(column -> node.origin(column).isPresent()) ? node : copy(node);
        origins(indexed, columns).stream()
                .collect(Collectors.groupingBy(Node.Origin::holder, LinkedHashMap::new, Collectors.toList()))
                .forEach((holder, origins) -> {
                    List<TypedColumn> stored =
                            origins.stream().map(Node.Origin::column).distinct().toList();
                    Optional<InPlace> inPlace = origins.get(0).inPlace();
                    if (inPlace.isPresent()) {
                        lookUp(origins.get(0), TableLookup.byEquality(inPlace.get(), stored));
                    } else if (!(holder instanceof ChangeLogScan leaf && leaf.isServedByKey(stored))) {
                        indexes.addAll(Index.forEquality(origins.get(0).table(), stored));
                    }
                });
        return indexed;
    }

    /** The node if one table holds all of these columns, or else a copy. */
    public Node together(Node node, Collection<Column> columns) {
        List<Node.Origin> found = origins(node, columns);
        return found.size() == columns.size()
                        && found.stream().map(Node.Origin::holder).distinct().count() <= 1
                ? node
                : copy(node);
    }

    /** For finding all the rows of a group, in which NULL is a value. */
    public Node byGroup(Node node, List<Column> keys) {
        Node indexed = together(node, keys);
        if (!keys.isEmpty() && !isInPlace(indexed, keys.get(0), new GroupSearch(indexed, keys, List.of(), types))) {
            group(indexed, keys)
                    .index(indexed.origin(keys.get(0)).orElseThrow().table())
                    .ifPresent(indexes::add);
        }
        return indexed;
    }

    /**
     * For reading whole groups of a mirror or a view, if they are small. An index on each group's order would slow every
     * write of the table down, and for one short key the index of a join serves. Empty if the groups may be large.
     */
    public Optional<GroupSearch> inSmallGroups(Node node, List<Column> keys) {
        return origins(node, keys).stream()
                .filter(origin -> origin.holder() instanceof ChangeLogScan leaf
                        && origin.column().type().isHashable()
                        && leaf.scan().table().narrow().contains(origin.column().name()))
                .findFirst()
                .map(origin -> {
                    withSmallGroups.add(origin.table());
                    return keys.size() == 1 && origin.column().type().isAlwaysShort()
                            ? GroupSearch.byPlainIndex(byEquality(node, keys), keys.get(0), types)
                            : new GroupSearch(byGroup(node, keys), keys, List.of(), types);
                });
    }

    /** The first of the sort keys, as far as an index on these groups can hold them. */
    public List<SortKey> indexable(List<Column> keys, List<SortKey> order) {
        return keys.stream().allMatch(key -> types.of(key).isHashable())
                ? order.stream()
                        .takeWhile(key -> types.of(key.column()).isShort()
                                && !key.direction().contains("USING"))
                        .limit(ORDERED_COLUMNS)
                        .toList()
                : List.of();
    }

    /** For reading a group's first rows in an order, as far as that is {@link #indexable}. With no keys, all rows are one group. */
    public Node inOrder(Node node, List<Column> keys, List<SortKey> wanted) {
        List<SortKey> order = indexable(keys, wanted);
        if (order.isEmpty()) {
            return byGroup(node, keys);
        }
        Node indexed = together(
                node, Node.union(keys, order.stream().map(SortKey::column).toList()));
        boolean either = isReadEitherWay(order);
        if (!isInPlace(indexed, order.get(0).column(), search(indexed, keys, order))
                && !isServedByKey(indexed, keys, order)) {
            index(indexed, keys, order, (key, stored) -> (stored + " " + (either ? "" : key.direction())).strip());
        }
        return indexed;
    }

    /** For the node that {@link #inOrder} has returned. */
    public GroupSearch search(Node indexed, List<Column> keys, List<SortKey> wanted) {
        return new GroupSearch(indexed, keys, indexable(keys, wanted), types);
    }

    /** For reading the {@link Neighbours} of a place in a group, in a node that holds the columns {@link #together}. */
    public void aroundPlaces(Node node, List<Column> keys, List<SortKey> order) {
        if (!isInPlace(node, order.get(0).column(), Neighbours.search(node, keys, order, types))) {
            index(
                    node,
                    keys,
                    order,
                    (key, stored) -> (Neighbours.comparable(key, stored, node) + " " + key.direction()).strip());
        }
    }

    /** Whether the search is in a table in place, which has this column. If so, the lookup is noted. */
    private boolean isInPlace(Node node, Column column, GroupSearch search) {
        search.lookup().ifPresent(lookup -> lookUp(node.origin(column).orElseThrow(), lookup));
        return search.lookup().isPresent();
    }

    private void lookUp(Node.Origin origin, TableLookup lookup) {
        tableCopies.lookUp(((ChangeLogScan) origin.holder()).scan(), lookup);
    }

    /** Whether the primary key's index has this order. */
    static boolean isServedByKey(Node node, List<Column> keys, List<SortKey> order) {
        return keys.isEmpty()
                && isReadEitherWay(order)
                && node.origin(order.get(0).column())
                        .filter(first -> first.holder() instanceof ChangeLogScan leaf
                                && leaf.isServedByKey(List.of(first.column())))
                        .isPresent();
    }

    private static boolean isReadEitherWay(List<SortKey> order) {
        return order.size() == 1 && order.get(0).isUsual();
    }

    /** Indexes each group of a node that holds the columns {@link #together}. {@code entry} gets each sort key with its stored column. */
    private void index(Node node, List<Column> keys, List<SortKey> order, BiFunction<SortKey, String, String> entry) {
        Index ordered = group(node, keys)
                .index(
                        node.origin(order.get(0).column()).orElseThrow().table(),
                        order.stream()
                                .map(key -> entry.apply(
                                        key,
                                        node.origin(key.column())
                                                .orElseThrow()
                                                .column()
                                                .sql()))
                                .toList());
        indexes.addAll(LongNumbers.in(node, keys, order).indexes(ordered, group(node, keys)));
    }

    private static RowMatch group(Node node, List<Column> keys) {
        return new RowMatch(
                origins(node, keys).stream().map(Node.Origin::column).toList());
    }

    public Node copy(Node node) {
        return copies.computeIfAbsent(node, original -> new StoredCopy(slot(), original));
    }

    private static List<Node.Origin> origins(Node node, Collection<Column> columns) {
        return columns.stream().flatMap(column -> node.origin(column).stream()).toList();
    }
}
