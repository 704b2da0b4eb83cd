package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QualifiedNames;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TableReferences;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.DataClassRowMapper;

/**
 * Finds out whether the functions that a query calls depend on their arguments alone. Only then can the query have a delta.
 *
 * <p>People mark functions IMMUTABLE that read the clock or a table, so the mark is believed only of an extension's. Any other function must
 * also have a body that shows nothing else, and so must all that it may call. A name in a body counts for every function that has it.
 */
final class FunctionEffects {
    private static final String FUNCTIONS = """
            SELECT p.oid::bigint, p.proname AS name, p.oid::regprocedure::text AS signature, p.provolatile::text AS volatility,
                l.lanname AS language, p.pronamespace = 'pg_catalog'::regnamespace AND p.oid < 16384 AS built_in, p.prorettype = 'void'::regtype AS no_result,
                (SELECT e.extname FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
                 WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.deptype = 'e') AS extension,
                CASE WHEN p.oid >= 16384 THEN concat(pg_get_expr(p.proargdefaults, 0), '; ', coalesce(pg_get_function_sqlbody(p.oid), p.prosrc)) END AS body,
                (SELECT substr(setting, 13) FROM unnest(p.proconfig) setting WHERE starts_with(setting, 'search_path=')) AS path,
                p.prokind = 'a' AS aggregate
            FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid IN (%s) ORDER BY 3""";

    /** These take the name of a table, or a query, as a string. */
    private static final Pattern READS_ANY_TABLE =
            Pattern.compile("connectby|dblink.*|xpath_table|.*_to_xml.*|ts_stat|ts_rewrite|nextval|currval|pg_.*");

    private record Function(
            long oid,
            String name,
            String signature,
            String volatility,
            String language,
            boolean builtIn,
            boolean noResult,
            @Nullable String extension,
            @Nullable String body,
            @Nullable String path,
            boolean aggregate) {}

    private final Database database;
    private final String definition;
    private final QuerySettings settings;
    private final Set<Long> visited = new HashSet<>();
    private final Map<TableName, String> relations = new TreeMap<>();
    private @Nullable String impurity;
    private @Nullable String unknownTables;

    /** While a query is probed. {@code called} are the functions in it that are not built in. */
    FunctionEffects(
            Database database, String definition, QuerySettings settings, List<FunctionPolicy.Function> called) {
        this.database = database;
        this.definition = definition;
        this.settings = settings;
        if (!called.isEmpty()) {
            functions(Sql.list(called, FunctionPolicy.Function::oid))
                    .forEach(function -> visit(function, "the function " + function.signature()));
        }
    }

    /** The first function that depends on more, and on what, as in {@code the function public.f(), which reads public.rates}. */
    @Nullable
    String impurity() {
        return impurity;
    }

    /** The same for one of which nothing tells what tables it reads. */
    @Nullable
    String unknownTables() {
        return unknownTables;
    }

    /** The tables and views that the functions read, at any depth, each with its {@code relkind}. */
    Map<TableName, String> relations() {
        return relations;
    }

    /** {@code subject} names the function, and how the query comes to call it. */
    private void visit(Function function, String subject) {
        if (!visited.add(function.oid())) {
            return;
        }
        if (function.aggregate()) {
            if (!function.builtIn()) {
                visitAll(
                        "SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[]) FROM pg_aggregate WHERE aggfnoid = "
                                + function.oid(),
                        subject);
            }
        } else if (function.builtIn()
                || function.extension() != null
                || function.language().matches("c|internal")) {
            judgeByMark(function, subject);
        } else if (function.language().matches("sql|plpgsql")) {
            read(requireNonNull(function.body()), function.path(), subject);
            if (!function.volatility().equals("i")) {
                note(subject, "is not marked IMMUTABLE");
            }
        } else {
            noteUnknown(subject, "is written in " + function.language() + ", so that its body cannot be checked");
        }
    }

