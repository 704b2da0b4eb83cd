-- A CapturedTable, as JSON, or NULL if there is no such table. Every task in place asks for it twice, and planning the query
-- costs far more than running it. So it is a function, whose plan a session keeps under any search path.
-- It reads the catalog in its caller's snapshot, locks no table, and gives the same text under any settings.
-- The xmin of a catalog row changes whenever DDL writes it, even if later DDL undoes the change.
CREATE FUNCTION describe_table(wanted_schema name, wanted_table name, log_id integer, generation integer) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_generic_plan AS $$
BEGIN RETURN (
WITH RECURSIVE
root AS (
  SELECT r.oid, r.relkind, r.relhassubclass FROM pg_namespace n JOIN pg_class r ON r.relnamespace = n.oid
  WHERE n.nspname = wanted_schema AND r.relname = wanted_table AND r.relkind IN ('r', 'p')),
tree (oid, top, attachment) AS (
  SELECT oid, 0::oid, '' FROM root
  UNION
  SELECT i.inhrelid, CASE WHEN top = 0 THEN i.inhrelid ELSE top END, concat(attachment, ' ', i.xmin)
  FROM tree, LATERAL (SELECT inhrelid, xmin FROM pg_inherits WHERE inhparent = tree.oid AND NOT inhdetachpending OFFSET 0) i),
columns AS (
  SELECT a.* FROM root, LATERAL (
    SELECT xmin::text AS stamp, concat(a) AS whole, attrelid, attnum, attname, atttypid, atttypmod, attcollation, attgenerated
    FROM pg_attribute a WHERE attrelid = root.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) a),
-- The types that each column's values are made of. "inside" says that one stands in a value whose text is parsed as a whole.
types (attnum, oid, arrayed, inside) AS (
  SELECT attnum, atttypid, false, false FROM columns
  UNION
  SELECT attnum, part, arrayed OR t.typelem <> 0, inside OR t.typtype IN ('c', 'r', 'm')
  FROM types, LATERAL (SELECT * FROM pg_type WHERE oid = types.oid OFFSET 0) t, LATERAL (
    SELECT t.typbasetype UNION ALL SELECT t.typelem
    UNION ALL SELECT atttypid FROM pg_attribute WHERE t.typtype = 'c' AND attrelid = t.typrelid AND attnum > 0
    UNION ALL SELECT rngsubtype FROM pg_range WHERE t.typtype IN ('r', 'm') AND t.oid IN (rngtypid, rngmultitypid)) parts (part)
  WHERE part <> 0),
reached AS (
  SELECT attnum, concat(t.typnamespace::regnamespace, '.', t.typname) AS name, t.typname = 'money' AS money,
    t.oid < 16384 AND t.typname ~ '^(reg|aclitem)' AS names_objects,
    t.typtype = 'd' AND (inside OR (arrayed AND t.typcategory = 'A')) AND EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND contype = 'c') AS checked,
    CASE t.typtype
      WHEN 'e' THEN ARRAY(SELECT concat(e.oid, ' ', e.xmin) FROM pg_enum e WHERE enumtypid = t.oid)
      WHEN 'c' THEN ARRAY(SELECT concat(t.oid, ' ', string_agg(concat(f.xmin), ' ' ORDER BY f.attnum)) FROM pg_attribute f WHERE attrelid = t.typrelid AND f.attnum > 0)
    END AS parts
  FROM types, LATERAL (SELECT * FROM pg_type WHERE oid = types.oid OFFSET 0) t)
