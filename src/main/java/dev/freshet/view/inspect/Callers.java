package dev.freshet.view.inspect;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Dependence;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Nobody reads through a view what they could not read before. A view's query runs as the service, which owns the application's tables,
 * so the role that asks for it in SQL must be able to run it too. Mirrors are open to every such role.
 */
@Component
@RequiredArgsConstructor
public final class Callers {
    /** The role. It has no rights if it is gone. */
    private static final String CALLER = """
            caller AS (SELECT oid, rolsuper OR rolbypassrls AS bypasses FROM (SELECT) one LEFT JOIN pg_roles ON rolname = :caller)""";

    /** Whether row-level security applies to the caller on the table c. */
    static final String FILTERED = """
            (c.relrowsecurity AND NOT caller.bypasses AND (c.relforcerowsecurity OR NOT pg_has_role(caller.oid, c.relowner, 'USAGE')))""";

    /** The start of a literal that may be an array, a row or a range, however it is escaped. */
    private static final Pattern CONTAINER_LITERAL = Pattern.compile("['$]\\s*[{(\\[\\\\]|(?i)uescape");

    private final Database database;
    private final Views views;
    private final Mirrors mirrors;
    private final QueryProbe probe;
    private final UserFunctions functions;

    /** Before PostgreSQL sees the text: it runs the checks of a domain as soon as it parses an array, a row or a range that holds one. */
    public void checkText(String caller, String query) {
        if (CONTAINER_LITERAL.matcher(query).find()) {
            database.sql("WITH " + CALLER + """
                            SELECT t.oid::regtype::text FROM pg_type t, caller
                            WHERE t.oid >= 16384 AND t.typtype = 'd' AND pg_has_role(caller.oid, t.typowner, 'MEMBER')
                              AND NOT pg_is_other_temp_schema(t.typnamespace)
                            ORDER BY 1 LIMIT 1""")
                    .param("caller", caller)
                    .query(String.class)
                    .optional()
                    .ifPresent(
                            domain -> refuseCode(
                                    caller,
                                    "domain " + domain,
                                    " The query has a literal that may hold this domain: write it with ARRAY[...] or ROW(...) instead."));
        }
    }

    /** Refuses a view that the role may not have. */
    public void check(String caller, PlannedView planned) {
        Revision revision = planned.view().revision();
        List<Revision> reached = reached(revision);
        List<Revision.Input> inPlace = reached.stream()
                .flatMap(each -> each.inputs().stream())
                .filter(input ->
                        input.view() == null && mirrors.find(input.table()).isEmpty())
                .toList();
        inPlace.forEach(input -> requireSelect(caller, input));
        if (!inPlace.isEmpty() || hiddenTable(caller).isPresent()) {
            probe.with(revision.resolved(), revision.querySettings(), () -> {
                requireExecute(caller, probe.tree());
                functions
                        .alterableBy(caller)
                        .or(() -> alterableNames(caller, revision))
                        .ifPresent(code -> refuseCode(caller, code, ""));
                return true;
            });
            Optional.ofNullable(planned.readerIndexes().code())
                    .ifPresent(code -> refuseWhileHidden(caller, "put the " + code + " in an index"));
            if (reached.stream().anyMatch(each -> each.dependences().contains(Dependence.IMPURE_FUNCTION))) {
                refuseWhileHidden(caller, "have a view call a function that depends on more than its arguments");
            }
        }
    }

    /** Whether the role could do all that the service does in any case. */
    public boolean isAdmin(String caller) {
        return holds(caller, "pg_has_role(caller.oid, current_user, 'MEMBER')", "");
    }

    /** To replace, drop or revert it. */
    public void requireRightTo(String caller, View view) {
        if (view.adopted() == null) {
            requireCreate(caller, view.table().schema());
        } else if (!isAdmin(caller)) {
            requireOwner(caller, view.table());
        }
    }

    public void requireRightToAdopt(String caller, TableName materializedView) {
        requireOwner(caller, materializedView);
        refuseWhileHidden(caller, "adopt a view, on whose table it could put a trigger or an index");
    }

    /** Every caller may put a view in the schema views. */
    public void requireCreate(String caller, String schema) {
        if (!schema.equals(TableName.VIEWS) && !mayCreateIn(caller, schema)) {
            throw forbidden("The role %s may not create a table in the schema %s.".formatted(caller, schema));
        }
    }

    private void requireOwner(String caller, TableName relation) {
        if (!owns(caller, relation)) {
            throw forbidden("The role %s does not own %s.".formatted(caller, relation));
        }
    }

    /** A schema that is missing is made. */
    private boolean mayCreateIn(String caller, String schema) {
        return holds(
                caller,
                "coalesce(has_schema_privilege(caller.oid, to_regnamespace(:name)::oid, 'CREATE'), has_database_privilege(caller.oid, current_database(), 'CREATE'))",
                Sql.name(schema));
    }

    private boolean owns(String caller, TableName relation) {
        return holds(
                caller,
                "pg_has_role(caller.oid, (SELECT relowner FROM pg_class WHERE oid = to_regclass(:name)), 'MEMBER')",
                relation.sql());
    }

    private boolean holds(String caller, String condition, String name) {
        return database.sql("WITH " + CALLER + " SELECT " + condition + " IS TRUE FROM caller")
                .param("caller", caller)
                .param("name", name)
                .query(Boolean.class)
                .single();
    }

