package dev.freshet.refresh.task;

import dev.freshet.capture.Capture;
import dev.freshet.capture.CaptureChecks;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.log.LogReaders;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.refresh.audit.Audit;
import dev.freshet.refresh.partition.PendingBarrier;
import dev.freshet.refresh.partition.Retention;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.view.InputState;
import dev.freshet.view.View;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.RetainedRanges;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import dev.freshet.view.storage.NextTables;
import dev.freshet.view.storage.PlanIndexes;
import dev.freshet.view.storage.StoredRows;
import dev.freshet.view.storage.Surroundings;
import dev.freshet.view.storage.UnappliedChanges;
import dev.freshet.view.storage.ViewKeys;
import dev.freshet.view.storage.ViewTimes;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The steps of a view's refresh that read and write its control records, before and after its rows change. */
@Component
@RequiredArgsConstructor
final class ViewRefreshes {

    private final Database database;
    private final Baselines baselines;
    private final LogReaders logReaders;
    private final Barriers barriers;
    private final StoredRows.Opener rows;
    private final PlanIndexes indexes;
    private final Audit audit;
    private final Clock clock;
    private final ViewTimes times;
    private final RetainedRanges retained;
    private final ViewKeys keys;
    private final ChangeLogs logs;
    private final CaptureChecks captures;
    private final NextTables nextTables;

    /** Reads, in the task's snapshot, the view's baseline, its unapplied changes, its barrier and its retained ranges. */
    ViewRefresh readState(
            PlannedView planned,
            Map<TableName, InputState> inputs,
            TaskRequest request,
            Instant instant,
            RunningTask task) {
        View view = planned.view();
        Baseline baseline = baselines.find(view).orElseThrow();
        String digest = planned.functions();
        Map<ChangeLog, LogReaders.Position> positions = logReaders.positions(view.id());
        Map<TableName, CaptureChecks.Unseen> inPlace = inputs.values().stream()
                .flatMap(input -> Stream.ofNullable(input.capture()))
                .collect(Collectors.toMap(
                        Capture::name,
                        capture -> captures.unseen(capture, view.revision().uses(capture.name()), view.id())));
        Surroundings around = Surroundings.of(database, view);
        UnappliedChanges changes = new UnappliedChanges(
                database,
                planned,
                inputs,
                positions,
                inPlace,
                baseline.clock() == null ? instant : baseline.clock().instant(),
                instant,
                task::checkpoint,
                task.overflowed);
        PendingBarrier barrier = PendingBarrier.of(
                around.hasBarrier() ? barriers.of(view) : List.of(),
                planned,
                changes,
                baseline.partitions(),
                baseline.hasOtherFunctions(digest));
        Retention retention = new Retention(
                database,
                retained,
                around.hasRetained() ? retained.of(view.id()) : List.of(),
                planned,
                baseline,
                changes,
                barrier);
        return new ViewRefresh(
                database,
                planned,
                baseline,
                changes,
                barrier,
                rows.open(planned, baseline, around, changes, retention.keptBounds()),
                retention,
                request,
                task);
    }

    /** Fills the table that is to replace the view's own, if it needs one that is still empty. Returns whether it has, so that the task must run again. */
    boolean fillNextTableIfDue(ViewRefresh refresh, boolean asked) {
        PlannedView planned = refresh.planned;
        refresh.running.addExpectedChanges(refresh.unapplied.count());
        NextTables.Stage stage = refresh.baseline.isBuiltBy(planned)
                ? NextTables.Stage.READY
                : nextTables.stage(planned, refresh.baseline);
        if (stage != NextTables.Stage.READY && !asked) {
            throw new TaskAborted(new TaskAborted.PlanOutdated());
        } else if (stage == NextTables.Stage.AWAITS_OLD_SNAPSHOTS) {
            throw new TaskAborted(
                    new TaskAborted.Postponed("the end of the transactions that are older than the new table of "
                            + planned.view().name() + ", to which that would look empty"));
        }
        return stage == NextTables.Stage.UNFILLED
                && refresh.blamingThisView(() -> {
                    refresh.fillNextTable();
                    return true;
                });
    }

    /** Deletes the barrier entries that the task has dealt with. After a repair, the view's readers and its topic get a barrier in turn. */
    void clearBarrier(ViewRefresh refresh) {
        View view = refresh.planned.view();
        if (refresh.isRepair()) {
            // A rebuild logs the rows that it deletes. If those were wrong, they are not the ones that the readers have
            // seen.
            barriers.tableChanged(view.table(), "The view " + view.name() + " was repaired");
        }
        if (view.options().topic() != null && (refresh.hasRecomputed() || refresh.isRepair())) {
            // The same goes for its topic, and also where an enum's label was renamed under the old rows.
            logs.markBreak(view.log());
        }
        barriers.clear(refresh.barrier.entries());
    }

    /** Stores how far the view has come in its inputs' logs, and its new baseline, which it returns. A new definition also gets its indexes. */
    Baseline storeProgress(ViewRefresh refresh) {
        View view = refresh.planned.view();
        boolean redefined = !refresh.baseline.hasSeen(view);
        if (!refresh.hasRecomputed() && redefined) {
            indexes.onOwnTables(refresh.planned);
        }
        if (refresh.hasRecomputed() || redefined) {
            keys.apply(view);
        }
        logReaders.advance(view.id(), refresh.unapplied.heads());
        Baseline advanced = refresh.baselineAfter(
                clock.instant(), times.ofInputs(view, refresh.unapplied.inputs()), refresh.planned.functions());
        baselines.save(advanced);
        return advanced;
    }

    /** Compares the refreshed view with its query, if the request asks for an audit. */
    @Nullable
    AuditResult auditIfAsked(ViewRefresh refresh, Baseline advanced) {
        return !refresh.request.audit()
                ? null
                : audit.compare(
                        refresh.planned,
                        advanced.partitions().stale(),
                        refresh.retention.keptBounds(),
                        refresh.unapplied.instant());
    }
}
