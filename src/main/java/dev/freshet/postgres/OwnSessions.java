package dev.freshet.postgres;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.DriverDataSource;
import dev.freshet.ErrorCode;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.postgresql.PGConnection;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/**
 * Gives a pool only connections that have a session to themselves. Behind a pooler in transaction mode, what the service sets would stay
 * on the server's connection, and reach the application's queries.
 */
public final class OwnSessions extends DelegatingDataSource {
    static final int ANSWER_MILLIS = 5_000;

    private final String property;
    private volatile boolean poolerKeepsSessions;

    private OwnSessions(HikariDataSource pool, String property) {
        super(new DriverDataSource(
                pool.getJdbcUrl(),
                pool.getDriverClassName(),
                pool.getDataSourceProperties(),
                pool.getUsername(),
                pool.getPassword()));
        this.property = property;
    }

    /** For a pool that is configured and has not started. A refusal names the property that holds its URL. */
    public static void require(HikariDataSource pool, String property) {
        pool.setDataSource(new OwnSessions(pool, property));
    }

    /** Asked of the server, since a pooler in between tells the driver an id of its own. */
    static int backend(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT pg_catalog.pg_backend_pid()")) {
            row.next();
            return row.getInt(1);
        }
    }

    /** The credentials are the pool's own. */
    @Override
    public Connection getConnection(String username, String password) throws SQLException {
        return getConnection();
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        try {
            int timeout = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
            if (!poolerKeepsSessions
                    && backend(connection)
                            != connection.unwrap(PGConnection.class).getBackendPID()) {
                try (Connection second = super.getConnection()) {
                    second.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
                    refuseSharedSessions(connection, second);
                }
                poolerKeepsSessions = true;
            }
            connection.setNetworkTimeout(Runnable::run, timeout);
            return connection;
        } catch (SQLException | RuntimeException error) {
            connection.close();
            throw error;
        }
    }

    /** Such a pooler hands out the session that was freed last, so that two connections meet in it, or the one that was freed first, so that one connection sees two. */
    private void refuseSharedSessions(Connection first, Connection second) throws SQLException {
        for (Connection connection : List.of(first, second)) {
            // A SET makes a proxy that pins sessions, as that of RDS does, pin this one.
            try (Statement statement = connection.createStatement()) {
                statement.execute("BEGIN; SET lock_timeout = 0; ROLLBACK");
            }
        }
        Map<Integer, Connection> users = new HashMap<>();
        for (int turn = 0; turn < 20; turn++) {
            Connection connection = turn % 3 == 0 ? first : second;
            if (!users.computeIfAbsent(backend(connection), pid -> connection).equals(connection) || users.size() > 2) {
                throw ErrorCode.INVALID_REQUEST.error(
                        property
                                + " leads to a pooler that shares sessions among its clients, as PgBouncer does in transaction mode. "
                                + "The service needs sessions of its own: connect to PostgreSQL directly, or set pool_mode = session.");
            }
        }
    }
}
