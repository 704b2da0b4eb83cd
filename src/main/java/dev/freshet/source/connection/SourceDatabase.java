package dev.freshet.source.connection;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.BorrowedConnections;
import dev.freshet.postgres.OwnSessions;
import dev.freshet.postgres.SessionDefaults;
import dev.freshet.postgres.SessionSettings;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.DatabaseOptions;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A source's own database, read by a role that needs nothing but SELECT, unless it also reads a slot. It connects only when it is used. */
@PerSource(SchemaOrigin.Catalog.class)
public final class SourceDatabase implements AutoCloseable {
    /** Row-level security would hide rows with no error, and a verify would then delete them. No wait for a lock is long. */
    public static final String SETTINGS = SessionSettings.STATEMENTS
            + "; SET search_path = pg_catalog; SET row_security = off; SET lock_timeout = '1s'; SET jit = off; SET idle_in_transaction_session_timeout = '1min'";

    public final DatabaseOptions options;
    private final HikariDataSource pool = new HikariDataSource();
    final BorrowedConnections borrowed = new BorrowedConnections(pool, SETTINGS);
    private final @Nullable String publication;
    private final SessionDefaults defaults;

    public SourceDatabase(Source source) {
        this.options = requireNonNull(source.options().database());
        this.publication = source.changeOrigin().publication();
        pool.setPoolName("source-" + source.name());
        pool.setDriverClassName("org.postgresql.Driver");
        pool.setJdbcUrl(options.url());
        // The watcher's, the publisher's, the backfiller's and its guard's; and those of a slot's reader and keeper.
        pool.setMaximumPoolSize(6);
        pool.setMinimumIdle(0);
        pool.setConnectionTimeout(3_000);
        pool.setValidationTimeout(2_000);
        pool.setInitializationFailTimeout(-1);
        pool.setDataSourceProperties(options.driverProperties());
        pool.addDataSourceProperty("socketTimeout", "300");
        OwnSessions.require(pool, "database.url");
        this.defaults = new SessionDefaults(requireNonNull(options.url()), options.driverProperties());
    }

    public <T> T withSession(Function<SourceSession, T> work) {
        try (Connection connection = borrowed.getConnection()) {
            return work.apply(new SourceSession(connection));
        } catch (SQLException error) {
            throw SourceSession.toSourceError(error);
        }
    }

    public void runInSession(Consumer<SourceSession> work) {
        withSession(session -> {
            work.accept(session);
            return true;
        });
    }

    /** Has the pool replace its connections, so that later work gets new ones. */
    public void reconnect() {
        Optional.ofNullable(pool.getHikariPoolMXBean()).ifPresent(HikariPoolMXBean::softEvictConnections);
    }

    /**
     * Runs work on a connection that is thrown away if the work fails, since that may leave it in the middle of a COPY. The work may keep the
     * source waiting while it writes to the views' database, so only the socket's timeout ends a silence.
     */
    public <T> T withDisposableSession(Function<SourceSession, T> work) {
        return withSession(session -> {
            try {
                session.call(connection -> {
                    borrowed.stopWatching(connection);
                    return true;
                });
                return work.apply(session);
            } catch (RuntimeException error) {
                session.call(connection -> {
                    pool.evictConnection(connection);
                    return true;
                });
                throw error;
            }
        });
    }

    public SourceCatalog readCatalog(SourceSession session, @Nullable Long table) {
        return SourceCatalog.read(session, publication, table == null ? null : List.of(table), List.of());
    }

    /** Runs a statement on the source, and returns its one value. */
    public String selectText(String select) {
        return withSession(session -> session.texts(select).get(0));
    }

    /** Reads TimeZone, DateStyle, IntervalStyle, search_path and default_text_search_config, as a new psql session of the source's role has them. */
    public Map<String, String> sessionDefaults() {
        return withSession(session -> session.call(defaults::read));
    }

    /** Writes a marker into the source's log. Every transaction that any earlier snapshot saw has its commit before it. */
    public TableChange.Marker sendMarker() {
        return withSession(session -> session.query(
                        """
                SELECT position, sent_at, pg_logical_emit_message(true, '%s', position || ' ' || sent_at) FROM (
                    SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint AS position, (extract(epoch FROM now()) * 1000)::bigint AS sent_at OFFSET 0) now""".formatted(TableChange.Marker.PREFIX),
                        (row, number) -> new TableChange.Marker(row.getLong(1), row.getLong(2)))
                .get(0));
    }

    /** Returns those of these tables that have ever held a row. */
    public Set<Long> tablesWithData(Collection<Long> tables) {
        return tables.isEmpty()
                ? Set.of()
                : Set.copyOf(withSession(session -> session.query(
                        "SELECT oid::bigint FROM unnest(" + oidArrayLiteral(tables)
                                + ") oid WHERE pg_relation_size(oid) > 0",
                        (row, number) -> row.getLong(1))));
    }

    /**
     * Lists the source's transactions that a backfill must wait for. The open transactions that have written these tables, or with {@code
     * anywhere} any table. One whose commit is in the stream already, but which waits for a standby and so is not yet visible, is among them.
     */
    public Set<String> openWriters(Collection<Long> tables, boolean anywhere) {
        return Set.copyOf(withSession(session -> session.texts("""
                SELECT virtualtransaction FROM pg_locks
                WHERE mode = 'RowExclusiveLock' AND granted AND (%s OR relation = ANY (%s))
                  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND virtualtransaction IN (SELECT virtualtransaction FROM pg_locks WHERE locktype = 'transactionid')""".formatted(anywhere, oidArrayLiteral(tables)))));
    }

    public static String oidArrayLiteral(Collection<Long> tables) {
        return "'{" + Sql.list(tables, String::valueOf) + "}'::oid[]";
    }

    @Override
    public void close() {
        pool.close();
    }
}
