package dev.freshet.source.catalog;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Doubt;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.Database;
import dev.freshet.source.code.CodeWatch;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.TableDemands;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a source's mirrors as its catalog says. The catalog is ahead of the stream: a column may be gone from it whose rows are still on
 * their way. So what it shows is applied only once the stream has caught up with the moment at which it was read.
 */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
public final class CatalogFollower {
    private final Source source;
    private final SourceStore store;
    private final SourceDatabase remote;
    private final PostgresStream stream;
    private final StreamMarkers markers;
    private final MirrorFitting fitting;
    private final Database database;
    private final Backfills backfills;
    private final CatalogWatches watches;
    private final TableDemands demands;
    private final CodeWatch code;
    private final SentNameWatch sentNames;

    /** What the types were last made for. */
    private List<Object> typesMadeFor = List.of();

    private @Nullable MirrorTypes types;
    private volatile @Nullable MirrorModel model;
    private volatile Map<Long, Long> estimates = Map.of();
    private volatile Map<Long, Doubt> nameDoubts = Map.of();

    /** Reads the source's catalog, and fits the mirrors and the publication to it. With {@code catchUp}, it also waits for the stream even if nothing is new. */
    public synchronized void readAndFitMirrors(boolean catchUp) {
        CatalogWatches.Watch watch = watches.of(source);
        boolean behind = catchUp || watch.asked() > watch.looked();
        List<String> setup;
        Instant asOf;
        List<String> unpublished = new ArrayList<>();
        boolean mayUpdatePublication = true;
        while (true) {
            List<Mirror> before = store.mirrors();
            SourceCatalog catalog = remote.withSession(session -> remote.readCatalog(session, null));
            TopicNames topics = stream.topicNames();
            CatalogChange.Index mirrored = new CatalogChange.Index(before);
            TableDemands.Wanted demanded = demands.readWanted(source, before);
            // Before the mirrors, since a function that takes a table's row keeps that table from being dropped.
            code.storeCurrentDefinitions(source, demanded.reserved(), remote::selectText);
            MirrorDemand demand = new MirrorDemand(source.mirrorsOnDemand() ? demanded.columns() : null, mirrored);
            MirrorModel untyped = buildModel(
                    catalog, topics, MirrorTypes.withoutSourceTypes(catalog, true), readMeaning(catalog), demand);
            if (mayUpdatePublication) {
                mayUpdatePublication = false;
                if (stream.updatePublication(
                        catalog.tables().stream().filter(untyped::isWanted).toList(), unpublished::add)) {
                    continue;
                }
            }
            List<SourceCatalog.Table> tables = catalog.tables().stream()
                    .filter(table -> untyped.shouldHaveMirror(
                            table, mirrorOf(table, mirrored).isPresent()))
                    .toList();
            nameDoubts = stream.hasConnector() ? sentNames.follow(catalog, untyped.sendsViaRoot()) : Map.of();
            // The types first, since they may bring an extension that the search path must have.
            MirrorModel typed =
                    buildModel(catalog, topics, makeTypes(catalog, tables, untyped), readMeaning(catalog), demand);
            model = typed;
            estimates = tables.stream()
                    .collect(Collectors.toMap(
                            SourceCatalog.Table::oid,
                            table -> table.members().stream()
                                    .mapToLong(SourceCatalog.Member::rows)
                                    .sum()));
            setup = new ArrayList<>(unpublished);
            stream.setupAdvice(catalog).ifPresent(setup::add);
            setup.addAll(SetupCheck.advice(source, catalog, typed));
            asOf = tables.stream().allMatch(typed::streamCarriesAllDdl) ? null : Instant.ofEpochMilli(catalog.readAt());
            CatalogChange change = new CatalogChange(
                    before, tables.stream().map(typed::toCatalogTable).toList(), logsDueForLoad());
            if (change.isEmpty() && !behind) {
                break;
            }
            watches.noteSetup(source, setup);
            markers.catchUp();
            behind = false;
            Optional<List<String>> failures =
                    change.isEmpty() ? Optional.of(List.of()) : fitting.apply(change, catalog, typed);
            setup.addAll(failures.orElse(List.of()));
            if (failures.isPresent()) {
                break;
            }
        }
        fitting.releaseWaitingViews();
        watches.noteRead(source, watch.asked(), setup, asOf);
    }

