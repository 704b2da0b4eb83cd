package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which waiting tasks may start. A task locks its view and the views that it reads, so one that would only wait for a running
 * task is left in the queue, and takes no worker.
 *
 * <p>A task that needs A and B would starve if tasks of A and of B kept overtaking it in turn, so it keeps later tasks off both. It
 * does not while it waits for a slow task of A: B does not depend on A, and must go on.
 */
final class TaskOrder {
    private static final long SLOW_MILLIS = 1_000;

    /**
     * A task that waits or runs.
     *
     * @param runningMillis null while it waits
     * @param due false while it is postponed
     */
    record Open(long id, int viewId, @Nullable Long runningMillis, boolean due) {}

    private TaskOrder() {}

    /**
     * Oldest first. No two of them lock the same view.
     *
     * @param open oldest first, with no more than the first waiting task of each view
     * @param reads the views that each view's tasks take along, one step up
     */
    static List<Long> startable(List<Open> open, Map<Integer, List<Integer>> reads) {
        Map<Integer, Open> holders = new HashMap<>();
        open.stream()
                .filter(task -> task.runningMillis() != null)
                .forEach(
                        task -> locked(task.viewId(), reads, new HashSet<>()).forEach(view -> holders.put(view, task)));
        Set<Integer> reserved = new HashSet<>();
        List<Long> startable = new ArrayList<>();
        for (Open task : open.stream()
                .filter(task -> task.runningMillis() == null && task.due())
                .toList()) {
            Set<Integer> needed = locked(task.viewId(), reads, new HashSet<>());
            List<Open> blockers =
                    needed.stream().map(holders::get).filter(Objects::nonNull).toList();
            if (blockers.isEmpty() && Collections.disjoint(needed, reserved)) {
                startable.add(task.id());
            }
            if (blockers.stream()
                    .noneMatch(blocker ->
                            blocker.id() < task.id() && requireNonNull(blocker.runningMillis()) > SLOW_MILLIS)) {
                reserved.addAll(needed);
            }
        }
        return startable;
    }

    private static Set<Integer> locked(int view, Map<Integer, List<Integer>> reads, Set<Integer> found) {
        if (found.add(view)) {
            reads.getOrDefault(view, List.of()).forEach(upstream -> locked(upstream, reads, found));
        }
        return found;
    }
}
