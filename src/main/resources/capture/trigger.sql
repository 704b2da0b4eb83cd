-- Logs the changes of one table for Freshet. It must never fail the application's statement, whatever DDL has done to the table.
-- Each oid is written as a regclass, which makes PostgreSQL plan the expression around it again after DDL on that table.
DECLARE
  room bigint;
  logged bigint;
  before text[];
  after text[];
BEGIN
  IF NOT freshet_capture.is_log(${logOid}, '${logName}') OR ${foreign} THEN
    RETURN NULL;
  END IF;
  room := ${limit} - pg_relation_size(${logOid}) - coalesce(pg_relation_size(${toastOid}), 0);
  IF room <= 0 THEN
    room := setval(${flagOid}, 1);
  ELSIF TG_OP = 'TRUNCATE' THEN
    INSERT INTO ${log} VALUES ('0', TG_RELID, ${truncated}, NULL);
  ELSIF NOT freshet_capture.has_columns(${carrier}, ${numbers}, ${names}, ${alone}) THEN
    INSERT INTO ${log} VALUES ('0', TG_RELID, ${unlogged}, NULL);
  ELSIF TG_LEVEL = 'ROW' THEN
    before := CASE WHEN TG_OP <> 'INSERT' AND ${carrier} IS NOT NULL THEN ${old} END;
    after := CASE WHEN TG_OP <> 'DELETE' AND ${carrier} IS NOT NULL THEN ${new} END;
    IF before IS NULL OR after IS NULL THEN
      INSERT INTO ${log} VALUES (pg_current_xact_id(), TG_RELID, CASE WHEN before IS NULL THEN 1 ELSE -1 END, coalesce(before, after));
    ELSIF before <> after COLLATE "C" THEN
      INSERT INTO ${log} VALUES (pg_current_xact_id(), TG_RELID, -1, before), (pg_current_xact_id(), TG_RELID, 1, after);
    END IF;
${statements}  END IF;
  RETURN NULL;
END
