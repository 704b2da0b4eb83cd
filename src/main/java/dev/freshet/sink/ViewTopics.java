package dev.freshet.sink;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.format.debezium.ViewShape;
import dev.freshet.log.LogReaders;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.storage.Baselines;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** How far each view's topic has got. */
@Component
@RequiredArgsConstructor
public final class ViewTopics {
    private static final StoredFormat<Sent> SENT = StoredFormat.of("sent", 1, Sent.class);

    /** A view's key is in force, and its changes are logged, from the first task that has seen its definition. */
    private static final String STANDINGS = Sql.of("""
            SELECT coalesce(v.id, t.view_id) AS view_id, v.id IS NOT NULL AS wanted, coalesce(v.ready, false) AS ready, t.level_at, t.error,
                coalesce(v.version, 0) AS version, coalesce(v.applied, 0) AS applied, coalesce(v.head, 0) AS head, coalesce(v.breaks, 0) AS breaks,
                coalesce(t.definition_version = v.version AND t.breaks = v.breaks AND v.applied >= v.trimmed, false) AS in_step
            FROM (
                SELECT v.id, v.version, r.*, b.definition_version = v.version AS ready
                FROM (${views}) v JOIN (${readers}) r ON r.view_id = v.id AND r.log_id = v.log_id JOIN (${baselines}) b ON b.view_id = v.id) v
            FULL JOIN freshet.view_topic t ON t.view_id = v.id""")
            .with("views", Views.ALL)
            .with("readers", LogReaders.EXTENTS)
            .with("baselines", Baselines.STATES)
            .text();

    /**
     * A topic, beside its view's log.
     *
     * @param wanted false where the view has gone, or has no topic any more
     * @param levelAt when the topic was last known to have all of the view's rows
     * @param inStep whether the log has all that the topic lacks
     */
    public record Standing(
            int viewId,
            boolean wanted,
            boolean ready,
            @Nullable Instant levelAt,
            @Nullable String error,
            long version,
            long applied,
            long head,
            long breaks,
            boolean inStep) {
        public boolean isBehind() {
            return ready && (!inStep || head > applied);
        }

        /** A failed try may have found the topic deleted, so it counts even if the log has nothing new. */
        public Duration lag(Instant now) {
            return isBehind() || error != null
                    ? Duration.between(requireNonNullElse(levelAt, now), now)
                            .abs()
                            .plusMillis(1)
                    : Duration.ZERO;
        }
    }

    /**
     * The point in Kafka at which the topic had the rows that {@link SentRows} has.
     *
     * @param topics Kafka's ids of the topic and of its transaction topic
     * @param offsets by partition
     * @param position of the last record
     * @param shape the last that was announced
     */
    public record Sent(
            @JsonProperty("topics") String topics,
            @JsonProperty("offsets") Map<String, Long> offsets,
            @JsonProperty("position") long position,
            @JsonProperty("shape") @Nullable ViewShape shape) {
        public static final Sent NOTHING = new Sent("", Map.of(), 0, null);
    }

    private final Database database;
    private final LogReaders readers;

    public List<Standing> all() {
        return database.sql(STANDINGS).query(Standing.class).list();
    }

    public String installation() {
        return database.sql("SELECT id::text FROM freshet.installation")
                .query(String.class)
                .single();
    }

    public void add(int viewId) {
        database.transaction(() -> {
            if (database.execute("INSERT INTO freshet.view_topic VALUES (?) ON CONFLICT DO NOTHING", viewId) > 0) {
                new SentRows(database, viewId).create();
            }
        });
    }

    public void remove(int viewId) {
        database.transaction(() -> {
            if (database.execute("DELETE FROM freshet.view_topic WHERE view_id = ?", viewId) > 0) {
                new SentRows(database, viewId).drop();
            }
        });
    }

    /**
     * Begins a transaction's work on a topic. Empty if another sender is at it.
     * The locks come before the snapshot, to which a table that was swapped in later would look empty.
     */
    public Optional<Sent> lock(View view) {
        database.execute(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; LOCK TABLE %s, %s IN ACCESS SHARE MODE NOWAIT"
                        .formatted(view.table().sql(), view.log().table().sql()));
        return database.first(
                "SELECT sent FROM freshet.view_topic WHERE view_id = ? FOR UPDATE SKIP LOCKED",
                (row, number) -> row.getString(1) == null ? Sent.NOTHING : SENT.read(row.getString(1)),
                view.id());
    }

    /** Empty if the view has changed since it was read, or no task has seen it yet. */
    public Optional<Standing> of(View view) {
        return database.sql("SELECT * FROM (" + STANDINGS + ") s WHERE view_id = ? AND version = ? AND ready")
                .params(view.id(), view.version())
                .query(Standing.class)
                .optional();
    }

    public void advance(View view, Standing standing) {
        readers.advance(
                view.id(), standing.head() > standing.applied() ? Map.of(view.log(), standing.head()) : Map.of());
    }

    public void save(Standing standing, Sent sent) {
        database.execute(
                "UPDATE freshet.view_topic SET definition_version = ?, breaks = ?, sent = ?, level_at = now(), error = NULL WHERE view_id = ?",
                standing.version(),
                standing.breaks(),
                SENT.write(sent),
                standing.viewId());
    }

    public void failed(int viewId, String error) {
        database.execute(
                "UPDATE freshet.view_topic SET error = ? WHERE view_id = (SELECT view_id FROM freshet.view_topic WHERE view_id = ? FOR UPDATE SKIP LOCKED)",
                Sql.storable(error),
                viewId);
    }
}
