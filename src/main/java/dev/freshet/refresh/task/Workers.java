package dev.freshet.refresh.task;

import dev.freshet.Limits;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.refresh.queue.Heartbeats;
import dev.freshet.refresh.queue.InMemoryTasks;
import dev.freshet.refresh.queue.RefreshSettings;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskOrder;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Liveness;
import dev.freshet.runtime.Loop;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.storage.CaptureTrimmer;
import dev.freshet.view.storage.LogTrimmer;
import dev.freshet.view.storage.PlanIndexes;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import lombok.RequiredArgsConstructor;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** The threads of refreshing: a bounded number that run tasks, the scheduler, the heartbeat and the tidying up. */
@Component
@RequiredArgsConstructor
public final class Workers implements SmartLifecycle {
    private static final Duration HEARTBEAT = Duration.ofMillis(250);
    private static final Duration TIDYING = Duration.ofSeconds(1);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration SWEEPING = Duration.ofSeconds(10);

    /** Changes with all that leaves something to tidy. */
    private static final String UNTIDY = "concat(%s, %s, %s, (SELECT count(*) FROM (%s) b))"
            .formatted(Tasks.STAMP, Views.STAMP, ChangeLogs.STAMP, Barriers.PENDING);

    private final Database database;
    private final Tasks tasks;
    private final TaskRunner runner;
    private final Scheduler scheduler;
    private final LogTrimmer trimmer;
    private final CaptureTrimmer captureTrimmer;
    private final Barriers barriers;
    private final PlanIndexes indexes;
    private final RefreshSettings settings;
    private final Limits limits;
    private final Liveness liveness;
    private final Heartbeats heartbeats;
    private final RestPeriods rests;
    private final TaskOrder order;
    private final Map<Long, RunningTask> running = new ConcurrentHashMap<>();
    private final List<Loop> workers = new CopyOnWriteArrayList<>();
    private final List<Loop> helpers = new CopyOnWriteArrayList<>();
    private final Object claiming = new Object();
    private long lookedAt = -1;
    private Deadline nextSweep = Deadline.now();
    private final InMemoryTasks inMemory;
    private final Polls polls;

    @Override
    public void start() {
        // One more, for the spare worker. Any of the threads may be that.
        for (int number = 1; number <= settings.threads() + 1; number++) {
            workers.add(new Loop("refresh-" + number, Polls.RARELY, tasks.queued, this::runNext).start(liveness));
        }
        workers.add(scheduler.loop().start(liveness));
        helpers.add(polls.polling(settings.tick()).start(liveness));
        helpers.add(Loop.every("heartbeat", HEARTBEAT, () -> {
                    running.values().forEach(this::heartbeat);
                    freeSpareWorker();
                })
                .start(liveness));
        helpers.add(polls.loop("tidying", UNTIDY, TIDYING, this::tidy).start(liveness));
    }

    /** Stops the threads. Running tasks get a while to finish, and those that do not go back to the queue. */
    @Override
    public void stop() {
        Loop.stop(workers, PATIENCE);
        running.values().forEach(task -> task.stop(RunningTask.Stop.SHUTDOWN));
        Loop.stop(workers, PATIENCE);
        Loop.stop(helpers, PATIENCE);
        workers.clear();
        helpers.clear();
    }

    @Override
    public boolean isRunning() {
        return !workers.isEmpty();
    }

    /** Stops after the web server, whose requests may be waiting for tasks. */
    @Override
    public int getPhase() {
        return 0;
    }

    /** Stops a task at once if this replica runs it; another sees the mark with its next heartbeat. */
    public void cancel(long id) {
        tasks.cancel(id);
        Optional.ofNullable(running.get(id)).ifPresent(task -> task.stop(RunningTask.Stop.CANCELED));
    }

