-- Logs the changes of one table for Freshet. It must never fail the application's statement, whatever DDL has done to the table.
-- Each oid is written as a regclass, which makes PostgreSQL plan the expression around it again after DDL on that table.
-- Every expression costs each transaction its set-up, so the usual case passes as few as it can.
DECLARE
  logged bigint;
  room bigint;
  before text[];
  after text[];
BEGIN
  IF NOT (${logs} AND ${fits} AND TG_LEVEL = '${level}' AND TG_OP <> 'TRUNCATE') THEN
    IF NOT (${logs}) THEN
      RETURN NULL;
    ELSIF TG_OP = 'TRUNCATE' THEN
      INSERT INTO ${log} VALUES ('0', TG_RELID, ${truncated}, NULL);
    ELSIF NOT ${fits} THEN
      INSERT INTO ${log} VALUES ('0', TG_RELID, ${unlogged}, NULL);
    ELSIF TG_LEVEL = 'ROW' THEN
${row}    END IF;
${usual}  END IF;
  -- Measuring the log takes system calls, so only about one in eleven changes of a single row does. The clock chooses them,
  -- because random() and nextval() have state that the application can see.
  IF logged > 2 OR date_part('microseconds', clock_timestamp())::bigint % 11 = 0 THEN
    room := ${room};
${rest}    IF room <= 0 THEN
      room := setval(${flagOid}, 1);
    END IF;
  END IF;
  RETURN NULL;
END
