package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.source.code.CodeWatch;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Demands;
import dev.freshet.source.state.Watches;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a source's mirrors as its catalog says. The catalog is ahead of the stream: a column may be gone from it whose rows are still on
 * their way. So what it shows is applied only once the stream has caught up with the moment at which it was read.
 */
final class CatalogFollower {
    private final Source source;
    private final SourceDatabase remote;
    private final Marking marking;
    private final Database database;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final Copies copies;
    private final Watches watches;
    private final ReadTables read;
    private final MirrorFitting fitting;
    private final Demands demands;
    private final CodeWatch code;

    /** What the types were last made for. */
    private List<Object> typesMadeFor = List.of();

    private @Nullable KeptTypes types;
    private volatile @Nullable MirrorModel model;
    private volatile Map<Long, Long> estimates = Map.of();

    CatalogFollower(
            Source source,
            SourceDatabase remote,
            Marking marking,
            Database database,
            Locks locks,
            Mirrors mirrors,
            MirrorWriters writers,
            Copies copies,
            Watches watches,
            ReadTables read,
            MirrorFitting fitting,
            Demands demands,
            CodeWatch code) {
        this.demands = demands;
        this.code = code;
        this.fitting = fitting;
        this.read = read;
        this.source = source;
        this.remote = remote;
        this.marking = marking;
        this.database = database;
        this.locks = locks;
        this.mirrors = mirrors;
        this.writers = writers;
        this.copies = copies;
        this.watches = watches;
    }

    /** With {@code catchUp}, it returns only once the stream has caught up, even if the catalog shows nothing new. */
    synchronized void look(boolean catchUp) {
        Watches.Watch watch = watches.of(source);
        boolean behind = catchUp || watch.asked() > watch.looked();
        List<String> setup;
        Instant asOf;
        List<String> unpublished = new ArrayList<>();
        boolean publishing = source.readsSlot();
        while (true) {
            List<Mirror> before = mirrors.ofSource(source.id());
            SourceCatalog catalog = remote.with(session -> remote.catalog(session, null));
            TopicNames topics = marking.topicNames();
            CatalogChange.Index mirrored = new CatalogChange.Index(before);
            Demands.Wanted demanded = demands.of(source, before);
            // Before the mirrors, since a function that takes a table's row keeps that table from being dropped.
            code.look(source, demanded.reserved(), remote::text);
            Demand demand = new Demand(source.mirrorsOnDemand() ? demanded.columns() : null, mirrored);
            MirrorModel untyped = model(catalog, topics, KeptTypes.none(catalog, true), meaning(catalog), demand);
            if (publishing) {
                publishing = false;
                List<SourceCatalog.Table> wanted =
                        catalog.tables().stream().filter(untyped::isWanted).toList();
                if (remote.with(session -> new Publication(requireNonNull(source.publication()), source.slot())
                        .fit(session, wanted, unpublished::add))) {
                    continue;
                }
            }
            List<SourceCatalog.Table> tables = catalog.tables().stream()
                    .filter(table ->
                            untyped.isMirrored(table, mirrorOf(table, mirrored).isPresent()))
                    .toList();
            // The types first, since they may bring an extension that the search path must have.
            MirrorModel typed = model(catalog, topics, makeTypes(catalog, tables, untyped), meaning(catalog), demand);
            model = typed;
            estimates = tables.stream()
                    .collect(Collectors.toMap(
                            SourceCatalog.Table::oid,
                            table -> table.members().stream()
                                    .mapToLong(SourceCatalog.Member::rows)
                                    .sum()));
            setup = new ArrayList<>(unpublished);
            read.advice().ifPresent(setup::add);
            setup.addAll(SetupCheck.of(source, catalog, typed));
            asOf = tables.stream().allMatch(typed::isTold) ? null : Instant.ofEpochMilli(catalog.readAt());
            CatalogChange change =
                    new CatalogChange(before, tables.stream().map(typed::table).toList(), loading());
            if (change.isEmpty() && !behind) {
                break;
            }
            watches.noteSetup(source, setup);
            marking.catchUp();
            behind = false;
            Optional<List<String>> failures =
                    change.isEmpty() ? Optional.of(List.of()) : fitting.apply(change, catalog, typed);
            setup.addAll(failures.orElse(List.of()));
            if (failures.isPresent()) {
                break;
            }
        }
        fitting.confirm();
        watches.looked(source, watch.asked(), setup, asOf);
    }

    boolean hasLooked() {
        return model != null;
    }

    /** Whether a catalog has the mirror's table as the mirror does. */
    boolean shows(SourceCatalog catalog, Mirror mirror) {
        MirrorModel known = model;
        return known != null
                && catalog.tables().stream()
                        .map(model(
                                catalog,
                                known.topics(),
                                KeptTypes.none(catalog, true),
                                known.meaning(),
                                known.demand().seeing(mirror))::table)
                        .anyMatch(table -> table.isMirroredBy(mirror));
    }

    /** About how many rows its table has. */
    long estimate(Mirror mirror) {
        return estimates.getOrDefault(requireNonNull(mirror.catalogued()).oid(), 0L);
    }

    /** Of the source's tables as they would be mirrored whole. */
    MirrorModel modelOfAll(SourceCatalog catalog, KeptTypes kept) {
        return model(catalog, marking.topicNames(), kept, meaning(catalog), Demand.EVERYTHING);
    }

    private SourceMeaning meaning(SourceCatalog catalog) {
        return SourceMeaning.of(catalog, remote.sessionDefaults(), read.rules(), SourceMeaning.Local.read(database));
    }

    private MirrorModel model(
            SourceCatalog catalog, TopicNames topics, KeptTypes kept, SourceMeaning meaning, Demand demand) {
        return new MirrorModel(
                read.rules(),
                source.shards(),
                topics,
                kept,
                meaning,
                demand,
                catalog.publications(),
                catalog.scripted() && source.options().hasCommitPositions() && topics.hasMessages(),
                source.readsSlot());
    }

    private Optional<Mirror> mirrorOf(SourceCatalog.Table table, CatalogChange.Index among) {
        return among.find(table.oid(), source.tables().mirror(table.qualified()));
    }

    private Set<ChangeLog> loading() {
        return copies.of(source.id()).entrySet().stream()
                .filter(copy -> copy.getValue().load() != null)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** This needs no marker. A label that is added early does no harm, and after any other change the tables are loaded. */
    private KeptTypes makeTypes(SourceCatalog catalog, List<SourceCatalog.Table> tables, MirrorModel untyped) {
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
        types = locks.patiently(() -> {
            mirrors.lockSource(source.id());
            LocalTypes local = new LocalTypes(database, source, catalog, true);
            KeptTypes made = local.make(columns, catalog.collations());
            CatalogChange.Index all = new CatalogChange.Index(mirrors.ofSource(source.id()));
            for (SourceCatalog.Table table : tables) {
                List<String> changed = untyped.columns(table).stream()
                        .filter(column -> made.reaches(
                                column.type(), type -> local.changed().contains(type.oid())))
                        .map(SourceCatalog.Column::name)
                        .toList();
                mirrorOf(table, all).filter(any -> !changed.isEmpty()).ifPresent(mirror -> {
                    writer().catalog().typeChanged(mirror, changed);
                    copies.change(
                            mirror,
                            copy -> copy.needingLoad(
                                    "The type of the column " + changed.get(0) + " has changed", false));
                });
            }
            return made;
        });
        typesMadeFor = needs;
        return types;
    }

    private MirrorWriter writer() {
        return writers.open(source.id(), source.format(), Map.of(), source.shards());
    }
}
