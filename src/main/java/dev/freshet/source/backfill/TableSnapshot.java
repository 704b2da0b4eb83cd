package dev.freshet.source.backfill;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.FreshetException;
import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorKeys;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import dev.freshet.source.connection.Visibility;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import lombok.Getter;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** One of the source's tables in one snapshot, from which a backfill reads. */
final class TableSnapshot {
    private static final Duration GUARD_INTERVAL = Duration.ofMillis(100);

    private final SourceSession session;
    private final Mirror mirror;
    private final String from;

    @Getter
    private final Visibility visibility;
    /** The size of the rows that have been read so far. */
    @Getter
    private long bytes;

    private TableSnapshot(SourceSession session, Mirror mirror, String from, Visibility visibility) {
        this.session = session;
        this.mirror = mirror;
        this.from = from;
        this.visibility = visibility;
    }

    /** Locks the mirror's table on the source, takes a snapshot and runs work in it. It gives up if DDL waits for it, or if {@code current} finds the table changed. */
    static <T> T read(
            SourceDatabase source, Mirror mirror, Predicate<SourceCatalog> current, Function<TableSnapshot, T> work) {
        TableOrigin origin = requireNonNull(mirror.catalogued());
        // The guard's connection comes first, so that no lock is held without one.
        return source.withSession(watching -> source.withDisposableSession(session -> {
            String name = currentNameOf(session, mirror);
            long pid = session.number("SELECT pg_backend_pid()");
            AtomicBoolean gaveWay = new AtomicBoolean();
            ScheduledExecutorService guard = Executors.newSingleThreadScheduledExecutor();
            try {
                ScheduledFuture<?> unused = guard.scheduleWithFixedDelay(
                        () -> stopIfBlockingOthers(watching, session, pid, gaveWay),
                        GUARD_INTERVAL.toMillis(),
                        GUARD_INTERVAL.toMillis(),
                        TimeUnit.MILLISECONDS);
                // The lock comes before the snapshot. A truncate or a rewrite between the two would leave the snapshot
                // an empty table.
                session.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK TABLE " + name
                        + " IN ACCESS SHARE MODE");
                Visibility visibility = Visibility.parse(
                        session.texts("SELECT pg_current_snapshot()").get(0));
                if (!current.test(source.readCatalog(session, origin.oid()))) {
                    // A partition that is gone must become a drop, and not deleted rows.
                    throw new Superseded(true);
                }
                T result = work.apply(of(session, mirror, name, visibility));
                session.execute("COMMIT");
                return result;
            } catch (RuntimeException error) {
                throw gaveWay.get() ? new Superseded(true) : error;
            } finally {
                guard.shutdown();
                // Until the guard has let go of its connection.
                synchronized (gaveWay) {
                    gaveWay.set(true);
                }
            }
        }));
    }

    /** Makes the reader of a table for a session that has its snapshot, and that knows the table by this name. */
    static TableSnapshot of(SourceSession session, Mirror mirror, String name, Visibility visibility) {
        TableOrigin origin = requireNonNull(mirror.catalogued());
        // A key of the type citext is compared by its extension's operators.
        session.execute(
                "SELECT set_config('search_path', concat('pg_catalog', string_agg(', ' || extnamespace::regnamespace, '')), true) FROM pg_extension WHERE extname IN ('citext', 'ltree')");
        // ATTACH needs no lock that a reader keeps off, and shows its rows to older snapshots too.
        String members = origin.members().size() == 1 && mirror.definition().partitioning() == null
                ? "ONLY " + name + " WHERE true"
                : name + " WHERE tableoid = ANY ("
                        + SourceDatabase.oidArrayLiteral(origin.members().stream()
                                .map(TableOrigin.Member::oid)
                                .toList())
                        + ")";
        return new TableSnapshot(
                session, mirror, members + " AND (" + requireNonNullElse(origin.filter(), "true") + ")", visibility);
    }

    static String currentNameOf(SourceSession session, Mirror mirror) {
        return session
                .texts("SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = "
                        + requireNonNull(mirror.catalogued()).oid())
                .stream()
                .findFirst()
                .orElseThrow(() -> new Superseded(true));
    }

    /** Finds the last key of a range of so many rows after a key, or null if the table ends before that. */
    @Nullable
    List<String> lastKey(@Nullable List<String> after, int rows) {
        return session
                .query(
                        Sql.of(
                                        "SELECT ${text} FROM (SELECT ${key} FROM ${from} AND ${range} ORDER BY ${key} OFFSET ${skipped} LIMIT 1) last")
                                .with("text", MirrorKeys.asText(mirror, "last"))
                                .with("key", Sql.names(mirror.key()))
                                .with("from", from)
                                .with("range", MirrorKeys.betweenCondition(mirror, after, null))
                                .with("skipped", rows - 1)
                                .text(),
                        MirrorKeys::read)
                .stream()
                .findFirst()
                .orElse(null);
    }

    /** Starts a COPY of the rows that meet a condition. The supplier gives them one at a time in the text format, and then null. */
    Supplier<byte @Nullable []> rows(String condition) {
        String copy = "COPY (SELECT " + Sql.list(mirror.columns(), TableSnapshot::selectExpression) + " FROM " + from
                + " AND " + condition + ") TO STDOUT";
        CopyOut out = session.call(
                connection -> connection.unwrap(PGConnection.class).getCopyAPI().copyOut(copy));
        return () -> {
            try {
                byte[] row = out.readFromCopy();
                bytes += row == null ? 0 : row.length;
                return row;
            } catch (SQLException error) {
                throw SourceSession.toSourceError(error);
            }
        };
    }

    /** Returns the expression that reads a column on the source in the form that its mirror stores. The text of money depends on the locale. */
    private static String selectExpression(ColumnDefinition column) {
        String name = Sql.name(column.name());
        return switch (requireNonNull(column.origin()).carried()
                + (column.type().equals("jsonb") ? " as jsonb" : "")) {
            case "money" -> name + "::numeric";
            case "money[]" -> name + "::numeric[]";
            case "hstore as jsonb" -> name + "::jsonb";
            case "point as jsonb" ->
                "CASE WHEN %1$s IS NOT NULL THEN jsonb_build_object('x', %1$s[0], 'y', %1$s[1]) END".formatted(name);
            default -> name;
        };
    }

    /** Ends the reading session if anybody waits for its lock. DDL would, and the application's writers would then wait for the DDL. */
    private static void stopIfBlockingOthers(
            SourceSession watching, SourceSession reading, long pid, AtomicBoolean over) {
        synchronized (over) {
            try {
                if (!over.get()
                        && watching.number("SELECT count(*) FROM pg_locks WHERE NOT granted AND " + pid
                                        + " = ANY (pg_blocking_pids(pid))")
                                > 0) {
                    over.set(true);
                    watching.execute("SELECT pg_terminate_backend(" + pid + ")");
                }
            } catch (FreshetException blind) {
                over.set(true);
                reading.abort();
            }
        }
    }
}
