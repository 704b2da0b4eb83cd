package dev.freshet.refresh.task;

import dev.freshet.QueryClock;
import dev.freshet.capture.CaptureChecks;
import dev.freshet.capture.GiveWay;
import dev.freshet.event.Dependence;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.Batch;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.RefreshSettings;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.view.InputState;
import dev.freshet.view.InputStates;
import dev.freshet.view.View;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.definition.Holds;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.UserFunctions;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;
import org.springframework.util.ConcurrentLruCache;

/** A task's one transaction: the view and the views that it reads, refreshed in one snapshot, so that no two of them ever mix two states of the source. */
@Component
@RequiredArgsConstructor
final class TaskTransaction {

    private final InputStates states;
    private final Definitions definitions;
    private final Tasks tasks;
    private final RefreshSettings settings;
    private final Database database;
    private final ViewRefreshes refreshes;
    private final Clock clock;
    private final QueryClock queryClock;
    private final Baselines baselines;
    private final Holds holds;
    private final UserFunctions functions;
    private final CaptureChecks captures;
    private final GiveWay giveWay;

    /** By the version of a task's view, which no other view has. */
    private final ConcurrentLruCache<Long, Batch.FirstReads> firstReads =
            new ConcurrentLruCache<>(1_000, version -> new Batch.FirstReads());

    /**
     * Refreshes a chain of views, each after those that it reads.
     *
     * @param finish stores the outcome of the last view, which the request is for
     * @return false if only that view's next table was filled, so that the task must run again
     */
    boolean run(List<PlannedView> chain, TaskRequest request, RunningTask running, Consumer<Outcome> finish) {
        return database.inTransaction(() -> {
            running.setStatementCanceller(database.canceller());
            try {
                return runSteps(chain, request, running, finish);
            } finally {
                running.setStatementCanceller(null);
            }
        });
    }

    /** Runs the steps of a task in their order. Any of them may abort it. */
    private boolean runSteps(
            List<PlannedView> chain, TaskRequest request, RunningTask running, Consumer<Outcome> finish) {
        lockViewsAndTakeSnapshot(chain);
        Supplier<Runnable> tablesUnchanged = requireDdlFollowed(chain, running);
        Optional<Outcome> outcome = givingWayToTheApplication(chain, running, () -> {
            requireNotHeld(chain);
            Instant instant = chooseInstant(chain, running.task);
            refreshUpstreamViews(chain, instant, running);
            return refreshView(chain.get(chain.size() - 1), request, instant, running, true);
        });
        requireFunctionsUnchanged(chain);
        storeOutcome(chain, outcome, tablesUnchanged.get(), finish);
        return outcome.isPresent();
    }

    /** Runs the steps for one view. The result is empty if nobody {@code asked} for it and it is up to date, or if only its next table was filled. */
    private Optional<Outcome> refreshView(
            PlannedView planned, TaskRequest request, Instant instant, RunningTask running, boolean asked) {
        ViewRefresh refresh = refreshes.readState(planned, readInputs(planned, running), request, instant, running);
        if ((!asked && refresh.isUpToDate()) || refreshes.fillNextTableIfDue(refresh, asked)) {
            return Optional.empty();
        }
        return Optional.of(refresh.blamingThisView(() -> {
            refresh.applyLastChangesOfDroppedPartitions();
            refresh.bringRowsUpToDate();
            refresh.computeRetainedRanges();
            refreshes.clearBarrier(refresh);
            return refresh.outcome(refreshes.auditIfAsked(refresh, refreshes.storeProgress(refresh)));
        }));
    }

    /** Checks that barriers stand for all DDL on the tables in place that the snapshot sees. The result checks that again before the commit. */
    private Supplier<Runnable> requireDdlFollowed(List<PlannedView> chain, RunningTask running) {
        Map<TableName, Predicate<String>> inPlace = new TreeMap<>();
        chain.forEach(planned -> planned.inPlace()
                .forEach(table -> inPlace.merge(table, planned.view().revision().uses(table), Predicate::or)));
        running.readInPlace = !inPlace.isEmpty();
        return captures.requireCompared(inPlace);
    }

    /** Runs the work that can be stopped: by a request, by the time limit, or because the application waits for its locks. */
    private <T> T givingWayToTheApplication(List<PlannedView> chain, RunningTask running, Supplier<T> work) {
        T result = readsTheApplicationsTables(chain)
                ? giveWay.during(() -> running.stop(RunningTask.Stop.SHUTDOWN), work)
                : work.get();
        running.setStatementCanceller(null);
        running.checkpoint();
        return result;
    }

    /** Aborts the task if a function that one of its views calls has been replaced since the snapshot. */
    private void requireFunctionsUnchanged(List<PlannedView> chain) {
        if (chain.stream()
                .anyMatch(
                        planned -> functions.changedSinceSnapshot(planned.view().revision()))) {
            throw new TaskAborted(new TaskAborted.PlanOutdated());
        }
    }

