-- All that users have put on a relation, as the statements that put it on the relation which replaces it. Those that are late
-- name something that exists only once, and so must wait until the old relation is gone.
WITH
old AS (SELECT *, oid::regclass::text AS name FROM pg_class WHERE oid = ${relation}::regclass),
kept AS (
    SELECT a.* FROM old JOIN pg_attribute a ON a.attrelid = old.oid
    WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attname::text = ANY (${columns})),
constraints AS (
    SELECT k.* FROM old JOIN pg_constraint k ON k.conrelid = old.oid WHERE k.contype IN ('p', 'u', 'x', 'c', 'f') AND k.conname !~ ${ours}),
indexes AS (
    SELECT i.*, c.relname, c.reltablespace FROM old JOIN pg_index i ON i.indrelid = old.oid JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indisvalid AND c.relname !~ ${ours}),
triggers AS (
    SELECT t.* FROM old JOIN pg_trigger t ON t.tgrelid = old.oid WHERE NOT t.tgisinternal AND (t.tgname <> ${guard} OR ${kind} = 'TABLE')),
grants (target, columns, acl) AS (
    SELECT name, '', relacl FROM old UNION ALL SELECT name, format('(%I)', attname), attacl FROM old, kept),
-- Each as COMMENT and SECURITY LABEL name it.
parts (classid, objid, objsubid, identity) AS (
    SELECT 'pg_class'::regclass, oid, 0, ${kind} || ' ' || name FROM old
    UNION ALL SELECT 'pg_class', attrelid, attnum, format('COLUMN %s.%I', name, attname) FROM old, kept
    UNION ALL SELECT 'pg_class', indexrelid, 0, 'INDEX ' || indexrelid::regclass FROM indexes
    UNION ALL SELECT 'pg_constraint', k.oid, 0, format('CONSTRAINT %I ON %s', conname, name) FROM old, constraints k
    UNION ALL SELECT 'pg_trigger', t.oid, 0, format('TRIGGER %I ON %s', tgname, name) FROM old, triggers t
    UNION ALL SELECT 'pg_policy', p.oid, 0, format('POLICY %I ON %s', polname, name) FROM old JOIN pg_policy p ON p.polrelid = old.oid
    UNION ALL SELECT 'pg_statistic_ext', s.oid, 0, format('STATISTICS %s.%I', stxnamespace::regnamespace, stxname) FROM old JOIN pg_statistic_ext s ON s.stxrelid = old.oid)
