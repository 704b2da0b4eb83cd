-- Replicas of the first release may still be running. A task of theirs can hold a control table for hours, while all else
-- queues behind this migration. Their sessions are ended instead, which takes back their open transactions.
DO $$
DECLARE
    control regclass;
BEGIN
    SET LOCAL lock_timeout = '500ms';
    FOR control IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'freshet'::regnamespace AND relkind = 'r' AND relname <> 'flyway_schema_history'
    LOOP
        LOOP
            BEGIN
                EXECUTE format('LOCK TABLE %s', control);
                EXIT;
            EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                PERFORM pg_stat_clear_snapshot();
                PERFORM pg_terminate_backend(pid) FROM pg_locks l JOIN pg_stat_activity a USING (pid)
                WHERE l.relation = control AND pid <> pg_backend_pid() AND a.datname = current_database()
                    AND a.usename = session_user AND a.application_name = current_setting('application_name');
            END;
        END LOOP;
    END LOOP;
    SET LOCAL lock_timeout = 0;
END $$;

-- Ingest

ALTER TABLE source ADD detached boolean NOT NULL DEFAULT false;

-- For a Debezium transaction's events: the name under which its END counts the event, and whether it is DDL by which rows go.
ALTER TABLE spill ADD collection text, ADD removes_rows boolean NOT NULL DEFAULT false;
-- Whether the event is a row of a full snapshot. One that is there already may be.
ALTER TABLE spill ADD of_snapshot boolean NOT NULL DEFAULT true;
ALTER TABLE spill ALTER of_snapshot DROP DEFAULT;
ALTER TABLE spill_shape ADD used_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX dead_letter_open ON dead_letter (source_id, id) WHERE NOT mended;

-- When the END was sent, in milliseconds. The default stands for not known.
ALTER TABLE spill_transaction ADD ended_at bigint NOT NULL DEFAULT 9223372036854775807;
ALTER TABLE spill_transaction ADD committed_at bigint NOT NULL DEFAULT 0;
UPDATE spill_transaction SET committed_at = (counts::jsonb ->> 'committedAt')::bigint WHERE counts IS NOT NULL;

-- Mirrors and change logs

-- It changes whenever the partitions do.
ALTER TABLE mirror ADD partitions_version uuid NOT NULL DEFAULT gen_random_uuid();
ALTER TABLE mirror ALTER partitions_version DROP DEFAULT;

-- How far a view has applied a log. The row is there from the moment that the view holds on to the log's table.
CREATE TABLE log_reader (
    view_id integer NOT NULL REFERENCES view_definition ON DELETE CASCADE,
    log_id integer NOT NULL REFERENCES change_log ON DELETE CASCADE,
    applied bigint NOT NULL,
    PRIMARY KEY (view_id, log_id)
) WITH (fillfactor = 50);
CREATE INDEX log_reader_by_log ON log_reader (log_id);

-- A view with no position in a log is unbuilt, or under a complete barrier.
INSERT INTO log_reader
SELECT i.view_id, l.id, coalesce((b.positions::jsonb -> 'logs' ->> l.id::text)::bigint, l.head)
FROM view_input i
JOIN baseline b USING (view_id)
LEFT JOIN mirror m USING (schema_name, table_name)
LEFT JOIN view_definition v ON i.schema_name = 'views' AND v.name = i.table_name
JOIN change_log l ON l.id = coalesce(m.log_id, v.log_id);

-- Views

ALTER TABLE baseline
    ADD meaning text,
    ADD layout integer NOT NULL DEFAULT 0,
    ADD structure text,
    ADD reads_clock boolean NOT NULL DEFAULT false,
    ADD stale boolean NOT NULL DEFAULT false,
    ADD followed_version uuid;

-- The next task plans the view, and puts reads_clock right if a string in the query only looks like a call.
UPDATE baseline b SET
    meaning = split_part(fingerprint, ' ', 1),
    layout = 1,
    reads_clock = v.revision::jsonb ->> 'resolved'
        ~ '\m(now|transaction_timestamp|statement_timestamp|age)\(|\m(CURRENT_DATE|CURRENT_TIME|LOCALTIME)|''now''::text',
    stale = partitions::jsonb -> 'stale' <> '[]',
    followed_version = coalesce((
        SELECT m.partitions_version FROM view_input i JOIN mirror m USING (schema_name, table_name)
        WHERE i.view_id = b.view_id AND i.followed AND m.partitions = b.followed_partitions LIMIT 1), gen_random_uuid())
FROM view_definition v
WHERE v.id = b.view_id AND fingerprint IS NOT NULL;

ALTER TABLE baseline DROP fingerprint, DROP positions, DROP followed_partitions;
ALTER TABLE view_input DROP pinned_at;

-- The first release drops the indexes that index_name does not list, and writes no control table when it does.
ALTER TABLE view_index RENAME index_name TO name;

-- Refresh

ALTER TABLE view_schedule ADD windowed boolean NOT NULL DEFAULT false;
UPDATE view_schedule s SET windowed = true FROM view_definition v
WHERE v.id = s.view_id AND v.revision::jsonb #>> '{options,partitionWindow}' IS NOT NULL;

-- A task that has to wait goes back to the queue, where another of its view may have come meanwhile.
ALTER TABLE task ADD not_before timestamptz, ADD waiting_for text;
DROP INDEX task_one_waiting;
CREATE UNIQUE INDEX task_one_waiting ON task (view_id, (trigger = 'AUDIT'))
    WHERE status = 'PENDING' AND trigger IN ('BUILD', 'ON_COMMIT', 'SCHEDULE', 'AUDIT') AND not_before IS NULL;

-- The first release checks the schema's version only when it starts. Each of its transactions that writes anything writes a
-- control table too, so these triggers stop them all. It takes the error's class as a reason to try again, not to halt.
CREATE FUNCTION refuse_older_release() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = '40000',
        MESSAGE = 'A later release has migrated this database, so this one cannot write to it.',
        HINT = format('To change a control table by hand, first SET freshet.schema_version = %s.', TG_ARGV[0]);
END $$;

DO $$
DECLARE
    control regclass;
BEGIN
    FOR control IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'freshet'::regnamespace AND relkind = 'r' AND relname <> 'flyway_schema_history'
    LOOP
        EXECUTE format($trigger$
            CREATE TRIGGER refuse_older_release BEFORE INSERT OR UPDATE OR DELETE ON %s FOR EACH STATEMENT
            WHEN (coalesce(nullif(current_setting('freshet.schema_version', true), ''), '1')::integer < 2)
            EXECUTE FUNCTION freshet.refuse_older_release(2)$trigger$, control);
    END LOOP;
END $$;
