package dev.freshet.view.adopt;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.ViewOptions;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;

/**
 * One of PostgreSQL's, in the views' database or on a source.
 *
 * @param indexes as the option {@code indexes} takes them
 */
public record MaterializedView(TableName name, String query, List<String> indexes) {
    private static final Pattern SQL_NAME =
            Pattern.compile("(?:(?:\"(?:[^\"\\x00]|\"\")++\"|\\p{L}[\\p{L}\\d_$]*+|_\\w*+)(?:\\.(?=.)|\\z)){1,2}");
    private static final String NAMES = """
            SELECT coalesce(jsonb_agg(jsonb_build_object('schema', nspname, 'table', relname)), '[]')
            FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm'""";
    private static final String SELECT = """
            SELECT coalesce(jsonb_agg(jsonb_build_object(
                'name', jsonb_build_object('schema', nspname, 'table', relname),
                'query', btrim(pg_get_viewdef(c.oid), ' ;'),
                'indexes', ARRAY(
                    SELECT concat(CASE WHEN indisunique THEN 'UNIQUE ' END, substr(printed, strpos(printed, ' ON ' || c.oid::regclass || ' USING ') + length(c.oid::regclass::text) + 5))
                    FROM pg_index, pg_get_indexdef(indexrelid) printed WHERE indrelid = c.oid AND indisvalid ORDER BY indexrelid)) ORDER BY nspname, relname), '[]')
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm' AND (%s)""";

    /** {@code select} gives the one value of a statement, in a session that has only pg_catalog on its path. */
    public static List<MaterializedView> all(UnaryOperator<String> select) {
        return where("true", select);
    }

    /** It prints only the one that is meant, since printing locks the tables that a view reads. */
    public static MaterializedView named(String given, UnaryOperator<String> select) {
        List<TableName> found = Stream.of(JsonMapper.shared().readValue(select.apply(NAMES), TableName[].class))
                .filter(name -> isSpellingOf(given, name))
                .toList();
        List<TableName> exact =
                found.stream().filter(name -> name.toString().equals(given)).toList();
        if (found.size() > 1 && exact.size() != 1) {
            throw ViewOptions.invalid(
                    "Several materialized views are called " + given + ": " + Sql.list(found, TableName::sql));
        }
        return Stream.concat(exact.stream(), found.stream())
                .limit(1)
                .flatMap(name -> where(
                        "nspname = %s AND relname = %s"
                                .formatted(Sql.literal(name.schema()), Sql.literal(name.table())),
                        select)
                        .stream())
                .findFirst()
                .orElseThrow(() -> ErrorCode.NOT_FOUND.error("There is no materialized view " + given
                        + ". For a plain view or a query, create a view that reads it."));
    }

    /** As the catalog has the name, or as SQL reads it, with or without its schema. */
    public static boolean isSpellingOf(String given, TableName name) {
        String text = given.strip();
        if (text.equals(name.toString()) || text.equals(name.table())) {
            return true;
        }
        List<String> parts = SQL_NAME.matcher(text).matches()
                ? Lexer.tokens(text).stream()
                        .filter(Lexer.Token::isName)
                        .map(Lexer.Token::name)
                        .toList()
                : List.of();
        return parts.equals(List.of(name.schema(), name.table())) || parts.equals(List.of(name.table()));
    }

    /** What the view that replaces it is called. A route cannot carry every character that a table's name may have. */
    public String viewName() {
        String plain = name.toString().replaceAll("[\\p{Cntrl}/\\\\%;]|^" + Index.PREFIX, "_");
        return Sql.fit(
                plain.equals(name.toString())
                        ? plain
                        : plain + "_" + Sql.digest(name.sql()).toString().substring(0, 8));
    }

    private static List<MaterializedView> where(String condition, UnaryOperator<String> select) {
        return List.of(
                JsonMapper.shared().readValue(select.apply(SELECT.formatted(condition)), MaterializedView[].class));
    }
}
