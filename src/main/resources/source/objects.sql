-- What a database has under some names, in any of its users' schemas, as a list of SourceObject. It is run with only pg_catalog on the path.
WITH
names (name) AS (SELECT unnest(${names})::name),
objects (classid, oid, namespace, name, kind, types, arguments, definition, body, path, mappings) AS (
    SELECT tableoid, oid, relnamespace, relname,
        CASE WHEN relispartition THEN 'PARTITION' WHEN relkind = 'v' THEN 'VIEW' WHEN relkind = 'm' THEN 'MATERIALIZED_VIEW' WHEN relkind = 'f' THEN 'FOREIGN_TABLE' ELSE 'TABLE' END,
        '{}'::oid[], '',
        CASE WHEN relkind = 'v' AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) THEN format(
            CASE WHEN array_to_string(reloptions, ',') ~* 'security_barrier=(t|on|y|1)' THEN 'SELECT * FROM (%s) barrier OFFSET 0' ELSE '%s' END,
            rtrim(pg_get_viewdef(oid), ';')) END,
        NULL, NULL, '{}'::text[]
    FROM pg_class WHERE relname IN (TABLE names) AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
    UNION ALL
    -- A body that is parsed when it is made would be bound to the mirrors, and keep DDL off them. So every body comes as a string.
    SELECT p.tableoid, p.oid, pronamespace, proname, 'FUNCTION', proargtypes::oid[], '(' || oidvectortypes(proargtypes) || ')',
        concat(format('(%s) RETURNS %s LANGUAGE %I ', pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), lanname),
            CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' ELSE 'VOLATILE' END, CASE WHEN proisstrict THEN ' STRICT' END,
            (SELECT string_agg(format(' SET %I = %L', option_name, option_value), '') FROM pg_options_to_table(proconfig) WHERE option_name <> 'search_path'),
            CASE WHEN lanname = 'c' THEN format(' AS %L, %L', probin, prosrc) END),
        CASE WHEN lanname <> 'c' THEN coalesce(regexp_replace(regexp_replace(pg_get_function_sqlbody(p.oid), '^RETURN', 'SELECT'), '^BEGIN ATOMIC(.*)END$', '\1'), prosrc) END,
        (SELECT option_value FROM pg_options_to_table(proconfig) WHERE option_name = 'search_path'), '{}'
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE proname IN (TABLE names) AND p.oid >= 16384 AND prokind IN ('f', 'w')
    UNION ALL
    -- The functions for parallel and moving aggregation only make it faster.
    SELECT p.tableoid, p.oid, pronamespace, proname, 'AGGREGATE', proargtypes::oid[], '(' || coalesce(nullif(pg_get_function_identity_arguments(p.oid), ''), '*') || ')',
        concat(format('(%s) (SFUNC = %s, STYPE = %s', coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), aggtransfn, aggtranstype::regtype),
            ', FINALFUNC = ' || nullif(aggfinalfn, 0::regproc), CASE WHEN aggfinalextra THEN ', FINALFUNC_EXTRA' END,
            ', FINALFUNC_MODIFY = ', CASE aggfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
            ', INITCOND = ' || quote_literal(agginitval), CASE aggkind WHEN 'h' THEN ', HYPOTHETICAL' END, ')'),
        NULL, NULL, '{}'
    FROM pg_proc p JOIN pg_aggregate ON aggfnoid = p.oid WHERE proname IN (TABLE names) AND p.oid >= 16384
    UNION ALL
    SELECT tableoid, oid, oprnamespace, oprname, 'OPERATOR', ARRAY[oprleft, oprright],
        format('(%s, %s)', coalesce(nullif(oprleft, 0)::regtype::text, 'NONE'), oprright::regtype),
        concat('(FUNCTION = ', oprcode, ', LEFTARG = ' || nullif(oprleft, 0)::regtype, ', RIGHTARG = ', oprright::regtype, ')'), NULL, NULL, '{}'
    FROM pg_operator WHERE oprname IN (TABLE names) AND oid >= 16384 AND oprcode <> 0
    UNION ALL
    SELECT c.tableoid, c.oid, cfgnamespace, cfgname, 'TEXT_SEARCH_CONFIGURATION', '{}', '', format('(PARSER = %s.%I)', prsnamespace::regnamespace, prsname), NULL, NULL,
        ARRAY(SELECT format('%I WITH %s', alias, string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno))
              FROM pg_ts_config_map JOIN ts_token_type(cfgparser) ON tokid = maptokentype WHERE mapcfg = c.oid GROUP BY alias ORDER BY alias COLLATE "C")
    FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = cfgparser WHERE cfgname IN (TABLE names) AND c.oid >= 16384
    UNION ALL
    SELECT d.tableoid, d.oid, dictnamespace, dictname, 'TEXT_SEARCH_DICTIONARY', '{}', '',
        format('(TEMPLATE = %s.%I%s)', tmplnamespace::regnamespace, tmplname, ', ' || dictinitoption), NULL, NULL, '{}'
    FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = dicttemplate WHERE dictname IN (TABLE names) AND d.oid >= 16384
    UNION ALL
    SELECT tableoid, oid, typnamespace, typname, 'TYPE', '{}', '', NULL, NULL, NULL, '{}' FROM pg_type t
    WHERE typname IN (TABLE names) AND oid >= 16384 AND (typrelid = 0 OR (SELECT relkind = 'c' FROM pg_class WHERE oid = typrelid))
    UNION ALL
    SELECT tableoid, oid, opcnamespace, opcname, 'OPERATOR_CLASS', '{}', '', NULL, NULL, NULL, '{}' FROM pg_opclass WHERE opcname IN (TABLE names) AND oid >= 16384)
SELECT coalesce(jsonb_agg(jsonb_build_object(
    'kind', kind, 'oid', o.oid::bigint, 'name', jsonb_build_object('schema', n.nspname, 'table', name), 'arguments', arguments,
    'definition', definition, 'body', body, 'path', path, 'mappings', mappings,
    'extension', CASE WHEN e.oid IS NOT NULL THEN jsonb_build_object('name', extname, 'schema', (SELECT nspname FROM pg_namespace WHERE oid = extnamespace)) END,
    'takesOwnType', EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_type'::regclass AND objid = ANY (types) AND refobjid = e.oid AND deptype = 'e'),
    'filtered', CASE WHEN kind IN ('VIEW', 'MATERIALIZED_VIEW') THEN (
        WITH RECURSIVE under (oid) AS (
            SELECT o.oid UNION
            SELECT refobjid FROM under JOIN pg_rewrite r ON ev_class = under.oid JOIN pg_depend ON (pg_depend.classid, objid) = (r.tableoid, r.oid) AND refclassid = o.classid)
        SELECT min(t.oid::regclass::text) FROM under JOIN pg_class t USING (oid), pg_class v JOIN pg_roles owner ON owner.oid = v.relowner
        WHERE v.oid = o.oid AND t.relrowsecurity AND NOT (rolsuper OR rolbypassrls) AND (t.relforcerowsecurity OR NOT pg_has_role(owner.oid, t.relowner, 'USAGE'))) END,
    'comment', (SELECT description FROM pg_description WHERE (classoid, objoid, objsubid) = (o.classid, o.oid, 0))) ORDER BY o.oid), '[]')
FROM objects o JOIN pg_namespace n ON n.oid = namespace
LEFT JOIN pg_depend d ON (d.classid, d.objid, d.objsubid) = (o.classid, o.oid, 0) AND d.deptype = 'e' LEFT JOIN pg_extension e ON e.oid = d.refobjid
WHERE n.nspname !~ '^(pg_|information_schema$|freshet_source$)'
