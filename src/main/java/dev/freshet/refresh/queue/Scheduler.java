package dev.freshet.refresh.queue;

import dev.freshet.QueryClock;
import dev.freshet.event.Dependence;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.runtime.Backoff;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.view.View;
import dev.freshet.view.ViewDoubts;
import dev.freshet.view.Views;
import dev.freshet.view.definition.Holds;
import dev.freshet.view.definition.Schedules;
import dev.freshet.view.storage.Backlogs;
import jakarta.annotation.PostConstruct;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;
import org.springframework.util.ConcurrentLruCache;

/** The scheduled job: finds the views that are due, with one statement however many there are, and queues their tasks. */
@Component
@RequiredArgsConstructor
public final class Scheduler {
    private static final String DUE = Sql.of("""
        SELECT * FROM (
            SELECT s.view_id, v.row_version, b.lane, NOT b.barrier AND NOT b.retaining AND s.failures = 0 AS plain,
                    idle AND NOT s.deferred AND redefined AND (NOT b.built OR v.replacing OR s.on_commit) AS build,
                idle AND (s.on_commit AND (b.triggering OR crossed) OR b.retaining AND (s.on_commit OR s.next_refresh IS NOT NULL)) AS on_commit,
                coalesce(s.next_refresh <= (SELECT :now), false) AS on_schedule,
                b.triggering OR redefined OR crossed OR b.reads_clock OR (b.stale AND NOT s.windowed) AS changed,
                coalesce(s.next_audit <= (SELECT :now), false) AS audit
            FROM (${schedules}) s JOIN (${views}) v ON v.id = s.view_id JOIN (${backlogs}) b ON b.view_id = s.view_id,
            LATERAL (SELECT b.definition_version IS DISTINCT FROM v.version AS redefined, s.view_id NOT IN (${busy}) AS idle,
                                    ${crossed} AS crossed) state
            WHERE NOT s.paused AND (s.retry_at IS NULL OR s.retry_at <= (SELECT :now))) due
        WHERE build OR on_commit OR on_schedule OR audit""")
            .with("schedules", Schedules.ALL)
            .with("views", Views.ALL)
            .with("backlogs", Backlogs.SELECT)
            .with("busy", Tasks.BUSY_VIEWS)
            .with("crossed", Backlogs.CROSSED)
            .text();

    private static final Duration HELD_INTERVAL = Duration.ofMillis(100);
    private static final Duration REPLAN_INTERVAL = Duration.ofSeconds(10);

    /** Tables in place send no signal, so after their views' tasks the scheduler looks again soon, and then less and less soon. */
    private static final Backoff SOON = new Backoff(Duration.ofMillis(5), Duration.ofMillis(160));

    private static final int LOOKS_SOON = 6;

    private record Known(int viewId, String rowVersion) {}

    /** {@code plain} says that nothing speaks against keeping its task in memory. */
    private record Due(
            int viewId,
            String rowVersion,
            int lane,
            boolean plain,
            boolean build,
            boolean onCommit,
            boolean onSchedule,
            boolean changed,
            boolean audit) {}

    /** Raised when this replica has published or refreshed something, so that it need not wait for the next tick. */
    public final Signal changes = new Signal();

    private final Database database;
    private final Polls polls;
    private final Views views;
    private final Backlogs backlogs;
    private final Tasks tasks;
    private final Schedules schedules;
    private final Clock clock;
    private final QueryClock queryClock;
    private final Holds holds;
    private final InMemoryTasks inMemory;
    private final ConcurrentLruCache<Known, Optional<View>> definitions =
            new ConcurrentLruCache<>(1_000, this::readDefinition);
    private final AtomicInteger looksSinceTask = new AtomicInteger(LOOKS_SOON);

    /** The views that a task of this replica has found held. Only these are looked at before a task is queued. */
    private final Set<Integer> held = ConcurrentHashMap.newKeySet();

    private Deadline lookAtHeld = Deadline.now();
    private Deadline replanHeld = Deadline.now();

    /** Has the polling statement report what other replicas and the application have done. */
    @PostConstruct
    void watchForChanges() {
        polls.watch(Polls.whenever(DUE), Duration.ZERO, changes::raise);
    }

    public void wake() {
        changes.raise();
    }

    /** Notes, after a publish, whether the source has much more to read. Views rest while it has. */
    public void noteBacklog(int sourceId, boolean behind) {
        if (inMemory.noteBacklog(sourceId, behind)) {
            wake();
        }
    }

    public Loop loop() {
        return new Loop("scheduler", this::untilNextLook, changes, () -> {
            queueDueTasks();
            return false;
        });
    }

