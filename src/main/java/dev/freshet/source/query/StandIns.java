package dev.freshet.source.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.QualifiedNames;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.source.code.Imports;
import dev.freshet.source.code.SourceObject;
import dev.freshet.view.Resolution;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.QueryProbe;
import dev.freshet.view.inspect.QueryResolver;
import dev.freshet.view.inspect.QueryUses;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Resolves one query as its sources would, in a transaction that is rolled back.
 *
 * <p>A mirror may lack columns, or not exist yet, and a source's plain views are never kept here. So each gets an empty stand-in with all of its columns.
 * A stand-in has its table's name in a schema of its own, which comes before the real one on the search path. Where the query names the real schema, that
 * word is replaced, and it is put back in the text that PostgreSQL prints.
 */
final class StandIns {
    /** A query, in the names of the views' database, and what it needs of each source. */
    record Resolved(Resolution resolution, List<Needs> needs) {}

    private record Origin(Offer offer, SourceObject object) {}

    private final Database database;
    private final QueryResolver resolver;
    private final QueryUses uses;
    private final Mirrors mirrors;
    private final Views views;
    private final List<Offer> offers;

    /** By the name that each has in the views' database. */
    private final Map<TableName, Origin> standing = new TreeMap<>();

    /** For each real schema, that of its stand-ins. */
    private final Map<String, String> schemas = new HashMap<>();

    /** By its name alone, why a table of a source cannot be read. */
    private final Map<String, String> refusals = new HashMap<>();

    private final Map<SourceObject, String> failures = new LinkedHashMap<>();
    private final Map<SourceObject.Extension, String> missingExtensions = new LinkedHashMap<>();
    private Map<String, String> extensions = Map.of();

    /** It makes the stand-ins, and all the code that the query could mean. */
    StandIns(
            Database database,
            QueryResolver resolver,
            QueryUses uses,
            Mirrors mirrors,
            Views views,
            List<Offer> offers) {
        this.views = views;
        this.database = database;
        this.resolver = resolver;
        this.uses = uses;
        this.mirrors = mirrors;
        this.offers = offers;
        offers.forEach(this::makeExtensions);
        extensions = SourceQueries.extensions(database);
        offers.forEach(this::chooseStandIns);
        standing.keySet()
                .forEach(name -> schemas.computeIfAbsent(name.schema(), any -> {
                    String schema = "freshet_stand_in_" + schemas.size();
                    database.execute("CREATE SCHEMA " + schema);
                    return schema;
                }));
        offers.forEach(this::createStandInTables);
        offers.forEach(this::createViewsAndCode);
    }

    /**
     * Resolves a query against the stand-ins, and works out what it needs of each source. {@code printed} says that PostgreSQL has printed the
     * query, so that it only needs its plain views written out.
     */
    Resolved resolve(String query, boolean printed, String indexes, QuerySettings real) {
        QuerySettings settings = new QuerySettings(real.timeZone(), withStandIns(real.searchPath()), real.others());
        QualifiedNames edited = QualifiedNames.moved(query, this::standInSchema);
        Resolution resolution;
        try {
            resolution = printed ? resolver.expand(edited.text(), settings) : resolver.resolve(edited.text(), settings);
        } catch (QueryFault fault) {
            throw withLikelyCause(fault.before(edited), fault);
        }
        QueryUses.Uses used = uses.of(resolution.text(), settings);
        String text = withRealNames(resolution.text());
        Set<TableName> plainViews = resolution.definitions().stream()
                .map(definition -> withRealNames(definition.name()))
                .collect(Collectors.toSet());
        List<Needs> needs = offers.stream()
                .map(offer -> needsOf(offer, text, indexes, used, plainViews))
                .filter(each -> !each.isEmpty())
                .toList();
        if (!needs.isEmpty()) {
            used.refuseUnknownTables();
        }
        return new Resolved(
                new Resolution(
                        text,
                        withRealNames(resolution.unexpanded()),
                        Stream.concat(
                                        resolution.definitions().stream()
                                                .filter(definition -> withRealNames(definition.name())
                                                        .equals(definition.name())),
                                        needs.stream().flatMap(each -> each.definitionDigests().stream()))
                                .toList(),
                        Set.copyOf(standing.keySet())),
                needs);
    }

