package dev.freshet.postgres;

import static dev.freshet.postgres.OwnSessions.ANSWER_MILLIS;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.postgresql.PGConnection;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.stereotype.Component;

/** A pool, with a note of the connections that are out and of the session that each one has on the server. */
public final class BorrowedConnections extends DelegatingDataSource {
    /** Puts it around the pool of the views' database, for JPA and for plain SQL alike. */
    @Component
    static final class Installer implements BeanPostProcessor {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            if (!(bean instanceof HikariDataSource pool)) {
                return bean;
            }
            OwnSessions.require(pool, "spring.datasource.url");
            return new BorrowedConnections(pool, SessionSettings.STATEMENTS);
        }
    }

    private final Map<PGConnection, Integer> sessions = Collections.synchronizedMap(new WeakHashMap<>());
    private final Map<Connection, Integer> borrowed = new ConcurrentHashMap<>();
    private final String settings;

    /** Each new session first runs the statements in {@code settings}. */
    public BorrowedConnections(HikariDataSource pool, String settings) {
        super(pool);
        this.settings = settings;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        try {
            out().put(connection, session(connection));
            return connection;
        } catch (SQLException error) {
            connection.close();
            throw error;
        }
    }

    /** Lets a connection that is out be silent for any time, until it goes back to the pool. */
    public void stopWatching(Connection connection) {
        borrowed.remove(connection);
    }

    /** Each with its backend's process id. */
    Map<Connection, Integer> out() throws SQLException {
        for (Iterator<Connection> each = borrowed.keySet().iterator(); each.hasNext(); ) {
            if (each.next().isClosed()) {
                each.remove();
            }
        }
        return borrowed;
    }

    /** With the pool's address and credentials, and a timeout on every answer. */
    Connection unpooled() throws SQLException {
        Connection connection = unwrap(HikariDataSource.class).getDataSource().getConnection();
        connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
        return connection;
    }

    /** Sets a new session up, and returns its backend's process id. */
    int session(Connection connection) throws SQLException {
        PGConnection physical = connection.unwrap(PGConnection.class);
        Integer known = sessions.get(physical);
        if (known != null) {
            return known;
        }
        // Nothing watches the connection yet, so these statements have a timeout.
        int timeout = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
        try (Statement statement = connection.createStatement()) {
            statement.execute(settings);
        }
        int pid = OwnSessions.backend(connection);
        sessions.put(physical, pid);
        connection.setNetworkTimeout(Runnable::run, timeout);
        return pid;
    }
}
