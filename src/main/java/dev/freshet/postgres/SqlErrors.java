package dev.freshet.postgres;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.FreshetException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Reads PostgreSQL's error out of whatever Spring or Hibernate wrapped it in. */
public final class SqlErrors {
    public static final String SERIALIZATION_FAILURE = "40001";
    public static final String DEADLOCK = "40P01";
    public static final String LOCK_NOT_AVAILABLE = "55P03";
    public static final String CANCELED = "57014";
    public static final String UNDEFINED_TABLE = "42P01";
    public static final String UNDEFINED_SCHEMA = "3F000";
    public static final String INSUFFICIENT_PRIVILEGE = "42501";
    /** Raised by the function {@code freshet.inconsistent}. */
    public static final String INCONSISTENT = "FR001";

    /** The SQLSTATE, or an empty string where the error is not PostgreSQL's. */
    public static String state(Throwable error) {
        return find(error).map(SQLException::getSQLState).orElse("");
    }

    /** Whether the statement or its data are at fault, so that the same statement would fail again. */
    public static boolean isPermanent(Throwable error) {
        return state(error).matches("(0A|21|22|23|2B|3F|42|54).*");
    }

    /** Whether the server cannot be reached, or is shutting down or starting. */
    public static boolean isUnreachable(Throwable error) {
        // The pool closes a broken connection, and the rollback that follows fails with this and no SQLSTATE.
        return state(error).matches("08.*|57P0.|25P03")
                || find(error)
                        .filter(cause -> "Connection is closed".equals(cause.getMessage()))
                        .isPresent()
                || find(error)
                        .filter(SQLTransientConnectionException.class::isInstance)
                        .isPresent();
    }

    /** Whether a lock was not got, so that the same transaction may pass later. */
    public static boolean isLockBusy(Throwable error) {
        return state(error).equals(LOCK_NOT_AVAILABLE) || state(error).equals(DEADLOCK);
    }

    /** Whether a publication keeps a table from being updated. Other errors share the SQLSTATE. */
    public static boolean lacksReplicaIdentity(Throwable error) {
        return fromServer(error)
                .filter(server -> "CheckCmdReplicaIdentity".equals(server.getRoutine()))
                .isPresent();
    }

    /** The server's own words, without the statement. */
    public static String message(Throwable error) {
        if (error instanceof FreshetException own) {
            return own.getMessage();
        }
        Throwable cause = find(error).map(Throwable.class::cast).orElse(error);
        if (cause instanceof SQLTransientConnectionException && cause.getCause() != null) {
            // The pool only says that it has no connection. The driver's error names the server, and says why.
            return message(cause.getCause());
        }
        ServerErrorMessage server = cause instanceof PSQLException postgres ? postgres.getServerErrorMessage() : null;
        if (server == null) {
            return requireNonNullElse(cause.getMessage(), cause.toString());
        }
        return Stream.of(server.getMessage(), server.getDetail(), copiedColumn(server.getWhere()))
                .filter(Objects::nonNull)
                .collect(joining("; "));
    }

    /** Where in the statement the server found the fault, in characters from 1. */
    public static OptionalInt position(Throwable error) {
        return fromServer(error).stream()
                .mapToInt(ServerErrorMessage::getPosition)
                .filter(position -> position > 0)
                .findFirst();
    }

    private static Optional<ServerErrorMessage> fromServer(Throwable error) {
        return find(error)
                .map(cause -> cause instanceof PSQLException postgres ? postgres.getServerErrorMessage() : null);
    }

    private static @Nullable String copiedColumn(@Nullable String context) {
        Matcher column = Pattern.compile("COPY .*?, (column .*?): ").matcher(requireNonNullElse(context, ""));
        return column.find() ? column.group(1) : null;
    }

    private static Optional<SQLException> find(Throwable error) {
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException found) {
                return Optional.of(found);
            }
        }
        return Optional.empty();
    }
}
