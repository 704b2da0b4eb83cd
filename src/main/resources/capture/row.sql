      before := CASE WHEN TG_OP <> 'INSERT' AND ${carrier} IS NOT NULL THEN ${old} END;
      after := CASE WHEN TG_OP <> 'DELETE' AND ${carrier} IS NOT NULL THEN ${new} END;
      IF before IS NULL OR after IS NULL THEN
        INSERT INTO ${log} VALUES (pg_current_xact_id(), TG_RELID, CASE WHEN before IS NULL THEN 1 ELSE -1 END, coalesce(before, after));
      ELSIF before <> after COLLATE "C" THEN
        INSERT INTO ${log} VALUES (pg_current_xact_id(), TG_RELID, -1, before), (pg_current_xact_id(), TG_RELID, 1, after);
      END IF;
