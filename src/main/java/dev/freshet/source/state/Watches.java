package dev.freshet.source.state;

import dev.freshet.Signal;
import dev.freshet.event.Shape;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Which replica watches each source's database, who has asked it to read the catalog, and what it has to say. */
@Component
public final class Watches {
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

    Watches(Database database) {
        this.database = database;
    }

    /** Raised on this replica when there may be work for the watcher, the copier or the reader. */
    public Signal signal(Source source) {
        return signals.computeIfAbsent(source.id(), id -> new Signal());
    }

    /** Once the transaction has committed. */
    public void wake(Source source) {
        database.afterCommit(signal(source)::raise);
    }

    public void register(Source source) {
        database.execute(
                "INSERT INTO freshet.source_watch (source_id) VALUES (" + source.id() + ") ON CONFLICT DO NOTHING");
    }

    public Watch of(Source source) {
        return database.query(
                        "SELECT asked, looked, strays, setup, failure, failed_at, catalog_as_of FROM freshet.source_watch WHERE source_id = "
                                + source.id(),
                        (row, number) -> new Watch(
                                row.getLong(1),
                                row.getLong(2),
                                Set.of((String[]) row.getArray(3).getArray()),
                                List.of((String[]) row.getArray(4).getArray()),
                                row.getString(5),
                                row.getLong(6),
                                Optional.ofNullable(row.getTimestamp(7))
                                        .map(Timestamp::toInstant)
                                        .orElse(null)))
                .get(0);
    }

    /** The lease only spares the source double work. What two replicas might both write is fenced by {@link Copy#attempt}. */
    public boolean lease(Source source) {

        List<Boolean> held = database.query(
                "SELECT holder = '%s' FROM freshet.source_lease WHERE source_id = %d AND held_until > now() + CASE WHEN holder = '%1$s' THEN interval '7 s' ELSE '0' END"
                        .formatted(replica, source.id()),
                (row, number) -> row.getBoolean(1));
        return !held.isEmpty() ? held.get(0) : database.execute("""
                INSERT INTO freshet.source_lease AS l VALUES (%d, '%s', now() + interval '10 s')
                ON CONFLICT (source_id) DO UPDATE SET holder = excluded.holder, held_until = excluded.held_until
                WHERE l.holder = excluded.holder OR l.held_until <= now()""".formatted(source.id(), replica)) > 0;
    }

    public void giveUp(Source source) {
        database.execute("DELETE FROM freshet.source_lease WHERE source_id = %d AND holder = '%s'"
                .formatted(source.id(), replica));
    }

    /** Asks for the catalog to be read, and for the stream to catch up with it. Returns the request's number. */
    public long ask(Source source) {
        return database.inTransaction(() -> {
            wake(source);
            return database.number("UPDATE freshet.source_watch SET asked = asked + 1 WHERE source_id = " + source.id()
                    + " RETURNING asked");
        });
    }

    /** For a publisher that finds the catalog changed, which it does at every publish until the mirrors are fitted. */
    public void askUnlessAsked(Source source) {
        if (update(source, "asked = asked + 1", "asked = looked")) {
            wake(source);
        }
    }

    /** A record with other columns than any before may be the first after DDL. */
    public void noteShape(Source source, Shape shape) {
        if (shapes.size() > REMEMBERED_SHAPES) {
            shapes.clear();
        }
        if (!shapes.contains(shape)) {
            ask(source);
            database.afterCommit(() -> shapes.add(shape));
        }
    }

    /** Under the source's lock. Returns whether that is news. */
    public boolean noteStray(Source source, TableName table) {
        String name = Sql.literal(Sql.storable(table.toString())) + "::text";
        boolean first = update(source, "strays = strays || " + name, name + " <> ALL (strays)");
        if (first) {
            ask(source);
        }
        return first;
    }

    /** Under the source's lock, once the mirrors that the strays belong to are due for a load. */
    public void forgetStrays(Source source, Collection<String> strays) {
        update(source, "strays = ARRAY(SELECT unnest(strays) EXCEPT SELECT unnest(" + Sql.array(strays) + "))", "true");
    }

    /** The time is null where the stream carries all DDL. */
    public void looked(Source source, long request, List<String> setup, @Nullable Instant catalogAsOf) {
        String columns = "(looked, setup, failure, catalog_as_of)";
        String values = "(greatest(looked, %d), %s, NULL::text, %s::timestamptz)"
                .formatted(request, Sql.array(setup), Sql.literal(catalogAsOf == null ? null : catalogAsOf.toString()));
        update(source, columns + " = " + values, columns + " IS DISTINCT FROM " + values);
    }

    /** Before a first reading waits for the stream: the notes may say why it will wait in vain. */
    public void noteSetup(Source source, List<String> setup) {
        update(source, "setup = " + Sql.array(setup), "looked = 0");
    }

    public void failed(Source source, long request, String cause) {
        update(source, "failed_at = " + request + ", failure = " + Sql.literal(Sql.storable(cause)), "true");
    }

    /** Whether the time for a scheduled verify has come, which then moves on. A new schedule counts from now. */
    public boolean takeVerify(Source source, String schedule, Instant now, Instant next) {
        String due = "verify_due = '" + next + "'";
        return !update(
                        source,
                        due + ", verify_schedule = " + Sql.literal(schedule),
                        "verify_schedule IS DISTINCT FROM " + Sql.literal(schedule))
                && update(source, due, "verify_due <= '" + now + "'");
    }

    /** For a source that reads its stream anew. */
    public void clear(int sourceId) {
        database.execute(
                "UPDATE freshet.source_watch SET asked = asked + 1, looked = 0, strays = '{}', setup = '{}', failure = NULL WHERE source_id = "
                        + sourceId);
    }

    private boolean update(Source source, String assignments, String condition) {
        return database.execute("UPDATE freshet.source_watch SET " + assignments + " WHERE source_id = " + source.id()
                        + " AND " + condition)
                > 0;
    }
}