    public boolean hasReadCatalog() {
        return model != null;
    }

    /** Returns whether a reading of the catalog has the mirror's table exactly as the mirror does. */
    public boolean matchesMirror(SourceCatalog catalog, Mirror mirror) {
        MirrorModel known = model;
        return known != null
                && catalog.tables().stream()
                        .map(buildModel(
                                catalog,
                                known.topics(),
                                MirrorTypes.withoutSourceTypes(catalog, true),
                                known.meaning(),
                                known.demand().withOnlyMirror(mirror))::toCatalogTable)
                        .anyMatch(table -> table.isMirroredBy(mirror));
    }

    /** Returns about how many rows the mirror's table has on the source. */
    public long estimateRows(Mirror mirror) {
        return estimates.getOrDefault(requireNonNull(mirror.catalogued()).oid(), 0L);
    }

    /** Builds the model of the source's tables as they would be mirrored whole. */
    MirrorModel modelOfAll(SourceCatalog catalog, MirrorTypes kept) {
        return buildModel(catalog, stream.topicNames(), kept, readMeaning(catalog), MirrorDemand.EVERYTHING);
    }

    private SourceMeaning readMeaning(SourceCatalog catalog) {
        return SourceMeaning.of(catalog, remote.sessionDefaults(), stream.rules(), SourceMeaning.Local.read(database));
    }

    private MirrorModel buildModel(
            SourceCatalog catalog, TopicNames topics, MirrorTypes kept, SourceMeaning meaning, MirrorDemand demand) {
        return new MirrorModel(
                stream.rules(),
                source.shards(),
                topics,
                kept,
                meaning,
                demand,
                catalog.publications(),
                nameDoubts,
                catalog.scripted() && source.changeOrigin().hasCommitPositions() && topics.hasMessages(),
                !stream.hasConnector());
    }

    private Optional<Mirror> mirrorOf(SourceCatalog.Table table, CatalogChange.Index among) {
        return among.find(table.oid(), source.tables().mirror(table.qualified()));
    }

    private Set<ChangeLog> logsDueForLoad() {
        return backfills.of(source.id()).entrySet().stream()
                .filter(backfill -> backfill.getValue().loadCause() != null)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /**
     * Creates or updates the source's types and collations here, and makes the tables due for a load whose types have changed. That needs no
     * marker, since a label that is added early does no harm.
     */
    private MirrorTypes makeTypes(SourceCatalog catalog, List<SourceCatalog.Table> tables, MirrorModel untyped) {
        List<SourceCatalog.Column> columns = tables.stream()
                .flatMap(table -> untyped.columns(table).stream())
                .toList();
        List<Object> needs = List.of(
                database.texts("SELECT extname FROM pg_extension ORDER BY 1"),
                catalog.types(),
                catalog.collations(),
                columns.stream()
                        .map(column -> List.of(column.type(), column.collation()))
                        .collect(Collectors.toSet()));
        if (types != null && needs.equals(typesMadeFor)) {
            return types;
        }
        types = store.withLockRetrying(() -> {
            TypeImporter local = new TypeImporter(database, source, catalog, true);
            MirrorTypes made = local.importForColumns(columns, catalog.collations());
            CatalogChange.Index all = new CatalogChange.Index(store.mirrors());
            for (SourceCatalog.Table table : tables) {
                List<String> changed = untyped.columns(table).stream()
                        .filter(column -> made.isOrContains(
                                column.type(), type -> local.changed().contains(type.oid())))
                        .map(SourceCatalog.Column::name)
                        .toList();
                mirrorOf(table, all).filter(any -> !changed.isEmpty()).ifPresent(mirror -> {
                    store.writer().catalogFitter().typeChanged(mirror, changed);
                    backfills.change(
                            mirror,
                            backfill -> backfill.needingLoad(
                                    "The type of the column " + changed.get(0) + " has changed", false));
                });
            }
            return made;
        });
        typesMadeFor = needs;
        return types;
    }
}
