package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNull;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.view.View;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One refresh, from its request to its outcome. */
public record Task(
        long id,
        int viewId,
        Trigger trigger,
        TaskRequest request,
        Status status,
        Outcome outcome,
        @Nullable String waitingFor,
        Instant createdAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt) {
    static final StoredFormat<TaskRequest> REQUEST = StoredFormat.of("request", 1, TaskRequest.class);
    static final StoredFormat<Outcome> OUTCOME = StoredFormat.of("outcome", 1, Outcome.class);

    public enum Trigger {
        MANUAL,
        ON_COMMIT,
        SCHEDULE,
        /** The view was created or replaced. */
        BUILD,
        /** A task of a view that reads this one refreshed it first. */
        DOWNSTREAM,
        MESSAGE,
        AUDIT
    }

    public enum Status {
        PENDING,
        RUNNING,
        SUCCESS,
        FAILED,
        CANCELED
    }

    static Task read(ResultSet row, int number) throws SQLException {
        String outcome = row.getString("outcome");
        return new Task(
                row.getLong("id"),
                row.getInt("view_id"),
                Trigger.valueOf(row.getString("trigger")),
                REQUEST.read(row.getString("request")),
                Status.valueOf(row.getString("status")),
                outcome == null ? Outcome.NONE : OUTCOME.read(outcome),
                row.getString("waiting_for"),
                requireNonNull(Database.instant(row, "created_at")),
                Database.instant(row, "started_at"),
                Database.instant(row, "finished_at"));
    }

    /** Returns whether the task has a row in the queue's table, unlike one that is only in this replica's memory. */
    public boolean isStored() {
        return isStored(id);
    }

    public static boolean isStored(long id) {
        return id < InMemoryTasks.FIRST_ID;
    }

    /** Returns whether a commit, a schedule or a definition has caused it, and no request. */
    public boolean isAutomatic() {
        return trigger == Trigger.ON_COMMIT || trigger == Trigger.SCHEDULE || trigger == Trigger.BUILD;
    }

    /** Returns what the task is to do. An automatic one does what the view's options say when it starts, not when it was queued. */
    public TaskRequest request(View view) {
        return isAutomatic() ? TaskRequest.of(view) : request;
    }

    /** Returns the task as endpoints show it. {@code progress} is what a running task has reported so far. */
    public TaskReport report(String view, TaskReport.@Nullable Progress progress) {
        return new TaskReport(
                id,
                view,
                trigger,
                request.method(),
                request.fallback(),
                request.partitions(),
                request.id(),
                status,
                outcome.refreshMode(),
                outcome.fallbackReason(),
                outcome.errorCode(),
                outcome.error(),
                createdAt,
                startedAt,
                finishedAt,
                startedAt == null || finishedAt == null
                        ? null
                        : Math.max(0, Duration.between(startedAt, finishedAt).toMillis()),
                outcome.steps(),
                status == Status.RUNNING ? progress : null,
                status == Status.PENDING ? waitingFor : null,
                outcome.audit(),
                outcome.instant());
    }
}
