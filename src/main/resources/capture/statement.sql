  ELSIF TG_OP = '${operation}' THEN
    INSERT INTO ${log} SELECT pg_current_xact_id(), ${carrier}, weight, cells FROM (${rows}) changed (weight, cells) LIMIT ${few};
    GET DIAGNOSTICS logged = ROW_COUNT;
    -- The rest of a large statement is logged as far as there is room.
    IF logged = ${few} THEN
      INSERT INTO ${log} SELECT pg_current_xact_id(), ${carrier}, weight, cells FROM (
        SELECT *, sum(pg_column_size(cells) + ${rowOverhead}) OVER (ROWS UNBOUNDED PRECEDING) AS bytes
        FROM (${rows} OFFSET ${few}) changed (weight, cells)) measured
      WHERE bytes < room;
      GET DIAGNOSTICS logged = ROW_COUNT;
      IF logged + ${few} < ${count} THEN
        room := setval(${flagOid}, 1);
      END IF;
    END IF;
