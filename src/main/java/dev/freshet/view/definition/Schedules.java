package dev.freshet.view.definition;

import dev.freshet.postgres.Database;
import dev.freshet.refresh.queue.RefreshSettings;
import dev.freshet.refresh.queue.Task;
import dev.freshet.view.Schedule;
import dev.freshet.view.View;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** When each view's automatic tasks may run: pauses, and the wait after a failure. No task's transaction writes these rows. */
@Component
public final class Schedules {
    private static final Duration FIRST_BACKOFF = Duration.ofMillis(500);

    public record State(
            boolean paused,
            @Nullable Instant nextRefresh,
            @Nullable Instant nextAudit,
            int failures,
            @Nullable Instant retryAt) {}

    private final Database database;
    private final RefreshSettings settings;
    private final Clock clock;

    Schedules(Database database, RefreshSettings settings, Clock clock) {
        this.database = database;
        this.settings = settings;
        this.clock = clock;
    }

    /** Pausing also withdraws the automatic task that waits. */
    public void pause(View view, boolean paused) {
        database.execute("""
                UPDATE freshet.view_schedule SET paused = %1$s, retry_at = NULL WHERE view_id = %2$d;
                DELETE FROM freshet.task WHERE %1$s AND view_id = %2$d AND status = 'PENDING' AND trigger IN ('ON_COMMIT', 'SCHEDULE')""".formatted(paused, view.id()));
    }

    public Map<Integer, State> all() {
        Map<Integer, State> states = new HashMap<>();
        database.stream(
                "SELECT * FROM freshet.view_schedule",
                0,
                row -> states.put(
                        row.getInt("view_id"),
                        new State(
                                row.getBoolean("paused"),
                                instant(row, "next_refresh"),
                                instant(row, "next_audit"),
                                row.getInt("failures"),
                                instant(row, "retry_at"))));
        return states;
    }

    public Set<Integer> paused() {
        return Set.copyOf(database.query(
                "SELECT view_id FROM freshet.view_schedule WHERE paused", (row, number) -> row.getInt(1)));
    }

    /** For each view, those that it reads and that are not paused. */
    public Map<Integer, List<Integer>> takenAlong() {
        Map<Integer, List<Integer>> reads = new HashMap<>();
        database.stream(
                """
            SELECT i.view_id, u.id FROM freshet.view_input i
            JOIN freshet.view_definition u ON i.schema_name = 'views' AND u.name = i.table_name
            JOIN freshet.view_schedule s ON s.view_id = u.id AND NOT s.paused""",
                0,
                row -> reads.computeIfAbsent(row.getInt(1), view -> new ArrayList<>())
                        .add(row.getInt(2)));
        return reads;
    }

    public void succeeded(View view) {
        database.execute(
                "UPDATE freshet.view_schedule SET failures = 0, retry_at = NULL WHERE failures > 0 AND view_id = "
                        + view.id());
    }

    public void failed(View view) {
        database.sql("""
                UPDATE freshet.view_schedule
                SET failures = failures + 1, retry_at = ?::timestamptz + least(? * 2 ^ least(failures, 20), ?) * interval '1 ms'
                WHERE view_id = ?""")
                .params(
                        clock.instant().atOffset(ZoneOffset.UTC),
                        FIRST_BACKOFF.toMillis(),
                        settings.maxBackoff().toMillis(),
                        view.id())
                .update();
    }

    /** Makes a scheduled task that never got to do its work due again. Its next time may be a day away. */
    public void putBack(Task task) {
        if (task.trigger() == Task.Trigger.SCHEDULE || task.trigger() == Task.Trigger.AUDIT) {
            database.sql("UPDATE freshet.view_schedule SET %1$s = ? WHERE view_id = ? AND %1$s IS NOT NULL"
                            .formatted(task.trigger() == Task.Trigger.AUDIT ? "next_audit" : "next_refresh"))
                    .params(clock.instant().atOffset(ZoneOffset.UTC), task.viewId())
                    .update();
        }
    }

    /** Moves a time that has come on to the next; of several replicas that see it, one gets true. */
    public boolean advance(View view, String column, String schedule) {
        Instant now = clock.instant();
        Instant next =
                Schedule.parse(schedule).next(now, ZoneId.of(view.options().timeZone()));
        return database.sql("UPDATE freshet.view_schedule SET %1$s = ? WHERE view_id = ? AND %1$s <= ?"
                                .formatted(column))
                        .params(next.atOffset(ZoneOffset.UTC), view.id(), now.atOffset(ZoneOffset.UTC))
                        .update()
                > 0;
    }

    private static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }
}
