-- Replicas of an earlier release may still be running. A task of theirs can hold a control table for hours, while all else queues
-- behind this migration. Their sessions are ended instead, which takes back their open transactions. From its commit on, one trigger
-- on each control table refuses their writes.
DO $$
DECLARE
    control regclass;
BEGIN
    SET LOCAL lock_timeout = '500ms';
    -- The tasks come first. Otherwise a replica whose task has just been ended could start a waiting one, which would be lost too.
    FOR control IN SELECT oid FROM pg_class WHERE relnamespace = 'freshet'::regnamespace AND relkind = 'r' AND relname NOT IN ('flyway_schema_history', 'sql_request')
                   ORDER BY relname <> 'task', oid LOOP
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
        EXECUTE format($trigger$
            CREATE OR REPLACE TRIGGER refuse_older_release BEFORE INSERT OR UPDATE OR DELETE ON %s FOR EACH STATEMENT
            WHEN (coalesce(nullif(current_setting('freshet.schema_version', true), ''), '1')::integer < 3)
            EXECUTE FUNCTION freshet.refuse_older_release(3)$trigger$, control);
    END LOOP;
    SET LOCAL lock_timeout = 0;
END $$;

-- Callers of the SQL procedures add and delete requests. Only a replica answers one.
CREATE TRIGGER refuse_older_release BEFORE UPDATE ON sql_request FOR EACH STATEMENT
WHEN (coalesce(nullif(current_setting('freshet.schema_version', true), ''), '1')::integer < 3)
EXECUTE FUNCTION refuse_older_release(3);
