package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.format.TableRules;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.source.code.SourceObject;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Asks a source what it has under the names that stand in a query, whether or not that is mirrored. */
public final class SourceLookup {
    private final Source source;
    private final SourceDatabase remote;
    private final CatalogFollower follower;
    private final ReadTables read;
    private final Database database;

    SourceLookup(Source source, SourceDatabase remote, CatalogFollower follower, ReadTables read, Database database) {
        this.source = source;
        this.remote = remote;
        this.follower = follower;
        this.read = read;
        this.database = database;
    }

    public Source source() {
        return source;
    }

    public TableRules rules() {
        return read.rules();
    }

    /** The one value of a statement on the source. */
    public String select(String statement) {
        return remote.text(statement);
    }

    /** What the source's catalog says of the tables and the types among these objects. */
    public Description describe(List<SourceObject> objects) {
        Function<SourceObject.Kind, List<Long>> oids = kind -> objects.stream()
                .filter(object -> object.kind() == kind)
                .map(SourceObject::oid)
                .toList();
        SourceCatalog catalog = remote.with(session -> SourceCatalog.read(
                session,
                source.publication(),
                oids.apply(SourceObject.Kind.TABLE),
                oids.apply(SourceObject.Kind.TYPE)));
        boolean publishes = source.readsSlot()
                && remote.with(session -> {
                    Publication publication = new Publication(requireNonNull(source.publication()), source.slot());
                    return publication.isOurs(session) || publication.oid(session) == 0;
                });
        return new Description(catalog, follower.modelOfAll(catalog, KeptTypes.none(catalog, true)), publishes);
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

        /** Those of a new session on the source, in this database's names. */
        public QuerySettings settings() {
            return model.meaning().settings();
        }

        /** Why the table cannot be mirrored. The catalog leaves out only a table that is unlogged. */
        public Optional<String> refusal(SourceObject table) {
            return find(table)
                    .map(found -> model.refusal(found, publishes))
                    .orElse(Optional.of(DoubtCode.UNLOGGED
                            .of(table.name(), table.name().sql())
                            .sentence()));
        }

        /** Those that the types of some of a table's columns belong to. */
        public Set<SourceObject.Extension> extensionsOf(SourceObject table, Predicate<String> columns) {
            List<SourceCatalog.Column> asked =
                    source.options().types() == SourceOptions.Types.PLAIN ? List.of() : columnsOf(table);
            return catalog.types().stream()
                    .filter(type -> type.extension() != null
                            && asked.stream()
                                    .anyMatch(column -> columns.test(column.name())
                                            && model.types().reaches(column.type(), type::equals)))
                    .map(type -> new SourceObject.Extension(requireNonNull(type.extension()), type.schema()))
                    .collect(Collectors.toSet());
        }

        /** In a transaction: makes these types and those of these tables' columns, and gives the columns that each table's mirror could have. */
        public Map<SourceObject, List<TypedColumn>> makeTypes(List<SourceObject> objects) {
            List<SourceObject> tables =
                    objects.stream().filter(object -> find(object).isPresent()).toList();
            LocalTypes local = new LocalTypes(database, source, catalog, false);
            KeptTypes kept = local.make(
                    tables.stream().flatMap(table -> columnsOf(table).stream()).toList(), catalog.collations());
            objects.stream()
                    .filter(object -> kept.types().containsKey(object.oid()))
                    .forEach(type -> local.make(type.oid()));
            return tables.stream()
                    .collect(Collectors.toMap(
                            table -> table,
                            table -> columnsOf(table).stream()
                                    .map(column -> kept.column(column).typed())
                                    .toList()));
        }

        public List<String> keyOf(SourceObject table) {
            return find(table)
                    .map(found -> model.table(found).definition().key())
                    .orElse(List.of());
        }

        private List<SourceCatalog.Column> columnsOf(SourceObject table) {
            return find(table).map(model::columns).orElse(List.of());
        }

        private Optional<SourceCatalog.Table> find(SourceObject table) {
            return catalog.tables().stream()
                    .filter(each -> each.oid() == table.oid())
                    .findFirst();
        }
    }
}
