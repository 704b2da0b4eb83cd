package dev.freshet.view.storage;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.view.View;
import dev.freshet.view.partition.PartitionState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Stores each view's {@link Baseline}. */
@Component
@RequiredArgsConstructor
public final class Baselines {
    /** A SELECT of what each baseline says of whether its view has work to do. */
    public static final String STATES =
            "SELECT view_id, meaning IS NOT NULL AS built, definition_version, reads_clock, stale, followed_version, as_of, instant, due_at FROM freshet.baseline";

    private static final StoredFormat<PartitionState> PARTITIONS =
            StoredFormat.of("partition-state", 1, PartitionState.class);

    private final Database database;

    public void add(View view) {
        database.execute(
                "INSERT INTO freshet.baseline (view_id, layout, reads_clock, stale, partitions, version) VALUES (?, 0, false, false, ?, 0)",
                view.id(),
                PARTITIONS.write(PartitionState.NONE));
    }

    public Optional<Baseline> find(View view) {
        return database.read("SELECT * FROM freshet.baseline WHERE view_id = ?", Baselines::read, view.id()).stream()
                .findFirst();
    }

    public List<Baseline> all() {
        return database.query("SELECT * FROM freshet.baseline", Baselines::read);
    }

    public void save(Baseline baseline) {
        Baseline.ClockState clock = baseline.clock();
        database.later(
                """
                UPDATE freshet.baseline SET meaning = ?, layout = ?, structure = ?, definition_version = ?, reads_clock = ?, followed_version = ?::uuid,
                  partitions = ?, stale = ?, refreshed_at = ?::timestamptz, as_of = ?::timestamptz,
                            instant = ?::timestamptz, due_at = ?::timestamptz, functions = ?,
                            build_millis = ?::float8, query_millis = ?::float8, millis_per_change = ?::float8, version = version + 1
                WHERE view_id = ?""",
                baseline.meaning(),
                baseline.layout(),
                baseline.structure(),
                baseline.definitionVersion(),
                baseline.readsClock(),
                Objects.toString(baseline.followedVersion(), null),
                PARTITIONS.write(baseline.partitions()),
                !baseline.partitions().stale().isEmpty(),
                Objects.toString(baseline.refreshedAt(), null),
                Objects.toString(baseline.asOf(), null),
                clock == null ? null : clock.instant().toString(),
                clock == null ? null : Objects.toString(clock.dueAt(), null),
                baseline.functions(),
                baseline.costs().buildMillis(),
                baseline.costs().queryMillis(),
                baseline.costs().millisPerChange(),
                baseline.viewId());
    }

    private static Baseline read(ResultSet row, int number) throws SQLException {
        Instant instant = Database.instant(row, "instant");
        return new Baseline(
                row.getInt("view_id"),
                row.getString("meaning"),
                row.getInt("layout"),
                row.getString("structure"),
                row.getObject("definition_version", Long.class),
                row.getBoolean("reads_clock"),
                row.getObject("followed_version", UUID.class),
                PARTITIONS.read(row.getString("partitions")),
                Database.instant(row, "refreshed_at"),
                Database.instant(row, "as_of"),
                instant == null ? null : new Baseline.ClockState(instant, Database.instant(row, "due_at")),
                row.getString("functions"),
                new Baseline.Costs(
                        row.getObject("build_millis", Double.class),
                        row.getObject("query_millis", Double.class),
                        row.getObject("millis_per_change", Double.class)));
    }
}