    /** A plain view is followed when it is replaced, and the body of a function looks its names up by the view's path. */
    private Optional<String> alterableNames(String caller, Revision revision) {
        Stream<String> plainViews = revision.definitions().stream()
                .filter(definition -> definition.sourceId() == null && owns(caller, definition.name()))
                .map(definition -> "view " + definition.name());
        Stream<String> schemas = NewSession.schemasIn(
                        revision.functions().isEmpty() ? "" : revision.options().searchPath())
                .filter(schema -> !schema.equals("public") && mayCreateIn(caller, schema))
                .map(schema -> "schema " + schema + " on the search path");
        return Stream.concat(plainViews, schemas).findFirst();
    }

    /** A view that is being replaced still has the rows of its previous query, which may also come back. */
    private List<Revision> reached(Revision revision) {
        List<Revision> reached = new ArrayList<>(List.of(revision));
        Set<String> seen = new HashSet<>();
        for (int at = 0; at < reached.size(); at++) {
            reached.get(at).upstream().stream()
                    .filter(seen::add)
                    .flatMap(name -> views.find(name).stream())
                    .flatMap(view -> Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous())))
                    .forEach(reached::add);
        }
        return reached;
    }

    private void refuseWhileHidden(String caller, String wish) {
        hiddenTable(caller).ifPresent(table -> {
            throw forbidden(
                    "The role %s may not %s, since that would run as the service. The service can read %s, and the role cannot read all of it."
                            .formatted(caller, wish, table));
        });
    }

    /** A whole row is the column {@code *}. It takes the right to the table, since it also shows the columns that are added later. */
    private void requireSelect(String caller, Revision.Input input) {
        String lack = database.sql("WITH " + CALLER + """
                        SELECT CASE
                          WHEN has_schema_privilege(caller.oid, c.relnamespace, 'USAGE') IS NOT TRUE THEN 'it lacks USAGE on the schema'
                          WHEN NOT has_table_privilege(caller.oid, c.oid, 'SELECT') AND (NOT has_any_column_privilege(caller.oid, c.oid, 'SELECT') OR EXISTS (
                            SELECT FROM unnest(:columns::text[]) used LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = used
                            WHERE has_column_privilege(caller.oid, c.oid, a.attnum, 'SELECT') IS NOT TRUE))
                            THEN 'it lacks SELECT on the table, or on a column that is used'
                          WHEN %s THEN 'row-level security hides rows from it, and the view would show them'
                          ELSE '' END
                        FROM caller LEFT JOIN pg_class c ON c.oid = to_regclass(:table)""".formatted(FILTERED))
                .param("caller", caller)
                .param("columns", input.columns().toArray(String[]::new))
                .param("table", input.table().sql())
                .query(String.class)
                .single();
        if (!lack.isEmpty()) {
            throw forbidden("The role %s may not read %s through a view: %s.".formatted(caller, input.table(), lack));
        }
    }

    private void requireExecute(String caller, String tree) {
        database.sql("WITH " + CALLER + """
                        SELECT p.oid::regprocedure::text FROM pg_proc p, caller
                        WHERE p.oid = ANY (:functions::oid[]) AND has_function_privilege(caller.oid, p.oid, 'EXECUTE') IS NOT TRUE
                        ORDER BY 1 LIMIT 1""")
                .param("caller", caller)
                .param(
                        "functions",
                        ParsedNode.all(tree).stream()
                                .map(node -> node.value("funcid", "opfuncid", "aggfnoid", "winfnoid"))
                                .filter(oid -> !oid.isEmpty())
                                .toArray(String[]::new))
                .query(String.class)
                .optional()
                .ifPresent(function -> {
                    throw forbidden("The role %s lacks EXECUTE on the function %s.".formatted(caller, function));
                });
    }

    private void refuseCode(String caller, String code, String hint) {
        hiddenTable(caller).ifPresent(table -> {
            throw forbidden(
                    "The role %s can alter the %s, which would run as the service. The service can read %s, and the role cannot read all of it.%s"
                            .formatted(caller, code, table, hint));
        });
    }

    /** A table of the application of which the service can read more than the caller. A partition is read through its table. */
    private Optional<TableName> hiddenTable(String caller) {
        List<TableName> mirrored = mirrors.all().stream().map(Mirror::name).toList();
        return database
                .sql("WITH " + CALLER + """
                        SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, caller
                        WHERE c.relkind IN ('r', 'p', 'm', 'f') AND NOT c.relispartition
                          AND n.nspname !~ '^(pg_.*|information_schema|views|freshet|freshet_data|freshet_capture|freshet_next_.*)$'
                          AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
                          AND (has_schema_privilege(caller.oid, n.oid, 'USAGE') IS NOT TRUE OR %s
                            OR NOT has_table_privilege(caller.oid, c.oid, 'SELECT') AND EXISTS (
                              SELECT FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
                                AND has_column_privilege(c.oid, a.attnum, 'SELECT') AND NOT has_column_privilege(caller.oid, c.oid, a.attnum, 'SELECT')))
                        ORDER BY 1, 2""".formatted(FILTERED))
                .param("caller", caller)
                .query((row, number) -> new TableName(row.getString(1), row.getString(2)))
                .list()
                .stream()
                .filter(table -> !mirrored.contains(table))
                .findFirst();
    }

    private static FreshetException forbidden(String message) {
        return ErrorCode.FORBIDDEN.error(message);
    }
}
