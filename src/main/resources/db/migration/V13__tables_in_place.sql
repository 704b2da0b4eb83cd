-- Tables in place: the application's own tables, whose changes triggers log.

-- A log that triggers write is the table freshet_data.log_ID_GENERATION. It is never altered or truncated, only replaced by the next generation.
ALTER TABLE change_log ADD generation integer;

-- A view's position in such a log is the snapshot of its last task.
ALTER TABLE log_reader ADD seen pg_snapshot NOT NULL DEFAULT pg_current_snapshot();

CREATE TABLE capture (
    log_id integer PRIMARY KEY REFERENCES change_log,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    -- What PostgreSQL's catalog said of the table when barriers were last raised for it. Null while there is no such table.
    catalog text,
    state text NOT NULL,
    partitions_version uuid NOT NULL,
    UNIQUE (schema_name, table_name)
);

CREATE TRIGGER refuse_older_release BEFORE INSERT OR UPDATE OR DELETE ON capture FOR EACH STATEMENT
WHEN (coalesce(nullif(current_setting('freshet.schema_version', true), ''), '1')::integer < 3)
EXECUTE FUNCTION refuse_older_release(3);

-- The last transaction that has written a log. It tells of most views at once whether they have anything to take.
CREATE FUNCTION last_logged(log_id integer, generation integer) RETURNS xid8 LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    last xid8;
BEGIN
    EXECUTE pg_catalog.format('SELECT xid FROM freshet_data.log_%s_%s ORDER BY xid DESC LIMIT 1', log_id, generation) INTO last;
    RETURN last;
EXCEPTION WHEN undefined_table THEN
    RETURN NULL;
END $$;

-- How many rows of a log a snapshot does not see, up to a limit. A log that has just been replaced has none.
CREATE FUNCTION count_unseen(log_id integer, generation integer, seen pg_snapshot, most bigint) RETURNS bigint
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    unseen bigint;
BEGIN
    -- The order makes it read the index. A scan for a few rows could go through the whole log.
    EXECUTE pg_catalog.format($count$
        SELECT count(*) FROM (
            (SELECT FROM freshet_data.log_%1$s_%2$s WHERE xid >= $1 ORDER BY xid LIMIT $3)
            UNION ALL
            (SELECT FROM freshet_data.log_%1$s_%2$s WHERE xid = ANY ($2) ORDER BY xid LIMIT $3)
            LIMIT $3) unseen$count$, log_id, generation)
    INTO unseen USING pg_catalog.pg_snapshot_xmax(seen), ARRAY(SELECT pg_catalog.pg_snapshot_xip(seen)), most;
    RETURN unseen;
EXCEPTION WHEN undefined_table THEN
    RETURN 0;
END $$;

-- The triggers' functions stand apart, so that a dump which leaves the service's tables out still has them.
-- A database that was restored from such a dump has this schema already.
CREATE SCHEMA IF NOT EXISTS freshet_capture;

-- The next two ask the system cache, which is current whatever the writer's snapshot. They are not immutable, but say so:
-- PostgreSQL then calls them only when it plans their caller, which it does again after any DDL on the table that they are given.

-- False in a restored database, where the oid stands for something else or for nothing.
CREATE OR REPLACE FUNCTION freshet_capture.is_log(log regclass, name text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF has_table_privilege(log, 'INSERT') IS NOT TRUE THEN
        RETURN false;
    END IF;
    RETURN (pg_identify_object_as_address('pg_class'::regclass, log, 0)).object_names = ARRAY['freshet_data', name];
END $$;

-- Whether the table still has these columns under these numbers and, if it is to be alone, no heir.
CREATE OR REPLACE FUNCTION freshet_capture.has_columns(carrier regclass, numbers smallint[], names text[], alone boolean) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    FOR place IN 1 .. cardinality(numbers) LOOP
        IF has_column_privilege(carrier, numbers[place], 'SELECT') IS NULL THEN
            RETURN false;
        ELSIF (pg_identify_object_as_address('pg_class'::regclass, carrier, numbers[place])).object_names[3] <> names[place] THEN
            RETURN false;
        END IF;
    END LOOP;
    RETURN NOT (alone AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = carrier));
END $$;

GRANT EXECUTE ON FUNCTION freshet_capture.is_log, freshet_capture.has_columns TO PUBLIC;
