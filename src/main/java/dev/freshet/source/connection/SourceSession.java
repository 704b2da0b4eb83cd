package dev.freshet.source.connection;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;

/** One connection to a source. Its errors say that they are the source's. */
@RequiredArgsConstructor
public final class SourceSession {
    public interface Call<T> {
        T on(Connection connection) throws SQLException;
    }

    private final Connection connection;

    public static FreshetException toSourceError(SQLException error) {
        // The pool's own error has the driver's as its cause, or the refusal of a pooler.
        if (error.getCause() instanceof FreshetException refusal) {
            return new FreshetException(ErrorCode.UNAVAILABLE, SqlErrors.message(refusal), refusal);
        }
        Throwable told = error.getCause() instanceof SQLException cause ? cause : error;
        return new FreshetException(ErrorCode.UNAVAILABLE, "The source's database: " + SqlErrors.message(told), told);
    }

    /** Runs a JDBC call on the connection, and turns its failure into the service's own error. */
    public <T> T call(Call<T> call) {
        try {
            return call.on(connection);
        } catch (SQLException error) {
            throw toSourceError(error);
        }
    }

    /** Makes every answer time out after a few seconds, until the connection goes back to the pool. */
    public SourceSession withShortTimeout() {
        return call(open -> {
            open.setNetworkTimeout(Runnable::run, 5_000);
            return this;
        });
    }

    /** Closes the connection at once, from any thread. */
    public void abort() {
        call(open -> {
            open.abort(Runnable::run);
            return true;
        });
    }

    public void execute(String statements) {
        call(open -> {
            try (Statement statement = open.createStatement()) {
                statement.setEscapeProcessing(false);
                return statement.execute(statements);
            }
        });
    }

    public <T> List<T> query(String select, RowMapper<T> mapper) {
        return call(open -> {
            try (Statement statement = open.createStatement()) {
                statement.setEscapeProcessing(false);
                try (ResultSet rows = statement.executeQuery(select)) {
                    return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
                }
            }
        });
    }

    public List<String> texts(String select) {
        return query(select, (row, number) -> row.getString(1));
    }

    public long number(String select) {
        return Long.parseLong(texts(select).get(0));
    }
}
