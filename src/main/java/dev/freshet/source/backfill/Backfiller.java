package dev.freshet.source.backfill;

import dev.freshet.FreshetException;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.mirror.write.MirrorWriters;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.runtime.Backoff;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Loop;
import dev.freshet.source.catalog.CatalogFollower;
import dev.freshet.source.catalog.StreamMarkers;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.BackfillState.Scan;
import dev.freshet.source.state.BackfillState.Verify;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.WantedKeys;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes each of a source's loads, verifies and fetches one step further in turn, so that none waits for all of another. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
final class Backfiller implements SourceWorker {
    private static final Logger LOG = LoggerFactory.getLogger(Backfiller.class);
    private static final int FIRST_RANGE = 10_000;
    private static final long RANGE_BYTES = 48 << 20;
    private static final int KEY_VALUES_AT_ONCE = 5_000;
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(20), Duration.ofSeconds(20));

    /** Past so many wanted keys, a load is quicker. */
    private static final int MOST_WANTED = 100_000;

    /** What this replica remembers of one table's backfill. It only saves time. */
    private static final class Pace {
        @Nullable
        BackfillAttempt last;

        int rangeRows = FIRST_RANGE;
        int failures;
        Deadline nextStep = Deadline.now();
        boolean keysNext;
    }

    private final Source source;
    private final SchemaOrigin.Catalog configured;
    private final SourceWaits waits;
    private final CatalogFollower catalog;
    private final StreamMarkers markers;
    private final TableBackfill tables;
    private final BackfillSteps steps;
    private final BackfillRuns runs;
    private final WantedKeys wantedKeys;
    private final MirrorWriters writers;
    private final CatalogWatches watches;
    private final Map<ChangeLog, Pace> paces = new HashMap<>();

    @Override
    public Loop loop() {
        return SourceWorker.slowingLoop(
                "backfill", source, QUIET, watches.workSignal(source), () -> markers.canCatchUp() && stepAllTables());
    }

    /** Begins the backfills that are due, and takes each one step further. Returns whether there may be more to do at once. */
    private boolean stepAllTables() {
        Map<Mirror, Backfill> work = runs.unfinished();
        paces.keySet().retainAll(work.keySet().stream().map(Mirror::log).collect(Collectors.toSet()));
        work.keySet().removeIf(mirror -> !pace(mirror).nextStep.hasPassed());
        Map<ChangeLog, Long> unbegun = new HashMap<>();
        work.forEach((mirror, backfill) -> {
            if (backfill.isPending() && backfill.scan() == null) {
                unbegun.put(mirror.log(), backfill.attempt());
            }
        });
        if (!unbegun.isEmpty() || (!work.isEmpty() && !catalog.hasReadCatalog())) {
            // The stream must have begun before a snapshot is taken, or what is committed between the two is in
            // neither.
            catalog.readAndFitMirrors(true);
            for (Mirror mirror : runs.unfinished().keySet()) {
                Long attempt = unbegun.get(mirror.log());
                if (attempt != null && mirror.catalogued() != null) {
                    isolatingFailure(mirror, () -> runs.begin(mirror, attempt, catalog.estimateRows(mirror)));
                }
            }
            Set<ChangeLog> due = work.keySet().stream().map(Mirror::log).collect(Collectors.toSet());
            work = runs.unfinished();
            work.keySet().removeIf(mirror -> !due.contains(mirror.log()));
        }
        if (!work.isEmpty()) {
            readAndApply(work);
        }
        return !work.isEmpty();
    }

    /** Reads the next rows of each table, sends one marker for all of them, and then writes the rows to the mirrors. */
    private void readAndApply(Map<Mirror, Backfill> work) {
        writers.dropBackfillTables(source.id());
        Map<Mirror, Runnable> afterMarker = new LinkedHashMap<>();
        work.forEach((mirror, backfill) -> isolatingFailure(mirror, () -> {
            TableBackfill.Outcome outcome = readNextRows(mirror, backfill, pace(mirror));
            if (outcome instanceof TableBackfill.RowsRead rows) {
                if (rows.bytesOfARow() > 0) {
                    pace(mirror).rangeRows = (int) Math.max(1, RANGE_BYTES / rows.bytesOfARow());
                }
                Runnable apply = () -> noteEnd(mirror, backfill, rows.apply().get());
                if (rows.needsMarker()) {
                    afterMarker.put(mirror, apply);
                } else {
                    apply.run();
                }
            } else {
                noteEnd(mirror, backfill, (TableBackfill.Ended) outcome);
            }
        }));
        try {
            if (!afterMarker.isEmpty()) {
                markers.catchUp();
            }
        } catch (FreshetException silent) {
            afterMarker.replaceAll((mirror, apply) -> () -> {
                throw silent;
            });
        }
        afterMarker.forEach(this::isolatingFailure);
        writers.dropBackfillTables(source.id());
    }

    /** Reads a table's next range, or some of its wanted keys. The two take turns. */
    private TableBackfill.Outcome readNextRows(Mirror mirror, Backfill backfill, Pace pace) {
        waits.requireSourceRunning();
        Scan scan = backfill.scan();
        if (mirror.catalogued() == null || (backfill.isPending() && scan == null)) {
            throw new Superseded();
        }
        BackfillAttempt attempt = new BackfillAttempt(mirror, backfill.attempt(), pace.last);
        pace.last = attempt;
        int keyColumns = mirror.key().size();
        int rangeRows = Math.min(pace.rangeRows, configured.database().copyRows());
        if (scan != null && backfill.isDirect() && (!scan.scanned() || keyColumns > 0)) {
            return scan.scanned()
                    ? tables.endDirectLoad(attempt, null)
                    : tables.loadRangeDirectly(attempt, scan, rangeRows);
        }
        if (backfill.isDirect() || (!backfill.isPending() && wantedKeys.hasMoreThan(mirror.log(), MOST_WANTED))) {
            String cause = backfill.isDirect()
                    ? "The snapshot that the table was copied in is no longer known"
                    : "Too many rows are to be fetched by key";
            steps.change(mirror, stored -> stored.needingLoad(cause, false));
            return TableBackfill.Ended.DONE;
        }
        WantedKeys.Batch batch =
                wantedKeys.oldest(mirror.log(), keyColumns == 1 ? KEY_VALUES_AT_ONCE : KEY_VALUES_AT_ONCE / 10);
        pace.keysNext = !pace.keysNext;
        if (scan != null && !scan.scanned() && (batch.ids().isEmpty() || !pace.keysNext)) {
            return tables.readRange(
                    attempt, scan, rangeRows, useOfDifferences(mirror, backfill, true), backfill.frozen());
        }
        return batch.ids().isEmpty()
                ? TableBackfill.Ended.DONE
                : tables.readKeys(
                        attempt,
                        batch,
                        batch.suspects()
                                ? useOfDifferences(mirror, backfill, false)
                                : new BackfillSteps.Use(false, true, BackfillSteps.Use.Suspects.NONE));
    }

    /** Acts on how a step has ended: ends the backfill if that was its last, or else stores what it waits for. */
    private void noteEnd(Mirror mirror, Backfill backfill, TableBackfill.Ended end) {
        Pace pace = pace(mirror);
        switch (end) {
            case DONE -> {
                runs.endIfDone(mirror, useOfDifferences(mirror, backfill, true).mends());
                pace.failures = 0;
            }
            case AWAITS_WRITERS -> {
                runs.noteTrouble(
                        mirror,
                        new Backfill.Trouble(
                                "It waits for a transaction that has written on the source, and is still open.",
                                false));
                pace.nextStep = Deadline.in(Duration.ofMillis(500));
            }
            case OVERTAKEN -> {
                // Whoever waits for the load hears of it only once the writes have gone on for a while.
                boolean lasting = backOff(mirror).equals(RETRY.longest());
                runs.noteTrouble(
                        mirror,
                        new Backfill.Trouble(
                                "It has no key and the stream cannot carry its changes, so it is loaded again for as long as it is written. Give it a key.",
                                lasting));
            }
        }
    }

    /** Decides whether rows that differ are counted as findings, are repaired, or are first read again by their keys. */
    private BackfillSteps.Use useOfDifferences(Mirror mirror, Backfill backfill, boolean ofRange) {
        boolean ordered = source.changeOrigin().hasCommitPositions();
        boolean verifying = !backfill.isLoading();
        BackfillSteps.Use.Suspects suspects = !ofRange
                ? BackfillSteps.Use.Suspects.NONE
                : verifying && !ordered
                        ? BackfillSteps.Use.Suspects.ALL
                        : MirrorKeys.sortAlike(mirror)
                                ? BackfillSteps.Use.Suspects.NONE
                                : BackfillSteps.Use.Suspects.EXTRA_ROWS;
        boolean sure = ordered || !mirror.key().isEmpty();
        return new BackfillSteps.Use(
                verifying, !verifying || (backfill.nextVerifyKind() == Verify.REPAIR && sure), suspects);
    }

    /** Runs work on one table. If that fails, only this table is delayed, and the cause is stored for its report. */
    private void isolatingFailure(Mirror mirror, Runnable work) {
        try {
            work.run();
        } catch (Superseded superseded) {
            backOff(mirror);
            if (superseded.tableChanged) {
                watches.requestRead(source);
            }
        } catch (RuntimeException error) {
            waits.requireSourceRunning();
            if (pace(mirror).failures == 0) {
                LOG.warn("A copy of {} failed and will try again: {}", mirror.name(), SqlErrors.message(error));
                LOG.debug("The failure", error);
            }
            backOff(mirror);
            // A value may have been refused for an enum's new label.
            if (runs.noteFailure(mirror, error)) {
                watches.requestRead(source);
            }
        }
    }

    /** Delays the table's next step, for longer after each failure, and returns the delay. */
    private Duration backOff(Mirror mirror) {
        Duration delay = RETRY.after(++pace(mirror).failures);
        pace(mirror).nextStep = Deadline.in(delay);
        return delay;
    }

    /** Returns what this replica remembers of the table's backfill. */
    private Pace pace(Mirror mirror) {
        return paces.computeIfAbsent(mirror.log(), log -> new Pace());
    }
}
