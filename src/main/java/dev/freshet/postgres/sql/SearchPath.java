package dev.freshet.postgres.sql;

/**
 * A type such as citext has its operators in its extension's schema. Where that is not on the search path, {@code =} compares the
 * values as text, with no error. An extension can come at any time, so each transaction that compares users' values asks anew.
 */
public final class SearchPath {
    /** An expression that puts the schemas of the extensions which have operators on the path, until the transaction ends. */
    public static final String WITH_EXTENSIONS = """
            pg_catalog.set_config('search_path', 'pg_catalog, public' || (
                SELECT coalesce(pg_catalog.string_agg(DISTINCT ', ' || extnamespace::pg_catalog.regnamespace, ''), '')
                FROM pg_catalog.pg_extension e
                WHERE EXISTS (
                    SELECT FROM pg_catalog.pg_depend
                    WHERE refclassid = 'pg_catalog.pg_extension'::pg_catalog.regclass AND refobjid = e.oid AND classid = 'pg_catalog.pg_operator'::pg_catalog.regclass)), true)""";

    public static final String SET = "SELECT " + WITH_EXTENSIONS;

    /** An expression that also puts these schemas on the path, for the bodies of functions, which look their names up as they run. */
    public static String including(String schemas) {
        return schemas.isEmpty()
                ? WITH_EXTENSIONS
                : "pg_catalog.set_config('search_path', 'pg_catalog, ' || %s || ', ' || %s, true)"
                        .formatted(Sql.literal(schemas), WITH_EXTENSIONS);
    }
}
