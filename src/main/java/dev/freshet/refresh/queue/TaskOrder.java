package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNull;

import dev.freshet.runtime.Backoff;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/**
 * Which waiting task one replica starts next. Three things must not hold a view up.
 *
 * <p><b>Tasks that wait for others.</b> A task locks its view and the views that it reads, so one that would only wait for a running
 * task is left in the queue, and takes no worker. A task that needs A and B would starve if tasks of A and of B kept overtaking it in
 * turn, so it keeps later tasks off both. It does not while it waits for a slow task of A: B does not depend on A, and must go on.
 *
 * <p><b>The many views of another table.</b> The tasks that one table's changes cause share a lane. Lanes take turns, and within a lane
 * the oldest task goes first.
 *
 * <p><b>Slow tasks on all workers.</b> Then one spare worker takes a task. Nothing tells beforehand whether that will be slow too. If it
 * is, and another waits, it gives way. Its view then keeps off the spare worker for a time, which doubles whenever that happens again.
 */
@Component
public final class TaskOrder {
    private static final long SLOW_MILLIS = 1_000;
    private static final Backoff BAN = new Backoff(Duration.ofSeconds(10), Duration.ofHours(3));

    /**
     * A task that waits or runs.
     *
     * @param runningMillis null while it waits
     * @param due false while it is postponed
     */
    public record Open(
            long id,
            int viewId,
            int lane,
            boolean build,
            @Nullable Long runningMillis,
            boolean due) {}

    /**
     * The tasks of all replicas.
     *
     * @param open oldest first, with no more than the first waiting task of each view
     * @param reads the views that each view's tasks take along, one step up
     */
    public record Queue(List<Open> open, Map<Integer, List<Integer>> reads) {}

    private record Ban(int count, long untilMillis) {}

    private final int workers;
    private final Map<Integer, Long> lastTurnOfLane = new HashMap<>();
    private final Map<Integer, Ban> banOfView = new HashMap<>();
    private long turns;

    @Autowired
    TaskOrder(RefreshSettings settings) {
        this(settings.threads());
    }

    /** The number leaves the spare worker out. */
    public TaskOrder(int workers) {
        this.workers = workers;
    }

    /** Returns whether this replica may start another task, given for how long each of its tasks has run. */
    public boolean hasRoom(List<Long> runningMillis) {
        return runningMillis.size() < workers || (runningMillis.size() == workers && areSlow(runningMillis));
    }

    /** Returns whether the spare worker is in use and all tasks are slow, so that the last one must give way if another waits. */
    public boolean isSpareHeldUp(List<Long> runningMillis) {
        return runningMillis.size() > workers && areSlow(runningMillis);
    }

    /** The tasks that may start beside so many of this replica's, best first. A build is likely to be slow, so it is the spare worker's last choice. */
    public synchronized List<Open> candidates(Queue queue, int running, long nowMillis) {
        boolean spare = running >= workers;
        return startable(queue.open(), queue.reads()).stream()
                .filter(task -> !spare || !isBanned(task.viewId(), nowMillis))
                .sorted(Comparator.comparing((Open task) -> spare && task.build())
                        .thenComparing(task -> lastTurnOfLane.getOrDefault(task.lane(), 0L)))
                .toList();
    }

    /** Notes that a task has started, so that its lane goes to the back. */
    public synchronized void started(Open task) {
        lastTurnOfLane.put(task.lane(), ++turns);
    }

    /** Keeps a view off the spare worker for a time, since its task had to give that up. The time doubles with each repeat. */
    public synchronized void gaveWay(int viewId, long nowMillis) {
        Ban last = banOfView.get(viewId);
        int count = last == null ? 1 : last.count() + 1;
        banOfView.put(viewId, new Ban(count, nowMillis + BAN.after(count).toMillis()));
    }

    /** Lets a view use the spare worker again, since a task of it has run to its end. */
    public synchronized void ended(int viewId) {
        banOfView.remove(viewId);
    }

    private boolean isBanned(int viewId, long nowMillis) {
        Ban ban = banOfView.get(viewId);
        return ban != null && nowMillis < ban.untilMillis();
    }

    private static boolean areSlow(List<Long> runningMillis) {
        return !runningMillis.isEmpty() && runningMillis.stream().allMatch(millis -> millis > SLOW_MILLIS);
    }

    /** Returns the waiting tasks that would not wait for a view's lock, oldest first. No two of them lock the same view. */
    private static List<Open> startable(List<Open> open, Map<Integer, List<Integer>> reads) {
        Map<Integer, Open> holders = new HashMap<>();
        open.stream()
                .filter(task -> task.runningMillis() != null)
                .forEach(task ->
                        viewsLockedBy(task.viewId(), reads, new HashSet<>()).forEach(view -> holders.put(view, task)));
        Set<Integer> reserved = new HashSet<>();
        List<Open> startable = new ArrayList<>();
        for (Open task : open.stream()
                .filter(task -> task.runningMillis() == null && task.due())
                .toList()) {
            Set<Integer> needed = viewsLockedBy(task.viewId(), reads, new HashSet<>());
            List<Open> blockers =
                    needed.stream().map(holders::get).filter(Objects::nonNull).toList();
            if (blockers.isEmpty() && Collections.disjoint(needed, reserved)) {
                startable.add(task);
            }
            if (blockers.stream()
                    .noneMatch(blocker ->
                            blocker.id() < task.id() && requireNonNull(blocker.runningMillis()) > SLOW_MILLIS)) {
                reserved.addAll(needed);
            }
        }
        return startable;
    }

    /** Collects the views that a task of this view locks: the view itself, and all that it reads. */
    private static Set<Integer> viewsLockedBy(int view, Map<Integer, List<Integer>> reads, Set<Integer> found) {
        if (found.add(view)) {
            reads.getOrDefault(view, List.of()).forEach(upstream -> viewsLockedBy(upstream, reads, found));
        }
        return found;
    }
}
