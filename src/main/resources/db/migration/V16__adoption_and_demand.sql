-- A view can be stored in any schema.
ALTER TABLE view_definition
    ADD schema_name text NOT NULL DEFAULT 'views',
    ADD table_name text,
    -- The storage parameters of the materialized view that it has replaced. Null unless it was adopted in place.
    ADD adopted text[],
    -- The materialized view that it is to replace, or has replaced. One that is made again under the same name is another.
    ADD adopted_oid oid,
    -- Why its query could not be resolved again after a plain view or a function had changed.
    ADD unresolved text;
UPDATE view_definition SET table_name = name;
ALTER TABLE view_definition ALTER table_name SET NOT NULL, ALTER schema_name DROP DEFAULT, ADD UNIQUE (schema_name, table_name);

-- Nobody could write a materialized view, so a grant of all rights on one must not let anybody write the table that replaces it.
CREATE OR REPLACE FUNCTION freshet_capture.refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE wrong_object_type USING MESSAGE = pg_catalog.format('cannot change %I.%I, which Freshet keeps up to date', TG_TABLE_SCHEMA, TG_TABLE_NAME);
END $$;

-- The tables that a source mirrors on demand, by their mirrors' names. While a view is being defined or tried, its row keeps these
-- columns mirrored. Once that time has passed, the row only says which source the table is of, for as long as any view reads it.
CREATE TABLE table_demand (
    source_id integer NOT NULL REFERENCES source,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    view_name text NOT NULL,
    columns text[] NOT NULL,
    kept_until timestamptz NOT NULL,
    PRIMARY KEY (source_id, schema_name, table_name, view_name)
);

-- The plain views and the code that views have from a source, as the source has them now. All objects of one name share a row.
CREATE TABLE source_definition (
    source_id integer NOT NULL REFERENCES source,
    schema_name text NOT NULL,
    object_name text NOT NULL,
    digest text NOT NULL,
    -- The digest of what was last brought over, which the source may have moved on from, or gone back from.
    imported text NOT NULL,
    -- It changes with the catalog's rows, and is quick to read.
    stamp bigint NOT NULL,
    trusted boolean NOT NULL,
    PRIMARY KEY (source_id, schema_name, object_name)
);

CREATE TRIGGER refuse_older_release BEFORE INSERT OR UPDATE OR DELETE ON table_demand FOR EACH STATEMENT
WHEN (coalesce(nullif(current_setting('freshet.schema_version', true), ''), '1')::integer < 3)
EXECUTE FUNCTION refuse_older_release(3);
CREATE TRIGGER refuse_older_release BEFORE INSERT OR UPDATE OR DELETE ON source_definition FOR EACH STATEMENT
WHEN (coalesce(nullif(current_setting('freshet.schema_version', true), ''), '1')::integer < 3)
EXECUTE FUNCTION refuse_older_release(3);

CREATE OR REPLACE VIEW new_request AS SELECT id, routine, view_name, body FROM sql_request
WHERE routine IN ('create_view', 'refresh', 'drop_view', 'adopt', 'revert') AND EXISTS (
    SELECT FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
    WHERE n.nspname = 'freshet' AND p.proname = routine AND pg_catalog.has_function_privilege(p.oid, 'EXECUTE'))
WITH CHECK OPTION;

CREATE PROCEDURE adopt(name text, options jsonb DEFAULT '{}') LANGUAGE plpgsql AS $$
BEGIN
    CALL freshet.send_request('adopt', name, coalesce(options, '{}'));
    IF options ->> 'source' IS NULL THEN
        RAISE WARNING 'Remove every REFRESH MATERIALIZED VIEW of % from your jobs. It is a table now, so that statement fails.', name;
    ELSE
        RAISE NOTICE 'The source still has %. Remove its REFRESH MATERIALIZED VIEW from your jobs once its readers have moved here.', name;
    END IF;
END $$;

CREATE PROCEDURE revert(name text, discard_retained boolean DEFAULT false) LANGUAGE plpgsql AS $$
BEGIN
    CALL freshet.send_request('revert', name, pg_catalog.jsonb_build_object('discardRetained', discard_retained));
END $$;

REVOKE ALL ON PROCEDURE adopt, revert FROM PUBLIC;
