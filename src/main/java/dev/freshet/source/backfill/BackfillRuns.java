package dev.freshet.source.backfill;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.HandEdits;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.BackfillState.Scan;
import dev.freshet.source.state.BackfillState.Verify;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.WantedKeys;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** Begins and ends loads and verifies, and notes what stands in their way. */
@PerSource(SchemaOrigin.Catalog.class)
@Slf4j
@RequiredArgsConstructor
final class BackfillRuns {

    private final Source source;
    private final SourceStore store;
    private final Database database;
    private final Backfills backfills;
    private final WantedKeys wantedKeys;
    private final BackfillSteps steps;
    private final Clock clock;
    private final HandEdits edits;
    private final SchemaOrigin.Catalog catalog;

    /** Returns the mirrors that are due for a load or a verify, or of which keys are wanted, with their backfills. */
    Map<Mirror, Backfill> unfinished() {
        Map<ChangeLog, Backfill> all = backfills.of(source.id());
        Set<ChangeLog> wanting = wantedKeys.wantedColumnsByLog().keySet();
        Map<Mirror, Backfill> unfinished = new LinkedHashMap<>();
        if (!wanting.isEmpty() || all.values().stream().anyMatch(Backfill::isPending)) {
            store.mirrors().forEach(mirror -> unfinished.put(mirror, all.getOrDefault(mirror.log(), Backfill.NONE)));
            unfinished
                    .entrySet()
                    .removeIf(each -> !each.getValue().isPending()
                            && !wanting.contains(each.getKey().log()));
        }
        return unfinished;
    }

    /** Begins the load or verify that is due for a mirror, unless its backfill has changed since this attempt. */
    void begin(Mirror mirror, long attempt, long estimate) {
        // An earlier load may have been given up half-way.
        steps.indexes().restoreRowIndex(mirror);
        steps.change(mirror, backfill -> {
            if (backfill.attempt() != attempt || !backfill.isPending()) {
                throw new Superseded();
            }
            boolean load = backfill.loadCause() != null;
            steps.dropBufferedChanges(mirror);
            edits.markCovered(mirror);
            wantedKeys.clear(mirror.log(), !load);
            if (load) {
                log.info("Loading {} from its source: {}.", mirror.name(), backfill.loadCause());
            }
            boolean direct = load && !database.exists("SELECT FROM " + mirror.sql());
            if (direct && estimate > catalog.database().copyRows()) {
                steps.indexes().dropRowIndexForLoad(mirror);
            }
            return backfill.begun(direct, !mirror.key().isEmpty(), estimate);
        });
    }

    /** Ends a mirror's load or verify, if every range and wanted key is done, and stores and logs what it found. */
    void endIfDone(Mirror mirror, boolean mended) {
        Backfill known = backfills.of(mirror);
        Scan run = known.scan();
        if (run == null || !run.scanned() || wantedKeys.hasEntriesUpTo(mirror.log(), run.lastWanted())) {
            return;
        }
        if (known.loadCause() != null) {
            database.execute("ANALYZE (SKIP_LOCKED) " + mirror.sql());
        }
        steps.change(mirror, backfill -> {
            if (backfill.attempt() != known.attempt()) {
                throw new Superseded();
            }
            long found = run.found().total();
            if (found > 0
                    && backfill.nextVerifyKind() == Verify.PROBE
                    && store.mirror(mirror.name())
                            .map(Mirror::catalogued)
                            .map(TableOrigin::writes)
                            .isEmpty()) {
                return backfill.ended(clock.instant(), false).needingLoad(Backfill.NEWLY_CAPTURED, false);
            }
            store.writer().update(mirror.name(), current -> {
                if (found > 0 && backfill.nextVerifyKind() == Verify.PROBE) {
                    return current.withDoubt(DoubtCode.NOT_CAPTURED.of());
                }
                return mended ? current.vouchedFor() : current;
            });
            if (mended) {
                edits.settle(mirror, true);
            }
            if (found > 0) {
                log.warn(
                        "A verify of {} found {} rows missing, {} extra and {} changed, and {}.",
                        mirror.name(),
                        run.found().missing(),
                        run.found().extra(),
                        run.found().changed(),
                        mended ? "mended them" : "left them so");
            }
            return backfill.ended(clock.instant(), mended);
        });
    }

    /**
     * Stores the error of a backfill, and returns whether data was refused. If it was, this makes a load due, since the same keys or buffered
     * changes would be refused again.
     */
    boolean noteFailure(Mirror mirror, RuntimeException error) {
        boolean refused = SqlErrors.state(error).matches("2[23].*")
                || (error instanceof FreshetException own && own.code() != ErrorCode.UNAVAILABLE);
        Backfill.Trouble trouble = new Backfill.Trouble(Sql.storable(SqlErrors.message(error)), true);
        changeUnlessSuperseded(mirror, backfill -> {
            Backfill again = refused
                    ? backfill.needingLoad(
                            requireNonNullElse(backfill.loadCause(), "Rows could not be copied one by one"), false)
                    : backfill;
            // What a backfill that cannot go on buffers would grow without end.
            return (again.isDirect() ? again : again.withoutBuffering()).with(trouble);
        });
        return refused;
    }

    void noteTrouble(Mirror mirror, Backfill.Trouble trouble) {
        changeUnlessSuperseded(mirror, backfill -> backfill.with(trouble));
    }

    private void changeUnlessSuperseded(Mirror mirror, UnaryOperator<Backfill> change) {
        try {
            steps.change(mirror, change);
        } catch (Superseded gone) {
            log.debug("{} has changed meanwhile", mirror.name());
        }
    }
}
