package dev.freshet.source.state;

import dev.freshet.event.Shape;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.Source;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Which replica watches each source's database, who has asked it to read the catalog, and what it has to say. */
@Component
@Slf4j
@RequiredArgsConstructor
public final class CatalogWatches {
    /** A SELECT of each {@code source_id}, and the time {@code catalog_as_of} which DDL that the stream does not carry is known. */
    static final String CATALOG_TIMES = "SELECT source_id, catalog_as_of FROM freshet.source_watch";

    /** A SELECT of each {@code note} on a source's set-up. */
    static final String NOTES = "SELECT unnest(setup) AS note FROM freshet.source_watch";

    /** An expression that changes with each request for a reading of a catalog. */
    public static final String STAMP = "(SELECT sum(asked) FROM freshet.source_watch)";

    private static final int REMEMBERED_SHAPES = 10_000;

    /** What was asked of a source's catalog, and what was found.
     *
     * @param looked the last request that a reading of the catalog has met; 0 before the first
     * @param setup what is wrong with the source's set-up, with the cure
     * @param failedAt the last request at which a reading has failed
     */
    public record Watch(
            long asked,
            long looked,
            Set<String> strays,
            List<String> setup,
            @Nullable String failure,
            long failedAt,
            @Nullable Instant catalogAsOf) {}

    private final Database database;
    private final UUID replica = UUID.randomUUID();
    private final Set<Shape> shapes = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Signal> signals = new ConcurrentHashMap<>();

    /** Returns the signal that wakes the source's watcher, backfiller and reader on this replica. */
    public Signal workSignal(Source source) {
        return signals.computeIfAbsent(source.id(), id -> new Signal());
    }

    /** Wakes the source's threads on this replica once the current transaction has committed. */
    public void wake(Source source) {
        database.afterCommit(workSignal(source)::raise);
    }

    public void createRowIfAbsent(Source source) {
        database.execute("INSERT INTO freshet.source_watch (source_id) VALUES (?) ON CONFLICT DO NOTHING", source.id());
    }

    /** Reads what has been asked of a source's catalog, and what its last reading found. */
    public Watch of(Source source) {
        return database.query(
                        "SELECT asked, looked, strays, setup, failure, failed_at, catalog_as_of FROM freshet.source_watch WHERE source_id = ?",
                        (row, number) -> new Watch(
                                row.getLong(1),
                                row.getLong(2),
                                Set.of((String[]) row.getArray(3).getArray()),
                                List.of((String[]) row.getArray(4).getArray()),
                                row.getString(5),
                                row.getLong(6),
                                Optional.ofNullable(row.getTimestamp(7))
                                        .map(Timestamp::toInstant)
                                        .orElse(null)),
                        source.id())
                .get(0);
    }

    /**
     * Takes or renews this replica's lease on working with the source's database, and returns whether it has it. The lease
     * only spares the source double work: what two replicas might both write is fenced by {@link Backfill#attempt}.
     */
    public boolean tryLease(Source source) {
        return database.first(
                        "SELECT holder = ? FROM freshet.source_lease WHERE source_id = ? AND held_until > now() + CASE WHEN holder = ? THEN interval '7 s' ELSE '0' END",
                        (row, number) -> row.getBoolean(1),
                        replica,
                        source.id(),
                        replica)
                .orElseGet(() -> database.execute("""
                        INSERT INTO freshet.source_lease AS l VALUES (?, ?, now() + interval '10 s')
                        ON CONFLICT (source_id) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
                        WHERE l.holder = excluded.holder OR l.held_until <= now()""", source.id(), replica) > 0);
    }

    /** Ends this replica's lease on the source, so that another can take it at once. */
    public void releaseLease(Source source) {
        try {
            database.execute(
                    "DELETE FROM freshet.source_lease WHERE source_id = ? AND holder = ?", source.id(), replica);
        } catch (RuntimeException error) {
            log.debug("The lease will run out by itself", error);
        }
    }

