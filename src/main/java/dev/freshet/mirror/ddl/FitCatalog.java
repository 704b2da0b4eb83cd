package dev.freshet.mirror.ddl;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorInUse;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Makes mirrors what the source's catalog says of their tables, under the source's lock. The rows are left to a load. */
@RequiredArgsConstructor
@Slf4j
public final class FitCatalog {
    private final Database database;
    private final CachedMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final DependentViews views;

    /** A mirror, and why its rows must be loaded, if they must. {@code widened} says that it has got a column which must be filled in. */
    public record Fitted(Mirror mirror, @Nullable String load, boolean widened) {}

    public void drop(Mirror mirror) {
        tables.drop(mirror);
    }

    /** Renames mirrors. Two may swap names, so each steps aside before any takes its new one. */
    public void rename(Map<Mirror, TableName> names) {
        Function<Mirror, TableName> aside = mirror -> new TableName(
                mirror.name().schema(), "freshet$aside_" + mirror.log().id());
        Set<TableName> wanted = Set.copyOf(names.values());
        UnaryOperator<Mirror> stepAside = mirror -> {
            tables.rename(mirror, aside.apply(mirror));
            return mirror.withName(aside.apply(mirror));
        };
        Map<Mirror, TableName> from = new LinkedHashMap<>();
        names.forEach((mirror, to) -> from.put(wanted.contains(mirror.name()) ? stepAside.apply(mirror) : mirror, to));
        from.forEach(tables::rename);
    }

    /**
     * Creates or alters a table's mirror to match the catalog, and says whether its rows must be loaded. With {@code loading}, they are
     * anyway, so it takes the source's types.
     */
    public Fitted fit(CatalogTable table, LoadCauses causes, boolean loading) {
        Mirror mirror = mirrors.find(table.name()).orElse(null);
        if (mirror == null) {
            return new Fitted(create(table), "The table is new", false);
        }
        if (!keepsItsOrder(mirror, table)) {
            tables.drop(mirror);
            return new Fitted(create(table), "The table's columns are in another order than the mirror's", false);
        }
        String load = causes.whyLoadIsNeeded(mirror, table).orElse(null);
        TableOrigin known = mirror.catalogued();
        Mirror before = mirror;
        boolean widened =
                table.definition().columns().stream().anyMatch(column -> LoadCauses.isFilledIn(column, before));
        boolean keepsTypes = load == null && !loading && (known == null || known.keepsTypes());
        String doubt = causes.doubtOfDroppedPartition(mirror, table).orElse(null);
        for (Partition gone : table.partitionsGoneFrom(mirror)) {
            // Where the bounds do not tell which rows went, the load does.
            boolean told = gone.bounds().isExplicit();
            partitions.removeRows(
                    mirror, new TableChange.RemoveRows(mirror.name(), gone.name(), null, true, true), !told, doubt);
            mirror = mirrors.find(table.name()).orElseThrow();
        }
        TableDefinition wanted =
                withComputableExpressions(keepsTypes ? withTypesOf(mirror, table.definition()) : table.definition());
        mirror = fitKey(
                new Reshape(tables, columns)
                        .toColumns(mirror, awaitingValues(wanted, mirror).columns()),
                wanted.key());
        mirror = partitions.setPartitioning(mirror, wanted.partitioning(), table.partitions());
        views.partitionsAttached(
                mirror.name(),
                table.origin().members().stream().map(TableOrigin.Member::oid).collect(Collectors.toSet()));
        Long writes =
                known != null && known.writes() == null ? null : table.origin().writes();
        return new Fitted(
                mirrors.save(
                        mirror.withDescribed(true).withOrigin(table.origin().with(keepsTypes, writes))),
                load,
                widened);
    }

    /** Drops the row index of an empty mirror that is about to be filled, since building it afterwards is faster. A mirror that is in use keeps it. */
    public void dropRowIndexForLoad(Mirror mirror) {
        try {
            database.underSavepoint(() -> {
                tables.lock(mirror);
                tables.dropRowIndex(mirror);
            });
        } catch (MirrorInUse inUse) {
            log.debug("{} is loaded with its index", mirror.name());
        }
    }

    /** Builds a mirror's row index if a load has dropped it. That may take long, so the caller must not hold the source's lock. */
    public void restoreRowIndex(Mirror mirror) {
        tables.restoreRowIndex(mirror);
    }

    /** Raises barriers for the views that use these columns, because the labels or the fields of their types have changed. */
    public void typeChanged(Mirror mirror, Collection<String> names) {
        names.forEach(name -> columns.reinterpret(mirror, name));
    }

