package dev.freshet.view.inspect;

import dev.freshet.ErrorCode;
import dev.freshet.capture.GiveWay;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The first rows of a query or a view, for a person to look at. */
@Component
@RequiredArgsConstructor
public final class Previews {
    private static final int ROWS = 50;
    private static final int CHARACTERS = 200;
    private static final String TIME = "5s";

    /**
     * Some rows, each value as PostgreSQL's text and cut short if it is long.
     *
     * @param more whether there are others
     */
    public record Preview(List<String> columns, List<List<@Nullable String>> rows, boolean more) {}

    private final Database database;
    private final Locks locks;

    private final GiveWay giveWay;
    /** Previews must leave the pool's connections to ingest and tasks. */
    private final Semaphore room = new Semaphore(2);

    /** A query that is planned has been checked as a view's is, so it reads only what a view may. */
    public Preview of(PlannedView planned) {
        return first(
                planned.view().revision().resolved(),
                planned.columns(),
                planned.view().revision());
    }

    public Preview of(View view) {
        return first(
                "TABLE " + view.table().sql(), database.columns(view.table().sql()), view.revision());
    }

    private Preview first(String query, List<TypedColumn> columns, Revision revision) {
        if (!room.tryAcquire()) {
            throw ErrorCode.LIMIT_EXCEEDED.error("Two previews are running. Try again in a few seconds.");
        }
        try {
            List<List<@Nullable String>> rows = locks.withLockTimeout(() -> {
                database.execute("SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = '%s'; SELECT %s; %s"
                        .formatted(TIME, GiveWay.SETTINGS, revision.entering()));
                return giveWay.during(
                        database.canceller(),
                        () -> database.query(
                                Sql.of("SELECT ARRAY[${values}] FROM (${query}) t (${names}) LIMIT ${rows} + 1")
                                        .with(
                                                "values",
                                                Sql.list(
                                                        columns,
                                                        column -> "left(" + column.of("t") + "::text COLLATE \"C\", "
                                                                + CHARACTERS + ")"))
                                        .with("query", query)
                                        .with("names", TypedColumn.names(columns))
                                        .with("rows", ROWS)
                                        .text(),
                                (row, number) -> Arrays.<@Nullable String>asList(
                                        (String[]) row.getArray(1).getArray())));
            });
            return new Preview(
                    columns.stream().map(TypedColumn::name).toList(),
                    rows.subList(0, Math.min(ROWS, rows.size())),
                    rows.size() > ROWS);
        } catch (RuntimeException error) {
            if (SqlErrors.state(error).equals(SqlErrors.CANCELED)) {
                throw ErrorCode.LIMIT_EXCEEDED.error("The preview was stopped after " + TIME
                        + ", or because DDL waited for it. A view of the query has no such limit.");
            }
            throw SqlErrors.isPermanent(error) ? ErrorCode.INVALID_QUERY.error(SqlErrors.message(error)) : error;
        } finally {
            room.release();
        }
    }
}
