package dev.freshet.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.FreshetException;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.CopyRows;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.Template;
import dev.freshet.postgres.sql.TypedColumn;
import jakarta.persistence.EntityManager;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.sql.DataSource;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseStatement;
import org.postgresql.core.QueryExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.jdbc.core.ArgumentPreparedStatementSetter;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ReflectionUtils;

/**
 * Statements and transactions, on the connection that JPA uses too.
 *
 * <p>Control SQL passes its values as parameters. A call with no parameters binds nothing, so a {@code ?} in a user's
 * query or name is no placeholder there. Statements with named parameters go through {@link #sql}.
 */
@Component
@Slf4j
public final class Database {
    private static final int CHUNK_BYTES = 1 << 20;
    private static final long SIGN_OF_LIFE_MILLIS = 200;
    private static final SimpleAsyncTaskExecutor READERS = new SimpleAsyncTaskExecutor("copy-reader-");

    static {
        READERS.setDaemon(true);
    }

    private static final RowMapper<Long> NUMBER =
            (row, number) -> row.getMetaData().getColumnCount() == 0 ? 0 : row.getLong(1);

    private final BorrowedConnections pool;
    private final JdbcTemplate template;
    private final JdbcClient client;
    private final TransactionTemplate transactions;
    private final TransactionTemplate apart;
    private final EntityManager entities;

    Database(DataSource dataSource, PlatformTransactionManager manager, EntityManager entities) throws SQLException {
        this.pool = dataSource.unwrap(BorrowedConnections.class);
        this.template = new JdbcTemplate(dataSource);
        this.client = JdbcClient.create(template);
        this.transactions = new TransactionTemplate(manager);
        this.apart = new TransactionTemplate(manager);
        apart.setPropagationBehavior(TransactionTemplate.PROPAGATION_REQUIRES_NEW);
        this.entities = entities;
    }

    public JdbcClient.StatementSpec sql(String statement) {
        batch().ifPresent(Batch::makeWay);
        return client.sql(statement);
    }

    /**
     * Begins a {@link Batch} for the rest of the transaction, with these statements, which must give it one snapshot. Until its first
     * other statement, {@link #read} needs no round trip for what it read the last time.
     */
    public void beginBatch(List<String> statements, Batch.FirstReads expected) {
        beginBatch();
        statements.forEach(this::later);
        batch().orElseThrow().begin(expected);
    }

    /** Begins a {@link Batch} that reads nothing ahead, for a transaction of any isolation. */
    public void beginBatch() {
        TransactionSynchronizationManager.registerSynchronization(new Batch(template));
    }

    /** Sends what waits in the {@link Batch}, for a caller that must hear of its errors before the commit. */
    public void sendWaiting() {
        batch().ifPresent(Batch::makeWay);
    }

    /** A prepared SELECT that changes nothing. The mapper must only make a value of the row. */
    public <T> List<T> read(String select, RowMapper<T> mapper, @Nullable Object... parameters) {
        return batch().orElseGet(() -> new Batch(template)).read(new Batch.Call<>(select, mapper, parameters));
    }

    /** One prepared statement. In a {@link Batch} it is sent with the next one whose result is asked for, and outside one at once. */
    public <T> Supplier<List<T>> later(String statement, RowMapper<T> mapper, @Nullable Object... parameters) {
        Batch.Call<T> call = new Batch.Call<>(statement, mapper, parameters);
        Runnable sending = add(call);
        return () -> {
            sending.run();
            return call.rows;
        };
    }

    public void later(String statement, @Nullable Object... parameters) {
        add(new Batch.Call<>(statement, (row, number) -> true, parameters));
    }

    /** One generated statement, whose plan the session keeps. Returns the number that it selects, or else that of the rows that it wrote. */
    public long prepared(String statement) {
        Batch.Call<Long> call = new Batch.Call<>(Lexer.withoutPlaceholders(statement), NUMBER, new Object[0]);
        add(call).run();
        return call.rows.isEmpty() ? call.written : call.rows.get(0);
    }

    /** The number of a size's binary digits. In the text of a prepared statement, it has that planned anew when a table has doubled. */
    public static int magnitude(long size) {
        return Long.SIZE - Long.numberOfLeadingZeros(size);
    }

