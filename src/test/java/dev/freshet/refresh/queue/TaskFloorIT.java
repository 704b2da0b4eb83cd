package dev.freshet.refresh.queue;

import static dev.freshet.rig.Api.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.postgres.Database;
import dev.freshet.rig.Db;
import dev.freshet.rig.Feed;
import dev.freshet.rig.Reads;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import dev.freshet.rig.Wait;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The service has no workers, so the test takes each task through the queue itself. */
class TaskFloorIT {
    private static Service service;

    private final Tasks tasks = service.bean(Tasks.class);
    private final Database database = service.bean(Database.class);
    private final Feed feed = new Feed(service, 1, "format: freshet-json");
    private View busy;
    private View slow;

    @BeforeAll
    static void start() {
        service = new Service(Servers.newDatabase(), "--freshet.refresh.threads=0");
    }

    @AfterAll
    static void stop() {
        service.close();
        service.db.close();
    }

    @BeforeEach
    void define() {
        feed.send(json("{op: 'create_table', table: 'shop.t', columns: [{name: 'n', type: 'int'}]}"));
        feed.api.drained(feed.name);
        busy = define("busy");
        slow = define("slow");
    }

    @AfterEach
    void close() {
        feed.close();
    }

    @Test
    void underAnOldSnapshotATaskReadsNoneThatHasEnded() {
        try (Db holder = service.db.another()) {
            holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class");
            long early = tasks.submit(slow, Task.Trigger.MANUAL, TaskRequest.of(slow))
                    .id();
            for (int round = 0; round < 300; round++) {
                runOne();
            }
            recordMany();
            Wait.until(
                    "the floor has risen",
                    () -> service.db.number("SELECT (SELECT max(id) FROM freshet.task) - id FROM freshet.task_floor")
                            == 0);
            assertThat(Reads.of(service, "^task", () -> {
                        runOne();
                        service.bean(Scheduler.class).queueDueTasks();
                        tasks.tidy();
                        assertThat(tasks.queue().open())
                                .extracting(TaskOrder.Open::id)
                                .containsExactly(early);
                    }))
                    .hasEntrySatisfying("task", read -> assertThat(read).isPositive())
                    .allSatisfy(
                            (relation, read) -> assertThat(read).as(relation).isLessThan(200));
        }
    }

    @Test
    void aTaskThatCommitsLateIsNotMissed() {
        long late = database.inTransaction(() -> {
            long id = tasks.submit(slow, Task.Trigger.MANUAL, TaskRequest.of(slow))
                    .id();
            CompletableFuture.runAsync(() -> {
                        recordMany();
                        tasks.tidy();
                    })
                    .join();
            return id;
        });
        tasks.tidy();
        assertThat(service.db.number("SELECT id FROM freshet.task_floor")).isGreaterThan(late);
        assertThat(tasks.queue().open()).extracting(TaskOrder.Open::id).containsExactly(late);
    }

    /** The second call joins the first one's task. */
    private void runOne() {
        TaskRequest request = TaskRequest.of(busy);
        tasks.queueUnlessWaiting(busy, Task.Trigger.ON_COMMIT, request);
        tasks.queueUnlessWaiting(busy, Task.Trigger.SCHEDULE, request);
        TaskOrder.Open queued = tasks.queue().open().stream()
                .filter(task -> task.viewId() == busy.id())
                .findFirst()
                .orElseThrow();
        database.transaction(
                () -> tasks.finish(tasks.claim(queued.id()).orElseThrow(), Task.Status.SUCCESS, request, Outcome.NONE));
    }

    /** Enough for the floor to rise. */
    private void recordMany() {
        database.transaction(() -> {
            for (int count = 0; count < 60; count++) {
                tasks.recordUpstreamRefresh(
                        busy, Task.Status.SUCCESS, TaskRequest.of(busy), Outcome.NONE, Instant.now());
            }
        });
    }

    private View define(String name) {
        feed.api.define(name, feed.own("TABLE shop.t"), "{trigger: 'MANUAL', build: 'DEFERRED'}");
        return service.bean(Views.class).named(name);
    }
}
