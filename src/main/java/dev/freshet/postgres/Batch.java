package dev.freshet.postgres;

import static java.util.stream.Collectors.joining;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.transaction.support.TransactionSynchronization;

/**
 * Prepared statements of one transaction that go to PostgreSQL in one round trip. A small task's statements each take less time than
 * the trip does.
 *
 * <p>A statement whose result is not needed yet waits here until the next one is sent. And a transaction that is like an earlier one
 * sends the reads that the earlier one began with in one trip. It has one snapshot, so their results stay right until it runs
 * any statement that is no such read.
 */
@RequiredArgsConstructor
public final class Batch implements TransactionSynchronization {
    /** The reads that the last transaction of one kind made before its first other statement. */
    public static final class FirstReads {
        private volatile List<Call<?>> calls = List.of();

        public void forget() {
            calls = List.of();
        }
    }

    /** One statement. Its result is the rows, or for one that has none the number of rows that it wrote. */
    static final class Call<T> {
        final String sql;
        final @Nullable Object[] parameters;
        private final RowMapper<T> mapper;
        List<T> rows = List.of();
        long written;

        Call(String sql, RowMapper<T> mapper, @Nullable Object[] parameters) {
            this.sql = sql;
            this.mapper = mapper;
            this.parameters = parameters;
        }

        private Call<T> again() {
            return new Call<>(sql, mapper, parameters);
        }

        private boolean isLike(Call<?> other) {
            return sql.equals(other.sql) && Arrays.deepEquals(parameters, other.parameters);
        }

        private void take(PreparedStatement statement) throws SQLException {
            ResultSet result = statement.getResultSet();
            rows = result == null ? List.of() : new RowMapperResultSetExtractor<>(mapper).extractData(result);
            written = statement.getLargeUpdateCount();
        }
    }

    private final JdbcTemplate template;
    private final List<Call<?>> waiting = new ArrayList<>();
    private final List<Call<?>> readAhead = new ArrayList<>();
    private final List<Call<?>> asked = new ArrayList<>();

    /** Null once the transaction has run a statement that is no read. */
    private @Nullable FirstReads first;

    /**
     * Sends what waits, and then the reads that are likely to follow. The driver prepares a trip's statements as one text.
     * The locks name their tables, so in one trip with those, the reads would be planned anew for each view.
     */
    void begin(FirstReads expected) {
        send();
        expected.calls.stream().map(Call::again).forEach(readAhead::add);
        waiting.addAll(readAhead);
        send();
        first = expected;
    }

    @SuppressWarnings("unchecked")
    <T> List<T> read(Call<T> call) {
        Call<?> answered = readAhead.stream().filter(call::isLike).findFirst().orElse(null);
        if (answered == null) {
            waiting.add(call);
            send();
            answered = call;
        }
        if (first != null && !asked.contains(answered)) {
            asked.add(answered);
            readAhead.add(answered);
        }
        return (List<T>) answered.rows;
    }

    void add(Call<?> call) {
        endReads();
        waiting.add(call);
    }

    /** Before a statement that does not go through here. */
    void makeWay() {
        endReads();
        send();
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        makeWay();
    }

    void send() {
        List<Call<?>> calls = List.copyOf(waiting);
        waiting.clear();
        if (!calls.isEmpty()) {
            template.execute(
                    calls.stream().map(call -> call.sql).collect(joining(";\n")), (PreparedStatement statement) -> {
                        statement.unwrap(PGStatement.class).setPrepareThreshold(2);
                        new ArgumentPreparedStatementSetter(calls.stream()
                                        .flatMap(call -> Arrays.stream(call.parameters))
                                        .toArray())
                                .setValues(statement);
                        statement.execute();
                        for (Call<?> call : calls) {
                            call.take(statement);
                            statement.getMoreResults();
                        }
                        return true;
                    });
        }
    }

    private void endReads() {
        if (first != null) {
            first.calls = asked.stream().<Call<?>>map(Call::again).toList();
            first = null;
            readAhead.clear();
        }
    }
}
