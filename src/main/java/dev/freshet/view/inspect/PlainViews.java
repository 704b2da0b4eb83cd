package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TableReferences;
import dev.freshet.view.OutsideDefinition;
import dev.freshet.view.Resolution;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Writes the queries of plain views into a query that reads them, as PostgreSQL does before it plans one. */
@Component
@RequiredArgsConstructor
final class PlainViews {
    /** A rule goes by oids, and our text by names, so a view also counts as changed when anything that it reads gets another name. */
    private static final String DIGEST = """
            SELECT md5(concat(r.ev_action, c.relowner, c.reloptions, ARRAY(
                SELECT (pg_identify_object(refclassid, refobjid, refobjsubid)).identity COLLATE "C" FROM pg_depend
                WHERE classid = r.tableoid AND objid = r.oid ORDER BY 1)))
            FROM pg_class c JOIN pg_rewrite r ON r.ev_class = c.oid AND r.rulename = '_RETURN' WHERE c.oid = to_regclass(?)""";

    /** A table of which a view shows less than its query says, since it reads with its owner's rights. */
    private static final String HIDDEN_FROM_OWNER = """
            SELECT c.oid::regclass::text FROM pg_class v JOIN pg_rewrite r ON r.ev_class = v.oid AND r.rulename = '_RETURN'
            JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid AND d.refclassid = v.tableoid
            JOIN pg_class c ON c.oid = d.refobjid AND c.oid <> v.oid AND c.relkind <> 'c',
            LATERAL (SELECT oid, rolsuper OR rolbypassrls AS bypasses FROM pg_roles WHERE oid = v.relowner) caller
            WHERE v.oid = ?::regclass
              AND NOT EXISTS (SELECT FROM pg_options_to_table(v.reloptions) WHERE option_name = 'security_invoker' AND option_value::boolean)
              AND (%s OR NOT CASE d.refobjsubid WHEN 0 THEN has_any_column_privilege(caller.oid, c.oid, 'SELECT')
                                                ELSE has_column_privilege(caller.oid, c.oid, d.refobjsubid::smallint, 'SELECT') END)
            LIMIT 1""".formatted(Callers.FILTERED);

    private final Database database;
    private final QueryProbe probe;

    /** {@code kinds} are the letters of {@code relkind} that count as plain views. */
    Resolution expand(String printed, QuerySettings settings, String kinds) {
        Map<TableName, String> digests = new TreeMap<>();
        String expanded = probe.with(printed, settings, () -> expand(printed, kinds, digests, List.of()));
        return new Resolution(
                digests.isEmpty() ? printed : probe.with(expanded, settings, probe::definition),
                printed,
                digests.entrySet().stream()
                        .map(view -> new OutsideDefinition(null, view.getKey(), view.getValue()))
                        .toList(),
                Set.of());
    }

    /** Empty if there is no such view. It takes no lock. */
    String digest(TableName view) {
        return database.read(DIGEST, (row, number) -> row.getString(1), view.sql()).stream()
                .findFirst()
                .orElse("");
    }

    /** The service reads all rows, and would show those that the view's owner cannot. */
    void refuseHiddenRows(TableName view) {
        database.first(HIDDEN_FROM_OWNER, (row, number) -> row.getString(1), view.sql())
                .ifPresent(table -> {
                    throw QueryFault.invalid(
                            "The owner of %s lacks SELECT on %s, or row-level security hides rows from that role, and the service would show them"
                                    .formatted(view, table),
                            view.table());
                });
    }

    /** A materialized view's owner runs its whole query, also its functions and its views that have the invoker's rights. With no tables, any counts. */
    void refuseHiddenRows(TableName view, @Nullable List<TableName> tables) {
        refuseHiddenRows(view);
        database.sql("""
                        SELECT c.oid::regclass::text FROM pg_class c, (
                            SELECT r.oid, rolsuper OR rolbypassrls AS bypasses FROM pg_class v JOIN pg_roles r ON r.oid = v.relowner WHERE v.oid = :view::regclass) caller
                        WHERE coalesce(c.oid = ANY (:tables::text[]::regclass[]), true) AND %s LIMIT 1""".formatted(Callers.FILTERED))
                .param("view", view.sql())
                .param(
                        "tables",
                        tables == null
                                ? null
                                : tables.stream().map(TableName::sql).toArray(String[]::new))
                .query(String.class)
                .optional()
                .ifPresent(table -> {
                    throw QueryFault.invalid(
                            "Row-level security hides rows of %s from the owner of %s, and the service would show them"
                                    .formatted(table, view));
                });
    }

    /** From the last name to the first, so that the offsets stay right. */
    private String expand(String text, String kinds, Map<TableName, String> digests, List<TableName> enclosing) {
        StringBuilder expanded = new StringBuilder(text);
        List<TableReferences.Reference> references = new ArrayList<>(TableReferences.in(text));
        Collections.reverse(references);
        for (TableReferences.Reference reference : references) {
            TableName view = new TableName(requireNonNullElse(reference.schema(), "pg_catalog"), reference.table());
            if (enclosing.contains(view)) {
                throw QueryFault.invalid("The view " + view + " reads itself", view.table());
            }
            query(view, kinds).ifPresent(query -> {
                refuseHiddenRows(view);
                digests.put(view, digest(view));
                String inner = expand(
                        query,
                        kinds,
                        digests,
                        Stream.concat(enclosing.stream(), Stream.of(view)).toList());
                expanded.replace(
                        reference.start(),
                        reference.end(),
                        "(" + inner + ")" + (reference.alias() == null ? " " + Sql.name(view.table()) : ""));
            });
            if (expanded.length() > QueryText.MAX_LENGTH * 10) {
                throw QueryFault.about(
                        ErrorCode.LIMIT_EXCEEDED,
                        "The query is too long once its plain views are written out",
                        view.table());
            }
        }
        return expanded.toString();
    }

    /** No condition may move into a view that is a security barrier. The views of the catalog and of the service are left, to be refused. */
    private Optional<String> query(TableName view, String kinds) {
        return view.isInReservedSchema() && !view.schema().equals(TableName.VIEWS)
                ? Optional.empty()
                : database.sql("""
                        SELECT format(CASE WHEN barrier THEN 'SELECT * FROM (%s) barrier OFFSET 0' ELSE '%s' END, rtrim(pg_get_viewdef(oid), ';'))
                        FROM pg_class, LATERAL (SELECT bool_or(option_name = 'security_barrier' AND option_value ~* '^(t|on|y|1)') AS barrier FROM pg_options_to_table(reloptions)) options
                        WHERE oid = to_regclass(?) AND strpos(?, relkind::text) > 0""")
                        .params(view.sql(), kinds)
                        .query(String.class)
                        .optional();
    }
}
