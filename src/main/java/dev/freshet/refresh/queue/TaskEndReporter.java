package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.postgres.Database;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Objects;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.slf4j.event.Level;
import org.springframework.stereotype.Component;

/** Tells of a task's end: on the results topic, in the metrics and in the log. Nothing is told of an end that is rolled back. */
@Component
@RequiredArgsConstructor
@Slf4j
final class TaskEndReporter {
    private static final String NONE = "NONE";

    private final Database database;
    private final Announcements announcements;
    private final MeterRegistry meters;

    /** Announces a task's end, in the transaction that ends it. It is logged and measured once that has committed. */
    void report(TaskReport report) {
        announcements.add(report.view(), report);
        database.afterCommit(() -> logAndMeasure(report));
    }

    private void logAndMeasure(TaskReport task) {
        long millis = requireNonNullElse(task.durationMillis(), 0L);
        String mode = Objects.toString(task.refreshMode(), NONE);
        String reason = Objects.toString(task.fallbackReason(), NONE);
        meters.timer(
                        "freshet.tasks",
                        "view",
                        task.view(),
                        "status",
                        task.status().name(),
                        "mode",
                        mode,
                        "reason",
                        reason,
                        "error",
                        Objects.toString(task.errorCode(), NONE))
                .record(Duration.ofMillis(millis));
        // Plain deltas come many times a second.
        boolean plain =
                task.status() == Task.Status.SUCCESS && task.refreshMode() == null && task.fallbackReason() == null;
        log.atLevel(task.status() == Task.Status.FAILED ? Level.WARN : plain ? Level.DEBUG : Level.INFO)
                .log(
                        "The task {} of the view {} ended as {} after {} ms (mode {}, reason {}). {}",
                        task.id(),
                        task.view(),
                        task.status(),
                        millis,
                        mode,
                        reason,
                        requireNonNullElse(task.error(), ""));
    }
}
