package dev.freshet.source.query;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.QuerySettings;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorDoubts;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.Sources;
import dev.freshet.source.catalog.SourceLookup;
import dev.freshet.source.code.Imports;
import dev.freshet.source.code.SourceObject;
import dev.freshet.source.config.Source;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.TableDemands;
import dev.freshet.view.Resolution;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.adopt.MaterializedView;
import dev.freshet.view.inspect.OutsideDefinitions;
import dev.freshet.view.inspect.QueryResolver;
import dev.freshet.view.inspect.QueryUses;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Gets the views' database ready for a query whose names stand for a source's objects. */
@Component
@RequiredArgsConstructor
public final class SourceQueries {
    /**
     * What the sources have made of a query. With neither part, they have nothing to do with it.
     *
     * @param fault why it could not be resolved against them. It counts only if this database cannot resolve it either.
     */
    public record Prepared(
            @Nullable Resolution resolution, @Nullable FreshetException fault) {}

    private final Database database;
    private final Locks locks;
    private final Sources sources;
    private final SourceStates states;
    private final CatalogWatches watches;
    private final Mirrors mirrors;
    private final MirrorDoubts doubts;
    private final Views views;
    private final QueryResolver resolver;
    private final QueryUses uses;
    private final TableDemands demands;

    private final OutsideDefinitions definitions;

    /**
     * Outside any transaction. It returns once the mirrors have the columns that the query needs, which may still be loading.
     *
     * @param printed the text to resolve in place of the options' own, as PostgreSQL has printed it before
     * @param admin whether whoever asks may bring code over
     */
    public Prepared prepare(
            String view, ViewOptions options, @Nullable String printed, boolean admin, Duration patience) {
        String query = requireNonNullElse(printed, options.query());
        String indexes = requireNonNullElse(options.indexes(), "");
        List<Offer> offers = new ArrayList<>();
        List<FreshetException> faults = new ArrayList<>();
        sources.lookups()
                .forEach(lookup -> askSource(lookup, List.of(query, indexes), faults)
                        .filter(this::hasMoreThanIsHere)
                        .ifPresent(offers::add));
        Optional<StandIns.Resolved> resolved = offers.isEmpty()
                ? Optional.empty()
                : locks.retryOnLockTimeout(() -> database.callAndRollBack(() -> {
                    StandIns standIns = new StandIns(database, resolver, uses, mirrors, views, offers);
                    return resolve(
                            settingsToTry(view, options, offers),
                            settings -> standIns.resolve(query, printed != null, indexes, settings),
                            faults);
                }));
        resolved.ifPresent(found -> {
            found.needs().forEach(needs -> refuseCode(needs, admin));
            found.needs().forEach(needs -> bringOver(view, needs, patience));
        });
        return new Prepared(
                resolved.map(StandIns.Resolved::resolution).orElse(null),
                faults.isEmpty() ? null : faults.get(faults.size() - 1));
    }

    /** Once the view is defined. */
    public void release(String view) {
        demands.release(view);
    }

    /** One of a source's, with the names that it and all that it reads have in the views' database. */
    public MaterializedView materializedView(String source, String name) {
        SourceLookup lookup = sources.lookups().stream()
                .filter(each -> each.source().name().equals(source))
                .findFirst()
                .orElseThrow(() -> ErrorCode.NOT_FOUND.error("There is no source " + source + " with a connection."));
        MaterializedView found = MaterializedView.named(name, lookup::select);
        Offer offer = new Offer(
                lookup,
                Stream.concat(Stream.of(found.query(), found.name().sql()), found.indexes().stream())
                        .toList());
        offer.objects.stream()
                .filter(object -> object.name().equals(found.name()))
                .flatMap(object -> object.hiddenRows().stream())
                .findFirst()
                .ifPresent(cause -> {
                    throw ErrorCode.INVALID_QUERY.error(cause + ".");
                });
        Map<String, String> extensions = extensions(database);
        return new MaterializedView(
                lookup.rules().mirror(found.name()),
                offer.localized(found.query(), extensions),
                found.indexes().stream()
                        .map(index -> offer.localized(index, extensions))
                        .toList());
    }