    private Needs needsOf(Offer offer, String text, String indexes, QueryUses.Uses used, Set<TableName> plainViews) {
        Map<TableName, List<String>> columns = new TreeMap<>();
        Set<SourceObject.Extension> needed = new HashSet<>();
        Map<SourceObject, List<TypedColumn>> viewColumns = new HashMap<>();
        for (TableName standIn : used.tables().toList()) {
            Origin origin = standing.get(withRealNames(standIn));
            if (origin != null && origin.offer() == offer && origin.object().kind() == SourceObject.Kind.VIEW) {
                viewColumns.put(origin.object(), database.columns(standIn.sql()));
            } else if (origin != null && origin.offer() == offer) {
                List<String> names = used.needsEveryColumn(standIn)
                        ? List.of(QueryUses.WHOLE_ROW)
                        : requireNonNull(used.columns().get(standIn));
                columns.put(withRealNames(standIn), names);
                needed.addAll(offer.description
                        .get()
                        .extensionsOf(
                                origin.object(),
                                column -> names.contains(column) || names.contains(QueryUses.WHOLE_ROW)));
            }
        }
        Set<TableName> readByFunctions = used.throughFunctions().keySet().stream()
                .map(this::withRealNames)
                .collect(Collectors.toSet());
        // A query that reads only other tables may call a function of this database, which the source happens to have
        // too.
        boolean ofSource = !columns.isEmpty()
                || used.tables().findAny().isEmpty()
                || used.tables().anyMatch(table -> isViewOf(table, offer));
        List<SourceObject> reached = ofSource
                ? offer.objectsReachedBy(
                        QualifiedNames.in(text), SourceObject.words(indexes), readByFunctions, extensions)
                : List.of();
        for (SourceObject object : reached) {
            Optional.ofNullable(object.extension()).ifPresent(needed::add);
            if (failures.containsKey(object)) {
                throw QueryFault.invalid(describeFailure(object), object.name().table());
            }
        }
        Set<TableName> definitions = Stream.concat(
                        reached.stream().filter(SourceObject::isDefinition),
                        plainViews.stream()
                                .flatMap(view -> Stream.ofNullable(standing.get(view)))
                                .filter(origin -> origin.offer() == offer)
                                .map(Origin::object))
                .map(SourceObject::name)
                .collect(Collectors.toSet());
        return new Needs(offer, columns, needed, reached, viewColumns, definitions);
    }

    /** Returns whether a table holds a view that reads, directly or through other views, a mirror of this source. */
    private boolean isViewOf(TableName table, Offer offer) {
        return views.storedIn(table).stream()
                .flatMap(view -> Stream.concat(Stream.of(view), views.upstreamOf(view.revision()).stream()))
                .flatMap(view -> view.revision().inputs().stream())
                .flatMap(input -> mirrors.find(input.table()).stream())
                .anyMatch(mirror -> mirror.sourceId() == offer.source().id());
    }

    /** Creates the extensions that a source's objects belong to, and notes those that cannot be created. */
    private void makeExtensions(Offer offer) {
        Set<SourceObject.Extension> wanted = new LinkedHashSet<>();
        for (SourceObject object : offer.objects) {
            Optional.ofNullable(object.extension())
                    .filter(any -> !object.takesOwnType())
                    .ifPresent(wanted::add);
            wanted.addAll(offer.description.get().extensionsOf(object, column -> true));
        }
        wanted.forEach(extension -> database.refusalOf(
                        () -> MadeObjects.makeExtension(database, extension.name(), extension.schema()))
                .ifPresent(cause -> missingExtensions.put(extension, cause)));
    }

    /** Decides which of a source's tables and views get a stand-in, and notes why the others do not. One that this database has of its own keeps its name. */
    private void chooseStandIns(Offer offer) {
        Imports imports = new Imports(database, offer.source().id());
        for (SourceObject object : offer.objects.stream()
                .filter(each -> each.kind().isRelation() && each.extension() == null)
                .toList()) {
            TableName name = offer.localName(object, extensions);
            boolean mirrored = mirrors.find(name)
                    .filter(mirror -> mirror.sourceId() == offer.source().id())
                    .isPresent();
            if (!mirrored
                    && (name.isInReservedSchema()
                            || imports.findHere(List.of(name.table())).stream()
                                    .anyMatch(own -> own.kind().isRelation()
                                            && own.name().equals(name)
                                            && !imports.isOurs(own)))) {
                continue;
            }
            Optional<String> refusal =
                    mirrored && object.kind() == SourceObject.Kind.TABLE ? Optional.empty() : refusal(offer, object);
            Origin rival = refusal.isEmpty() ? standing.put(name, new Origin(offer, object)) : null;
            if (rival != null) {
                standing.remove(name);
                refusals.put(
                        name.table(),
                        "The sources %s and %s both have %s. Give the schema another name in one of them, with schemas"
                                .formatted(
                                        rival.offer().source().name(),
                                        offer.source().name(),
                                        name));
            } else {
                refusals.merge(
                        name.table(),
                        refusal.orElse(otherSchemaAdvice(object, name)),
                        (first, next) -> refusal.isPresent() ? next : first);
            }
        }
    }

    /** Says why a view cannot read this relation of the source, if it cannot. */
    private static Optional<String> refusal(Offer offer, SourceObject object) {
        return switch (object.kind()) {
            case TABLE ->
                offer.description
                        .get()
                        .refusal(object)
                        .or(() -> Optional.of(object.name() + " has not arrived yet. The source "
                                        + offer.source().name() + " mirrors it when it next reads its catalog")
                                .filter(any -> !offer.source().mirrorsOnDemand()));
            case PARTITION ->
                Optional.of(
                        object.name() + " is a partition, whose rows are in the mirror of its table. Read that table");
            case FOREIGN_TABLE ->
                Optional.of(DoubtCode.FOREIGN_TABLE.of(object.name()).sentence());
            case MATERIALIZED_VIEW ->
                Optional.of(
                        "%s is a materialized view on the source, whose refreshes PostgreSQL cannot publish. Adopt it first: CALL freshet.adopt(%s, '{\"source\": \"%s\"}')"
                                .formatted(
                                        object.name(),
                                        Sql.literal(object.name().asOption()),
                                        offer.source().name()));
            default -> object.hiddenRows();
        };
    }

