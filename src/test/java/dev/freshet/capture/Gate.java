package dev.freshet.capture;

import dev.freshet.rig.Wait;

/**
 * Stops a task in the middle. While the gate is shut, a query that calls {@code gate()} waits as it is being planned: it has its snapshot
 * and the locks on the tables that it names, and has not yet looked for their partitions.
 */
final class Gate {
    private final Application application;
    private final int key;

    Gate(Application application) {
        this.application = application;
        this.key = application.name.hashCode();
        // The service believes only an extension's function that it is IMMUTABLE. The extension goes with the
        // application's schema.
        application.admin.execute("""
                CREATE FUNCTION gate() RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
                BEGIN
                    WHILE NOT pg_try_advisory_lock_shared(%1$d) LOOP
                        PERFORM pg_sleep(0.01);
                    END LOOP;
                    PERFORM FROM pg_catalog.pg_am; -- A session learns of DDL when it takes a new lock.
                    RETURN pg_advisory_unlock_shared(%1$d);
                END $$;
                CREATE EXTENSION tsm_system_time; ALTER EXTENSION tsm_system_time ADD FUNCTION gate()""".formatted(key));
    }

    /** Shuts the gate and starts a task, which stands at the gate during the work. Returns once the task has ended. */
    void during(String view, String options, Runnable work) {
        application.admin.execute("SELECT pg_advisory_lock(" + key + ")");
        String task;
        try {
            task = "refreshes/" + view + "/"
                    + application
                            .api()
                            .post("refreshes/" + view, options)
                            .path("id")
                            .asLong();
            Wait.until(
                    "the task stands at the gate",
                    () -> application.admin.number(
                                    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = 'service' AND wait_event = 'PgSleep'")
                            > 0);
            work.run();
        } finally {
            application.admin.execute("SELECT pg_advisory_unlock(" + key + ")");
        }
        Wait.until(
                "the task has ended",
                () -> !application.api().get(task).path("finishedAt").isNull());
    }
}