    /** The dictionary of unaccent is a file, which is why that function is only STABLE. */
    private void judgeByMark(Function function, String subject) {
        if (function.volatility().equals("i")
                || function.noResult()
                || "unaccent".equals(function.extension())
                || (function.builtIn()
                        && function.volatility().equals("s")
                        && FunctionPolicy.dependsOnSettingsOnly(function.name()))) {
            return;
        }
        if (function.name().startsWith("crosstab")) {
            List<String> queries = Lexer.tokens(definition).stream()
                    .flatMap(token -> token.string().stream())
                    .filter(QualifiedNames::isQuery)
                    .toList();
            note(subject, "runs a query that it is given as text");
            queries.forEach(query -> read(query, null, subject));
            if (!queries.isEmpty()) {
                return;
            }
        }
        if (function.name().startsWith("crosstab")
                || READS_ANY_TABLE.matcher(function.name()).matches()) {
            noteUnknown(subject, "may read any table");
        } else {
            note(subject, "may give another result for the same arguments");
        }
    }

    private void read(String text, @Nullable String path, String subject) {
        FunctionBody body;
        try {
            body = FunctionBody.of(text);
        } catch (QueryFault unreadable) {
            noteUnknown(subject, "has a body that cannot be checked");
            return;
        }
        if (body.dynamic()) {
            noteUnknown(subject, "runs statements that cannot be checked");
        }
        if (body.readsSession() != null) {
            note(subject, "reads " + body.readsSession());
        }
        for (Map.Entry<TableName, String> relation :
                resolve(body.tables(), path).entrySet()) {
            note(subject, "reads " + relation.getKey());
            if (relations.put(relation.getKey(), relation.getValue()) == null
                    && relation.getValue().equals("v")) {
                read(
                        database.text("SELECT pg_get_viewdef("
                                + Sql.literal(relation.getKey().sql()) + "::regclass)"),
                        null,
                        subject);
            }
        }
        visitAll(
                Sql.of("""
                        SELECT p.oid FROM unnest(${names}, '{${counts}}'::int[]) c (name, arguments) JOIN pg_proc p ON p.proname = c.name::name
                        WHERE c.arguments BETWEEN p.pronargs - p.pronargdefaults AND p.pronargs OR p.provariadic <> 0 OR p.prokind = 'a'
                        UNION SELECT oprcode FROM pg_operator o WHERE oid >= 16384 AND oprname::text = ANY (${operators})
                            AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = o.tableoid AND objid = o.oid AND deptype = 'e' AND oprname ~ '^[-+*/<>=%|~!]+$')""")
                        .with(
                                "names",
                                Sql.array(body.calls().stream()
                                        .map(FunctionBody.Call::name)
                                        .toList()))
                        .with("counts", Sql.list(body.calls(), call -> String.valueOf(call.arguments())))
                        .with("operators", Sql.array(body.operators()))
                        .text(),
                subject);
    }

    private void visitAll(String oids, String caller) {
        functions(oids).forEach(function -> visit(function, caller + ", which calls " + function.signature()));
    }

    private List<Function> functions(String oids) {
        return database.query(FUNCTIONS.formatted(oids), new DataClassRowMapper<>(Function.class));
    }

    /** A name that stands for no relation is that of a common table. */
    private Map<TableName, String> resolve(List<TableReferences.Reference> references, @Nullable String path) {
        Map<TableName, String> found = new TreeMap<>();
        if (!references.isEmpty()) {
            database.callAndRollBack(() -> {
                database.execute(
                        path == null
                                ? QueryProbe.searchPath(settings)
                                : "SELECT set_config('search_path', " + Sql.literal(path) + ", true)");
                database.stream(
                        """
                        SELECT n.nspname, c.relname, c.relkind FROM pg_catalog.unnest(%s) name
                        JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass(name) JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace""".formatted(Sql.array(references.stream()
                                .map(TableReferences.Reference::sql)
                                .toList())),
                        0,
                        row -> found.put(new TableName(row.getString(1), row.getString(2)), row.getString(3)));
                return true;
            });
        }
        return found;
    }

    private void note(String subject, String cause) {
        impurity = requireNonNullElse(impurity, subject + ", which " + cause);
    }

    private void noteUnknown(String subject, String cause) {
        note(subject, cause);
        unknownTables = requireNonNullElse(unknownTables, subject + ", which " + cause);
    }
}
