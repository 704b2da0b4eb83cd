package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.Limits;
import dev.freshet.log.LogReaders;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.runtime.Signal;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.definition.Schedules;
import jakarta.annotation.PostConstruct;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** The queue of tasks and their history. It is a table, so any replica can take a task, wait for it or cancel it. */
@Component
@RequiredArgsConstructor
public final class Tasks {
    /** A FROM item {@code open} of the tasks that wait or run. With both bounds, the planner takes the range for a small one. */
    private static final String OPEN = """
            (SELECT * FROM freshet.task WHERE id > (%s) AND id <= 9223372036854775807 AND finished_at IS NULL
            UNION ALL
            SELECT * FROM freshet.task WHERE id = ANY (ARRAY(%s)) AND finished_at IS NULL OFFSET 0) open""".formatted(TaskFloor.ID, TaskFloor.EARLIER);

    /** A SELECT of the ids of the views that have a task waiting or running. */
    static final String BUSY_VIEWS = "SELECT view_id FROM " + OPEN;

    /** An expression that changes with each task, and at each poll while one is open. */
    public static final String STAMP = "concat((SELECT max(id) FROM freshet.task), " + Polls.whenever(BUSY_VIEWS) + ")";

    private static final String ENDED = " RETURNING *, (SELECT name FROM (" + Views.ALL + ") v WHERE v.id = view_id)";

    private static final int COALESCING_LOCKS = 0x46725443;
    private static final Duration REMOTE_POLL = Duration.ofMillis(100);

    /** Raised when there may be a task to claim. */
    public final Signal queued = new Signal();
    /** Raised when a task has ended on this replica. */
    public final Signal ended = new Signal();

    private final Database database;
    private final Polls polls;

    private final RefreshSettings settings;
    private final Limits limits;
    private final TaskEndReporter ends;
    private final Schedules schedules;
    private final Clock clock;
    private final Heartbeats heartbeats;
    private final InMemoryTasks inMemory;

    /** Raised when a stored task may have become open. The table is not read until it has been, once it was found to have none. */
    private final Signal stored = new Signal();

    private volatile long noneStoredAt = -1;

    /** Has the polling statement report what other replicas and the application have done. */
    @PostConstruct
    void watchForChanges() {
        polls.watch(Polls.whenever(BUSY_VIEWS), Duration.ZERO, this::noteStored);
    }

    /** Queues a task that somebody has asked for, unless the view has too many waiting. */
    public TaskReport submit(View view, Task.Trigger trigger, TaskRequest request) {
        Task task = database.sql("""
                INSERT INTO freshet.task (view_id, trigger, request, status, created_at, version)
                SELECT :view, :trigger, :request, 'PENDING', :now, 0 FROM %s
                WHERE (SELECT count(*) FROM %s WHERE status = 'PENDING' AND view_id = :view) < :most
                RETURNING *""".formatted(TaskFloor.HOLD, OPEN))
                .param("view", view.id())
                .param("trigger", trigger.name())
                .param("request", Task.REQUEST.write(request))
                .param("now", now())
                .param("most", limits.waitingTasks())
                .query(Task::read)
                .optional()
                .orElseThrow(() -> ErrorCode.LIMIT_EXCEEDED.error(
                        "The view %s has %d waiting tasks (freshet.limits.waiting-tasks). Wait for them, or cancel some."
                                .formatted(view.name(), limits.waitingTasks())));
        noteStored();
        return task.report(view.name(), null);
    }

    /** Wakes the workers, because a task may have been added to the queue's table. */
    void noteStored() {
        stored.raise();
        queued.raise();
    }

    /** Queues an automatic task, unless one like it waits already. The lock lets it see one that another replica has just queued. */
    void queueUnlessWaiting(View view, Task.Trigger trigger, TaskRequest request) {
        database.execute(
                """
                SELECT pg_advisory_xact_lock(%d, ?);
                INSERT INTO freshet.task (view_id, trigger, request, status, created_at, version, lane)
                SELECT view_id, cause, request, 'PENDING', at, 0, (SELECT coalesce(min(log_id), 0) FROM (%s) r WHERE view_id = s.view_id AND changes > 0)
                FROM (VALUES (?, ?, ?::timestamptz)) given (cause, request, at), (%s) s, %s
                WHERE view_id = ? AND (cause <> 'ON_COMMIT' OR (retry_at > at) IS NOT TRUE)
                  AND NOT EXISTS (SELECT FROM %s WHERE view_id = s.view_id AND status = 'PENDING' AND trigger = ANY (?::text[]))""".formatted(COALESCING_LOCKS, LogReaders.unapplied(1), Schedules.ALL, TaskFloor.HOLD, OPEN),
                view.id(),
                trigger.name(),
                Task.REQUEST.write(request),
                now(),
                view.id(),
                trigger == Task.Trigger.AUDIT ? "{AUDIT}" : "{BUILD,ON_COMMIT,SCHEDULE}");
        noteStored();
    }