    /** The schema of each that the views' database has. */
    static Map<String, String> extensions(Database database) {
        return database.map(
                "SELECT extname, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace",
                (row, number) -> row.getString(1),
                (row, number) -> row.getString(2));
    }

    static String extensionAdvice(SourceObject.Extension extension, String cause) {
        return "The source has the extension %s, which the service cannot make here (%s). Have a superuser run this in the views' database: %s"
                .formatted(
                        extension.name(), cause, MadeObjects.extensionStatement(extension.name(), extension.schema()));
    }

    /** Asks a source what it has under the names in these texts. One that is known to be failing is not asked, since every definition would wait for it. */
    private Optional<Offer> askSource(SourceLookup lookup, List<String> texts, List<FreshetException> faults) {
        String failure = watches.of(lookup.source()).failure();
        if (failure == null) {
            try {
                return Optional.of(new Offer(lookup, texts));
            } catch (FreshetException error) {
                failure = error.getMessage();
            }
        }
        if (lookup.source().mirrorsOnDemand()) {
            faults.add(ErrorCode.UNAVAILABLE.error("The source %s cannot be asked for the query's tables. %s"
                    .formatted(lookup.source().name(), failure)));
        }
        return Optional.empty();
    }

    /** Returns whether a source has any table, type, code or extension under the query's names that this database lacks, or has only in part. */
    private boolean hasMoreThanIsHere(Offer offer) {
        Map<String, String> extensions = extensions(database);
        return offer.objects.stream().anyMatch(object -> {
            TableName local = offer.localName(object, extensions);
            if (object.extension() != null) {
                return !object.takesOwnType()
                        && !extensions.containsKey(object.extension().name());
            }
            return object.kind() == SourceObject.Kind.TYPE
                    ? !database.exists("SELECT WHERE to_regtype(" + Sql.literal(local.sql()) + ") IS NOT NULL")
                    : mirrors.find(local).map(Mirror::isOnDemand).orElse(true);
        });
    }

    /**
     * Lists the settings under which to resolve a query. A view that exists keeps its settings. A new one has those of the source whose names
     * the query turns out to use.
     */
    private List<QuerySettings> settingsToTry(String view, ViewOptions options, List<Offer> offers) {
        return views.find(view)
                .map(known -> Stream.of(known.revision().querySettings()))
                .orElseGet(() ->
                        offers.stream().map(offer -> offer.description.get().settings()))
                .map(settings -> new QuerySettings(
                        options.over(settings).timeZone(),
                        options.over(settings).searchPath(),
                        settings.others()))
                .distinct()
                .toList();
    }

    /** Resolves a query under each of the settings, and refuses it if they disagree. The result is empty if it needs nothing that this database lacks. */
    private Optional<StandIns.Resolved> resolve(
            List<QuerySettings> settings,
            Function<QuerySettings, StandIns.Resolved> resolving,
            List<FreshetException> faults) {
        List<StandIns.Resolved> found = new ArrayList<>();
        for (QuerySettings each : settings) {
            try {
                found.add(resolving.apply(each));
            } catch (QueryFault fault) {
                faults.add(fault);
            }
        }
        found.removeIf(resolved -> resolved.needs().stream().allMatch(this::isAlreadyMet));
        if (found.stream()
                        .map(resolved ->
                                resolved.needs().stream().map(Needs::columns).toList())
                        .distinct()
                        .count()
                > 1) {
            throw ViewOptions.invalid(
                    "The query's names stand for other tables in one source than in another. Qualify them, or give the view a searchPath");
        }
        return found.stream().findFirst();
    }

    private boolean isAlreadyMet(Needs needs) {
        return needs.objects().isEmpty()
                && needs.definitions().isEmpty()
                && needs.columns().keySet().stream()
                        .allMatch(table -> mirrors.find(table)
                                .filter(mirror -> !mirror.isOnDemand())
                                .isPresent());
    }

