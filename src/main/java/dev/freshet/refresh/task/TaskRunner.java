package dev.freshet.refresh.task;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.capture.CaptureChecks;
import dev.freshet.capture.CaptureFollower;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.TaskAborted;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.RefreshSettings;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.view.InputStates;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.definition.Schedules;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.partition.RetainedRanges;
import dev.freshet.view.storage.Intermediates;
import dev.freshet.view.storage.PlanIndexes;
import dev.freshet.view.storage.ViewKeys;
import dev.freshet.view.storage.ViewTables;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.slf4j.MDC;
import org.springframework.stereotype.Component;

/** Runs a claimed task to its end: plans it, tries again where that can help, and records a failure apart from the work. */
@Component
@Slf4j
@RequiredArgsConstructor
final class TaskRunner {
    private static final int TRIES = 5;

    private final Views views;
    private final Plans plans;
    private final ViewTables tables;
    private final InputStates states;
    private final Definitions definitions;
    private final Schedules schedules;
    private final Tasks tasks;
    private final TaskTransaction transaction;
    private final Locks locks;
    private final Database database;
    private final PlanIndexes indexes;

    private final RefreshSettings settings;
    private final Clock clock;
    private final ViewKeys keys;
    private final Scheduler scheduler;
    private final RetainedRanges retained;
    private final CaptureFollower follower;

    /** Runs a claimed task until it has succeeded, has failed or is back in the queue. */
    void run(RunningTask running) {
        Task task = running.task;
        Optional<View> found = Optional.ofNullable(running.definition).or(() -> views.find(task.viewId()));
        if (found.isEmpty()) {
            return;
        }
        View view = found.get();
        TaskRequest request = task.request(view);
        try (MDC.MDCCloseable ignoredView = MDC.putCloseable("view", view.name());
                MDC.MDCCloseable ignoredTask =
                        MDC.putCloseable("task", task.isStored() ? String.valueOf(task.id()) : "automatic")) {
            try {
                refresh(view, request, running, outcome -> tasks.finish(task, Task.Status.SUCCESS, request, outcome));
            } catch (RuntimeException | StackOverflowError error) {
                endUnfinished(view, request, running, error);
            }
        }
    }

    /** Decides what becomes of a task that an error has ended: it starts over, waits in the queue, is dropped or fails. */
    private void endUnfinished(View view, TaskRequest request, RunningTask running, Throwable error) {
        Task task = running.task;
        TaskAborted.Reason reason = TaskAborted.reasonOf(error);
        if (reason instanceof TaskAborted.Held) {
            scheduler.noteHeld(view);
        }
        if (reason instanceof TaskAborted.Held && task.isAutomatic()) {
            // It leaves no trace, and the scheduler queues another once the view may move.
            tasks.handOn(task);
        } else if (!task.isStored()) {
            log.debug("The task starts over as a stored one", error);
            running.startsOver = true;
            tasks.queueOnCommit(view);
        } else if (running.stopReason() == null && reason instanceof TaskAborted.Held held && held.willPass()) {
            tasks.postpone(task, "the end of a hold. " + held.message());
        } else if (running.stopReason() == null && reason instanceof TaskAborted.Postponed postponed) {
            tasks.postpone(task, postponed.waitingFor());
        } else {
            fail(view, request, running, error);
        }
    }

    /** Runs the task's transaction until it commits the view, and starts it over after each error that can be put right. */
    private void refresh(View view, TaskRequest request, RunningTask running, Consumer<Outcome> finish) {
        for (int tries = 1; ; tries++) {

            List<PlannedView> chain = planChain(view, running);
            try {
                if (transaction.run(chain, request, running, finish)) {
                    // A view that has failed gets no task in memory.
                    chain.subList(0, chain.size() - (running.task.isStored() ? 0 : 1))
                            .forEach(planned -> schedules.succeeded(planned.view()));
                    return;
                }
            } catch (RuntimeException error) {
                // An error while preparing the next try is not the fault of the view that failed in this one.
                RunningTask.Culprit culprit = running.culprit;
                running.culprit = null;
                if (!prepareRetry(error, chain, running, tries)) {
                    running.culprit = culprit;
                    throw error;
                }
            }
        }
    }

    /** Removes the cause of an error where that can be done, and returns whether the task is to try again at once. */
    private boolean prepareRetry(RuntimeException error, List<PlannedView> chain, RunningTask running, int tries) {
        TaskAborted.Reason reason = TaskAborted.reasonOf(error);
        boolean conflict = SqlErrors.state(error).startsWith("40");
        if (error instanceof Intermediates.Overflow) {
            running.overflowed = true;
        } else if (reason instanceof TaskAborted.RetainedRowsUnknown unknown) {
            retained.doubt(unknown.viewId(), unknown.cause());
        } else if (error instanceof CaptureChecks.Outdated outdated && running.stopReason() == null) {
            followCaptureDdl(outdated.tables(), tries);
        } else if (tries < TRIES
                && running.stopReason() == null
                && (conflict || reason instanceof TaskAborted.PlanOutdated)) {
            if (conflict) {
                definitions.requireCurrent(chain.get(chain.size() - 1).view());
            }
            chain.forEach(planned -> plans.forget(planned.view()));
        } else {
            return false;
        }
        return true;
    }