    /** Claims a task and runs it. Returns false if there was none. */
    private boolean runNext() {
        Optional<RunningTask> claimed = claim();
        if (claimed.isEmpty()) {
            return false;
        }
        RunningTask task = claimed.get();
        try {
            runner.run(task);
            if (task.stopReason() == null && !task.startsOver) {
                order.ended(task.task.viewId());
                rests.restAfter(task);
            }
        } finally {
            // A task that was postponed may be another thread's by now.
            if (task.task.trigger() == Task.Trigger.ON_COMMIT) {
                inMemory.ended(task.task, task.elapsed());
            }
            running.remove(task.task.id(), task);
            tasks.ended.raise();
            tasks.queued.raise();
            scheduler.wake();
        }
        return true;
    }

    /** Claims the best task that may start now, if there is room for one. Once one thread has found none, the others need not look until there is news. */
    private Optional<RunningTask> claim() {
        synchronized (claiming) {
            long news = tasks.queued.count();
            List<Long> own = runningTimesMillis();
            if (!order.hasRoom(own) || news == lookedAt) {
                return Optional.empty();
            }
            for (TaskOrder.Open candidate : order.candidates(tasks.queue(), own.size(), nowMillis())) {
                Optional<RunningTask> claimed = Task.isStored(candidate.id())
                        ? tasks.claim(candidate.id()).map(task -> new RunningTask(task, null))
                        : inMemory.claim(candidate.viewId())
                                .map(task -> new RunningTask(task.getKey(), task.getValue()));
                if (claimed.isPresent()) {
                    order.started(candidate);
                    running.put(claimed.get().task.id(), claimed.get());
                    return claimed;
                }
            }
            lookedAt = news;

            return Optional.empty();
        }
    }

    /** Stops the task that started last if all workers are slow and another task waits. That one loses the least. */
    private void freeSpareWorker() {
        RunningTask last = running.values().stream()
                .min(Comparator.comparing(RunningTask::elapsed))
                .orElse(null);
        List<Long> own = runningTimesMillis();
        if (last == null || !order.isSpareHeldUp(own)) {
            return;
        }
        if (last.stopReason() == null) {
            if (order.candidates(tasks.queue(), own.size(), nowMillis()).isEmpty()) {
                return;
            }
            order.gaveWay(last.task.viewId(), nowMillis());
        }
        last.stop(RunningTask.Stop.SHUTDOWN);
    }

    private List<Long> runningTimesMillis() {
        return running.values().stream().map(task -> task.elapsed().toMillis()).toList();
    }

    private static long nowMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    /** Stores that a running task is alive, with its progress, and stops it if it was cancelled or has run for too long. */
    private void heartbeat(RunningTask task) {
        if (task.elapsed().compareTo(HEARTBEAT) < 0) {
            return;
        }
        if (!task.task.isStored()) {
            if (task.elapsed().compareTo(Collections.min(List.of(InMemoryTasks.LONGEST, settings.timeLimit()))) > 0) {
                task.stop(RunningTask.Stop.SHUTDOWN);
            }
        } else if (heartbeats.beat(task.task, task.progress(this::tableSize))) {
            task.stop(RunningTask.Stop.CANCELED);
        } else if (task.elapsed().compareTo(settings.timeLimit()) > 0) {
            task.stop(RunningTask.Stop.TIMED_OUT);
        }
    }

    /** Returns the size of a view's table, or 0 if it is locked, since a heartbeat must not wait. */
    private long tableSize(View view) {
        try {
            return database.inTransaction(() -> {
                database.execute("SET LOCAL lock_timeout = '20ms'");
                return database.number("SELECT pg_relation_size(to_regclass("
                        + Sql.literal(view.table().sql()) + "))");
            });
        } catch (RuntimeException locked) {
            return 0;
        }
    }

    /** Closes abandoned tasks, trims the logs and merges barriers, and now and then prunes history and indexes. Returns whether that pruning is still to come. */
    private boolean tidy() {
        tasks.tidy();
        trimmer.trim(limits.logRows());
        captureTrimmer.trim();
        barriers.compact();
        if (!nextSweep.hasPassed()) {
            return true;
        }
        tasks.prune();
        indexes.dropUnclaimed();
        nextSweep = Deadline.in(SWEEPING);
        return false;
    }
}
