package dev.freshet.refresh.queue;

import dev.freshet.postgres.sql.Sql;

/**
 * Where the open tasks begin. While any old snapshot is open, PostgreSQL keeps every state that a task has had, and a search by status
 * goes through them all. So the queue is read by id: past the floor, and a list of the earlier tasks that were still open when the
 * floor was raised. A long task thus does not hold the floor down.
 *
 * <p>A task may get its id before the floor is raised, and commit afterwards. So whoever queues one first takes a shared lock, and the
 * floor is raised only while nobody holds that.
 */
final class TaskFloor {
    private static final int LOCKS = 0x46725446;

    /** A SELECT of the floor's id. */
    static final String ID = "SELECT id FROM freshet.task_floor";

    /** A SELECT of each open task's id up to the floor. */
    static final String EARLIER = "SELECT unnest(earlier) FROM freshet.task_floor";

    /** The call that must come before a waiting task gets its id, in the same transaction. */
    static final String HOLD = "pg_advisory_xact_lock_shared(" + LOCKS + ", 0)";

    private static final int LEAST_RISE = 50;

    /** Returns the statement that raises the floor, given SELECTs of the highest id and of the open tasks' ids. It does nothing while a task is being queued. */
    static String raiseSql(String highest, String open) {
        return Sql.of("""
                DO $$ BEGIN
                    IF (${highest}) < (${floor}) + ${leastRise} THEN RETURN; END IF;
                    IF pg_try_advisory_xact_lock(${locks}, 0) THEN
                        SET LOCAL synchronous_commit = off;
                        UPDATE freshet.task_floor f SET id = greatest(f.id, (${highest})), earlier = ARRAY(${open});
                    END IF;
                END $$""")
                .with("highest", highest)
                .with("floor", ID)
                .with("leastRise", LEAST_RISE)
                .with("locks", LOCKS)
                .with("open", open)
                .text();
    }
}