    /** Stores the outcome, in one round trip with the last checks of the tables and the definitions. If one of those fails, all is rolled back. */
    private void storeOutcome(
            List<PlannedView> chain, Optional<Outcome> outcome, Runnable tablesUnchanged, Consumer<Outcome> finish) {
        List<Runnable> checks = new ArrayList<>(List.of(tablesUnchanged));
        chain.subList(0, chain.size() - (outcome.isPresent() ? 0 : 1))
                .forEach(planned -> checks.add(definitions.confirm(planned.view())));
        outcome.ifPresent(finish);
        checks.forEach(Runnable::run);
    }

    /** Returns whether the views read tables in place, or call a function that may read any table. */
    private static boolean readsTheApplicationsTables(List<PlannedView> chain) {
        return chain.stream()
                .anyMatch(planned -> !planned.inPlace().isEmpty()
                        || planned.view().revision().dependences().contains(Dependence.IMPURE_FUNCTION));
    }

    /** Aborts the task if, in its snapshot, a table that its views read may be wrong, so that those must keep their rows. */
    private void requireNotHeld(List<PlannedView> chain) {
        List<TableDoubt> doubts = holds.of(
                chain.stream().map(PlannedView::view).toList(),
                chain.stream().flatMap(planned -> planned.inPlace().stream()).collect(Collectors.toSet()));
        if (!doubts.isEmpty()) {
            // What a query depends on follows its inputs' columns, so an old plan may be held for nothing.
            boolean current = chain.stream().allMatch(planned -> planned.fits(states.of(planned.inputs())));
            throw new TaskAborted(current ? new TaskAborted.Held(doubts) : new TaskAborted.PlanOutdated());
        }
    }

    /** Refreshes the views that the requested one reads, each by its own options, and adds a task to the history of each that has moved. */
    private void refreshUpstreamViews(List<PlannedView> chain, Instant instant, RunningTask running) {
        for (PlannedView upstream : chain.subList(0, chain.size() - 1)) {
            Instant start = clock.instant();
            TaskRequest own = TaskRequest.of(upstream.view());
            refreshView(upstream, own, instant, running, false)
                    .ifPresent(outcome ->
                            tasks.recordUpstreamRefresh(upstream.view(), Task.Status.SUCCESS, own, outcome, start));
            database.later(
                    chain.get(chain.indexOf(upstream) + 1).view().revision().entering());
        }
    }

    /**
     * Chooses the time that the views' queries see as now. Where two views read one that reads the clock, the task of each would
     * move that on and give the other changes to take, without end. So an automatic task keeps an instant that is under a second old.
     */
    private Instant chooseInstant(List<PlannedView> chain, Task task) {
        Instant now = queryClock.instant();
        return chain.subList(0, chain.size() - 1).stream()
                .filter(planned -> planned.readsClock() && task.trigger() == Task.Trigger.ON_COMMIT)
                .flatMap(planned -> baselines.find(planned.view()).map(Baseline::clock).stream())
                .map(Baseline.ClockState::instant)
                .max(Comparator.naturalOrder())
                .filter(last -> !last.isAfter(now) && last.plusSeconds(1).isAfter(now))
                .orElse(now);
    }

    /** Locks the views and their inputs without waiting, and only then takes the snapshot. If a lock is busy, the task is postponed. */
    private void lockViewsAndTakeSnapshot(List<PlannedView> chain) {
        List<View> views = chain.stream()
                .map(PlannedView::view)
                .sorted(Comparator.comparing(View::id))
                .toList();
        Set<TableName> read = chain.stream()
                .flatMap(planned -> planned.inputs().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        List<String> statements = new ArrayList<>(List.of(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                "LOCK TABLE " + Sql.list(views, view -> view.lock().sql()) + " IN EXCLUSIVE MODE NOWAIT"));
        if (!read.isEmpty()) {
            statements.add("LOCK TABLE " + Sql.list(read, TableName::sql) + " IN ACCESS SHARE MODE NOWAIT");
        }
        statements.add(chain.get(0).view().revision().entering() + ", set_config('work_mem', '"
                + settings.workMem().toKilobytes() + "', true)"
                + (readsTheApplicationsTables(chain) ? ", " + GiveWay.SETTINGS : ""));
        Batch.FirstReads expected =
                firstReads.get(chain.get(chain.size() - 1).view().version());
        try {
            database.beginBatch(statements, expected);
        } catch (RuntimeException error) {
            expected.forget();
            throw SqlErrors.state(error).equals(SqlErrors.UNDEFINED_TABLE)
                    ? new TaskAborted(new TaskAborted.PlanOutdated())
                    : error;
        }
    }

    /** Reads the state of a view's input tables, and aborts the task if the view's plan no longer fits them. */
    private Map<TableName, InputState> readInputs(PlannedView planned, RunningTask running) {
        running.enterStep(planned.view(), null);
        Map<TableName, InputState> inputs = states.of(planned.inputs(), planned.inPlace());
        if (!planned.fits(inputs)
                || !Objects.equals(
                        planned.functions(), functions.digest(planned.view().revision()))) {
            throw new TaskAborted(new TaskAborted.PlanOutdated());
        }
        inputs.values().stream()
                .flatMap(input -> Stream.ofNullable(input.mirror()))
                .forEach(mirror -> running.sources.add(mirror.sourceId()));
        return inputs;
    }
}
