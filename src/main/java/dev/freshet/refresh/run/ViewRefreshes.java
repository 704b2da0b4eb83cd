package dev.freshet.refresh.run;

import dev.freshet.capture.Capture;
import dev.freshet.capture.CaptureChecks;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.log.LogReaders;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.refresh.queue.Outcome;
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
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Brings one view up to date in a task's snapshot, and stores what it has come to. */
@Component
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

    ViewRefreshes(
            Database database,
            Baselines baselines,
            LogReaders logReaders,
            Barriers barriers,
            StoredRows.Opener rows,
            PlanIndexes indexes,
            Audit audit,
            Clock clock,
            ViewTimes times,
            RetainedRanges retained,
            ViewKeys keys,
            ChangeLogs logs,
            CaptureChecks captures,
            NextTables nextTables) {
        this.nextTables = nextTables;
        this.captures = captures;
        this.database = database;
        this.baselines = baselines;
        this.logReaders = logReaders;
        this.barriers = barriers;
        this.rows = rows;
        this.indexes = indexes;
        this.audit = audit;
        this.clock = clock;
        this.times = times;
        this.retained = retained;
        this.keys = keys;
        this.logs = logs;
    }

    /** Empty where the view has not moved: nobody asked for it and it has nothing to do, or only its next table was filled. */
    Optional<Outcome> refresh(
            PlannedView planned,
            Map<TableName, InputState> inputs,
            TaskRequest request,
            Instant instant,
            RunningTask task,
            boolean asked) {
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
        ViewRefresh refresh = new ViewRefresh(
                database,
                planned,
                baseline,
                changes,
                rows.open(planned, baseline, around, changes, retention.kept()),
                retention,
                request,
                task);
        if (!asked && baseline.hasSeen(view) && !refresh.hasWork(barrier)) {
            return Optional.empty();
        }
        task.expect(changes.count());
        NextTables.Stage stage =
                baseline.isBuiltBy(planned) ? NextTables.Stage.READY : nextTables.stage(planned, baseline);
        if (stage != NextTables.Stage.READY && !asked) {
            throw new TaskTransaction.Replan();
        } else if (stage == NextTables.Stage.AWAITS_OLD_SNAPSHOTS) {
            throw new Postponed("the end of the transactions that are older than the new table of " + view.name()
                    + ", to which that would look empty");
        }
        try {
            if (stage == NextTables.Stage.UNFILLED) {

                refresh.fillNextTable(barrier);
                return Optional.empty();
            }
            refresh.run(barrier);
            if (refresh.isRepair(barrier)) {
                // A rebuild logs the rows that it deletes. If those were wrong, they are not the ones that the view's
                // readers have seen.
                barriers.tableChanged(view.table(), "The view " + view.name() + " was repaired");
            }
            if (view.options().topic() != null && (refresh.hasRecomputed() || refresh.isRepair(barrier))) {
                // The same goes for its topic, and also where an enum's label was renamed under the old rows.
                logs.markBreak(view.log());
            }
            barriers.clear(barrier.entries());
            if (!refresh.hasRecomputed() && !baseline.hasSeen(view)) {
                indexes.onOwnTables(planned);
            }
            if (refresh.hasRecomputed() || !baseline.hasSeen(view)) {
                keys.apply(view);
            }
            logReaders.advance(view.id(), changes.heads());
            Baseline advanced = refresh.baseline(clock.instant(), times.ofInputs(view, inputs.values()), digest);
            baselines.save(advanced);
            return Optional.of(refresh.outcome(
                    request.audit()
                            ? audit.compare(planned, advanced.partitions().stale(), retention.kept(), instant)
                            : null));
        } catch (RuntimeException error) {
            throw new TaskTransaction.Failed(view, refresh.reason(), error);
        }
    }
}
