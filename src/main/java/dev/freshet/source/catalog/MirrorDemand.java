package dev.freshet.source.catalog;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.ColumnOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.view.inspect.QueryUses;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a source's tables and columns are to be mirrored, within what its configuration allows.
 *
 * @param wanted by their mirrors' names, the columns that views use. Null where every table is mirrored whole.
 */
record MirrorDemand(@Nullable Map<TableName, Set<String>> wanted, CatalogChange.Index mirrors) {
    static final MirrorDemand EVERYTHING = new MirrorDemand(null, new CatalogChange.Index(List.of()));

    /** Returns whether a table's mirror follows what views use. One that was made whole, as by an earlier release, stays whole. */
    boolean isOnDemand(SourceCatalog.Table table, TableName name) {
        return wanted != null
                && mirrors.find(table.oid(), name).map(Mirror::isOnDemand).orElse(true);
    }

    /** Returns whether the table is to be mirrored, because a view uses it or because every table is. */
    boolean wants(SourceCatalog.Table table, TableName name) {
        return !isOnDemand(table, name) || requireNonNull(wanted).containsKey(name);
    }

    /**
     * Chooses, in order, the columns that the table's mirror is to have. The columns that the table's mirror is to have. A further one goes
     * last, since making the mirror again would hold its views. Only a view of the whole row needs the source's order.
     *
     * @param shardColumn the one by which its rows are shared out, if they are
     */
    List<SourceCatalog.Column> columns(SourceCatalog.Table table, TableName name, @Nullable String shardColumn) {
        Set<String> used = new HashSet<>(
                isOnDemand(table, name)
                        ? requireNonNull(wanted).getOrDefault(name, Set.of())
                        : Set.of(QueryUses.WHOLE_ROW));
        if (used.contains(QueryUses.WHOLE_ROW)) {
            return table.columns();
        }
        used.addAll(table.key());
        Stream.of(table.partitionBy(), shardColumn).filter(Objects::nonNull).forEach(used::add);
        used.addAll(table.columns().stream()
                .filter(column -> column.generated() != null && used.contains(column.name()))
                .flatMap(column -> Lexer.tokens(requireNonNull(column.generated())).stream())
                .map(Lexer.Token::name)
                .toList());
        List<Integer> present = mirrors.find(table.oid(), name).stream()
                .flatMap(mirror -> mirror.definition().columns().stream())
                .flatMap(column -> Stream.ofNullable(column.origin()))
                .map(ColumnOrigin::number)
                .toList();
        List<SourceCatalog.Column> columns = table.columns().stream()
                .filter(column -> used.contains(column.name()))
                .sorted(Comparator.comparing(column ->
                        present.contains(column.number()) ? present.indexOf(column.number()) : present.size()))
                .toList();
        // A view that only counts the rows of a table with no key uses no column, and a mirror needs one.
        return columns.isEmpty() ? table.columns().stream().limit(1).toList() : columns;
    }

    /** Returns the same demand, which knows of just this one mirror as it is now. */
    MirrorDemand withOnlyMirror(Mirror mirror) {
        return new MirrorDemand(wanted, new CatalogChange.Index(List.of(mirror)));
    }
}
