package dev.freshet.source.backfill;

import dev.freshet.ErrorCode;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.catalog.TableVersions;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.publish.ChangeWriter;
import dev.freshet.source.publish.SourceTables;
import dev.freshet.source.spill.BufferedChanges;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.BackfillState.Verify;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.WantedKeys;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The mirrors of a source with a connection. Its catalog says what they are, and backfills fill them. Whichever replica has the lease does that work. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
public final class CatalogBackedTables implements SourceTables {
    private final Source source;
    private final SourceStore store;
    private final SourceWaits waits;
    private final TableVersions versions;
    private final Backfills backfills;
    private final WantedKeys wantedKeys;
    private final BufferedChanges bufferedChanges;
    private final CatalogWatches watches;

    /** Creates the source's row for catalog requests. A table whose shard has changed is loaded again once the catalog is read. */
    @Override
    public void start(List<String> resharded) {
        watches.createRowIfAbsent(source);
    }

    @Override
    public ChangeWriter writer(MirrorWriter mirrors, Progress progress) {
        return new CatalogBackedWriter(
                source,
                mirrors,
                new ReceivingMirrors(mirrors),
                backfills,
                wantedKeys,
                bufferedChanges,
                watches,
                versions);
    }

    @Override
    public void reloadAll(String cause) {
        backfills.loadAll(source, cause);
    }

    @Override
    public void loadExport(TableName table, TableName from, @Nullable String position) {
        throw ErrorCode.INVALID_REQUEST.error(
                "The source " + source.name() + " has a connection. Leave from out, and the table is copied from it.");
    }

    @Override
    public Status status(Progress progress, List<Mirror> mirrors) {
        CatalogWatches.Watch watch = watches.of(source);
        boolean loading = watch.looked() == 0
                || backfills.of(source.id()).values().stream().anyMatch(backfill -> backfill.loadCause() != null);
        return new Status(loading, watch.catalogAsOf(), List.of(), watch.setup(), watch.failure());
    }

    /** Has a table loaded again from the source, and optionally waits for that. */
    public void load(TableName table, boolean wait) {
        request(
                table,
                wait,
                backfill -> backfill.needingLoad("A load was asked for", false),
                (asked, backfill) -> !backfill.isPending());
    }

    /** Has a mirror compared with the source, or all of them if no table is given, and optionally waits for that. */
    public void verify(@Nullable TableName table, boolean repair, boolean wait) {
        // A mirror that was dropped meanwhile has nothing pending.
        request(
                table,
                wait,
                backfill -> backfill.needingVerify(repair ? Verify.REPAIR : Verify.REPORT),
                (asked, backfill) -> backfill.verifies() >= asked.verifiesWhenDone() || !backfill.isPending());
    }

    /** Asks for the mirrors to catch up with the source. The result waits until those among these tables have all that is committed now. */
    public Runnable requestCatchUp(Collection<TableName> tables) {
        BooleanSupplier catalogRead = waits.requestCatalogRead();
        return () -> {
            waits.until(catalogRead);
            for (Mirror mirror : store.mirrors()) {
                if (tables.contains(mirror.name())) {
                    long last = wantedKeys.newestId(mirror.log());
                    await(mirror, backfill -> !backfill.isLoading() && !wantedKeys.hasEntriesUpTo(mirror.log(), last));
                }
            }
        };
    }

    /** Waits until the mirrors on demand among these tables are loaded. */
    public void awaitLoads(Collection<TableName> tables) {
        tables.stream()
                .flatMap(table -> store.mirror(table).stream())
                .filter(Mirror::isOnDemand)
                .forEach(mirror -> await(mirror, backfill -> !backfill.isLoading()));
    }

    /** Changes the backfill of one mirror or of all, and optionally waits until {@code done} holds for each. */
    private void request(
            @Nullable TableName table,
            boolean wait,
            UnaryOperator<Backfill> change,
            BiPredicate<Backfill, Backfill> done) {
        if (wait || (table != null && store.mirror(table).isEmpty())) {
            // The table may be newer than the last reading of the catalog.
            waits.until(waits.requestCatalogRead());
        }
        Map<Mirror, Backfill> asked = store.withLockRetrying(() -> {
            List<Mirror> found = table == null
                    ? store.mirrors()
                    : List.of(store.mirror(table)
                            .orElseThrow(() -> ErrorCode.NOT_FOUND.error(
                                    "The source %s has no table %s. Give the mirror's name; the source's warnings say why a table has none."
                                            .formatted(source.name(), table))));
            Map<Mirror, Backfill> changed = new LinkedHashMap<>();
            found.forEach(mirror -> changed.put(
                    mirror,
                    backfills.change(mirror, backfill -> change.apply(backfill).advanced(scan -> scan))));
            watches.wake(source);
            return changed;
        });
        if (wait) {
            asked.forEach((mirror, request) -> await(mirror, backfill -> done.test(request, backfill)));
        }
    }

    /** Waits until a mirror's backfill meets a condition. It fails if the backfill or the source's connection has. */
    private void await(Mirror mirror, Predicate<Backfill> done) {
        waits.until(() -> {
            Backfill backfill = backfills.of(mirror);
            if (done.test(backfill)) {
                return true;
            }
            Backfill.Trouble trouble = backfill.trouble();
            waits.failOn(
                    trouble != null && trouble.failed()
                            ? "A copy of " + mirror.name() + " has failed, and will be tried again. " + trouble.cause()
                            : watches.of(source).failure());
            return false;
        });
    }
}
