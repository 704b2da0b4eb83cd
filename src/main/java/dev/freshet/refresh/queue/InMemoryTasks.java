package dev.freshet.refresh.queue;

import dev.freshet.view.View;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * The automatic tasks that this replica keeps in memory alone. Whether a view is behind can always be worked out again, so nothing is
 * lost with them. One that succeeds is stored with its outcome, in its own transaction.
 *
 * <p>Nobody can see or cancel such a task. So one that waits or runs for long, or that does not succeed, starts over as a stored one.
 */
@Component
@RequiredArgsConstructor
public final class InMemoryTasks {
    public static final Duration LONGEST = Duration.ofSeconds(1);

    /** They count as younger than every stored task. */
    static final long FIRST_ID = 1L << 62;

    private static final Duration QUICK = Duration.ofMillis(250);
    private static final Duration BACKLOG_SILENCE = Duration.ofSeconds(2);

    /** A view that has changes to take. The tasks that one table's changes cause share a lane. */
    record Behind(View view, int lane) {}

    private record Waiting(long id, Behind behind, Instant createdAt, long sinceNanos) {}

    private final Clock clock;
    private final Map<Integer, Waiting> waiting = new LinkedHashMap<>();
    private final Map<Integer, Waiting> running = new HashMap<>();
    private final Set<Integer> slow = new HashSet<>();
    private final Map<Integer, Long> restsUntil = new HashMap<>();

    /** The scheduler's snapshot may be older than the commit of these views' tasks. */
    private final Set<Integer> ranDuringLook = new HashSet<>();

    /** A rest that also ends once none of these sources has a backlog. */
    private record Spared(Set<Integer> sources, long until) {}

    private final Map<Integer, Spared> spared = new HashMap<>();
    /** By the source's id. A backlog that is not reported again ends by itself. */
    private final Map<Integer, Long> backlogUntil = new HashMap<>();

    private long nextId = FIRST_ID;

    /** Ends the rests that are over, and notes which views are busy now. It is called before the scheduler asks which views are behind. */
    synchronized void beginLook() {
        restsUntil.values().removeIf(until -> System.nanoTime() - until >= 0);
        spared.values().removeIf(rest -> endOfRest(rest) - System.nanoTime() <= 0);
        ranDuringLook.clear();
        ranDuringLook.addAll(spared.keySet());
        ranDuringLook.addAll(running.keySet());
        ranDuringLook.addAll(restsUntil.keySet());
    }

    /** Whether the view must get no automatic task from this look. */
    synchronized boolean isBusy(int viewId) {
        return ranDuringLook.contains(viewId) || restsUntil.containsKey(viewId) || spared.containsKey(viewId);
    }

    /** Makes these the tasks that wait. Returns the views that need a stored task instead. */
    synchronized List<View> replaceWaiting(List<Behind> found) {
        List<View> stored = new ArrayList<>();
        waiting.keySet()
                .retainAll(found.stream().map(behind -> behind.view().id()).collect(Collectors.toSet()));
        for (Behind behind : found) {
            int viewId = behind.view().id();
            Waiting known = waiting.get(viewId);
            if (isBusy(viewId)) {
                waiting.remove(viewId);
            } else if (slow.contains(viewId)
                    || (known != null && System.nanoTime() - known.sinceNanos() > LONGEST.toNanos())) {
                waiting.remove(viewId);
                stored.add(behind.view());
            } else {
                waiting.put(
                        viewId,
                        known == null
                                ? new Waiting(nextId++, behind, clock.instant(), System.nanoTime())
                                : new Waiting(known.id(), behind, known.createdAt(), known.sinceNanos()));
            }
        }
        return stored;
    }

    /** Takes a view's waiting task away, if it has one. */
    synchronized void withdraw(int viewId) {
        waiting.remove(viewId);
        ranDuringLook.add(viewId);
    }

    synchronized boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** Lists the tasks that run, and then those that wait, oldest first. */
    synchronized List<TaskOrder.Open> open() {
        return Stream.concat(
                        running.values().stream().map(task -> toOpen(task, 0L)),
                        waiting.values().stream().map(task -> toOpen(task, null)))
                .toList();
    }

    /** Returns whether any of the tasks is of a view that reads another view. */
    synchronized boolean anyReadsOtherViews() {
        return Stream.concat(running.values().stream(), waiting.values().stream())
                .anyMatch(task -> !task.behind().view().revision().upstream().isEmpty());
    }

    /** Marks a view's waiting task as running, and returns it with its view. */
    public synchronized Optional<Map.Entry<Task, View>> claim(int viewId) {
        return Optional.ofNullable(waiting.remove(viewId)).map(task -> {
            running.put(viewId, task);
            ranDuringLook.add(viewId);
            View view = task.behind().view();
            return Map.entry(
                    new Task(
                            task.id(),
                            viewId,
                            Task.Trigger.ON_COMMIT,
                            TaskRequest.of(view),
                            Task.Status.RUNNING,
                            Outcome.NONE,
                            null,
                            task.createdAt(),
                            clock.instant(),
                            null),
                    view);
        });
    }

    /** Notes that a task which a commit has caused is over. The view's next one is stored if this one was slow. */
    public synchronized void ended(Task task, Duration took) {
        if (!task.isStored()) {
            running.remove(task.viewId());
        }
        if (took.compareTo(QUICK) > 0) {
            slow.add(task.viewId());
        } else {
            slow.remove(task.viewId());
        }
    }

    /** Keeps commits from starting a task of the view on this replica for this long. */
    public synchronized void rest(int viewId, Duration duration) {
        restsUntil.put(viewId, System.nanoTime() + duration.toNanos());
        waiting.remove(viewId);
    }

    /** Keeps commits from starting a task of the view while one of these sources is working off a backlog, for at most this long. */
    public synchronized void restDuringBacklog(int viewId, Set<Integer> sources, Duration duration) {
        spared.put(viewId, new Spared(Set.copyOf(sources), System.nanoTime() + duration.toNanos()));
    }

    /** Notes whether a source has much more to read, and returns whether that has ended its backlog. */
    synchronized boolean noteBacklog(int sourceId, boolean behind) {
        if (behind) {
            backlogUntil.put(sourceId, System.nanoTime() + BACKLOG_SILENCE.toNanos());
        }
        return !behind && backlogUntil.remove(sourceId) != null;
    }

    /** Returns when a rest during a backlog will be over, as a time of the monotonic clock. */
    private long endOfRest(Spared rest) {
        long now = System.nanoTime();
        long left = rest.sources().stream()
                .mapToLong(source -> backlogUntil.getOrDefault(source, now) - now)
                .max()
                .orElse(0);
        return now + Math.min(left, rest.until() - now);
    }

    synchronized Optional<Duration> untilARestEnds() {
        return Stream.concat(
                        restsUntil.values().stream(), spared.values().stream().map(this::endOfRest))
                .map(until -> Duration.ofNanos(until - System.nanoTime()))
                .min(Comparator.naturalOrder());
    }

    private static TaskOrder.Open toOpen(Waiting task, @Nullable Long runningMillis) {
        return new TaskOrder.Open(
                task.id(), task.behind().view().id(), task.behind().lane(), false, runningMillis, true);
    }
}
