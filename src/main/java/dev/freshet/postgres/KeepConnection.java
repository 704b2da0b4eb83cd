package dev.freshet.postgres;

import com.zaxxer.hikari.SQLExceptionOverride;
import java.sql.SQLException;

/** The pool takes "feature not supported" for a broken connection. From PostgreSQL it is an ordinary refusal of a query. */
public final class KeepConnection implements SQLExceptionOverride {
    @java.lang.Override
    public Override adjudicate(SQLException error) {
        return "0A000".equals(error.getSQLState()) ? Override.DO_NOT_EVICT : Override.CONTINUE_EVICT;
    }
}
