package dev.freshet.mirror;

import static java.util.Objects.requireNonNull;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.TableChange;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.postgres.ColumnType;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Lexer;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Makes mirrors what the source's catalog says of their tables, under the source's lock. The rows are left to a load. */
public final class FitCatalog {
    private final Database database;
    private final SourceMirrors mirrors;
    private final TableDdl tables;
    private final ColumnDdl columns;
    private final PartitionDdl partitions;
    private final DependentViews views;

    FitCatalog(
            Database database,
            SourceMirrors mirrors,
            TableDdl tables,
            ColumnDdl columns,
            PartitionDdl partitions,
            DependentViews views) {
        this.views = views;
        this.database = database;
        this.mirrors = mirrors;
        this.tables = tables;
        this.columns = columns;
        this.partitions = partitions;
    }

    /** A mirror, and why its rows must be loaded, if they must. {@code widened} says that it has got a column which must be filled in. */
    public record Fitted(Mirror mirror, @Nullable String load, boolean widened) {}

    public void drop(Mirror mirror) {
        tables.drop(mirror);
    }

    /** Two tables may swap names, so each steps aside before any takes its new one. */
    public void rename(Map<Mirror, TableName> names) {
        Function<Mirror, TableName> aside = mirror -> new TableName(
                mirror.name().schema(), "freshet$aside_" + mirror.log().id());
        Set<TableName> wanted = Set.copyOf(names.values());
        UnaryOperator<Mirror> stepAside = mirror -> {
            tables.rename(mirror, aside.apply(mirror));
            return mirror.named(aside.apply(mirror));
        };
        Map<Mirror, TableName> from = new LinkedHashMap<>();
        names.forEach((mirror, to) -> from.put(wanted.contains(mirror.name()) ? stepAside.apply(mirror) : mirror, to));
        from.forEach(tables::rename);
    }

    /** {@code loading} says that the table is to be loaded anyway, so that it may as well take the source's types. */
    public Fitted fit(CatalogTable table, LoadCauses causes, boolean loading) {
        Mirror mirror = mirrors.find(table.name()).orElse(null);
        if (mirror == null) {
            return new Fitted(create(table), "The table is new", false);
        }
        if (!keepsItsOrder(mirror, table)) {
            tables.drop(mirror);
            return new Fitted(create(table), "The table's columns are in another order than the mirror's", false);
        }
        String load = causes.of(mirror, table).orElse(null);
        TableOrigin known = mirror.catalogued();
        Mirror before = mirror;
        boolean widened =
                table.definition().columns().stream().anyMatch(column -> LoadCauses.isFilledIn(column, before));
        boolean keepsTypes = load == null && !loading && (known == null || known.keepsTypes());
        String doubt = causes.ofDropped(mirror, table).orElse(null);
        for (Partition gone : table.goneFrom(mirror)) {
            // Where the bounds do not tell which rows went, the load does.
            boolean told = gone.bounds().isExplicit();
            partitions.removeRows(
                    mirror, new TableChange.RemoveRows(mirror.name(), gone.name(), null, true, true), !told, doubt);
            mirror = mirrors.find(table.name()).orElseThrow();
        }
        TableDefinition wanted = computable(keepsTypes ? withTypesOf(mirror, table.definition()) : table.definition());
        mirror = fitKey(fitColumns(mirror, awaitingValues(wanted, mirror)), wanted.key());
        mirror = partitions.restate(mirror, wanted.partitioning(), table.partitions());
        views.partitionsAttached(
                mirror.name(),
                table.origin().members().stream().map(TableOrigin.Member::oid).collect(Collectors.toSet()));
        Long writes =
                known != null && known.writes() == null ? null : table.origin().writes();
        return new Fitted(
                mirrors.save(mirror.described(true).from(table.origin().with(keepsTypes, writes))), load, widened);
    }

    /** For an empty mirror that is about to be filled: an index is built faster than it is kept up. A mirror that is in use keeps it. */
    public void putOffRowIndex(Mirror mirror) {
        try {
            database.attempt(() -> {
                tables.lock(mirror);
                tables.dropRowIndex(mirror);
                return true;
            });
        } catch (MirrorInUse inUse) {
            LoggerFactory.getLogger(FitCatalog.class).debug("{} is loaded with its index", mirror.name());
        }
    }

    /** Not under the source's lock, since it may take long. */
    public void restoreRowIndex(Mirror mirror) {
        tables.restoreRowIndex(mirror);
    }

    /** The labels or the fields of a type have changed under the columns that have it. */
    public void typeChanged(Mirror mirror, Collection<String> names) {
        names.forEach(name -> columns.reinterpret(mirror, name));
    }