SELECT json_build_object(
  'oid', root.oid::bigint,
  'inTree', root.relkind = 'p' OR root.relhassubclass OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = root.oid),
  'strategy', (SELECT partstrat FROM pg_partitioned_table WHERE partrelid = root.oid),
  'partitionBy', (
    SELECT json_build_object('column', attname,
      'type', CASE WHEN t.typtype = 'e' THEN 'enum' WHEN t.oid < 16384 THEN format_type(t.oid, NULL) ELSE '' END,
      'deterministic', coalesce((SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation), true))
    FROM pg_partitioned_table p JOIN columns ON attnum = p.partattrs[0] AND attcollation = p.partcollation[0]
    JOIN pg_type t ON t.oid = (SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_type WHERE oid = atttypid)
    WHERE p.partrelid = root.oid AND p.partnatts = 1 AND (SELECT opcdefault FROM pg_opclass WHERE oid = p.partclass[0])),
  'rowSecurity', row_security_active(root.oid),
  -- Replica mode does not enforce a deferrable key.
  'key', coalesce((
    SELECT (indkey::smallint[])[0:indnkeyatts - 1] FROM pg_index
    WHERE indrelid = root.oid AND indisprimary AND indisvalid AND indimmediate AND NOT indisexclusion), '{}'),
  'columns', ARRAY(
    SELECT json_build_object('number', attnum, 'name', attname, 'stamp', stamp,
      'definition', left(md5(concat(whole, (SELECT oid FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum))), 12),
      'type', concat(atttypid, ' ', atttypmod, ' ', attcollation), 'typeNames', names, 'money', money,
      'typeParts', ARRAY(SELECT part FROM reached r, unnest(r.parts) part WHERE r.attnum = columns.attnum ORDER BY part COLLATE "C"),
      'obstacle', CASE WHEN attgenerated = 'v' THEN 'VIRTUAL' WHEN names_objects THEN 'NAMES_OBJECTS' WHEN checked THEN 'CHECKED_INSIDE' END)
    FROM columns JOIN (
      SELECT attnum, string_agg(name, ' ' ORDER BY name COLLATE "C") AS names, bool_or(money) AS money, bool_or(names_objects) AS names_objects, bool_or(checked) AS checked
      FROM reached GROUP BY attnum) r USING (attnum)
    ORDER BY attnum),
  'members', ARRAY(
    SELECT DISTINCT ON (m.oid) json_build_object('oid', m.oid::bigint, 'name', json_build_object('schema', m.nspname, 'table', m.relname),
      'top', top::bigint, 'attachment', attachment, 'file', m.relfilenode::bigint,
      'obstacle', CASE
        WHEN m.relkind = 'f' THEN 'FOREIGN'
        WHEN NOT (pg_has_role(m.relowner, 'USAGE') AND has_schema_privilege(m.relnamespace, 'USAGE')) THEN 'NOT_OWNED'
        WHEN m.relkind = 'r' AND m.relpersistence = 'u' THEN 'UNLOGGED'
        WHEN (m.relkind = 'r' AND m.relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')) OR starts_with(m.nspname, '_timescaledb')
          OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = m.oid AND tgname = 'ts_insert_blocker') THEN 'OTHER_STORAGE' END,
      'notNull', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = m.oid AND attnum > 0 AND attnotnull ORDER BY attname),
      'expressions', (
        SELECT coalesce(sum(d.oid::bigint), 0) FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
        WHERE adrelid = m.oid AND attgenerated = 's'),
      'indexes', (SELECT coalesce(sum(indexrelid::bigint), 0) FROM pg_index WHERE indrelid = m.oid AND indisvalid),
      'triggers', (
        SELECT coalesce(json_object_agg(tgname, concat(tgenabled, ' ', (SELECT concat(proname, ' ', xmin) FROM pg_proc WHERE oid = tgfoid), ' ', t.oid, ' ', t.xmin) ORDER BY tgname), '{}')
        FROM pg_trigger t WHERE tgrelid = m.oid AND starts_with(tgname, 'freshet_' || log_id || '_')))
    FROM tree, LATERAL (
      SELECT *, (SELECT nspname FROM pg_namespace WHERE oid = relnamespace) FROM pg_class WHERE oid = tree.oid AND relpersistence <> 't' OFFSET 0) m
    ORDER BY m.oid, top),
  'log', (
    SELECT json_build_object('oid', l.oid::bigint, 'toast', l.reltoastrelid::bigint, 'flag', flag.oid::bigint,
      'overflowed', pg_sequence_last_value(flag.oid) IS NOT NULL)
    FROM pg_class l JOIN pg_class flag ON flag.relnamespace = l.relnamespace AND flag.relname = concat(l.relname, '_full')::name
    WHERE l.relnamespace = 'freshet_data'::regnamespace AND l.relname = concat('log_', log_id, '_', generation)::name))::text
FROM root);
END $$;

REVOKE ALL ON FUNCTION describe_table FROM PUBLIC;