    /** Returns what sends it, unless it has been sent by then. */
    private Runnable add(Batch.Call<?> call) {
        Optional<Batch> open = batch();
        Batch batch = open.orElseGet(() -> new Batch(template));
        batch.add(call);
        if (open.isEmpty()) {
            batch.send();
        }
        return batch::send;
    }

    private static Optional<Batch> batch() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                ? TransactionSynchronizationManager.getSynchronizations().stream()
                        .filter(Batch.class::isInstance)
                        .map(Batch.class::cast)
                        .findFirst()
                : Optional.empty();
    }

    /** The process id of the transaction's session. */
    public int backend() {
        return requireNonNull(template.execute((ConnectionCallback<Integer>) pool::session));
    }

    /** Runs statements and returns the number of rows that the last one wrote. */
    public long execute(String statements, @Nullable Object... parameters) {
        return onConnection(connection -> {
            try (Statement statement = open(connection, statements, parameters)) {
                long count = 0;
                boolean rows = run(statement, statements);
                while (rows || statement.getLargeUpdateCount() >= 0) {
                    count = rows ? 0 : statement.getLargeUpdateCount();
                    rows = statement.getMoreResults();
                }
                return count;
            }
        });
    }

    public <T> List<T> query(String select, RowMapper<T> mapper, @Nullable Object... parameters) {
        List<T> rows = new ArrayList<>();
        stream(select, 0, row -> rows.add(mapper.mapRow(row, rows.size())), parameters);
        return rows;
    }

    public long execute(Template statements) {
        return execute(statements.text());
    }

    /** Returns the value of each row by its key, in the order of the rows. */
    public <K, V> Map<K, V> map(String select, RowMapper<K> key, RowMapper<V> value, @Nullable Object... parameters) {
        Map<K, V> rows = new LinkedHashMap<>();
        stream(select, 0, row -> rows.put(key.mapRow(row, 0), value.mapRow(row, 0)), parameters);
        return rows;
    }

    /** Returns the first row, if there is any. */
    public <T> Optional<T> first(String select, RowMapper<T> mapper, @Nullable Object... parameters) {
        return query(select, mapper, parameters).stream().findFirst();
    }

    public long number(String select, @Nullable Object... parameters) {
        return query(select, (row, number) -> row.getLong(1), parameters).get(0);
    }

    /** Returns the first column of every row. */
    public List<String> texts(String select, @Nullable Object... parameters) {
        return query(select, (row, number) -> row.getString(1), parameters);
    }

    public String text(String select, @Nullable Object... parameters) {
        return texts(select, parameters).get(0);
    }

    public boolean exists(String select, @Nullable Object... parameters) {
        return number("SELECT EXISTS (" + select + ")::int", parameters) == 1;
    }

    /** Reads through a cursor, so many rows at a time. The handler may run statements of its own. */
    public void stream(String select, int fetchSize, RowCallbackHandler handler, @Nullable Object... parameters) {
        onConnection(connection -> {
            try (Statement statement = open(connection, select, parameters)) {
                statement.setFetchSize(fetchSize);
                run(statement, select);
                try (ResultSet rows = statement.getResultSet()) {
                    while (rows.next()) {
                        handler.processRow(rows);
                    }
                }
                return true;
            }
        });
    }

    /** Sends rows to a table, which may be followed by a list of columns. */
    public long copy(String target, CopyRows rows) {
        return copyIn(target, new ByteArrayInputStream(rows.bytes()));
    }

    /**
     * Sends rows in COPY's text format until there are no more, within a transaction. Another thread waits for them, however slowly they
     * come. This one meanwhile shows the server that it is alive, which it could not do in the middle of a COPY.
     */
    public long copy(String target, Supplier<byte @Nullable []> rows) {
        long count = 0;
        Future<Chunk> next = READERS.submit(() -> Chunk.of(rows));
        for (boolean more = true; more; ) {
            Chunk chunk = awaitWithSignsOfLife(next);
            more = !chunk.last();
            if (more) {
                next = READERS.submit(() -> Chunk.of(rows));
            }
            count += copyIn(target, chunk.text());
        }
        return count;
    }

    private record Chunk(InputStream text, boolean last) {
        static Chunk of(Supplier<byte @Nullable []> rows) {
            ByteArrayOutputStream text = new ByteArrayOutputStream();
            for (byte[] row = rows.get(); row != null; row = rows.get()) {
                text.writeBytes(row);
                if (text.size() >= CHUNK_BYTES) {
                    return new Chunk(new ByteArrayInputStream(text.toByteArray()), false);
                }
            }
            return new Chunk(new ByteArrayInputStream(text.toByteArray()), true);
        }
    }

    private Chunk awaitWithSignsOfLife(Future<Chunk> chunk) {
        while (true) {
            try {
                return chunk.get(SIGN_OF_LIFE_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException slow) {
                execute("SELECT");
            } catch (ExecutionException failed) {
                ReflectionUtils.rethrowRuntimeException(requireNonNull(failed.getCause()));
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException(interrupted);
            }
        }
    }

    private long copyIn(String target, InputStream text) {
        return onConnection(connection -> {
            try {
                return connection
                        .unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyIn("COPY " + target + " FROM STDIN", text);
            } catch (IOException error) {
                throw cutOff(error);
            }
        });
    }

    public <T> T inTransaction(Supplier<T> work) {
        return requireNonNull(transactions.execute(status -> work.get()));
    }

    public void transaction(Runnable work) {
        transactions.executeWithoutResult(status -> work.run());
    }

    /** Runs on another connection, and so sees what has been committed since the current transaction took its snapshot. */
    public <T> T pastTheSnapshot(Supplier<T> work) {
        return requireNonNull(apart.execute(status -> work.get()));
    }

    /** Runs once the current transaction has committed, and not if it rolls back. */
    public void afterCommit(Runnable action) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                action.run();
            }
        });
    }

    /** Runs work whose every effect is taken back, inside the current transaction or in one of its own. */
    public <T> T callAndRollBack(Supplier<T> work) {
        // Not inTransaction within one: an error that passed through that would doom the caller's transaction.
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return requireNonNull(transactions.execute(status -> {
                status.setRollbackOnly();
                return work.get();
            }));
        }
        execute("SAVEPOINT tentative");
        try {
            return work.get();
        } finally {
            execute("ROLLBACK TO tentative; RELEASE tentative");
        }
    }

    /** Runs work under a savepoint: if it fails, the transaction goes on as it was before. */
    public void underSavepoint(Runnable work) {
        callUnderSavepoint(() -> {
            work.run();
            return true;
        });
    }

    /** Runs work under a savepoint, like {@link #underSavepoint}, and returns its result. */
    public <T> T callUnderSavepoint(Supplier<T> work) {
        entities.flush();
        later("SAVEPOINT attempt");
        try {
            T result = work.get();
            later("RELEASE attempt");
            return result;
        } catch (RuntimeException error) {
            if (!SqlErrors.isUnreachable(error)) {
                execute("ROLLBACK TO attempt; RELEASE attempt");
            }
            throw error;
        }
    }

    /** Runs work under a savepoint, and returns why it was refused if it was. An error that may pass is thrown. */
    public Optional<String> refusalOf(Runnable work) {
        try {
            underSavepoint(work);
            return Optional.empty();
        } catch (RuntimeException error) {
            // 58P01: an extension's files are not there.
            if (!(error instanceof FreshetException
                    || SqlErrors.isPermanent(error)
                    || SqlErrors.state(error).equals("58P01"))) {
                throw error;
            }
            return Optional.of(SqlErrors.message(error));
        }
    }

    /** Something that another thread can run to cancel the statement that this transaction is running then. */
    public Runnable canceller() {
        PGConnection connection =
                requireNonNull(template.execute((Connection current) -> current.unwrap(PGConnection.class)));
        return () -> {
            try {
                connection.cancelQuery();
            } catch (SQLException error) {
                log.debug("A statement could not be cancelled", error);
            }
        };
    }

    /** The name of each column of a query's result, with the driver's name for its type. The query is not planned, since that could run its functions. */
    public Map<String, String> resultTypes(String select) {
        return onConnection(connection -> {
            try (Statement statement = plain(connection)) {
                statement
                        .unwrap(BaseStatement.class)
                        .executeWithFlags(select, QueryExecutor.QUERY_DESCRIBE_ONLY | QueryExecutor.QUERY_ONESHOT);
                ResultSetMetaData columns = statement.getResultSet().getMetaData();
                Map<String, String> types = new LinkedHashMap<>();
                for (int column = 1; column <= columns.getColumnCount(); column++) {
                    types.put(columns.getColumnLabel(column), columns.getColumnTypeName(column));
                }
                return types;
            }
        });
    }

    /** The columns of a table or a view, in order; none if there is no such relation. Their types read the same under any search path. */
    public List<TypedColumn> columns(String relation) {
        return columns(relation, "SELECT a.atttypid, a.atttypmod");
    }

    /** The same, with each domain, and each array of one, as its base type. Reading a value as that runs none of the domain's checks. */
    public List<TypedColumn> columnsWithoutDomains(String relation) {
        return columns(relation, """
                WITH RECURSIVE under (oid, modifier, arrayed, depth) AS (
                  SELECT a.atttypid, a.atttypmod, false, 0
                  UNION ALL
                  SELECT d.typbasetype, d.typtypmod, arrayed OR d.oid <> t.oid, depth + 1
                  FROM under JOIN pg_type t USING (oid)
                  JOIN pg_type d ON d.oid = CASE WHEN t.typtype = 'd' THEN t.oid ELSE t.typelem END AND d.typtype = 'd')
                SELECT CASE WHEN arrayed THEN typarray ELSE oid END, modifier FROM under JOIN pg_type USING (oid)
                WHERE NOT arrayed OR typarray <> 0 ORDER BY depth DESC LIMIT 1""");
    }

    /** {@code type} is a SELECT of the type and its modifier, for the column {@code a}. */
    private List<TypedColumn> columns(String relation, String type) {
        return sql("""
                SELECT a.attname,
                  concat(CASE WHEN t.typnamespace <> 'pg_catalog'::regnamespace AND pg_type_is_visible(t.oid) THEN t.typnamespace::regnamespace || '.' END,
                    format_type(t.oid, typed.modifier)),
                  CASE WHEN a.attcollation <> t.typcollation
                    THEN concat(nullif(c.collnamespace, 'pg_catalog'::regnamespace)::regnamespace || '.', quote_ident(c.collname)) END,
                  coalesce(c.collisdeterministic, true),
                  CASE WHEN t.typtype = 'd' AND (SELECT typnamespace FROM pg_type WHERE oid = t.typbasetype) = 'pg_catalog'::regnamespace
                    THEN format_type(t.typbasetype, t.typtypmod) END,
                  t.typtype = 'e'
                FROM pg_attribute a CROSS JOIN LATERAL (%s) typed (oid, modifier)
                JOIN pg_type t ON t.oid = typed.oid LEFT JOIN pg_collation c ON c.oid = a.attcollation
                WHERE a.attrelid = to_regclass(?) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum""".formatted(type))
                .param(relation)
                .query((row, number) -> new TypedColumn(
                        row.getString(1),
                        new ColumnType(
                                row.getString(2),
                                row.getString(3),
                                row.getBoolean(4),
                                requireNonNullElse(row.getString(5), row.getString(2)),
                                row.getBoolean(6))))
                .list();
    }

    /** By the server's clock. It is no later than the transaction's snapshot. */
    public Instant transactionStart() {
        return read("SELECT now()", (row, number) -> requireNonNull(instant(row, "now")))
                .get(0);
    }

    public boolean hasRelation(TableName name) {
        return exists("SELECT FROM pg_class WHERE oid = to_regclass(" + Sql.literal(name.sql()) + ")");
    }

    public static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }

    private static SQLException cutOff(IOException error) {
        return new SQLException("COPY was cut off: " + error.getMessage(), "08006", error);
    }

    private <T> T onConnection(ConnectionCallback<T> callback) {
        batch().ifPresent(Batch::makeWay);
        return requireNonNull(template.execute(callback));
    }

    private static Statement open(Connection connection, String sql, @Nullable Object[] parameters)
            throws SQLException {
        if (parameters.length == 0) {
            return plain(connection);
        }
        PreparedStatement prepared = connection.prepareStatement(sql);
        new ArgumentPreparedStatementSetter(parameters).setValues(prepared);
        return prepared;
    }

    private static boolean run(Statement statement, String sql) throws SQLException {
        return statement instanceof PreparedStatement prepared ? prepared.execute() : statement.execute(sql);
    }

    private static Statement plain(Connection connection) throws SQLException {
        Statement statement = connection.createStatement();
        statement.setEscapeProcessing(false);
        return statement;
    }
}