    private Mirror create(CatalogTable table) {
        return mirrors.save(partitions
                .createTable(table.name(), computable(table.definition()), table.partitions(), true)
                .from(table.origin()));
    }

    /** A column can only be added last, and {@code SELECT *} shows the order. */
    private static boolean keepsItsOrder(Mirror mirror, CatalogTable table) {
        List<Integer> places = table.definition().columns().stream()
                .map(column -> CatalogTable.mirrored(column, mirror)
                        .map(mirror.definition().columns()::indexOf)
                        .orElse(Integer.MAX_VALUE))
                .toList();
        return places.equals(places.stream().sorted().toList()) && places.get(0) < Integer.MAX_VALUE;
    }

    private static TableDefinition withTypesOf(Mirror mirror, TableDefinition wanted) {
        return wanted.withColumns(wanted.columns().stream()
                .map(column -> {
                    ColumnDefinition own = CatalogTable.mirrored(column, mirror).orElseThrow();
                    boolean alike = column.kept() == null
                            && own.typed().type().isString()
                                    == column.typed().type().isString();
                    return own.from(requireNonNull(column.origin()).keptAs(null))
                            .mismatched(alike ? column.mismatch() : ofOtherType(own, column));
                })
                .toList());
    }

    private static Doubt ofOtherType(ColumnDefinition own, ColumnDefinition wanted) {
        String cure = "Load the table to give it the source's";
        ColumnType type = wanted.typed().type();
        return type.enumerated() || (type.isString() && type.deterministic())
                ? DoubtCode.SORTS_OTHERWISE.of(cure)
                : DoubtCode.TYPE_MISSING.of(type.name(), own.type(), cure);
    }

    /** Only the views that use a column wait while it is filled in. */
    private static TableDefinition awaitingValues(TableDefinition wanted, Mirror mirror) {
        Doubt loading = DoubtCode.COLUMN_LOADING.of();
        return wanted.withColumns(wanted.columns().stream()
                .map(column -> LoadCauses.isFilledIn(column, mirror)
                                || CatalogTable.mirrored(column, mirror)
                                        .filter(own -> loading.equals(own.doubt()))
                                        .isPresent()
                        ? column.doubted(loading)
                        : column)
                .toList());
    }

    private Mirror fitColumns(Mirror mirror, TableDefinition wanted) {
        Map<ColumnDefinition, ColumnDefinition> own = new LinkedHashMap<>();
        wanted.columns()
                .forEach(column -> CatalogTable.mirrored(column, mirror).ifPresent(found -> own.put(found, column)));
        Mirror fitted = mirror;
        for (ColumnDefinition column : mirror.definition().columns()) {
            ColumnDefinition becomes = own.get(column);
            fitted = becomes == null
                    ? columns.drop(fitted, column.name())
                    : becomes.name().equals(column.name())
                            ? fitted
                            : columns.rename(fitted, column.name(), aside(becomes));
        }
        for (ColumnDefinition column : wanted.columns()) {
            if (fitted.definition().column(aside(column)).isPresent()) {
                fitted = columns.rename(fitted, aside(column), column.name());
            }
            fitted = fitted.definition().column(column.name()).isEmpty()
                    ? columns.add(fitted, column)
                    : columns.restate(fitted, column);
        }
        return fitted;
    }

    private static String aside(ColumnDefinition column) {
        return "freshet$aside_" + requireNonNull(column.origin()).number();
    }

    /** The rows that the mirror has may not be unique by the new key. */
    private Mirror fitKey(Mirror mirror, List<String> key) {
        try {
            return database.attempt(() -> tables.changeKey(mirror, key));
        } catch (RuntimeException error) {
            if (!SqlErrors.isPermanent(error)) {
                throw error;
            }
            tables.empty(mirror, "The table's key changed");
            return tables.changeKey(mirror, key);
        }
    }

    /**
     * A generated column's expression is the source's text. It runs here only if it is one expression that PostgreSQL takes for a
     * generated column of the mirror: immutable, and with no subquery. Any other such column is fetched.
     */
    private TableDefinition computable(TableDefinition definition) {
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

    private boolean isComputable(ColumnDefinition column, String others) {
        String expression = requireNonNull(column.generated());
        try {
            return Lexer.isEnclosable(expression)
                    && database.tentatively(() -> database.execute(Sql.of(
                                            "CREATE TEMP TABLE generated (${others}, ${column} GENERATED ALWAYS AS (${expression}) STORED)")
                                    .with("others", others)
                                    .with("column", column.typed().definition())
                                    .with("expression", expression)
                                    .text()))
                            >= 0;
        } catch (RuntimeException error) {
            if (error instanceof FreshetException || SqlErrors.isPermanent(error)) {
                return false;
            }
            throw error;
        }
    }
}
