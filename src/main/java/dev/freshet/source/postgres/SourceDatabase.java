package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.OwnSessions;
import dev.freshet.postgres.SessionDefaults;
import dev.freshet.postgres.SessionSettings;
import dev.freshet.postgres.Sql;
import dev.freshet.source.config.DatabaseOptions;
import dev.freshet.source.config.Source;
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
final class SourceDatabase implements AutoCloseable {
    /** Row-level security would hide rows with no error, and a verify would then delete them. No wait for a lock is long. */
    static final String SETTINGS = SessionSettings.STATEMENTS
            + "; SET search_path = pg_catalog; SET row_security = off; SET lock_timeout = '1s'; SET jit = off; SET idle_in_transaction_session_timeout = '1min'";

    private final HikariDataSource pool = new HikariDataSource();
    private final @Nullable String publication;
    private final SessionDefaults defaults;

    SourceDatabase(Source source) {
        DatabaseOptions options = requireNonNull(source.options().database());
        this.publication = source.publication();
        pool.setPoolName("source-" + source.name());
        pool.setDriverClassName("org.postgresql.Driver");
        pool.setJdbcUrl(options.url());
        // The watcher's, the publisher's, the copier's and its guard's; and those of a slot's reader and keeper.
        pool.setMaximumPoolSize(source.readsSlot() ? 6 : 4);
        pool.setMinimumIdle(0);
        pool.setConnectionTimeout(3_000);
        pool.setValidationTimeout(2_000);
        pool.setInitializationFailTimeout(-1);
        pool.setConnectionInitSql(SETTINGS);
        pool.setDataSourceProperties(options.login());
        pool.addDataSourceProperty("socketTimeout", "300");
        OwnSessions.require(pool, "database.url");
        this.defaults = new SessionDefaults(requireNonNull(options.url()), options.login());
    }

    <T> T with(Function<Session, T> work) {
        try (Connection connection = pool.getConnection()) {
            return work.apply(new Session(connection));
        } catch (SQLException error) {
            throw Session.failure(error);
        }
    }

    void run(Consumer<Session> work) {
        with(session -> {
            work.accept(session);
            return true;
        });
    }

    /** Later work gets new connections. */
    void reconnect() {
        Optional.ofNullable(pool.getHikariPoolMXBean()).ifPresent(HikariPoolMXBean::softEvictConnections);
    }

    /** For work that may leave the connection in the middle of a COPY, where nothing more can be said on it. */
    <T> T withExpendable(Function<Session, T> work) {
        return with(session -> {
            try {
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

    SourceCatalog catalog(Session session, @Nullable Long table) {
        return SourceCatalog.read(session, publication, table == null ? null : List.of(table), List.of());
    }

    /** The one value of a statement. */
    String text(String select) {
        return with(session -> session.texts(select).get(0));
    }

    /** TimeZone, DateStyle, IntervalStyle, search_path and default_text_search_config, as a new psql session of the source's role has them. */
    Map<String, String> sessionDefaults() {
        return with(session -> session.call(defaults::read));
    }

    /** Every transaction that any earlier snapshot saw has its commit before the marker in the log. */
    TableChange.Marker mark() {
        return with(session -> session.query(
                        Sql.of("""
                SELECT position, sent_at, pg_logical_emit_message(true, '${prefix}', position || ' ' || sent_at) FROM (
                    SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint AS position, (extract(epoch FROM now()) * 1000)::bigint AS sent_at OFFSET 0) now""").with("prefix", TableChange.Marker.PREFIX).text(),
                        (row, number) -> new TableChange.Marker(row.getLong(1), row.getLong(2)))
                .get(0));
    }

    /** Those of the tables that have ever held a row. */
    Set<Long> filled(Collection<Long> tables) {
        return tables.isEmpty()
                ? Set.of()
                : Set.copyOf(with(session -> session.query(
                        "SELECT oid::bigint FROM unnest(" + oids(tables) + ") oid WHERE pg_relation_size(oid) > 0",
                        (row, number) -> row.getLong(1))));
    }

    /**
     * The open transactions that have written these tables, or with {@code anywhere} any table. One whose commit is in the stream already,
     * but which waits for a standby and so is not yet visible, is among them.
     */
    Set<String> writers(Collection<Long> tables, boolean anywhere) {
        return Set.copyOf(with(session -> session.texts(Sql.of("""
                SELECT virtualtransaction FROM pg_locks
                WHERE mode = 'RowExclusiveLock' AND granted AND (${anywhere} OR relation = ANY (${tables}))
                  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND virtualtransaction IN (SELECT virtualtransaction FROM pg_locks WHERE locktype = 'transactionid')""")
                .with("anywhere", anywhere)
                .with("tables", oids(tables))
                .text())));
    }

    static String oids(Collection<Long> tables) {
        return "'{" + Sql.list(tables, String::valueOf) + "}'::oid[]";
    }

    @Override
    public void close() {
        pool.close();
    }
}
