package dev.freshet.sink;

import static java.util.Objects.requireNonNull;

import dev.freshet.postgres.Polls;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.runtime.Backoff;
import dev.freshet.runtime.Liveness;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import jakarta.annotation.PostConstruct;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** The threads that send views to their topics. There are two, so that one large view does not hold up all the others. */
@Component
@Slf4j
@RequiredArgsConstructor
final class TopicSenders implements SmartLifecycle {
    private static final int THREADS = 2;
    private static final Duration LOOK = Duration.ofSeconds(1);
    /** A topic that is level may yet have been deleted, or be ahead of a database that was restored. */
    private static final Duration RECHECK = Duration.ofSeconds(10);

    private static final Backoff RETRY = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(10));

    private record Failure(int count, Instant retryAt) {}

    private final ViewTopics store;
    private final Polls polls;
    private final Views views;
    private final TopicRounds rounds;
    private final Tasks tasks;

    private final Clock clock;
    private final Liveness liveness;
    private final List<Loop> loops = new CopyOnWriteArrayList<>();

    private final Set<Integer> busy = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Failure> failures = new ConcurrentHashMap<>();
    /** Raised when a view may have got a topic. */
    private final Signal defined = new Signal();

    private volatile long noneAt = -1;

    /** Has the polling statement report what other replicas and the application have done. */
    @PostConstruct
    void watchForChanges() {
        polls.watch(Views.STAMP, Duration.ZERO, () -> {
            defined.raise();
            tasks.ended.raise();
        });
    }

    @Override
    public void start() {
        for (int number = 1; number <= THREADS; number++) {

            loops.add(new Loop("topics-" + number, LOOK, tasks.ended, this::sendDue).start(liveness));
        }
    }

    @Override
    public void stop() {
        Loop.stop(loops, Duration.ofSeconds(5));

        loops.clear();
    }

    @Override
    public boolean isRunning() {
        return !loops.isEmpty();
    }

    private boolean isDue(ViewTopics.Standing topic) {
        Failure failure = failures.get(topic.viewId());
        return failure != null
                ? failure.retryAt().isBefore(clock.instant())
                : !topic.wanted()
                        || topic.isBehind()
                        || (topic.ready()
                                && requireNonNull(topic.levelAt()).plus(RECHECK).isBefore(clock.instant()));
    }

    private boolean sendDue() {
        // Where no view has a topic, the end of a task costs no statement.
        long news = defined.count();
        if (news != noneAt) {
            List<ViewTopics.Standing> all = store.all();
            noneAt = all.isEmpty() ? news : -1;
            all.stream()
                    .filter(topic -> isDue(topic) && busy.add(topic.viewId()))
                    .forEach(this::send);
        }
        return false;
    }

    private void send(ViewTopics.Standing standing) {
        int id = standing.viewId();
        try {
            if (!standing.wanted()) {
                store.remove(id);
            } else if (standing.levelAt() == null) {
                store.add(id);
            }
            views.find(id)
                    .ifPresent(view ->
                            Optional.ofNullable(view.options().topic()).ifPresent(topic -> rounds.run(view, topic)));
            failures.remove(id);
        } catch (RuntimeException error) {
            failed(standing, error);
        } finally {
            busy.remove(id);
        }
    }

    private void failed(ViewTopics.Standing standing, RuntimeException error) {

        if (SqlErrors.isLockBusy(error) || SqlErrors.state(error).equals(SqlErrors.SERIALIZATION_FAILURE)) {
            return;
        }
        int count = 1
                + Optional.ofNullable(failures.get(standing.viewId()))
                        .map(Failure::count)
                        .orElse(0);
        failures.put(standing.viewId(), new Failure(count, clock.instant().plus(RETRY.after(count - 1))));
        String cause = SqlErrors.message(error);
        if (count > 1 && !cause.equals(standing.error())) {
            log.warn(
                    "The topic of the view {} is behind: {}",
                    views.find(standing.viewId()).map(View::name).orElse("that was dropped"),
                    cause);
            store.failed(standing.viewId(), cause);
        }
    }
}
