  ELSIF TG_OP = '${operation}' THEN
    INSERT INTO ${log} SELECT pg_current_xact_id(), ${carrier}, weight, cells FROM (${rows}) changed (weight, cells) LIMIT ${few};
    GET DIAGNOSTICS logged = ROW_COUNT;
