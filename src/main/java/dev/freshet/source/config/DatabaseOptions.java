package dev.freshet.source.config;

import dev.freshet.postgres.ConnectionStrings;
import java.time.Duration;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The connection to a PostgreSQL source.
 *
 * @param checkInterval how often its catalog is read, and how old an idle source may look
 * @param copyRows the most rows that one snapshot of a backfill reads from a table with a key
 */
public record DatabaseOptions(
        @Nullable String url,
        @Nullable String username,
        @Nullable String password,
        @DefaultValue("5s") Duration checkInterval,
        @DefaultValue("200000") int copyRows) {
    public DatabaseOptions {
        try {
            url = url == null ? null : ConnectionStrings.toJdbc(url);
        } catch (IllegalArgumentException refused) {
            // It is left to check(), since Spring would quote the URL.
        }
    }

    /** Returns the user, the password and the timeouts to give the driver beside the URL. */
    public Properties driverProperties() {
        Properties login = new Properties();
        PGProperty.USER.set(login, username);
        PGProperty.PASSWORD.set(login, password);
        // Not that of the service's own sessions, which end each other when they are silent.
        PGProperty.APPLICATION_NAME.set(login, "freshet-source");
        PGProperty.TCP_KEEP_ALIVE.set(login, true);
        PGProperty.SOCKET_TIMEOUT.set(login, 10);
        return login;
    }

    /** Throws if the options are invalid. The messages quote nothing, since the URL may hold a password. */
    void check() {
        try {
            Optional.ofNullable(url).ifPresent(ConnectionStrings::toJdbc);
        } catch (IllegalArgumentException refused) {
            throw new IllegalArgumentException("database.url " + refused.getMessage(), refused);
        }
        if (url == null
                || !url.startsWith("jdbc:postgresql://")
                || url.replaceFirst("(?s)\\?.*", "").contains("@")
                || Driver.parseURL(url, null) == null) {
            throw new IllegalArgumentException(
                    "database.url must be like postgresql://role:password@host:5432/shop or jdbc:postgresql://host:5432/shop");
        }
        if (checkInterval.toMillis() < 100 || copyRows < 1) {
            throw new IllegalArgumentException(
                    "database.check-interval must be 100ms or more, and database.copy-rows 1 or more");
        }
    }

    @Override
    public String toString() {
        return "a connection as " + username;
    }
}