    /** Refuses a query that would bring code or an extension over, unless an admin asks or the source is trusted. That code would run with the service's rights. */
    private void refuseCode(Needs needs, boolean admin) {
        Offer offer = needs.offer();
        if (!admin && !offer.source().options().trustFunctions()) {
            Map<String, String> extensions = extensions(database);
            Imports imports = new Imports(database, offer.source().id());
            Stream.concat(
                            needs.extensions().stream()
                                    .filter(each -> !extensions.containsKey(each.name()))
                                    .map(each -> "the extension " + each.name()),
                            needs.objects().stream()
                                    .filter(object -> object.isDefinition()
                                            && !imports.has(object, offer.localized(object, extensions)))
                                    .map(SourceObject::describe))
                    .findFirst()
                    .ifPresent(code -> {
                        throw ErrorCode.FORBIDDEN.error(
                                "The query needs %s from the source %s, and only an admin's request brings code over. Have an admin define the view, or give the source trust-functions."
                                        .formatted(code, offer.source().name()));
                    });
        }
    }

    /** Creates the extensions that a query needs, waits until its tables are mirrored, and then creates its code, in the order in which they depend on each other. */
    private void bringOver(String view, Needs needs, Duration patience) {
        Source source = needs.offer().source();
        database.transaction(() -> {
            needs.extensions()
                    .forEach(extension -> database.refusalOf(
                                    () -> MadeObjects.makeExtension(database, extension.name(), extension.schema()))
                            .ifPresent(cause -> {
                                throw QueryFault.invalid(extensionAdvice(extension, cause));
                            }));
            demands.reserve(source, view, needs.columns());
        });
        BooleanSupplier mirrored = () -> needs.columns().entrySet().stream()
                .allMatch(table -> mirrorHasColumns(needs.offer(), table.getKey(), table.getValue()));
        // Even if the columns are there, a reading of the catalog from before the reservation may be about to let them
        // go.
        if ((states.of(source).reads() || !mirrored.getAsBoolean())
                && !sources.named(source.name()).part(SourceLookup.class).awaitMirrors(mirrored, patience)) {
            throw ErrorCode.UNAVAILABLE.error(Stream.concat(
                            Stream.of(
                                    "The source " + source.name()
                                            + " has not yet made the mirrors that the query needs, and goes on trying. Send the request again."),
                            needs.columns().keySet().stream()
                                    .flatMap(table -> doubts.whyMissing(table.table()).stream()))
                    .collect(joining(" ")));
        }
        locks.retryOnLockTimeout(() -> {
            importCode(needs);
            return true;
        });
    }

    private boolean mirrorHasColumns(Offer offer, TableName table, List<String> columns) {
        Predicate<String> skipped = offer.lookup.rules().skippedIn(table);
        return mirrors.find(table)
                .filter(mirror -> mirror.unmirroredColumns().stream()
                        .noneMatch(column -> columns.contains(column)
                                || (columns.contains(QueryUses.WHOLE_ROW) && !skipped.test(column))))
                .isPresent();
    }

    /** Creates here the types and the code that a query needs, and stores their digests. The stamp 0 has the source's next publish read them again. */
    private void importCode(Needs needs) {
        Offer offer = needs.offer();
        Source source = offer.source();
        Map<String, String> extensions = extensions(database);
        Imports imports = new Imports(database, source.id());
        offer.description.get().makeTypes(needs.objects());
        Map<SourceObject, SourceObject> local = new LinkedHashMap<>();
        needs.objects().stream()
                .filter(SourceObject::isDefinition)
                .forEach(object -> local.put(object, offer.localized(object, extensions)));
        imports.makeAll(
                        local,
                        (original, object) -> imports.make(
                                original, object, needs.viewColumns().get(original)))
                .forEach((object, cause) -> {
                    throw QueryFault.invalid(
                            StandIns.describeFailure(object, cause),
                            object.name().table());
                });
        needs.definitionDigests()
                .forEach(each -> definitions.save(
                        source.id(),
                        new OutsideDefinitions.OnSource(each.name(), each.digest(), 0),
                        source.options().trustFunctions(),
                        true));
    }
}
