    -- The rest of a large statement is logged as far as there is room.
    IF logged = ${few} AND TG_OP = '${operation}' THEN
      INSERT INTO ${log} SELECT pg_current_xact_id(), ${carrier}, weight, cells FROM (
        SELECT *, sum(pg_column_size(cells) + ${rowOverhead}) OVER (ROWS UNBOUNDED PRECEDING) AS bytes
        FROM (${rows} OFFSET ${few}) changed (weight, cells)) measured
      WHERE bytes < room;
      GET DIAGNOSTICS logged = ROW_COUNT;
      IF logged + ${few} < ${count} THEN
        room := 0;
      END IF;
    END IF;
