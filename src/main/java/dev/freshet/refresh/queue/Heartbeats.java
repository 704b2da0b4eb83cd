package dev.freshet.refresh.queue;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import java.time.Duration;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** What changes while a task runs: its heartbeat, its progress, and a request to cancel it. The task's transaction writes none of it. */
@Component
@RequiredArgsConstructor
public final class Heartbeats {
    private static final StoredFormat<TaskReport.Progress> PROGRESS =
            StoredFormat.of("progress", 1, TaskReport.Progress.class);

    private final Database database;

    /** Stores a task's heartbeat and progress, and returns whether the task is to stop. */
    public boolean beat(Task task, TaskReport.@Nullable Progress progress) {
        return database.sql(
                        "UPDATE freshet.task_progress SET heartbeat = now(), progress = ? WHERE task_id = ? RETURNING cancel")
                .param(progress == null ? null : PROGRESS.write(progress))
                .param(task.id())
                .query(Boolean.class)
                .optional()
                .orElse(true);
    }

    /** An INSERT of the first beat of the tasks whose ids a SELECT gives. */
    static String firstBeatSql(String ids) {
        return "INSERT INTO freshet.task_progress (task_id) " + ids
                + " ON CONFLICT (task_id) DO UPDATE SET heartbeat = now()";
    }

    /** The condition that the task with this id has had a beat within this time. */
    static String isAliveCondition(String id, Duration within) {
        return progressCondition("heartbeat > now() - interval '" + within.toMillis() + " ms'", id);
    }

    /** The condition that the task with this id is to be cancelled. */
    static String isCancelledCondition(String id) {
        return progressCondition("cancel", id);
    }

    /** Returns the SQL for a condition on one task's row, as a lookup by its key. For IN or EXISTS, PostgreSQL may read the whole table. */
    private static String progressCondition(String condition, String id) {
        return "coalesce((SELECT %s FROM freshet.task_progress WHERE task_id = %s), false)".formatted(condition, id);
    }

    /** Marks a running task to be cancelled, which its replica sees at the next heartbeat. */
    void cancel(long taskId) {
        database.execute(
                "INSERT INTO freshet.task_progress (task_id, cancel) VALUES (?, true) ON CONFLICT (task_id) DO UPDATE SET cancel = true",
                taskId);
    }

    Optional<TaskReport.Progress> readStoredProgress(Task task) {
        return database.first(
                "SELECT progress FROM freshet.task_progress WHERE progress IS NOT NULL AND task_id = ?",
                (row, number) -> PROGRESS.read(row.getString(1)),
                task.id());
    }

    /** Deletes the heartbeats of all tasks but those whose ids a SELECT gives. */
    void keepOnly(String ids) {
        database.execute("DELETE FROM freshet.task_progress WHERE task_id NOT IN (" + ids + ")");
    }
}
