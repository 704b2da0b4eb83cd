package dev.freshet.postgres;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The settings that give a query its meaning, as a new psql session of a role has them. It logs in only when they may have changed. */
@RequiredArgsConstructor
public final class SessionDefaults {
    /**
     * What the settings come from.
     *
     * @param overrides the server's start, and what ALTER DATABASE and ALTER ROLE have set
     * @param reloadedAt when the asking session last read the configuration files. That differs from one session to the next.
     */
    private record Origin(String overrides, double reloadedAt, double seenAt) {
        boolean hasChangedSince(Origin earlier) {
            return !overrides.equals(earlier.overrides) || reloadedAt >= earlier.seenAt;
        }
    }

    private final String url;
    private final Properties login;
    private @Nullable Origin origin;
    private Map<String, String> settings = Map.of();

    /** TimeZone, DateStyle, IntervalStyle, search_path and default_text_search_config. The connection is any of the same role and database. */
    public synchronized Map<String, String> read(Connection connection) throws SQLException {
        Origin now = origin(connection);
        if (origin == null || now.hasChangedSince(origin)) {
            settings = logIn();
            origin = now;
        }
        return settings;
    }

    private static Origin origin(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("""
                SELECT concat(pg_postmaster_start_time(), array_agg(s::text ORDER BY setdatabase, setrole)),
                    extract(epoch FROM pg_conf_load_time()), extract(epoch FROM clock_timestamp())
                FROM pg_db_role_setting s
                WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
                  AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))""")) {
            row.next();
            return new Origin(row.getString(1), row.getDouble(2), row.getDouble(3));
        }
    }

    private Map<String, String> logIn() throws SQLException {
        try (Connection connection = PlainLogin.open(url, login);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("""
                SELECT name, pg_catalog.current_setting(name)
                FROM (VALUES ('TimeZone'), ('DateStyle'), ('IntervalStyle'), ('search_path'), ('default_text_search_config')) wanted (name)""")) {
            Map<String, String> found = new HashMap<>();
            while (rows.next()) {
                found.put(rows.getString(1), rows.getString(2));
            }
            return Map.copyOf(found);
        }
    }
}
