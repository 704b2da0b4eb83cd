package dev.freshet.source.state;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.event.Position;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.SourceNames;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.order.Progress;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Whether each source is paused or halted, and how far it has published. All replicas go by these rows. */
@Component
@RequiredArgsConstructor
@Slf4j
public final class SourceStates implements SourceNames {
    /** An expression that changes whenever a source is added, paused, halted or resumed. */
    public static final String STAMP = "(SELECT sum(hashint8(xmin::text::bigint + id)) FROM freshet.source)";

    private static final StoredFormat<Halt> HALT = StoredFormat.of("halt", 1, Halt.class);
    private static final StoredFormat<Progress.Notes> NOTES = StoredFormat.of("notes", 2, Progress.Notes.class);

    public record State(
            boolean paused, boolean detached, @Nullable Halt halt, Progress progress) {
        /** Returns whether the source may read its stream: it is neither paused nor halted. */
        public boolean reads() {
            return !paused && halt == null;
        }

        /** Returns whether the source may publish. After a halt at a record that is not stored, what came before it still is. */
        public boolean publishes() {
            return !paused && (halt == null || !halt.stored());
        }
    }

    private static final String SELECT =
            "SELECT s.paused, s.detached, s.halt, p.published, p.notes FROM freshet.source s JOIN freshet.source_progress p ON p.source_id = s.id WHERE s.id = ?";

    /** A SELECT of each source's set-up and progress, by its {@code source_id}. {@link #readProgress} reads the latter. */
    static final String STANDINGS =
            "SELECT s.name AS source_name, s.format, s.connected, s.has_commit_positions, p.* FROM freshet.source s JOIN freshet.source_progress p ON p.source_id = s.id";

    private final Database database;
    private final DeadLetters deadLetters;

    /** Stores a configured source if it is new, updates its format, and returns its id. It refuses a new format while events are stored. */
    public int register(String name, SourceOptions options, IntPredicate holdsEvents) {
        String format = requireNonNull(options.format()).label();
        return database.inTransaction(() -> {
            database.execute(
                    "INSERT INTO freshet.source (name, format, paused) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    name,
                    format,
                    options.startPaused());
            int id = findId(name).orElseThrow();
            database.execute("INSERT INTO freshet.source_progress (source_id) VALUES (?) ON CONFLICT DO NOTHING", id);
            if (database.exists("SELECT FROM freshet.source WHERE id = ? AND format <> ?", id, format)
                    && holdsEvents.test(id)) {
                throw new IllegalArgumentException(
                        "it holds events in another format; start it with that one, and let it publish them or reset it");
            }
            database.execute(
                    """
                    UPDATE freshet.source SET (format, connected, has_commit_positions) = (f, c, p) FROM (VALUES (?, ?, ?)) given (f, c, p)
                    WHERE id = ? AND (format, connected, has_commit_positions) <> (f, c, p)""",
                    format,
                    options.schemaOrigin().canBackfill(),
                    options.changeOrigin(name).hasCommitPositions(),
                    id);
            return id;
        });
    }

    /** Lists the names of all sources that have ever been configured. */
    public List<String> names() {
        return database.texts("SELECT name FROM freshet.source ORDER BY id");
    }

    /** Finds a source's id by its name, even if it has left the configuration. */
    public Optional<Integer> findId(String name) {
        return database.first("SELECT id FROM freshet.source WHERE name = ?", (row, number) -> row.getInt(1), name);
    }

    /** Marks a source as detached, and forgets its progress. Its row stays, paused, so that a replica which still has it makes no mirrors again. */
    public void detach(int id) {
        database.execute("UPDATE freshet.source SET paused = true, detached = true, halt = NULL WHERE id = ?", id);
        database.execute(
                "UPDATE freshet.source_progress SET published = NULL, as_of = NULL, notes = NULL WHERE source_id = ?",
                id);
    }

