-- What is bound to a relation's oid, or to its row type's, apart from its own parts and the views that read it. One statement frees the
-- old relation, and another binds the new one. Where there is none, the object cannot be carried over.
WITH old AS (SELECT oid, reltype, (SELECT typarray FROM pg_type WHERE oid = reltype) AS arrays FROM pg_class WHERE oid = ${relation}::regclass),
bound AS (
    SELECT DISTINCT d.classid, d.objid FROM old JOIN pg_depend d
        ON (d.refclassid, d.refobjid) IN (('pg_class'::regclass, old.oid), ('pg_type'::regclass, reltype), ('pg_type'::regclass, arrays))
    WHERE d.deptype = 'n'
      AND NOT EXISTS (SELECT FROM pg_depend own WHERE (own.classid, own.objid, own.refobjid) = (d.classid, d.objid, old.oid) AND own.deptype IN ('a', 'i'))
      AND NOT EXISTS (SELECT FROM pg_rewrite WHERE tableoid = d.classid AND oid = d.objid AND rulename = '_RETURN')
      AND NOT EXISTS (SELECT FROM pg_class WHERE tableoid = d.classid AND oid = d.objid AND relkind IN ('v', 'm')))
SELECT 'the ' || pg_describe_object(classid, objid, 0) AS what,
    CASE WHEN f.oid IS NOT NULL THEN 'DROP ROUTINE ' || f.oid::regprocedure ELSE '' END AS freeing,
    CASE WHEN f.oid IS NOT NULL THEN concat_ws('; ',
            pg_get_functiondef(f.oid),
            format('ALTER ROUTINE %s OWNER TO %s', f.oid::regprocedure, proowner::regrole),
            -- Default privileges may have granted it to others.
            format($$DO %L$$, format($$BEGIN EXECUTE format('REVOKE ALL ON ROUTINE %%s FROM %%s', %1$L, (
                SELECT string_agg(CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
                FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner))) WHERE oid = %1$L::regprocedure)); END$$, f.oid::regprocedure)),
            (SELECT string_agg(format('GRANT EXECUTE ON ROUTINE %s TO %s%s', f.oid::regprocedure, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), '; ') FROM aclexplode(coalesce(proacl, acldefault('f', proowner)))),
            format('COMMENT ON ROUTINE %s IS %L', f.oid::regprocedure, obj_description(f.oid, 'pg_proc')))
        WHEN p.oid IS NOT NULL THEN format('ALTER POLICY %I ON %s%s%s', polname, polrelid::regclass,
            ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')') END AS binding,
    p.polrelid::regclass::text AS policed
FROM bound
LEFT JOIN pg_proc f ON (f.tableoid, f.oid) = (classid, objid) AND f.prokind IN ('f', 'p') AND pg_has_role(proowner, 'USAGE')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = f.tableoid AND refobjid = f.oid)
LEFT JOIN pg_policy p ON (p.tableoid, p.oid) = (classid, objid) AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = polrelid), 'USAGE')
ORDER BY 1
