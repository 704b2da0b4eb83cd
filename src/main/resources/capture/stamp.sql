-- For a record c whose table stands alone and has only built-in types: a text that changes whenever freshet.describe_table would.
-- It is NULL for any other table. It takes a tenth of the time, since it goes by the xmin of the same catalog rows and builds nothing.
(SELECT concat_ws(' ', r.oid, r.xmin, n.xmin, pg_has_role(r.relowner, 'USAGE'), has_schema_privilege(n.oid, 'USAGE'), row_security_active(r.oid), columns.stamps,
        ARRAY(SELECT concat(indexrelid, ' ', xmin) FROM pg_index WHERE indrelid = r.oid),
        ARRAY(SELECT concat(t.oid, ' ', t.xmin, ' ', (SELECT xmin FROM pg_proc WHERE oid = tgfoid)) FROM pg_trigger t WHERE tgrelid = r.oid),
        to_regclass(concat('freshet_data.log_', c.log_id, '_', c.generation))::oid,
        pg_sequence_last_value(to_regclass(concat('freshet_data.log_', c.log_id, '_', c.generation, '_full'))))
    FROM pg_namespace n JOIN pg_class r ON r.relnamespace = n.oid,
        LATERAL (SELECT array_agg(xmin) AS stamps, max(atttypid) AS newest FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0) columns
    WHERE n.nspname = c.schema_name::name AND r.relname = c.table_name::name AND r.relkind = 'r' AND NOT r.relhassubclass AND columns.newest < 16384
        AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = r.oid OFFSET 0))
