package dev.freshet.source.catalog;

import dev.freshet.postgres.SqlErrors;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Loop;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.state.BackfillState.Verify;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.view.Schedule;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;

/** Reads a source's catalog on a timer and on request, keeps its age moving while it is idle, and makes due the backfills that nobody asks for. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
final class CatalogWatcher implements SourceWorker {
    private final Source source;
    private final SourceStore store;
    private final SourceWaits waits;
    private final SourceDatabase remote;
    private final PostgresStream stream;
    private final CatalogFollower catalog;
    private final StreamMarkers markers;
    private final CatalogWatches watches;
    private final Backfills backfills;
    private final DeadLetters deadLetters;
    private final Clock clock;
    private Deadline nextReading = Deadline.now();

    @Override
    public Loop loop() {
        Duration longest =
                Collections.min(List.of(QUIET, remote.options.checkInterval().dividedBy(2)));
        return SourceWorker.slowingLoop("watcher", source, longest, watches.workSignal(source), () -> {
            if (markers.canCatchUp()) {
                loadAfterLostRecords();
                verifyOnSchedule();
                readCatalogIfDue();
            }
            return false;
        });
    }

    /** Closes the connections to the source, which ends a backfill that is still reading. */
    @Override
    public void close() {
        remote.close();
    }

    /** Fits the mirrors to the source's catalog, if somebody has asked for that or the check interval has passed. */
    private void readCatalogIfDue() {
        CatalogWatches.Watch watch = watches.of(source);
        boolean asked = watch.asked() > watch.looked();
        if (!asked && !nextReading.hasPassed()) {
            return;
        }
        try {
            if (watch.looked() == 0 && stream.lacksItsStart()) {
                // No mirror needs the rows that have expired, so their transactions must hold nothing up.
                changeProgressIf(() -> store.mirrors().isEmpty(), Progress::acceptLostEvents);
            }
            boolean tolerating = canStopToleratingLostEvents();
            catalog.readAndFitMirrors(tolerating);
            if (tolerating) {
                changeProgressIf(this::canStopToleratingLostEvents, Progress::acknowledge);
            }
            if (!asked) {
                remote.sendMarker();
            }
        } catch (RuntimeException error) {
            waits.requireSourceRunning();
            watches.noteFailure(source, watch.asked(), SqlErrors.message(error));
            throw error;
        }
        nextReading = Deadline.in(remote.options.checkInterval());
    }

    /** Makes every table due for a verify when the source's schedule says so. One whose last verify is still running is left to that. */
    private void verifyOnSchedule() {
        String schedule = source.options().verifySchedule();
        Instant now = clock.instant();
        if (schedule != null
                && watches.claimScheduledVerify(
                        source,
                        schedule,
                        now,
                        Schedule.parse(schedule).next(now, source.options().timeZone()))) {
            withLockAndWake(() -> store.mirrors()
                    .forEach(mirror -> backfills.change(
                            mirror,
                            backfill -> backfill.isPending() && backfill.nextVerifyKind() != Verify.PROBE
                                    ? backfill
                                    : backfill.needingVerify(Verify.REPAIR))));
        }
    }

    /** Makes every table due for a load if the source has dead letters. Their warning passes to the loads, which end it. */
    private void loadAfterLostRecords() {
        if (!deadLetters.countOpenByTable(source.id()).isEmpty()) {
            withLockAndWake(() -> {
                backfills.loadAll(source, "Records of the stream were lost or skipped");
                deadLetters.markMended(source, null);
            });
        }
    }

    /** Returns whether transactions may still be published with events missing, though every table that could lack one has been loaded since. */
    private boolean canStopToleratingLostEvents() {
        return store.state().progress().notes().lostEvents() > 0
                && deadLetters.countOpenByTable(source.id()).isEmpty()
                && backfills.of(source.id()).values().stream().allMatch(backfill -> backfill.loadCause() == null);
    }

    /** Changes the source's progress if the condition holds under the source's lock. */
    private void changeProgressIf(BooleanSupplier condition, Consumer<Progress> change) {
        withLockAndWake(() -> store.changeProgress(condition.getAsBoolean() ? change : progress -> {}));
    }

    /** Runs work under the source's lock, and wakes the source's threads once that has committed. */
    private void withLockAndWake(Runnable work) {
        store.withLock(() -> {
            work.run();
            watches.wake(source);
            return true;
        });
    }
}