    void withdrawAutomatic(View view) {
        inMemory.withdraw(view.id());
        withdraw(view.id(), "trigger IN ('ON_COMMIT', 'SCHEDULE')");
    }

    /** Keeps commits from starting a task of the view for this long, and withdraws one that waits. A request still starts one. */
    public void rest(int viewId, Duration duration) {
        schedules.rest(viewId, duration);
        withdraw(viewId, "trigger = 'ON_COMMIT'");
    }

    /** Deletes a view's waiting tasks that meet a condition. */
    private void withdraw(int viewId, String condition) {
        database.execute(
                "DELETE FROM freshet.task WHERE " + amongOpenCondition("PENDING", "view_id = ? AND " + condition),
                viewId);
    }

    /** The condition on the table for those open tasks that meet a condition. It asks for the status again, in case it has waited for a row. */
    private static String amongOpenCondition(String status, String condition) {
        return "status = '%1$s' AND id = ANY (ARRAY(SELECT id FROM %2$s WHERE status = '%1$s' AND %3$s))"
                .formatted(status, OPEN, condition);
    }

    /** Returns the tasks that wait or run on any replica, with the views that each view reads. */
    public TaskOrder.Queue queue() {
        long news = stored.count();
        List<TaskOrder.Open> inTable = news == noneStoredAt ? List.of() : storedQueue();
        noneStoredAt = inTable.isEmpty() ? news : -1;
        List<TaskOrder.Open> open =
                Stream.concat(inTable.stream(), inMemory.open().stream()).toList();
        return new TaskOrder.Queue(
                open,
                open.size() > 1 && (!inTable.isEmpty() || inMemory.anyReadsOtherViews())
                        ? schedules.takenAlong()
                        : Map.of());
    }

    /** Reads each view's running task and its first waiting one from the queue's table. */
    private List<TaskOrder.Open> storedQueue() {
        return database.sql("""
                    SELECT * FROM (
                        SELECT DISTINCT ON (view_id, status) id, view_id, lane, trigger = 'BUILD' AS build,
                            CASE WHEN status = 'RUNNING' THEN coalesce(extract(epoch FROM :now - started_at) * 1000, 0)::bigint END AS running_millis,
                            coalesce(not_before <= :now, true) AND NOT %s AS due
                        FROM %s ORDER BY view_id, status, id) first
                        ORDER BY id""".formatted(Heartbeats.isCancelledCondition("open.id"), OPEN))
                .param("now", now())
                .query(TaskOrder.Open.class)
                .list();
    }

    /**
     * Takes a task, unless another replica has. Commits asynchronously: if PostgreSQL crashes, the task is PENDING again, which is safe.
     * Should two replicas each take a task of one view, the view's lock postpones the second.
     */
    public Optional<Task> claim(long id) {
        return database.first("""
                WITH claimed AS (
                  UPDATE freshet.task SET status = 'RUNNING', started_at = ?, version = version + 1
                  WHERE id = (SELECT id FROM freshet.task WHERE status = 'PENDING' AND id = ? FOR UPDATE SKIP LOCKED)
                  RETURNING *),
                beating AS (%s)
                SELECT *, set_config('synchronous_commit', 'off', true) FROM claimed""".formatted(Heartbeats.firstBeatSql("SELECT id FROM claimed")), Task::read, now(), id);
    }

