package dev.freshet.source.catalog;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.format.TableRules;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.runtime.Deadline;
import dev.freshet.source.code.SourceObject;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWaits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;

/** Asks a source what it has under the names that stand in a query, whether or not that is mirrored. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
public final class SourceLookup {
    private final Source source;
    private final SourceDatabase remote;
    private final CatalogFollower follower;
    private final PostgresStream stream;
    private final SourceWaits waits;
    private final Database database;

    public Source source() {
        return source;
    }

    public TableRules rules() {
        return stream.rules();
    }

    /** Has the catalog read again and again until the source's mirrors meet a condition. Returns false if that takes too long. */
    public boolean awaitMirrors(BooleanSupplier condition, Duration patience) {
        for (Deadline end = Deadline.in(patience); waits.until(waits.requestCatalogRead(), end); ) {
            if (condition.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }

    /** Runs a statement on the source, and returns its one value. */
    public String select(String statement) {
        return remote.selectText(statement);
    }

    /** Reads what the source's catalog says of the tables and the types among these objects. */
    public Description describe(List<SourceObject> objects) {
        Function<SourceObject.Kind, List<Long>> oids = kind -> objects.stream()
                .filter(object -> object.kind() == kind)
                .map(SourceObject::oid)
                .toList();
        SourceCatalog catalog = remote.withSession(session -> SourceCatalog.read(
                session,
                source.changeOrigin().publication(),
                oids.apply(SourceObject.Kind.TABLE),
                oids.apply(SourceObject.Kind.TYPE)));
        boolean publishes = stream.managesPublication(true);
        return new Description(
                catalog, follower.modelOfAll(catalog, MirrorTypes.withoutSourceTypes(catalog, true)), publishes);
    }

    /** Some of the source's tables and types, at one moment. */
    public final class Description {
        private final SourceCatalog catalog;
        private final MirrorModel model;
        private final boolean publishes;

        private Description(SourceCatalog catalog, MirrorModel model, boolean publishes) {
            this.catalog = catalog;
            this.model = model;
            this.publishes = publishes;
        }

        /** Returns the settings of a new session on the source, in this database's names. */
        public QuerySettings settings() {
            return model.meaning().settings();
        }

        /** Says why the table cannot be mirrored, if it cannot. The catalog leaves out only a table that is unlogged. */
        public Optional<String> refusal(SourceObject table) {
            return findTableByOid(table)
                    .map(found -> model.refusal(found, publishes))
                    .orElse(Optional.of(DoubtCode.UNLOGGED
                            .of(table.name(), table.name().sql())
                            .sentence()));
        }

        /** Returns the extensions that the types of some of a table's columns belong to. */
        public Set<SourceObject.Extension> extensionsOf(SourceObject table, Predicate<String> columns) {
            List<SourceCatalog.Column> asked =
                    source.options().types() == SourceOptions.Types.PLAIN ? List.of() : columnsOf(table);
            return catalog.types().stream()
                    .filter(type -> type.extension() != null
                            && asked.stream()
                                    .anyMatch(column -> columns.test(column.name())
                                            && model.types().isOrContains(column.type(), type::equals)))
                    .map(type -> new SourceObject.Extension(requireNonNull(type.extension()), type.schema()))
                    .collect(Collectors.toSet());
        }

        /** Creates here the types among these objects and those of the tables' columns, and returns the columns that each table's mirror could have. */
        public Map<SourceObject, List<TypedColumn>> makeTypes(List<SourceObject> objects) {
            List<SourceObject> tables = objects.stream()
                    .filter(object -> findTableByOid(object).isPresent())
                    .toList();
            TypeImporter local = new TypeImporter(database, source, catalog, false);
            MirrorTypes kept = local.importForColumns(
                    tables.stream().flatMap(table -> columnsOf(table).stream()).toList(), catalog.collations());
            objects.stream()
                    .filter(object -> kept.types().containsKey(object.oid()))
                    .forEach(type -> local.importType(type.oid()));
            return tables.stream()
                    .collect(Collectors.toMap(
                            table -> table,
                            table -> columnsOf(table).stream()
                                    .map(column -> kept.toMirrorColumn(column).typed())
                                    .toList()));
        }

        public List<String> keyOf(SourceObject table) {
            return findTableByOid(table)
                    .map(found -> model.toCatalogTable(found).definition().key())
                    .orElse(List.of());
        }

        private List<SourceCatalog.Column> columnsOf(SourceObject table) {
            return findTableByOid(table).map(model::columns).orElse(List.of());
        }

        private Optional<SourceCatalog.Table> findTableByOid(SourceObject table) {
            return catalog.tables().stream()
                    .filter(each -> each.oid() == table.oid())
                    .findFirst();
        }
    }
}
