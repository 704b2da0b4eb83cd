package dev.freshet.refresh.task;

import dev.freshet.refresh.queue.InMemoryTasks;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.inspect.Plans;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * A view that is recomputed after every commit would keep a worker busy for as long as its table is. So it rests between rounds, for
 * a time that follows from what the last round took. A view with a delta does not, even after a barrier has rebuilt it.
 *
 * <p>A view on tables in place rests briefly after every round. Its tasks run on the application's server, and one after
 * another they would take a whole processor from the writers, for however few changes.
 *
 * <p>A view that has just taken many changes rests while one of its sources is working off a backlog, for up to ten seconds. An aggregate then
 * writes each group once for many batches, and the source gets the processor.
 */
@Component
@RequiredArgsConstructor
final class RestPeriods {
    private static final int TIMES_THE_WORK = 4;

    /** A long recomputation is old by its end, so its rest is only this much longer than it was. */
    private static final Duration MOST_BEYOND_THE_WORK = Duration.ofMinutes(1);

    private static final Duration BEYOND_TWICE_THE_WORK_IN_PLACE = Duration.ofMillis(15);
    private static final Duration MOST_IN_PLACE = Duration.ofSeconds(1);

    private static final int MANY_CHANGES = 2_000;
    private static final Duration UNDER_BACKLOG = Duration.ofSeconds(10);
    private static final int TIMES_THE_WORK_WHILE_IDLE = 20;
    private static final Duration LEAST_WHILE_IDLE = Duration.ofSeconds(10);

    private final Plans plans;
    private final Tasks tasks;

    private final InMemoryTasks inMemory;
    private final Scheduler scheduler;

    /** Returns how long to wait before recomputing a view that can change while none of its inputs does, given how long that takes. */
    static Duration untilRecomputed(Duration work) {
        return Collections.max(List.of(LEAST_WHILE_IDLE, work.multipliedBy(TIMES_THE_WORK_WHILE_IDLE)));
    }

    /** Makes the views of a task that a commit has caused rest. The task's own view rests too, since its next task would take the recomputed ones along again. */
    void restAfter(RunningTask ended) {
        if (ended.task.trigger() != Task.Trigger.ON_COMMIT) {
            return;
        }
        Set<Integer> resting = new HashSet<>();
        Duration work = Duration.ZERO;
        for (var recomputed : ended.recomputingTimes().entrySet()) {
            if (isAlwaysRecomputed(recomputed.getKey())) {
                resting.add(ended.task.viewId());
                resting.add(recomputed.getKey().id());
                work = work.plus(recomputed.getValue());
            }
        }
        Duration rest = Collections.min(List.of(work.multipliedBy(TIMES_THE_WORK), work.plus(MOST_BEYOND_THE_WORK)));
        resting.forEach(viewId -> tasks.rest(viewId, rest));
        if (ended.changes >= MANY_CHANGES) {
            inMemory.restDuringBacklog(ended.task.viewId(), ended.sources, UNDER_BACKLOG);
        }
        if (resting.isEmpty() && ended.readInPlace) {
            inMemory.rest(
                    ended.task.viewId(),
                    Collections.min(List.of(
                            ended.elapsed().multipliedBy(2).plus(BEYOND_TWICE_THE_WORK_IN_PLACE), MOST_IN_PLACE)));
            scheduler.lookSoon();
        }
    }

    private boolean isAlwaysRecomputed(View view) {
        return view.options().method() == ViewOptions.Method.COMPLETE
                || view.options().method() == ViewOptions.Method.PARTITIONS
                || plans.known(view)
                        .filter(planned -> planned.plan().delta() == null)
                        .isPresent();
    }
}