    /** Stores a task's outcome, in the transaction that it is about. It fails if the task was closed as abandoned meanwhile. */
    public void finish(Task task, Task.Status status, TaskRequest request, Outcome outcome) {
        if (!task.isStored()) {
            insertFinished(
                    task.viewId(),
                    task.trigger(),
                    status,
                    request,
                    outcome,
                    task.createdAt(),
                    requireNonNull(task.startedAt()));
            return;
        }
        List<TaskReport> ended = database.later(
                        """
                UPDATE freshet.task SET status = ?, request = ?, outcome = ?, started_at = coalesce(started_at, created_at), finished_at = ?, version = version + 1
                WHERE id = ? AND finished_at IS NULL""" + ENDED,
                        Tasks::readEndedReport,
                        status.name(),
                        Task.REQUEST.write(request),
                        Task.OUTCOME.write(outcome),
                        now(),
                        task.id())
                .get();
        ends.report(ended.stream()
                .findFirst()
                .orElseThrow(() -> ErrorCode.ABANDONED.error("The task was closed while it ran.")));
        if (outcome.errorCode() == ErrorCode.ABANDONED || outcome.errorCode() == ErrorCode.UNAVAILABLE) {
            makeDueAgain(task);
        }
    }

    /** Adds to a view's history the refresh that it got as part of another view's task. */
    public void recordUpstreamRefresh(
            View view, Task.Status status, TaskRequest request, Outcome outcome, Instant startedAt) {
        database.transaction(() ->
                insertFinished(view.id(), Task.Trigger.DOWNSTREAM, status, request, outcome, startedAt, startedAt));
    }

    private void insertFinished(
            int viewId,
            Task.Trigger trigger,
            Task.Status status,
            TaskRequest request,
            Outcome outcome,
            Instant createdAt,
            Instant startedAt) {
        database.later(
                        "INSERT INTO freshet.task (view_id, trigger, request, status, outcome, created_at, started_at, finished_at, version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)"
                                + ENDED,
                        Tasks::readEndedReport,
                        viewId,
                        trigger.name(),
                        Task.REQUEST.write(request),
                        status.name(),
                        Task.OUTCOME.write(outcome),
                        createdAt.atOffset(ZoneOffset.UTC),
                        startedAt.atOffset(ZoneOffset.UTC),
                        now())
                .get()
                .forEach(ends::report);
    }

    private static TaskReport readEndedReport(ResultSet row, int number) throws SQLException {
        return Task.read(row, number).report(row.getString("name"), null);
    }

    /** Queues a stored task for a view's changes, in place of one that is only in memory. */
    public void queueOnCommit(View view) {
        queueUnlessWaiting(view, Task.Trigger.ON_COMMIT, TaskRequest.of(view));
    }

    /** Puts a running task back into the queue with what it waits for. The longer it has waited, the later it is tried again. */
    public void postpone(Task task, String waitingFor) {
        database.sql("""
                    UPDATE freshet.task SET status = 'PENDING', started_at = NULL, waiting_for = :cause, version = version + 1,
                        not_before = :now + least((:now - created_at) / 4, interval '1 s')
                    WHERE status = 'RUNNING' AND id = :id""")
                .param("cause", waitingFor)
                .param("now", now())
                .param("id", task.id())
                .update();
    }

    /** Gives up a running task. One that was asked for waits for another worker, and an automatic one is deleted, to be scheduled again. */
    public void handOn(Task task) {
        makeDueAgain(task);
        database.execute("""
                UPDATE freshet.task SET status = 'PENDING', started_at = NULL, version = version + 1
                WHERE status = 'RUNNING' AND id = ? AND trigger IN ('MANUAL', 'MESSAGE');
                DELETE FROM freshet.task WHERE status = 'RUNNING' AND id = ?""", task.id(), task.id());
    }

    public TaskReport find(View view, long id) {
        return database.first("SELECT * FROM freshet.task WHERE id = ?", Task::read, id)
                .filter(task -> task.viewId() == view.id())
                .map(task -> report(view, task))
                .orElseThrow(() -> ErrorCode.NOT_FOUND.error("The view %s has no task %d among its last %d."
                        .formatted(view.name(), id, settings.history())));
    }

    /** Lists a view's newest tasks. */
    public List<TaskReport> history(View view) {
        return database
                .query(
                        "SELECT * FROM freshet.task WHERE view_id = ? ORDER BY id DESC LIMIT ?",
                        Task::read,
                        view.id(),
                        settings.history())
                .stream()
                .map(task -> report(view, task))
                .toList();
    }

