package dev.freshet.view.inspect;

import dev.freshet.ErrorCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.mirror.MirrorDoubts;
import dev.freshet.plan.tree.Unsupported;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.SearchPath;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Makes a query a plain view under a savepoint that is rolled back, so that the catalog can tell what is in it. */
@Component
@RequiredArgsConstructor
public final class QueryProbe {
    static final String VIEW = "pg_temp.freshet_query";

    private static final String CREATE = "CREATE TEMP VIEW freshet_query AS ";
    private static final String DUPLICATE_COLUMN = "42701";
    /** The offset of a fault that PostgreSQL has found in the parenthesis that is put around the user's text. */
    private static final int PAST_THE_END = Integer.MAX_VALUE;

    private static final Pattern QUOTED = Pattern.compile("\"([^\"]+)\"");

    private static final Pattern MISSING = Pattern.compile("relation \"(?:(.*)\\.)?([^.]+)\" does not exist");

    private final Database database;
    private final MirrorDoubts sources;

    /** A statement that has a user's unqualified names looked up by the view's path, and then among the views. */
    static String searchPath(QuerySettings settings) {
        return "SELECT pg_catalog.set_config('search_path', "
                + Sql.literal(
                        settings.searchPath().isEmpty()
                                ? TableName.VIEWS
                                : settings.searchPath() + ", " + TableName.VIEWS)
                + ", true)";
    }

    /** Runs work while the view is there. Where PostgreSQL refuses the query, the fault is placed by the name in its message. */
    <T> T with(String query, QuerySettings settings, Supplier<T> work) {
        return with(query, settings, work, error -> OptionalInt.empty());
    }

    /** The same for a user's text, in which the server's position is the fault's. */
    <T> T with(QueryText query, String outputs, QuerySettings settings, Supplier<T> work) {
        String statement = CREATE + query.selecting(outputs);
        int start = CREATE.length() + QueryText.before(outputs).length();
        return with(
                query.selecting(outputs),
                settings,
                work,
                error -> SqlErrors.position(error).stream()
                        .map(position -> statement.offsetByCodePoints(0, position - 1) - start)
                        .filter(offset ->
                                offset >= 0 && offset <= query.select().length() + 1)
                        .map(offset -> offset < query.select().length() ? offset : PAST_THE_END)
                        .findFirst());
    }

    /** The columns of a generated SELECT. What PostgreSQL refuses is a limit of the planner, not a fault of the user. */
    List<TypedColumn> describe(String select) {
        try {
            return database.callAndRollBack(() -> {
                database.execute(SearchPath.SET + "; " + CREATE + select);
                List<TypedColumn> columns = database.columns(VIEW);
                if (columns.stream().anyMatch(column -> column.type().name().contains("."))
                        && !wholeRows().isEmpty()) {
                    throw new Unsupported("a whole row that would have to be stored");
                }
                return columns;
            });
        } catch (RuntimeException error) {
            if (SqlErrors.isPermanent(error)) {
                throw new Unsupported("a construct that cannot be kept in a table (" + SqlErrors.message(error) + ")");
            }
            throw error;
        }
    }

    /** As pg_get_viewdef prints it. */
    String definition() {
        return database.text("SELECT pg_get_viewdef('" + VIEW + "'::regclass)")
                .strip()
                .replaceFirst(";\\z", "");
    }

    /** The parsed query, in PostgreSQL's own notation. */
    String tree() {
        return database.text("SELECT ev_action::text FROM pg_rewrite WHERE ev_class = '" + VIEW + "'::regclass");
    }

    /** The columns whose type is a table's row. Stored so, they would keep DDL off that table. */
    List<String> wholeRows() {
        return database.query("""
                SELECT attname FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
                JOIN pg_class c ON c.reltype IN (t.oid, t.typelem) AND c.relkind = 'r'
                WHERE a.attrelid = '%s'::regclass AND a.attnum > 0""".formatted(VIEW), (row, number) -> row.getString(1));
    }

    /** The name and type of each column of a query that no view can be made of. */
    Map<String, String> resultTypes(String query, QuerySettings settings) {
        return database.callAndRollBack(() -> {
            database.execute(searchPath(settings));
            return database.resultTypes(query + " LIMIT 0");
        });
    }

    private <T> T with(
            String query, QuerySettings settings, Supplier<T> work, Function<Throwable, OptionalInt> offset) {
        return database.callAndRollBack(() -> {
            try {
                // Under a savepoint of its own, so that the sources can be asked about a table that is missing.
                database.callUnderSavepoint(() -> database.execute(settings.statement() + "; " + searchPath(settings))
                        + database.execute(CREATE + query));
                database.execute("SET LOCAL search_path = pg_catalog");
            } catch (RuntimeException error) {
                throw SqlErrors.isPermanent(error) ? refusal(error, offset.apply(error)) : error;
            }
            return work.get();
        });
    }

    private QueryFault refusal(RuntimeException error, OptionalInt offset) {
        boolean missing = SqlErrors.state(error).matches(SqlErrors.UNDEFINED_TABLE + "|" + SqlErrors.UNDEFINED_SCHEMA);
        ErrorCode code = missing ? ErrorCode.UNKNOWN_TABLE : ErrorCode.INVALID_QUERY;
        String cause =
                "PostgreSQL refuses the query: " + SqlErrors.message(error) + (missing ? ". " + whyMissing(error) : "");
        String[] names =
                QUOTED.matcher(cause).results().map(name -> name.group(1)).toArray(String[]::new);
        QueryFault fault;
        if (offset.isPresent()) {
            fault = offset.getAsInt() == PAST_THE_END
                    ? QueryFault.atEnd("The query ends too early")
                    : QueryFault.at(offset.getAsInt(), code, cause);
        } else if (SqlErrors.state(error).equals(DUPLICATE_COLUMN) && names.length > 0) {
            fault = QueryFault.aboutOutput(
                    cause + ". List the columns, and give each a name of its own with AS", names[0]);
        } else {
            fault = QueryFault.about(code, cause, names);
        }
        fault.initCause(error);
        return fault;
    }

    /** The name, without its schema, of the table that PostgreSQL has not found. */
    public static Optional<String> missingTable(String message) {
        return MISSING.matcher(message).results().map(found -> found.group(2)).findFirst();
    }

    private String whyMissing(RuntimeException error) {
        return missingTable(SqlErrors.message(error))
                .flatMap(table -> sources.whyMissing(table).stream().findFirst().or(() -> inAnotherSchema(table)))
                .map(note -> note.replaceFirst("\\.\\z", ""))
                .orElse("If it is a table of a stream, no record of it has arrived yet");
    }

    private Optional<String> inAnotherSchema(String table) {
        return database.first("""
                SELECT format('Another schema has a table of that name. Write %s.%I, or put that schema in the view''s searchPath', relnamespace::regnamespace, relname)
                FROM pg_class WHERE relname = ? AND relkind IN ('r', 'p', 'v', 'm') AND relnamespace::regnamespace::text !~ '^(freshet$|freshet_|pg_|information_schema$)'
                ORDER BY 1 LIMIT 1""", (row, number) -> row.getString(1), Sql.fit(table));
    }
}
