package dev.freshet.postgres;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What every session of the service sets, so that no result depends on the server's or the role's settings. */
public final class SessionSettings {
    public static final String STATEMENTS = """
            SET freshet.schema_version = %d;
            SET standard_conforming_strings = on; SET array_nulls = on; SET transform_null_equals = off;
            SET quote_all_identifiers = off; SET search_path = pg_catalog, public;
            SET TimeZone = 'UTC'; SET timezone_abbreviations = 'Default'; SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres;
            SET extra_float_digits = 1; SET bytea_output = hex; SET xmloption = content; SET xmlbinary = base64;
            SET default_transaction_isolation = 'read committed'; SET statement_timeout = 0; SET lock_timeout = 0""".formatted(Migrations.SCHEMA_VERSION);

    private SessionSettings() {}

    /**
     * Behind a pooler in transaction mode, the settings would stay with a session that the next transaction does not get. Such a
     * pooler hands out the session that was freed last, so that two connections meet in it, or the one that was freed first, so that
     * one connection sees two.
     */
    static void refuseSharedSessions(Connection first, Connection second) throws SQLException {
        Map<Integer, Connection> users = new HashMap<>();
        for (Connection connection : List.of(first, first, second, first, second, second)) {
            // The SET makes a proxy that pins sessions, as that of RDS does, pin this one.
            try (Statement statement = connection.createStatement()) {
                statement.execute("SET freshet.probe = on");
            }
            if (!users.computeIfAbsent(backend(connection), pid -> connection).equals(connection) || users.size() > 2) {
                throw new FreshetException(
                        ErrorCode.INVALID_REQUEST,
                        "spring.datasource.url leads to a pooler that shares sessions among its clients, as PgBouncer does in transaction mode. "
                                + "The service needs sessions of its own: connect to PostgreSQL directly, or set pool_mode = session.");
            }
        }
    }

    /** Asked of the server, since a pooler in between tells the driver an id of its own. */
    static int backend(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT pg_backend_pid()")) {
            row.next();
            return row.getInt(1);
        }
    }
}
