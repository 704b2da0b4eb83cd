package dev.freshet.postgres;

import dev.freshet.runtime.Loop;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * Ends what would otherwise wait for ever. A statement may rightly run for hours, so no socket can have a timeout; but no
 * session of the service keeps the server waiting for long.
 *
 * <p>A connection of this replica whose session is silent or gone, as after a failover, is closed so that its thread goes on. With {@code
 * endsSessions}, a session that is silent in a transaction is taken for that of a frozen or cut-off replica, and is ended to free its locks.
 */
@RequiredArgsConstructor
@Slf4j
public final class SilentSessions {

    private static final int LOOKS_PER_SILENCE = 5;
    private static final String SESSIONS = """
            SELECT pid, coalesce(wait_event_type = 'Client', false),
                   state_change || ' ' || coalesce((SELECT bytes_processed FROM pg_stat_progress_copy c WHERE c.pid = a.pid), 0),
                   xact_start IS NOT NULL AND application_name = current_setting('application_name')
            FROM pg_stat_activity a WHERE usename = session_user AND datname = current_database()""";

    /** {@code progress} changes with each statement, and with each part of a COPY. */
    private record Session(
            int pid, boolean waitsForClient, @Nullable String progress, boolean holdsLocks) {
        /** With track_activities off, nothing tells one wait from the next. */
        boolean isSilent() {
            return waitsForClient && progress != null;
        }
    }

    /** A silent session or one that is gone, and this replica's connection to it, if any. */
    private record Sighting(
            @Nullable Session session, @Nullable Connection connection) {}

    private final BorrowedConnections pool;
    private final boolean endsSessions;
    private Map<Sighting, Integer> looks = Map.of();
    private @Nullable Connection own;

    /** Makes the loop that looks often enough to act after this much silence. */
    public Loop loop(String name, Duration silence) {
        return Loop.every(name, silence.dividedBy(LOOKS_PER_SILENCE), this::look);
    }

    /** Closes the connection from which it looks. The next look opens another. */
    void disconnect() {
        JdbcUtils.closeConnection(own);
        own = null;
    }

    private void look() {
        try {
            if (endsSessions || !pool.out().isEmpty()) {
                countSightings();
            }
            if (!endsSessions) {
                // Few looks find a connection out, so none is kept open for the next.
                disconnect();
            }
        } catch (SQLException error) {
            disconnect();
            throw new IllegalStateException(error);
        }
    }

    /** Ends what has been sighted at every look for the whole time of silence. */
    private void countSightings() throws SQLException {
        try (Statement statement = own().createStatement()) {
            Map<Sighting, Integer> next = new HashMap<>();
            for (Sighting sighting : sightings(statement)) {
                int count = looks.getOrDefault(sighting, 0) + 1;
                if (count > LOOKS_PER_SILENCE) {
                    end(sighting, statement);
                } else {
                    next.put(sighting, count);
                }
            }
            looks = next;
        }
    }

    /** Not from the pool, all of whose connections may hang. */
    private Connection own() throws SQLException {
        Connection open = own;
        if (open == null) {
            open = pool.unpooled();
            own = open;
            pool.session(open);
        }
        return open;
    }

    private List<Sighting> sightings(Statement statement) throws SQLException {
        Map<Integer, Session> sessions = new HashMap<>();
        try (ResultSet row = statement.executeQuery(SESSIONS)) {
            while (row.next()) {
                sessions.put(
                        row.getInt(1),
                        new Session(row.getInt(1), row.getBoolean(2), row.getString(3), row.getBoolean(4)));
            }
        }
        List<Sighting> sightings = new ArrayList<>();
        sessions.values().stream()
                .filter(session -> endsSessions && session.isSilent() && session.holdsLocks())
                .forEach(session -> sightings.add(new Sighting(session, null)));
        pool.out().forEach((connection, pid) -> {
            Session session = sessions.get(pid);
            if (session == null || session.isSilent()) {
                sightings.add(new Sighting(session, connection));
            }
        });
        return sightings;
    }

    private void end(Sighting sighting, Statement statement) throws SQLException {
        if (sighting.connection() != null) {
            log.warn("A connection to PostgreSQL has been silent past freshet.limits.silence, and is closed.");
            // Closing a TLS socket may wait for a write that hangs.
            sighting.connection().abort(new SimpleAsyncTaskExecutor("abort-"));
        } else if (sighting.session() != null) {
            log.warn(
                    "The session {} has been silent in a transaction past freshet.limits.silence, and is ended.",
                    sighting.session().pid());
            statement.execute(
                    "SELECT pg_terminate_backend(" + sighting.session().pid() + ")");
        }
    }
}
