package dev.freshet.postgres;

import dev.freshet.Limits;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.stereotype.Component;

/** Looks for silent sessions in the views' database. */
@Component
final class SilenceWatch extends Background {
    private final SilentSessions sessions;
    private final Limits limits;

    SilenceWatch(DataSource pool, Limits limits) throws SQLException {
        this.sessions = new SilentSessions(pool.unwrap(BorrowedConnections.class), true);
        this.limits = limits;
    }

    @Override
    protected Loop loop() {
        return sessions.loop("silent-sessions", limits.silence());
    }

    @Override
    public void stop() {
        super.stop();
        sessions.disconnect();
    }

    /** Outlasts the threads that it may have to free. */
    @Override
    public int getPhase() {
        return -1;
    }
}
