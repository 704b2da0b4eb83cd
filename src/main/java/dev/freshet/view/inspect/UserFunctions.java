package dev.freshet.view.inspect;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.view.Revision;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The functions that a query calls are part of its definition. Rows from before one was replaced must not meet rows from after. */
@Component
@RequiredArgsConstructor
public final class UserFunctions {
    public static final String CHANGED = "A function that the query calls was replaced";

    /** PostgreSQL does not record what a body in quotes calls, so every function counts whose name stands in it. */
    private static final String REACHED = """
            WITH RECURSIVE reached (oid) AS (
              SELECT to_regprocedure(signature)::oid FROM unnest(?::text[]) signature
              UNION
              SELECT called.oid FROM reached JOIN pg_proc p USING (oid), LATERAL (
                SELECT oid FROM pg_proc WHERE oid >= 16384 AND strpos(lower(p.prosrc), lower(proname)) > 0
                UNION ALL
                SELECT oprcode FROM pg_operator WHERE oid >= 16384 AND strpos(p.prosrc, oprname) > 0
                    UNION ALL
                    SELECT refobjid FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND refclassid = 'pg_proc'::regclass) called)
            """;

    private final Database database;

    /** As the current snapshot has them. Null for a query that calls none. */
    public @Nullable String digest(Revision revision) {
        return revision.functions().isEmpty()
                ? null
                : database.read(REACHED + """
                        SELECT md5(concat(string_agg(definition, ' ' ORDER BY definition COLLATE "C")))
                                FROM reached JOIN pg_proc USING (oid), concat(ROW(proname, prosrc, prosqlbody, proconfig, proisstrict, provolatile, proargdefaults,
                                  (SELECT agginitval FROM pg_aggregate WHERE aggfnoid = oid))) definition""", (row, number) -> row.getString(1), (Object)
                                revision.functions().toArray(String[]::new))
                        .get(0);
    }

    /** A function that the query calls, which came from a source and is not among the query's definitions. Nothing would tell when it is out of date. */
    Optional<String> unwatched(Revision revision) {
        return database.first(
                """
                        SELECT signature FROM unnest(?::text[]) signature, obj_description(to_regprocedure(signature), 'pg_proc') comment
                        WHERE starts_with(comment, ?) AND NOT EXISTS (SELECT FROM unnest(?::text[]) name WHERE strpos(comment, ' ' || name || ' ') > 0) LIMIT 1""",
                (row, number) -> row.getString(1),
                revision.functions().toArray(String[]::new),
                MadeObjects.MARK,
                revision.definitions().stream()
                        .filter(each -> each.sourceId() != null)
                        .map(each -> each.name().sql())
                        .toArray(String[]::new));
    }

    /**
     * While a query is probed: a function or a domain that it may run and that this role can alter, such as {@code function f(integer)}.
     * It follows what PostgreSQL records, a domain's checks, a row's fields, and every name that stands in a body as a word.
     */
    Optional<String> alterableBy(String role) {
        return database.first("""
                        WITH RECURSIVE reached (classid, objid) AS (
                          SELECT 'pg_rewrite'::regclass::oid, oid FROM pg_rewrite WHERE ev_class = ?::regclass
                          UNION
                          SELECT next.* FROM reached r LEFT JOIN pg_proc p ON r.classid = 'pg_proc'::regclass AND p.oid = r.objid, LATERAL (
                            SELECT refclassid, refobjid FROM pg_depend d WHERE d.classid = r.classid AND d.objid = r.objid
                              AND refclassid IN ('pg_proc'::regclass, 'pg_type'::regclass, 'pg_operator'::regclass)
                            UNION ALL
                            SELECT tableoid, oid FROM pg_constraint WHERE r.classid = 'pg_type'::regclass AND contypid = r.objid
                            UNION ALL
                            SELECT t.tableoid, a.atttypid FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid
                            WHERE r.classid = 'pg_type'::regclass AND t.oid = r.objid AND a.atttypid >= 16384
                            UNION ALL
                            SELECT named.tableoid, named.oid
                            FROM (SELECT tableoid, oid, proname AS name FROM pg_proc WHERE oid >= 16384
                                  UNION ALL SELECT tableoid, oid, typname FROM pg_type WHERE oid >= 16384
                                  UNION ALL SELECT tableoid, oid, oprname FROM pg_operator WHERE oid >= 16384) named
                            WHERE p.prosrc <> '' AND CASE WHEN name ~ '^\\w+$' THEN lower(name) = ANY (regexp_split_to_array(lower(p.prosrc), '\\W+'))
                              ELSE strpos(lower(p.prosrc), lower(replace(name, '"', '""'))) > 0 END) next)
                        SELECT code FROM reached r, LATERAL (
                          SELECT 'function ' || oid::regprocedure, proowner FROM pg_proc WHERE r.classid = tableoid AND oid = r.objid
                          UNION ALL
                          SELECT 'domain ' || oid::regtype, typowner FROM pg_type WHERE r.classid = tableoid AND oid = r.objid AND typtype = 'd') owned (code, owner)
                        WHERE pg_has_role((SELECT oid FROM pg_roles WHERE rolname = ?), owner, 'MEMBER')
                        ORDER BY 1 LIMIT 1""", (row, number) -> row.getString(1), QueryProbe.VIEW, role);
    }

    /** A statement runs the newest definition of a function, whatever its snapshot. The row that the snapshot sees names the transaction that has replaced it. */
    public boolean changedSinceSnapshot(Revision revision) {
        return !revision.functions().isEmpty()
                && database.sql(REACHED + """
                                SELECT EXISTS (
                                  SELECT FROM reached LEFT JOIN pg_proc p USING (oid),
                                    LATERAL (SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint AS near) snapshot,
                                    -- The id has 32 bits, and stands for the one of 64 that is nearest to the snapshot's.
                                    LATERAL (SELECT near + ((p.xmax::text::bigint - near + 2147483648) & 4294967295) - 2147483648 AS id) replacer
                                  WHERE CASE WHEN p.oid IS NULL THEN true WHEN p.xmax::text <> '0' THEN pg_xact_status(id::text::xid8) = 'committed' END)""")
                        .param(revision.functions().toArray(String[]::new))
                        .query(Boolean.class)
                        .single();
    }
}