    /** Asks for the catalog to be read, and for the stream to catch up with it. Returns the request's number. */
    public long requestRead(Source source) {
        return database.inTransaction(() -> {
            wake(source);
            return database.number(
                    "UPDATE freshet.source_watch SET asked = asked + 1 WHERE source_id = ? RETURNING asked",
                    source.id());
        });
    }

    /** Asks for the catalog to be read, unless a request is open already. */
    public void requestReadUnlessPending(Source source) {
        if (update("asked = asked + 1 WHERE source_id = ? AND asked = looked", source.id())) {
            wake(source);
        }
    }

    /** Asks for the catalog to be read if no record had these columns before, since this one may be the first after DDL. */
    public void noteShape(Source source, Shape shape) {
        if (shapes.size() > REMEMBERED_SHAPES) {
            shapes.clear();
        }
        if (!shapes.contains(shape)) {
            requestRead(source);
            database.afterCommit(() -> shapes.add(shape));
        }
    }

    /** Stores that rows have come of a table which no mirror takes, and asks for the catalog. Returns whether they are its first. */
    public boolean noteStray(Source source, TableName table) {
        String name = Sql.storable(table.toString());
        boolean first =
                update("strays = strays || ?::text WHERE source_id = ? AND ? <> ALL (strays)", name, source.id(), name);
        if (first) {
            requestRead(source);
        }
        return first;
    }

    /** Takes tables off the list of those whose rows no mirror took, once their mirrors are due for a load. */
    public void forgetStrays(Source source, Collection<String> strays) {
        update(
                "strays = ARRAY(SELECT unnest(strays) EXCEPT SELECT unnest(?::text[])) WHERE source_id = ?",
                strays.toArray(String[]::new),
                source.id());
    }

    /** Stores that the catalog has been read for a request, with the advice on the set-up. The time is null where the stream carries all DDL. */
    public void noteRead(Source source, long request, List<String> setup, @Nullable Instant catalogAsOf) {
        update("""
                (looked, setup, failure, catalog_as_of) = (greatest(looked, request), notes, NULL, as_of)
                FROM (VALUES (?, ?::text[], ?::timestamptz)) reading (request, notes, as_of)
                WHERE source_id = ? AND (looked, setup, failure, catalog_as_of) IS DISTINCT FROM (greatest(looked, request), notes, NULL, as_of)""", request, setup.toArray(String[]::new), Objects.toString(catalogAsOf, null), source.id());
    }

    /** Stores the advice on the set-up before the first reading waits for the stream, since it may say why that will wait in vain. */
    public void noteSetup(Source source, List<String> setup) {
        update("setup = ?::text[] WHERE source_id = ? AND looked = 0", setup.toArray(String[]::new), source.id());
    }

    /** Stores why the catalog or the slot could not be read for a request. */
    public void noteFailure(Source source, long request, String cause) {
        update("failed_at = ?, failure = ? WHERE source_id = ?", request, Sql.storable(cause), source.id());
    }

    /** Returns whether the time for a scheduled verify has come, and moves that time on. A new schedule counts from now. */
    public boolean claimScheduledVerify(Source source, String schedule, Instant now, Instant next) {
        return !update(
                        "verify_due = ?, verify_schedule = ? WHERE source_id = ? AND verify_schedule IS DISTINCT FROM ?",
                        Timestamp.from(next),
                        schedule,
                        source.id(),
                        schedule)
                && update(
                        "verify_due = ? WHERE source_id = ? AND verify_due <= ?",
                        Timestamp.from(next),
                        source.id(),
                        Timestamp.from(now));
    }

    /** Forgets all readings of the catalog, and asks for a new one, for a source that reads its stream anew. */
    public void clear(int sourceId) {
        update(
                "asked = asked + 1, looked = 0, strays = '{}', setup = '{}', failure = NULL WHERE source_id = ?",
                sourceId);
    }

    /** Runs an UPDATE of the table, given what follows SET, and returns whether it has changed a row. */
    private boolean update(String clauses, @Nullable Object... parameters) {
        return database.execute("UPDATE freshet.source_watch SET " + clauses, parameters) > 0;
    }
}
