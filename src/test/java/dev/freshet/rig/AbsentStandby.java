package dev.freshet.rig;

import java.util.concurrent.CompletableFuture;

/** Keeps one session's commit in the log and yet invisible, until it is closed. The tests' other sessions commit asynchronously, and do not wait. */
public final class AbsentStandby implements AutoCloseable {
    private final Db admin;
    private final Db writer;
    private final long pid;
    private CompletableFuture<Void> commit = CompletableFuture.completedFuture(null);

    public AbsentStandby(Db admin, Db writer) {
        this.admin = admin;
        this.writer = writer;
        this.pid = writer.number("SELECT pg_backend_pid()");
        admin.execute("ALTER SYSTEM SET synchronous_standby_names = 'nobody'");
        admin.execute("SELECT pg_reload_conf()");
        Wait.until(
                "commits wait for a standby",
                () -> writer.text("SHOW synchronous_standby_names").equals("nobody"));
        admin.execute("CHECKPOINT");
    }

    /** Returns at once. */
    public void commit(String statements) {
        commit = CompletableFuture.runAsync(() -> writer.execute("SET synchronous_commit = on; " + statements));
    }

    @Override
    public void close() {
        admin.execute("ALTER SYSTEM RESET synchronous_standby_names");
        admin.execute("SELECT pg_reload_conf(), pg_cancel_backend(" + pid + ")");
        commit.join();
    }
}