    /** Brings the triggers and barriers of these tables in place up to date with their DDL. After repeated tries, it postpones the task instead. */
    private void followCaptureDdl(List<TableName> tables, int tries) {
        List<TableName> unfinished =
                tables.stream().filter(table -> !follower.follow(table)).toList();
        if (tries > 1 && !unfinished.isEmpty()) {
            throw new TaskAborted(new TaskAborted.Postponed("the triggers on " + unfinished.get(0)
                    + ", which are made once the transactions that are writing it have ended"));
        } else if (tries >= TRIES - 1) {
            throw new TaskAborted(new TaskAborted.Postponed("the end of DDL on " + tables.get(0)));
        }
    }

    /**
     * Plans the views that a task refreshes: those that the view reads, and then the view itself. A paused one is read as it stands, and so is
     * all that only it reads.
     */
    private List<PlannedView> planChain(View view, RunningTask running) {
        List<View> upstream = views.upstreamOf(view.revision());
        Set<Integer> paused = upstream.isEmpty() ? Set.of() : schedules.paused();
        Set<String> reached = new HashSet<>(view.revision().upstream());
        Deque<View> active = new ArrayDeque<>();
        for (int at = upstream.size() - 1; at >= 0; at--) {
            if (reached.contains(upstream.get(at).name())
                    && !paused.contains(upstream.get(at).id())) {
                active.addFirst(upstream.get(at));
                reached.addAll(upstream.get(at).revision().upstream());
            }
        }
        List<PlannedView> chain = new ArrayList<>();
        active.forEach(each -> chain.add(planUpstream(each, running)));
        chain.add(plan(view, running));
        return chain;
    }

    /** Plans a view that the task's view reads. If it is getting a new query or new columns, it is first built by itself, since its readers' plans follow from it. */
    private PlannedView planUpstream(View view, RunningTask running) {
        PlannedView planned = plan(view, running);
        Set<TableName> inputs = planned.inputs();
        if (!planned.fits(locks.withLockTimeout(() -> states.foreseen(inputs)))) {
            plans.forget(view);
            planned = plan(view, running);
        }
        if (view.previous() == null && tables.fits(planned)) {
            return planned;
        }
        TaskRequest own = TaskRequest.of(view);
        Instant start = clock.instant();
        refresh(
                view,
                own,
                running,
                outcome -> tasks.recordUpstreamRefresh(view, Task.Status.SUCCESS, own, outcome, start));
        return plan(views.named(view.name()), running);
    }

    /** Returns a view's cached plan, or makes a new one. */
    private PlannedView plan(View view, RunningTask running) {
        try {
            return plans.known(view).orElseGet(() -> planAndBuildIndexes(view));
        } catch (RuntimeException error) {
            running.culprit =
                    new RunningTask.Culprit(view, error instanceof FreshetException ? ErrorCode.BASE_CHANGED : null);
            throw error;
        }
    }

    /**
     * Plans a view anew, and has the indexes built that the plan needs. The task waits for an index that is being built. But a build waits for
     * any old snapshot in the database, so when it is held up, a plan that can do without goes on. Such a plan is not remembered, and the next
     * task asks for the index again.
     */
    private PlannedView planAndBuildIndexes(View view) {
        PlannedView planned = plans.fresh(view);
        if (!planned.view().equals(view)) {
            views.restate(planned.view());
        }
        keys.dropOld(view);
        List<Index> building = indexes.onInputs(planned);
        if (building.isEmpty()) {
            return plans.remember(planned);
        }
        if (requireNonNull(planned.plan().delta()).dependsOnIndexes() || !locks.isIndexBuildHeldUp()) {
            throw new TaskAborted(new TaskAborted.Postponed("an index on "
                    + building.get(0).table() + ", whose build waits for all older transactions in the database"));
        }
        return planned;
    }

    /** Ends a task as failed or cancelled, and delays the view's next one or rejects its new query. At a shutdown, it hands the task on instead. */
    private void fail(View view, TaskRequest request, RunningTask running, Throwable error) {
        if (running.stopReason() == RunningTask.Stop.SHUTDOWN) {
            tasks.handOn(running.task);
            return;
        }
        TaskFailure failure = TaskFailure.of(view, running, error);
        boolean upstream = failure.view().id() != view.id();
        Task.Status status =
                running.stopReason() == RunningTask.Stop.CANCELED ? Task.Status.CANCELED : Task.Status.FAILED;
        log.debug("The task's failure", error);
        if (upstream && status == Task.Status.FAILED) {
            tasks.recordUpstreamRefresh(
                    failure.view(), status, TaskRequest.of(failure.view()), failure.outcome(), clock.instant());
        }
        if (failure.view().previous() != null && failure.isFinal()) {
            definitions.reject(failure.view(), String.valueOf(failure.outcome().error()));
        } else if (failure.outcome().errorCode() != ErrorCode.BASE_CHANGED
                && failure.outcome().errorCode() != ErrorCode.HELD) {
            schedules.failed(view, settings.maxBackoff());
        }
        Outcome outcome = upstream && status == Task.Status.FAILED ? failure.seenFromDownstream() : failure.outcome();
        database.transaction(() -> tasks.finish(running.task, status, request, outcome));
    }
}
