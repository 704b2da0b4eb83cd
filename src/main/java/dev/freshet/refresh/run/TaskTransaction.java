package dev.freshet.refresh.run;

import dev.freshet.ErrorCode;
import dev.freshet.QueryClock;
import dev.freshet.capture.CaptureChecks;
import dev.freshet.capture.GiveWay;
import dev.freshet.event.Dependence;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.Batch;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import dev.freshet.refresh.queue.Outcome;
import dev.freshet.refresh.queue.RefreshSettings;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.view.InputState;
import dev.freshet.view.InputStates;
import dev.freshet.view.View;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.definition.Holds;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.UserFunctions;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.util.ConcurrentLruCache;

/**
 * A task's one transaction: the view and the views that it reads, refreshed in one snapshot, so that no two of them ever
 * mix two states of the source.
 */
@Component
final class TaskTransaction {
    /** An input's columns changed after the view was planned, or a function while the task ran. */
    static final class Replan extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    /** Which view's refresh failed, and what it had come to by then. */
    static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final transient View view;
        final @Nullable ErrorCode fallbackReason;

        Failed(View view, @Nullable ErrorCode fallbackReason, RuntimeException cause) {
            super(cause.getMessage(), cause);
            this.view = view;
            this.fallbackReason = fallbackReason;
        }
    }

    private final InputStates states;
    private final Definitions definitions;
    private final Tasks tasks;
    private final RefreshSettings settings;
    private final Database database;
    private final ViewRefreshes refreshes;
    private final Clock clock;
    private final QueryClock queryClock;
    private final Baselines baselines;
    private final Holds holds;
    private final UserFunctions functions;
    private final CaptureChecks captures;
    private final GiveWay giveWay;

    /** By the version of a task's view, which no other view has. */
    private final ConcurrentLruCache<Long, Batch.FirstReads> firstReads =
            new ConcurrentLruCache<>(1_000, version -> new Batch.FirstReads());

    TaskTransaction(
            InputStates states,
            Definitions definitions,
            Tasks tasks,
            RefreshSettings settings,
            Database database,
            ViewRefreshes refreshes,
            Clock clock,
            QueryClock queryClock,
            Baselines baselines,
            Holds holds,
            UserFunctions functions,
            CaptureChecks captures,
            GiveWay giveWay) {
        this.captures = captures;
        this.giveWay = giveWay;
        this.holds = holds;
        this.functions = functions;
        this.states = states;
        this.definitions = definitions;
        this.tasks = tasks;
        this.settings = settings;
        this.database = database;
        this.refreshes = refreshes;
        this.clock = clock;
        this.queryClock = queryClock;
        this.baselines = baselines;
    }

    /**
     * Refreshes a chain of views, each after those that it reads.
     *
     * @param finish stores the outcome of the last view, which the request is for
     * @return false if only that view's next table was filled, so that the task must run again
     */
    boolean run(List<PlannedView> chain, TaskRequest request, RunningTask running, Consumer<Outcome> finish) {
        Map<TableName, Predicate<String>> inPlace = new TreeMap<>();
        chain.forEach(planned -> planned.inPlace()
                .forEach(table -> inPlace.merge(table, planned.view().revision().uses(table), Predicate::or)));
        running.readInPlace = !inPlace.isEmpty();
        return database.inTransaction(() -> {
            running.using(database.canceller());
            try {
                begin(chain);
                Supplier<Runnable> tablesUnchanged = captures.requireCompared(inPlace);
                Supplier<Optional<Outcome>> work = () -> refreshAll(chain, request, running);
                Optional<Outcome> outcome = readsTheApplicationsTables(chain)
                        ? giveWay.during(() -> running.stop(RunningTask.Stop.SHUTDOWN), work)
                        : work.get();
                running.using(null);
                running.checkpoint();
                if (chain.stream()
                        .anyMatch(planned ->
                                functions.changedSinceSnapshot(planned.view().revision()))) {
                    throw new Replan();
                }
                // The checks go to PostgreSQL together with the outcome, which is rolled back if one of them fails.
                List<Runnable> checks = new ArrayList<>(List.of(tablesUnchanged.get()));
                chain.subList(0, chain.size() - (outcome.isPresent() ? 0 : 1))
                        .forEach(planned -> checks.add(definitions.confirm(planned.view())));
                outcome.ifPresent(finish);
                checks.forEach(Runnable::run);
                return outcome.isPresent();
            } finally {
                running.using(null);
            }
        });
    }

    /** A function may read any of them. */
    private static boolean readsTheApplicationsTables(List<PlannedView> chain) {
        return chain.stream()
                .anyMatch(planned -> !planned.inPlace().isEmpty()
                        || planned.view().revision().dependences().contains(Dependence.IMPURE_FUNCTION));
    }

    private Optional<Outcome> refreshAll(List<PlannedView> chain, TaskRequest request, RunningTask running) {
        List<TableDoubt> doubts = holds.of(
                chain.stream().map(PlannedView::view).toList(),
                chain.stream().flatMap(planned -> planned.inPlace().stream()).collect(Collectors.toSet()));
        if (!doubts.isEmpty()) {
            // What a query depends on follows its inputs' columns, so an old plan may be held for nothing.
            throw chain.stream().allMatch(planned -> planned.fits(states.of(planned.inputs())))
                    ? new Held(doubts)
                    : new Replan();
        }
        Instant instant = instant(chain, running.task);
        for (PlannedView upstream : chain.subList(0, chain.size() - 1)) {
            Instant start = clock.instant();
            TaskRequest own = TaskRequest.of(upstream.view());
            refresh(upstream, own, instant, running, false)
                    .ifPresent(outcome -> tasks.record(upstream.view(), Task.Status.SUCCESS, own, outcome, start));
            database.later(
                    chain.get(chain.indexOf(upstream) + 1).view().revision().entering());
        }
        return refresh(chain.get(chain.size() - 1), request, instant, running, true);
    }

    /**
     * Two views read one that slides. The task of each would move it on, and so give the other changes to take, without end.
     * So an automatic task keeps an instant that is less than a second old.
     */
    private Instant instant(List<PlannedView> chain, Task task) {
        Instant now = queryClock.instant();
        return chain.subList(0, chain.size() - 1).stream()
                .filter(planned -> planned.readsClock() && task.trigger() == Task.Trigger.ON_COMMIT)
                .flatMap(planned -> baselines.find(planned.view()).map(Baseline::clock).stream())
                .map(Baseline.ClockState::instant)
                .max(Comparator.naturalOrder())
                .filter(last -> !last.isAfter(now) && last.plusSeconds(1).isAfter(now))
                .orElse(now);
    }

    /** Every lock comes before the snapshot. Where one is taken, the task is postponed. */
    private void begin(List<PlannedView> chain) {
        List<View> views = chain.stream()
                .map(PlannedView::view)
                .sorted(Comparator.comparing(View::id))
                .toList();
        Set<TableName> read = chain.stream()
                .flatMap(planned -> planned.inputs().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        List<String> statements = new ArrayList<>(List.of(
                "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                "LOCK TABLE " + Sql.list(views, view -> view.lock().sql()) + " IN EXCLUSIVE MODE NOWAIT"));
        if (!read.isEmpty()) {
            statements.add("LOCK TABLE " + Sql.list(read, TableName::sql) + " IN ACCESS SHARE MODE NOWAIT");
        }
        statements.add(chain.get(0).view().revision().entering() + ", set_config('work_mem', '"
                + settings.workMem().toKilobytes() + "', true)"
                + (readsTheApplicationsTables(chain) ? ", " + GiveWay.SETTINGS : ""));
        Batch.FirstReads expected =
                firstReads.get(chain.get(chain.size() - 1).view().version());
        try {
            database.beginBatch(statements, expected);
        } catch (RuntimeException error) {
            expected.forget();
            throw SqlErrors.state(error).equals(SqlErrors.UNDEFINED_TABLE) ? new Replan() : error;
        }
    }

    private Optional<Outcome> refresh(
            PlannedView planned, TaskRequest request, Instant instant, RunningTask running, boolean asked) {
        running.at(planned.view(), null);
        Map<TableName, InputState> inputs = states.of(planned.inputs(), planned.inPlace());
        if (!planned.fits(inputs)
                || !Objects.equals(
                        planned.functions(), functions.digest(planned.view().revision()))) {
            throw new Replan();
        }
        inputs.values().stream()
                .flatMap(input -> Stream.ofNullable(input.mirror()))
                .forEach(mirror -> running.sources.add(mirror.sourceId()));
        return refreshes.refresh(planned, inputs, request, instant, running, asked);
    }
}
