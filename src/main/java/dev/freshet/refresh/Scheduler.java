package dev.freshet.refresh;

import dev.freshet.Signal;
import dev.freshet.postgres.Database;
import dev.freshet.view.PlannedView;
import dev.freshet.view.Plans;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import java.time.Clock;
import java.time.ZoneOffset;
import java.util.List;
import org.springframework.stereotype.Component;

/** The scheduled job: finds the views that are due, with one statement however many there are, and queues their tasks. */
@Component
public final class Scheduler {
    private static final String DUE = """
            SELECT * FROM (
                SELECT s.view_id,
                       idle AND NOT s.deferred AND b.definition_version IS DISTINCT FROM v.version
                           AND (b.fingerprint IS NULL OR v.previous_revision IS NOT NULL OR s.on_commit) AS build,
                       idle AND s.on_commit AND changed AS on_commit,
                       coalesce(s.next_refresh <= :now, false) AS on_schedule,
                       changed OR b.definition_version IS DISTINCT FROM v.version
                           OR (b.partitions::jsonb -> 'stale' <> '[]' AND v.revision::jsonb #>> '{options,partitionWindow}' IS NULL) AS changed,
                       coalesce(s.next_audit <= :now, false) AS audit
                FROM freshet.view_schedule s
                JOIN freshet.view_definition v ON v.id = s.view_id
                JOIN freshet.baseline b ON b.view_id = s.view_id
                LEFT JOIN (
                    SELECT i.view_id, bool_or(
                        NOT i.excluded AND (
                            l.head > coalesce((p.positions::jsonb -> 'logs' ->> l.id::text)::bigint, i.pinned_at)
                            OR (i.followed AND m.partitions <> p.followed_partitions))) AS moved
                    FROM freshet.view_input i
                    JOIN freshet.baseline p ON p.view_id = i.view_id
                    LEFT JOIN freshet.mirror m USING (schema_name, table_name)
                    LEFT JOIN freshet.view_definition u ON i.schema_name = 'views' AND u.name = i.table_name
                    JOIN freshet.change_log l ON l.id = coalesce(m.log_id, u.log_id)
                    GROUP BY i.view_id) inputs ON inputs.view_id = s.view_id,
                LATERAL (
                    SELECT coalesce(moved, false) OR s.view_id IN (
                               SELECT e.view_id FROM freshet.barrier_entry e
                               WHERE NOT EXISTS (
                                   SELECT FROM freshet.view_input i
                                   WHERE i.view_id = e.view_id AND i.excluded AND i.schema_name || '.' || i.table_name = e.table_name)) AS changed,
                           s.view_id NOT IN (SELECT view_id FROM freshet.task WHERE status IN ('PENDING', 'RUNNING')) AS idle) state
                WHERE NOT s.paused AND (s.retry_at IS NULL OR s.retry_at <= :now)) due
            WHERE build OR on_commit OR on_schedule OR audit""";

    private record Due(
            int viewId, boolean build, boolean onCommit, boolean onSchedule, boolean changed, boolean audit) {}

    /** Raised when this replica has published or refreshed something, so that it need not wait for the next tick. */
    final Signal changes = new Signal();

    private final Database database;
    private final Views views;
    private final Plans plans;
    private final Tasks tasks;
    private final Schedules schedules;
    private final Clock clock;

    Scheduler(Database database, Views views, Plans plans, Tasks tasks, Schedules schedules, Clock clock) {
        this.database = database;
        this.views = views;
        this.plans = plans;
        this.tasks = tasks;
        this.schedules = schedules;
        this.clock = clock;
    }

    public void nudge() {
        changes.raise();
    }

    public void tick() {
        List<Due> found = database.sql(DUE)
                .param("now", clock.instant().atOffset(ZoneOffset.UTC))
                .query(Due.class)
                .list();
        found.forEach(due -> views.find(due.viewId()).ifPresent(view -> queue(view, due)));
    }

    private void queue(View view, Due due) {
        if (due.build() || due.onCommit()) {
            tasks.coalesce(view, due.build() ? Task.Trigger.BUILD : Task.Trigger.ON_COMMIT, TaskRequest.of(view));
        }
        if (due.onSchedule() || due.audit()) {
            database.transaction(() -> queueScheduled(view, due));
            tasks.queued.raise();
        }
    }

    /** A time moves on together with the queueing of its task, or not at all. */
    private void queueScheduled(View view, Due due) {
        ViewOptions options = view.options();
        if (due.onSchedule()
                && options.schedule() != null
                && schedules.advance(view, "next_refresh", options.schedule())
                && (due.changed()
                        || changesByItself(view)
                        || views.upstreamOf(view.revision()).stream()
                                .filter(upstream -> !options.excludedTables()
                                        .contains(upstream.table().toString()))
                                .anyMatch(this::isBehind))) {
            tasks.coalesce(view, Task.Trigger.SCHEDULE, TaskRequest.of(view));
        }
        if (due.audit()
                && options.auditSchedule() != null
                && schedules.advance(view, "next_audit", options.auditSchedule())) {
            tasks.coalesce(view, Task.Trigger.AUDIT, TaskRequest.of(view).audited());
        }
    }

    /** If it has not been planned here yet, its task finds out. */
    private boolean changesByItself(View view) {
        return plans.known(view).map(PlannedView::readsClock).orElse(true);
    }

    private boolean isBehind(View upstream) {
        return changesByItself(upstream) || database.exists("""
                SELECT FROM freshet.view_input i JOIN freshet.baseline b USING (view_id)
                LEFT JOIN freshet.mirror m USING (schema_name, table_name)
                LEFT JOIN freshet.view_definition u ON i.schema_name = 'views' AND u.name = i.table_name
                JOIN freshet.change_log l ON l.id = coalesce(m.log_id, u.log_id)
                WHERE i.view_id = %1$d AND l.head IS DISTINCT FROM (b.positions::jsonb -> 'logs' ->> l.id::text)::bigint
                UNION ALL SELECT FROM freshet.barrier_entry WHERE view_id = %1$d""".formatted(upstream.id()));
    }
}
