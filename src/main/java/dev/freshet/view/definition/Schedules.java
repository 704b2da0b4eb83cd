package dev.freshet.view.definition;

import dev.freshet.postgres.Database;
import dev.freshet.runtime.Backoff;
import dev.freshet.view.Schedule;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.ViewOptions;
import java.sql.Timestamp;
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
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** When each view's automatic tasks may run: pauses, the wait after a failure, and the rest after a recomputation. No task's transaction writes these rows. */
@Component
@RequiredArgsConstructor
public final class Schedules {
    /** A SELECT of each view's schedule. */
    public static final String ALL = "SELECT * FROM freshet.view_schedule";

    private static final Duration FIRST_BACKOFF = Duration.ofMillis(500);

    /** What a view can have a schedule for. */
    public enum Due {
        REFRESH,
        AUDIT;

        String column() {
            return this == REFRESH ? "next_refresh" : "next_audit";
        }
    }

    public record State(
            boolean paused,
            @Nullable Instant nextRefresh,
            @Nullable Instant nextAudit,
            int failures,
            @Nullable Instant retryAt) {}

    private final Database database;
    private final Clock clock;

    /** From the view's options. */
    void set(View view) {
        ViewOptions options = view.options();
        database.execute(
                """
                    INSERT INTO freshet.view_schedule (view_id, on_commit, deferred, windowed, next_refresh, next_audit)
                    VALUES (?, ?, ?, ?, ?::timestamptz, ?::timestamptz)
                    ON CONFLICT (view_id) DO UPDATE SET (on_commit, deferred, windowed, next_refresh, next_audit, failures, retry_at) =
                        (excluded.on_commit, excluded.deferred, excluded.windowed, excluded.next_refresh, excluded.next_audit, 0, NULL)""",
                view.id(),
                options.trigger() == ViewOptions.Trigger.ON_COMMIT,
                options.build() == ViewOptions.Build.DEFERRED,
                options.partitionWindow() != null,
                next(view, Due.REFRESH),
                next(view, Due.AUDIT));
    }

    boolean isConfiguredAfter(View view, Instant started) {
        return database.exists(
                "SELECT FROM freshet.view_schedule WHERE view_id = ? AND configured_at > ?",
                view.id(),
                Timestamp.from(started));
    }

    void noteConfigured(View view, Instant started) {
        database.execute(
                "UPDATE freshet.view_schedule SET configured_at = ? WHERE view_id = ?",
                Timestamp.from(started),
                view.id());
    }

    public void pause(View view, boolean paused) {
        database.execute(
                "UPDATE freshet.view_schedule SET paused = ?, retry_at = NULL WHERE view_id = ?", paused, view.id());
    }

    public Map<Integer, State> all() {
        return database.map(
                "SELECT * FROM freshet.view_schedule",
                (row, number) -> row.getInt("view_id"),
                (row, number) -> new State(
                        row.getBoolean("paused"),
                        Database.instant(row, "next_refresh"),
                        Database.instant(row, "next_audit"),
                        row.getInt("failures"),
                        row.getInt("failures") > 0 ? Database.instant(row, "retry_at") : null));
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
            SELECT i.view_id, s.view_id FROM (%s) i JOIN freshet.view_schedule s ON s.view_id = i.upstream_id AND NOT s.paused""".formatted(ViewInputs.RESOLVED),
                0,
                row -> reads.computeIfAbsent(row.getInt(1), view -> new ArrayList<>())
                        .add(row.getInt(2)));
        return reads;
    }

    public void succeeded(View view) {
        database.execute(
                "UPDATE freshet.view_schedule SET failures = 0, retry_at = NULL WHERE failures > 0 AND view_id = ?",
                view.id());
    }

    public void failed(View view, Duration maxBackoff) {
        database.first(
                        "UPDATE freshet.view_schedule SET failures = failures + 1 WHERE view_id = ? RETURNING failures",
                        (row, number) -> row.getInt(1),
                        view.id())
                .map(new Backoff(FIRST_BACKOFF, maxBackoff)::after)
                .ifPresent(delay -> database.execute(
                        "UPDATE freshet.view_schedule SET retry_at = ? WHERE view_id = ?",
                        Timestamp.from(clock.instant().plus(delay)),
                        view.id()));
    }

    /** Only a view that commits refresh needs a rest: any other has its schedule. */
    public void rest(int viewId, Duration duration) {
        database.execute(
                "UPDATE freshet.view_schedule SET retry_at = ? WHERE view_id = ? AND on_commit AND failures = 0",
                clock.instant().plus(duration).atOffset(ZoneOffset.UTC),
                viewId);
    }

    /** For a task that never got to do its work. Its next time may be a day away. */
    public void makeDue(int viewId, Due due) {
        database.execute(
                "UPDATE freshet.view_schedule SET %1$s = ? WHERE view_id = ? AND %1$s IS NOT NULL"
                        .formatted(due.column()),
                clock.instant().atOffset(ZoneOffset.UTC),
                viewId);
    }

    /** Moves a time that has come on to the next; of several replicas that see it, one gets true. */
    public boolean advance(View view, Due due) {
        OffsetDateTime next = next(view, due);
        return next != null
                && database.execute(
                                "UPDATE freshet.view_schedule SET %1$s = ? WHERE view_id = ? AND %1$s <= ?"
                                        .formatted(due.column()),
                                next,
                                view.id(),
                                clock.instant().atOffset(ZoneOffset.UTC))
                        > 0;
    }

    private @Nullable OffsetDateTime next(View view, Due due) {
        String schedule =
                due == Due.REFRESH ? view.options().schedule() : view.options().auditSchedule();
        return schedule == null
                ? null
                : Schedule.parse(schedule)
                        .next(clock.instant(), ZoneId.of(view.options().timeZone()))
                        .atOffset(ZoneOffset.UTC);
    }
}