    /** Has the scheduler look again within milliseconds, after a task on tables in place, which send no signal. */
    public void lookSoon() {
        looksSinceTask.set(0);
    }

    /** Returns how long the scheduler waits before it looks for due views again, unless it is woken. */
    private Duration untilNextLook() {
        return inMemory.untilARestEnds()
                .orElseGet(() -> looksSinceTask.get() < LOOKS_SOON
                        ? SOON.after(looksSinceTask.incrementAndGet())
                        : Polls.RARELY);
    }

    /** Notes that a view is held, so that it gets no automatic task until its doubts have ended. */
    public void noteHeld(View view) {
        held.add(view.id());
    }

    /** Pauses or resumes a view's automatic tasks. Pausing also withdraws the one that waits. */
    public void pause(View view, boolean paused) {
        database.transaction(() -> {
            schedules.pause(view, paused);
            if (paused) {
                tasks.withdrawAutomatic(view);
            }
        });
        wake();
    }

    /** Finds the views that are due, and queues a task for each. One thread does so at a time, or two would each queue a task for one idle view. */
    public synchronized void queueDueTasks() {
        inMemory.beginLook();
        List<Due> found = database.sql(DUE)
                .param("now", clock.instant().atOffset(ZoneOffset.UTC))
                .param("instant", queryClock.instant().atOffset(ZoneOffset.UTC))
                .query(Due.class)
                .list();
        if (found.stream().anyMatch(due -> held.contains(due.viewId())) && lookAtHeld.hasPassed()) {
            releaseHeldViews();
        }
        List<InMemoryTasks.Behind> behind = new ArrayList<>();
        found.stream()
                .filter(due -> !held.contains(due.viewId()))
                .forEach(due -> definitions
                        .get(new Known(due.viewId(), due.rowVersion()))
                        .ifPresent(view -> queue(view, due, behind)));
        inMemory.replaceWaiting(behind).forEach(tasks::queueOnCommit);
        if (inMemory.hasWaiting()) {
            tasks.queued.raise();
        }
    }

    /** Lets those of the held views get tasks again whose doubts have ended. */
    private void releaseHeldViews() {
        List<View> all = views.all();
        ViewDoubts doubts = holds.among(all);
        // Only a new plan shows that a query no longer depends on something, and only a task makes one.
        boolean replan = replanHeld.hasPassed();
        replanHeld = replan ? Deadline.in(REPLAN_INTERVAL) : replanHeld;
        held.retainAll(all.stream()
                .filter(view -> doubts.holding(view).stream()
                        .anyMatch(doubt -> !replan || doubt.code().concerns() == Dependence.VALUES))
                .map(View::id)
                .toList());
        lookAtHeld = Deadline.in(HELD_INTERVAL);
    }

    private Optional<View> readDefinition(Known known) {
        return views.find(known.viewId());
    }

    /** Queues what one due view needs: a build, a task for a commit, or its scheduled refresh or audit. */
    private void queue(View view, Due due, List<InMemoryTasks.Behind> behind) {
        if (due.build()) {
            tasks.queueUnlessWaiting(view, Task.Trigger.BUILD, TaskRequest.of(view));
        } else if (due.onCommit() && due.plain()) {
            behind.add(new InMemoryTasks.Behind(view, due.lane()));
        } else if (due.onCommit() && !inMemory.isBusy(view.id())) {
            tasks.queueOnCommit(view);
        }
        if (due.onSchedule() || due.audit()) {
            database.transaction(() -> queueScheduled(view, due));
            tasks.noteStored();
        }
    }

    /** Queues a view's scheduled refresh or audit, and moves its next time on in the same transaction. */
    private void queueScheduled(View view, Due due) {

        if (due.onSchedule()
                && schedules.advance(view, Schedules.Due.REFRESH)
                && (due.changed() || hasWorkUpstream(view))) {
            tasks.queueUnlessWaiting(view, Task.Trigger.SCHEDULE, TaskRequest.of(view));
        }
        if (due.audit() && schedules.advance(view, Schedules.Due.AUDIT)) {
            tasks.queueUnlessWaiting(
                    view, Task.Trigger.AUDIT, TaskRequest.of(view).withAudit());
        }
    }

    /** Returns whether a view that this one reads, and does not exclude, is behind. */
    private boolean hasWorkUpstream(View view) {
        Set<Integer> upstream = views.upstreamOf(view.revision()).stream()
                .filter(other ->
                        !view.options().excludedTables().contains(other.table().toString()))
                .map(View::id)
                .collect(Collectors.toSet());
        return !upstream.isEmpty()
                && backlogs.all().values().stream()
                        .anyMatch(backlog -> upstream.contains(backlog.viewId()) && backlog.hasWork());
    }
}