SELECT what, statement, late FROM (
    SELECT 1, 0::bigint, 'its storage parameters', format('ALTER %s %s SET (%s)', ${kind}, name, string_agg(format('%I = %L', option_name, option_value), ', ')), false
    FROM old, pg_options_to_table(coalesce(${options}, reloptions)) GROUP BY name
    UNION ALL
    SELECT 1, 1, 'its tablespace', format('ALTER %s %s SET TABLESPACE %I', ${kind}, name, spcname), false FROM old JOIN pg_tablespace t ON t.oid = reltablespace
    UNION ALL
    SELECT 2, a.place, 'its grants',
        format('GRANT %s %s ON %s TO %s%s', privilege_type, columns, target, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
            CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), false
    FROM old, grants, aclexplode(acl) WITH ORDINALITY a (grantor, grantee, privilege_type, is_grantable, place) WHERE grantee <> relowner
    UNION ALL
    SELECT 3, attnum, format('the settings of the column %I', attname), format('ALTER TABLE %s ALTER %I %s', name, attname, setting), false
    FROM old, kept JOIN pg_type t ON t.oid = atttypid, LATERAL (
        SELECT 'SET STATISTICS ' || attstattarget WHERE attstattarget >= 0
        UNION ALL SELECT 'SET STORAGE ' || CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END WHERE attstorage <> typstorage
        UNION ALL SELECT 'SET COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' ELSE 'lz4' END WHERE attcompression IN ('p', 'l')
        UNION ALL SELECT format('SET (%I = %L)', option_name, option_value) FROM pg_options_to_table(attoptions)
        UNION ALL SELECT 'SET DEFAULT ' || pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum
        UNION ALL SELECT 'SET NOT NULL' WHERE attnotnull AND ${kind} = 'TABLE'
            AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey))) settings (setting)
    UNION ALL
    SELECT 4, k.oid::bigint, format('the constraint %I', conname), format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(k.oid)), false
    FROM old, constraints k
    UNION ALL
    SELECT 5, indexrelid::bigint, format('the index %I', relname),
        format('SET LOCAL default_tablespace = %L; %s; RESET default_tablespace', coalesce(spcname, ''), pg_get_indexdef(indexrelid)), false
    FROM indexes LEFT JOIN pg_tablespace t ON t.oid = reltablespace WHERE indexrelid NOT IN (SELECT conindid FROM constraints WHERE contype <> 'f')
    UNION ALL
    SELECT 6, 0, 'its clustering', format('ALTER %s %s CLUSTER ON %I', ${kind}, name, i.relname), false FROM old, indexes i WHERE indisclustered
    UNION ALL
    SELECT 6, 1, 'its replica identity', format('ALTER TABLE %s REPLICA IDENTITY %s', name, coalesce('USING INDEX ' || quote_ident(i.relname), 'FULL')), false
    FROM old LEFT JOIN indexes i ON i.indisreplident WHERE ${kind} = 'TABLE' AND relreplident IN ('f', 'i')
    UNION ALL
    SELECT 7, 0, 'row-level security', format('ALTER TABLE %s %s ROW LEVEL SECURITY', name, action), false
    FROM old, LATERAL (SELECT 'ENABLE' WHERE relrowsecurity UNION ALL SELECT 'FORCE' WHERE relforcerowsecurity) actions (action)
    UNION ALL
    SELECT 8, p.oid::bigint, format('the policy %I', polname),
        format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, name, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
            CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
            (SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', ') FROM unnest(polroles) role),
            ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'), false
    FROM old JOIN pg_policy p ON p.polrelid = old.oid
    UNION ALL
    SELECT 9, t.oid::bigint, format('the trigger %I', tgname),
        pg_get_triggerdef(t.oid) || CASE WHEN tgenabled = 'O' THEN '' ELSE format('; ALTER TABLE %s %s TRIGGER %I', name,
            CASE tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, tgname) END, false
    FROM old, triggers t
    UNION ALL
    SELECT 10, r.oid::bigint, format('the rule %I', rulename), pg_get_ruledef(r.oid), false FROM old JOIN pg_rewrite r ON r.ev_class = old.oid AND rulename <> '_RETURN'
    UNION ALL
    SELECT 11, s.oid::bigint, format('the statistics %I', stxname),
        format('%s; ALTER STATISTICS %s.%I OWNER TO %s', pg_get_statisticsobjdef(s.oid), stxnamespace::regnamespace, stxname, stxowner::regrole), true
    FROM old JOIN pg_statistic_ext s ON s.stxrelid = old.oid
    UNION ALL
    SELECT 12, l.oid::bigint, format('its place in the publication %I', pubname),
        format('ALTER PUBLICATION %I ADD TABLE %s%s%s', pubname, name,
            (SELECT ' (' || string_agg(quote_ident(attname), ', ') || ')' FROM kept WHERE attnum = ANY (prattrs)), ' WHERE (' || pg_get_expr(prqual, prrelid) || ')'), true
    FROM old JOIN pg_publication_rel l ON l.prrelid = old.oid JOIN pg_publication p ON p.oid = prpubid
    UNION ALL
    SELECT 13, objid::bigint, 'a comment', format('COMMENT ON %s IS %L', identity, description), true
    FROM parts JOIN pg_description d ON (d.classoid, d.objoid, d.objsubid) = (classid, objid, parts.objsubid) WHERE NOT starts_with(description, ${comment})
    UNION ALL
    SELECT 14, objid::bigint, 'a security label', format('SECURITY LABEL FOR %I ON %s IS %L', provider, identity, label), true
    FROM parts JOIN pg_seclabel l ON (l.classoid, l.objoid, l.objsubid) = (classid, objid, parts.objsubid)
) attached (step, place, what, statement, late)
ORDER BY step, place