    private Mirror create(CatalogTable table) {
        return mirrors.save(partitions
                .createTable(table.name(), withComputableExpressions(table.definition()), table.partitions(), true)
                .withOrigin(table.origin()));
    }

    /** Returns whether the table's columns are in the mirror's order, with any new ones last. Otherwise the mirror must be created again. */
    private static boolean keepsItsOrder(Mirror mirror, CatalogTable table) {
        List<Integer> places = table.definition().columns().stream()
                .map(column ->
                        mirror.columnFor(column).map(mirror.columns()::indexOf).orElse(Integer.MAX_VALUE))
                .toList();
        return places.equals(places.stream().sorted().toList()) && places.get(0) < Integer.MAX_VALUE;
    }

    /** Returns the wanted definition with the types that the mirror has now, and a doubt for each that differs from the source's. */
    private static TableDefinition withTypesOf(Mirror mirror, TableDefinition wanted) {
        return wanted.withColumns(wanted.columns().stream()
                .map(column -> {
                    ColumnDefinition own = mirror.columnFor(column).orElseThrow();
                    boolean alike = column.kept() == null
                            && own.typed().type().isString()
                                    == column.typed().type().isString();
                    return own.from(requireNonNull(column.origin()).keptAs(null))
                            .mismatched(alike ? column.mismatch() : otherTypeDoubt(own, column));
                })
                .toList());
    }

    /** Returns the doubt for a column that has another type in the mirror than on the source. */
    private static Doubt otherTypeDoubt(ColumnDefinition own, ColumnDefinition wanted) {
        String cure = "Load the table to give it the source's";
        ColumnType type = wanted.typed().type();
        return type.enumerated() || (type.isString() && type.deterministic())
                ? DoubtCode.SORTS_OTHERWISE.of(cure)
                : DoubtCode.TYPE_MISSING.of(type.name(), own.type(), cure);
    }

    /** Returns the wanted definition with a doubt on each column that is still to be filled in. Only the views that use such a column wait. */
    private static TableDefinition awaitingValues(TableDefinition wanted, Mirror mirror) {
        Doubt loading = DoubtCode.COLUMN_LOADING.of();
        return wanted.withColumns(wanted.columns().stream()
                .map(column -> LoadCauses.isFilledIn(column, mirror)
                                || mirror.columnFor(column)
                                        .filter(own -> loading.equals(own.doubt()))
                                        .isPresent()
                        ? column.doubted(loading)
                        : column)
                .toList());
    }

    /** Gives a mirror this key. If its rows are not unique by that, it is emptied first. */
    private Mirror fitKey(Mirror mirror, List<String> key) {
        try {
            return database.callUnderSavepoint(() -> tables.changeKey(mirror, key));
        } catch (RuntimeException error) {
            if (!SqlErrors.isPermanent(error)) {
                throw error;
            }
            tables.empty(mirror, "The table's key changed");
            return tables.changeKey(mirror, key);
        }
    }

    /**
     * Returns a definition without the generated columns' expressions that must not run here. A generated column's expression is the source's
     * text. It runs here only if it is one expression that PostgreSQL takes for a generated column of the mirror: immutable, and with no
     * subquery. Any other such column is fetched.
     */
    private TableDefinition withComputableExpressions(TableDefinition definition) {
        String plain = Sql.list(
                definition.columns().stream()
                        .filter(column -> column.generated() == null)
                        .toList(),
                column -> column.typed().definition());
        return definition.withColumns(definition.columns().stream()
                .map(column -> column.generated() == null
                                || (!definition.key().contains(column.name()) && isComputable(column, plain))
                        ? column
                        : column.from(requireNonNull(column.origin()).generatedBy(null)))
                .toList());
    }

    /** Returns whether PostgreSQL accepts a column's expression for a generated column beside these others. */
    private boolean isComputable(ColumnDefinition column, String others) {
        String expression = requireNonNull(column.generated());
        try {
            return Lexer.isEnclosable(expression)
                    && database.callAndRollBack(() -> database.execute(Sql.of(
                                            "CREATE TEMP TABLE generated (${others}, ${column} GENERATED ALWAYS AS (${expression}) STORED)")
                                    .with("others", others)
                                    .with("column", column.typed().definition())
                                    .with("expression", expression)))
                            >= 0;
        } catch (RuntimeException error) {
            if (error instanceof FreshetException || SqlErrors.isPermanent(error)) {
                return false;
            }
            throw error;
        }
    }
}