    private static String otherSchemaAdvice(SourceObject object, TableName name) {
        return "The source has it as %s, in another schema than the query looks in. Write %s, or put that schema in the view's searchPath"
                .formatted(object.name(), name);
    }

    private void createStandInTables(Offer offer) {
        List<SourceObject> typed = offer.objects.stream()
                .filter(object -> object.kind() == SourceObject.Kind.TYPE
                        || (object.kind() == SourceObject.Kind.TABLE && hasStandIn(offer, object)))
                .toList();
        offer.description.get().makeTypes(typed).forEach((table, columns) -> {
            TableName name = offer.localName(table, extensions);
            String standIn = standInSchema(name) + "." + Sql.name(name.table());
            database.execute("CREATE TABLE %s (%s)".formatted(standIn, Sql.list(columns, TypedColumn::definition)));
            // A query that groups by the key may show any other column.
            List<String> key = offer.description.get().keyOf(table);
            if (!key.isEmpty()) {
                database.execute("ALTER TABLE %s ADD PRIMARY KEY (%s)".formatted(standIn, Sql.names(key)));
            }
        });
    }

    /** Creates stand-ins for a source's plain views, and its code with their names, and notes what cannot be created. */
    private void createViewsAndCode(Offer offer) {
        Imports imports = new Imports(database, offer.source().id());
        Map<SourceObject, SourceObject> local = new LinkedHashMap<>();
        offer.objects.stream()
                .filter(object ->
                        object.isDefinition() && (object.kind() != SourceObject.Kind.VIEW || hasStandIn(offer, object)))
                .forEach(object -> local.put(object, offer.localized(object, extensions)));
        failures.putAll(imports.makeAll(local, (original, object) -> {
            SourceObject moved = object.withSchemasMoved(this::standInSchema, this::withStandIns);
            if (object.kind() == SourceObject.Kind.VIEW) {
                Imports.requireOneStatement(moved);
                database.execute("CREATE VIEW " + moved.name().sql() + " AS " + moved.definition());
            } else {
                imports.tryOut(original, object, moved);
            }
        }));
    }

    /**
     * Returns a query's error with a better message, where a stand-in that is missing explains it. An object that could not be made is the
     * likeliest cause of an error that names it, or of any other if it is an extension.
     */
    private QueryFault withLikelyCause(QueryFault fault, QueryFault thrown) {
        String message = SqlErrors.message(requireNonNullElse(thrown.getCause(), thrown));
        Set<String> words = SourceObject.words(Sql.literal(message));
        Optional<String> missing = QueryProbe.missingTable(message);
        Optional<String> failed = failures.keySet().stream()
                .filter(object -> missing.map(object.name().table()::equals)
                        .orElse(words.contains(object.name().table())))
                .findFirst()
                .map(object -> describeFailure(object));
        if (failed.isEmpty() && missing.isPresent()) {
            return missing.map(refusals::get).map(fault::saying).orElse(fault);
        }
        return fault.saying(failed.orElse(fault.getMessage()).replaceFirst("\\.\\z", "")
                + missingExtensions.entrySet().stream()
                        .map(each -> ". " + SourceQueries.extensionAdvice(each.getKey(), each.getValue()))
                        .collect(joining()));
    }

    private String describeFailure(SourceObject object) {
        String cause = requireNonNull(failures.get(object));
        return describeFailure(
                object, QueryProbe.missingTable(cause).map(refusals::get).orElse(cause));
    }

    static String describeFailure(SourceObject object, String cause) {
        return "The query needs %s from its source, which cannot be made here: %s"
                .formatted(object.describe(), cause.replaceFirst("\\.\\z", ""));
    }

    private boolean hasStandIn(Offer offer, SourceObject object) {
        return new Origin(offer, object).equals(standing.get(offer.localName(object, extensions)));
    }

    /** Returns a search path with each schema's stand-ins before it. */
    private String withStandIns(String path) {
        return Sql.names(NewSession.schemasIn(path)
                .flatMap(schema -> Stream.concat(Stream.ofNullable(schemas.get(schema)), Stream.of(schema)))
                .toList());
    }

    /** Returns the schema of the stand-in for this name, or null if it has none. */
    private @Nullable String standInSchema(TableName name) {
        return standing.containsKey(name) ? schemas.get(name.schema()) : null;
    }

    private String withRealNames(String text) {
        return QualifiedNames.moved(text, name -> withRealNames(name).schema()).text();
    }

    private TableName withRealNames(TableName name) {
        return schemas.entrySet().stream()
                .filter(schema -> schema.getValue().equals(name.schema()))
                .findFirst()
                .map(schema -> new TableName(schema.getKey(), name.table()))
                .orElse(name);
    }
}