    /** Reads whether a source is paused or halted, and its progress. */
    public State of(Source source) {
        return database.query(SELECT, SourceStates::read, source.id()).get(0);
    }

    /** Reads a source's state under a shared lock. A pause waits for that lock, so nothing is stored once the pause has returned. */
    public State lockShared(Source source) {
        return database.query(SELECT + " FOR SHARE OF s", SourceStates::read, source.id())
                .get(0);
    }

    public void setPausedAndHalt(Source source, boolean paused, @Nullable Halt halt) {
        database.execute(
                "UPDATE freshet.source SET paused = ?, detached = detached AND ?, halt = ? WHERE id = ?",
                paused,
                paused,
                halt == null ? null : HALT.write(halt),
                source.id());
    }

    /** Reads a source's state and locks it. Until the transaction ends, no reader stores anything, and nothing else halts the source. */
    public State lockExclusively(Source source) {
        return database.query(SELECT + " FOR NO KEY UPDATE OF s", SourceStates::read, source.id())
                .get(0);
    }

    /** Reads a source's state and locks it, without waiting. The result is empty while a reader is storing. */
    public Optional<State> tryLockExclusively(Source source) {
        return database
                .later(SELECT + " FOR NO KEY UPDATE OF s SKIP LOCKED", SourceStates::read, source.id())
                .get()
                .stream()
                .findFirst();
    }

    /**
     * Halts a source, unless it is halted at an earlier record already. A replica meets a bad record and freezes. Another halts at it, an
     * operator skips it, and the first wakes up. Its halt would stop the source at a record that is behind it, so a halt at a dead letter is
     * ignored.
     */
    public void halt(Source source, Halt halt) {
        database.transaction(() -> {
            State state = lockExclusively(source);
            boolean skipped = halt.place() != null
                    && halt.code() != ErrorCode.STREAM_BROKEN
                    && deadLetters.has(source, halt.place());
            // A stored record is older than one that is not, so its halt comes first.
            if (!skipped && (state.halt() == null || halt.stored())) {
                setPausedAndHalt(source, state.paused(), halt);
                log.error("The source {} has halted ({}). {}", source.name(), halt.code(), halt.message());
            }
        });
    }

    @Override
    public String times() {
        return Sql.of("""
                SELECT m.log_id, m.log_id IN (${loading}) AS loading,
                    CASE WHEN p.as_of IS NOT NULL AND m.log_id NOT IN (${loading}) THEN least(p.as_of, w.catalog_as_of) END AS as_of
                FROM (${mirrors}) m JOIN freshet.source_progress p USING (source_id) LEFT JOIN (${catalogs}) w USING (source_id)""")
                .with("loading", Backfills.LOADING)
                .with("mirrors", Mirrors.ALL)
                .with("catalogs", CatalogWatches.CATALOG_TIMES)
                .text();
    }

    @Override
    public String nameOf(int sourceId) {
        return database.text("SELECT name FROM freshet.source WHERE id = ?", sourceId);
    }

    public void saveProgress(Source source, Progress progress) {
        database.execute(
                "UPDATE freshet.source_progress SET published = ?, as_of = ?, notes = ? WHERE source_id = ?",
                Position.toStored(progress.published()),
                Optional.ofNullable(source.keepsTime(progress) ? progress.asOf() : null)
                        .map(Timestamp::from)
                        .orElse(null),
                NOTES.write(progress.notes()),
                source.id());
    }

    private static State read(ResultSet row, int number) throws SQLException {
        String halt = row.getString("halt");
        return new State(
                row.getBoolean("paused"),
                row.getBoolean("detached"),
                halt == null ? null : HALT.read(halt),
                readProgress(row));
    }

    static Progress readProgress(ResultSet row) throws SQLException {
        String notes = row.getString("notes");
        return new Progress(
                Position.ofStored(row.getObject("published", Long.class)),
                notes == null ? Progress.Notes.NONE : NOTES.read(notes));
    }
}