    /** Each view's newest finished task. A task that was in memory gets its id last, so the one before it by id may have run after it. */
    public Map<Integer, Task> lastFinished() {
        return database.sql("""
                SELECT t.* FROM (%s) v,
                  LATERAL (
                    SELECT * FROM (SELECT * FROM freshet.task WHERE view_id = v.id AND finished_at IS NOT NULL ORDER BY id DESC LIMIT 2) newest
                    ORDER BY finished_at DESC, id DESC LIMIT 1) t""".formatted(Views.ALL)).query(Task::read).list().stream()
                .collect(Collectors.toMap(Task::viewId, Function.identity()));
    }

    /** When the oldest task that waits or runs was queued, for each view that has one. */
    public Map<Integer, Instant> openSince() {
        return database.map(
                "SELECT view_id, min(created_at) FROM " + OPEN + " GROUP BY 1",
                (row, number) -> row.getInt(1),
                (row, number) -> row.getTimestamp(2).toInstant());
    }

    /** Waits until a task has ended, and returns its report. */
    public TaskReport await(View view, long id) {
        while (true) {
            long seen = ended.count();
            TaskReport task = find(view, id);
            if (task.finishedAt() != null) {
                return task;
            }
            ended.await(seen, REMOTE_POLL);
        }
    }

    /** Cancels a task. A waiting one ends here, and a running one is told to stop by a row that its own transaction does not write. */
    public void cancel(long id) {
        if (close("status = 'PENDING' AND id = ? FOR UPDATE", Task.Status.CANCELED, Outcome.NONE, id) == 0) {
            heartbeats.cancel(id);
        }
        ended.raise();
    }

    public void cancelAll(View view) {
        database.query("SELECT id FROM " + OPEN + " WHERE view_id = ?", (row, number) -> row.getLong(1), view.id())
                .forEach(this::cancel);
    }

    /** Closes the tasks of dead replicas, and raises the floor. */
    public void tidy() {
        int closed = close(
                amongOpenCondition("RUNNING", "NOT " + Heartbeats.isAliveCondition("open.id", settings.abandonAfter()))
                        + " FOR UPDATE SKIP LOCKED",
                Task.Status.FAILED,
                Outcome.failure(
                        ErrorCode.ABANDONED, "The process that ran the task stopped. The task changed nothing."));
        // A task that was told to stop while it ran, and was postponed before it heard.
        closed += close(
                amongOpenCondition("PENDING", Heartbeats.isCancelledCondition("open.id")) + " FOR UPDATE SKIP LOCKED",
                Task.Status.CANCELED,
                Outcome.NONE);
        if (closed > 0) {
            queued.raise();
        }
        database.execute(TaskFloor.raiseSql("SELECT coalesce(max(id), 0) FROM freshet.task", "SELECT id FROM " + OPEN));
    }

    /** Keeps history within its bound. */
    public void prune() {
        heartbeats.keepOnly("SELECT id FROM " + OPEN);
        database.execute("""
                WITH oldest AS MATERIALIZED (
                    SELECT v.id AS view_id, n.id FROM (%s) v,
                        LATERAL (SELECT id FROM freshet.task WHERE view_id = v.id ORDER BY id DESC OFFSET %s LIMIT 1) n)
                DELETE FROM freshet.task t USING oldest
                WHERE t.view_id = oldest.view_id AND t.id <= oldest.id AND t.finished_at < now() - interval '10 s'""".formatted(Views.ALL, settings.history()));
    }

    /** Ends the tasks that a condition with a locking clause finds, and returns their number. */
    private int close(String condition, Task.Status status, Outcome outcome, Object... parameters) {
        return database.inTransaction(() -> {
            List<Task> found = database.query("SELECT * FROM freshet.task WHERE " + condition, Task::read, parameters);
            found.forEach(task -> finish(task, status, task.request(), outcome));
            return found.size();
        });
    }

    private TaskReport report(View view, Task task) {
        return task.report(
                view.name(),
                task.status() == Task.Status.RUNNING
                        ? heartbeats.readStoredProgress(task).orElse(null)
                        : null);
    }

    /** Makes the schedule due again that has caused a task which did not get to do its work. */
    private void makeDueAgain(Task task) {
        if (task.trigger() == Task.Trigger.SCHEDULE || task.trigger() == Task.Trigger.AUDIT) {
            schedules.makeDue(
                    task.viewId(), task.trigger() == Task.Trigger.AUDIT ? Schedules.Due.AUDIT : Schedules.Due.REFRESH);
        }
    }

    private OffsetDateTime now() {
        return clock.instant().atOffset(ZoneOffset.UTC);
    }
}
