package dev.freshet.control.report;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.control.ConfiguredViews;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.audit.LastAudits;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.sink.ViewTopics;
import dev.freshet.source.report.SourceReports;
import dev.freshet.view.View;
import dev.freshet.view.ViewDoubts;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.definition.Holds;
import dev.freshet.view.definition.Schedules;
import dev.freshet.view.partition.PartitionReport;
import dev.freshet.view.partition.RetainedRanges;
import dev.freshet.view.storage.Backlogs;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import dev.freshet.view.storage.ViewTimes;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Tells how views stand, with the same few statements however many there are. */
@Component
@RequiredArgsConstructor
public final class ViewReports {

    private final Database database;
    private final Views views;
    private final Baselines baselines;
    private final Barriers barriers;
    private final Backlogs backlogs;
    private final Schedules schedules;
    private final Tasks tasks;
    private final SourceReports sources;
    private final ConfiguredViews configured;
    private final Clock clock;

    /** When each view was last seen to have nothing to take. Its baseline knows only of its last task, which may be long ago. */
    private final Map<Integer, Instant> lastWhole = new ConcurrentHashMap<>();

    private final ViewTimes times;
    private final RetainedRanges retained;

    private final ViewTopics topics;
    private final LastAudits audits;
    private final Holds holds;

    public ViewReport named(String name) {
        return all().stream()
                .filter(report -> report.name().equals(name))
                .findFirst()
                .orElseThrow(() -> Views.notFound(name));
    }

    public List<ViewReport> all() {
        Map<String, ConfiguredViews.Waiting> waiting = Map.copyOf(configured.waiting());
        return database.inTransaction(() -> {
            database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
            Snapshot snapshot = new Snapshot(waiting);
            Map<String, ViewReport> reports = new TreeMap<>();
            waiting.forEach((name, view) -> reports.put(name, ViewReport.waiting(name, view.options(), view.cause())));
            snapshot.byName.values().forEach(view -> reports.put(view.name(), snapshot.report(view)));
            lastWhole.keySet().retainAll(snapshot.built.keySet());
            return List.copyOf(reports.values());
        });
    }

    @RequiredArgsConstructor
    private final class Snapshot {
        final Map<String, View> byName =
                views.all().stream().collect(Collectors.toMap(View::name, Function.identity()));
        final Map<Integer, Baseline> built =
                baselines.all().stream().collect(Collectors.toMap(Baseline::viewId, Function.identity()));
        final Map<Integer, List<BarrierEntry>> entries =
                barriers.all().stream().collect(Collectors.groupingBy(BarrierEntry::viewId));

        final Map<Integer, Backlogs.Backlog> behindBy = backlogs.counted();
        final Map<Integer, Schedules.State> scheduled = schedules.all();
        final Map<Integer, List<RetainedRanges.Range>> ranges =
                retained.all().stream().collect(Collectors.groupingBy(RetainedRanges.Range::viewId));
        final Map<Integer, ViewTopics.Standing> sent = topics.all().stream()
                .filter(ViewTopics.Standing::wanted)
                .collect(Collectors.toMap(ViewTopics.Standing::viewId, Function.identity()));
        final Map<Integer, LastAudits.Last> lastAudits = audits.all();
        final Map<Integer, Instant> openSince = tasks.openSince();
        final Map<Integer, Task> lastTasks = tasks.lastFinished();
        final Map<TableName, List<String>> tableWarnings = sources.viewWarningsByMirror();
        final ViewDoubts doubts = holds.among(byName.values());
        final Map<Integer, Instant> inputTimes = times.ofInputs();
        final Map<String, ViewReport> reports = new HashMap<>();
        final Map<String, ConfiguredViews.Waiting> waiting;

        ViewReport report(View view) {
            ViewReport known = reports.get(view.name());
            if (known == null) {
                known = describe(view);
                reports.put(view.name(), known);
            }
            return known;
        }

        private ViewReport describe(View view) {
            Baseline baseline = requireNonNull(built.get(view.id()));
            Schedules.State schedule = requireNonNull(scheduled.get(view.id()));
            List<BarrierEntry> raised = entries.getOrDefault(view.id(), List.of());
            Task last = lastTasks.get(view.id());
            TaskReport lastTask = last == null ? null : last.report(view.name(), null);
            boolean failed = lastTask != null
                    && lastTask.status() == Task.Status.FAILED
                    && lastTask.errorCode() != ErrorCode.HELD;
            List<TableDoubt> doubted = doubts.of(view);
            List<TableDoubt> heldBy = doubts.holding(view);
            List<ViewReport> upstream = view.revision().upstream().stream()
                    .map(byName::get)
                    .filter(Objects::nonNull)
                    .map(this::report)
                    .toList();
            Backlogs.Backlog backlog = requireNonNull(behindBy.get(view.id()));
            long changes = backlog.changes();
            List<RetainedRanges.Range> kept = ranges.getOrDefault(view.id(), List.of());
            Baseline.ClockState time = baseline.clock();

            List<String> stale =
                    baseline.partitions().stale().stream().map(Partition::name).toList();
            boolean behind = backlog.behind()
                    || backlog.crossed()
                    || isLeftToGrowOld(view, baseline)
                    || !stale.isEmpty()
                    || upstream.stream().anyMatch(other -> other.state() != ViewReport.State.FRESH);
            ViewReport.State state = !heldBy.isEmpty() && baseline.meaning() != null
                    ? ViewReport.State.HELD
                    : failed
                            ? ViewReport.State.FAILED
                            : !baseline.isBuiltFor(view.revision())
                                    ? ViewReport.State.UNBUILT
                                    : !raised.isEmpty()
                                            ? ViewReport.State.BROKEN
                                            : behind ? ViewReport.State.STALE : ViewReport.State.FRESH;
            Instant refreshedAt = baseline.refreshedAt();
            Optional<ViewTopics.Standing> topic = Optional.ofNullable(sent.get(view.id()));
            Instant asOf = asOf(view, baseline, !backlog.behind() && stale.isEmpty() && heldBy.isEmpty(), upstream);
            return new ViewReport(
                    view.name(),
                    state,
                    heldBy.stream().map(ViewReport.Hold::new).toList(),
                    view.options().storedIn(view.table()),
                    view.adopted() != null,
                    view.version(),
                    view.configured(),
                    schedule.paused(),
                    view.revision().inputs().stream()
                            .map(input -> input.table().toString())
                            .toList(),
                    refreshedAt,
                    Optional.ofNullable(baseline.costs().buildMillis())
                            .map(Math::round)
                            .orElse(null),
                    refreshedAt == null
                            ? null
                            : behind || !heldBy.isEmpty()
                                    ? Duration.between(refreshedAt, clock.instant())
                                            .toMillis()
                                    : Long.valueOf(0),
                    asOf,
                    asOf == null
                            ? null
                            : Long.valueOf(Math.max(
                                    0, Duration.between(asOf, clock.instant()).toMillis())),
                    changes,
                    (changes > 0 || !raised.isEmpty()) && !backlog.triggering(),
                    Optional.ofNullable(openSince.get(view.id()))
                            .map(since ->
                                    Duration.between(since, clock.instant()).toMillis())
                            .orElse(0L),
                    raised.size(),
                    baseline.partitions().partitions().stream()
                            .map(partition -> status(partition, stale, raised))
                            .toList(),
                    stale,
                    kept.stream()
                            .flatMap(RetainedRanges.Range::partitions)
                            .map(PartitionReport::of)
                            .toList(),
                    time == null ? null : time.instant(),
                    time == null ? null : time.dueAt(),
                    topic.map(own -> own.lag(clock.instant()).toMillis()).orElse(null),
                    topic.map(ViewTopics.Standing::error).orElse(null),
                    warnings(view, baseline, stale, doubted, upstream),
                    Stream.concat(
                                    doubted.stream()
                                            .filter(doubt -> doubt.code().effect() == DoubtCode.Effect.CAVEAT)
                                            .map(TableDoubt::message),
                                    upstream.stream().flatMap(other -> other.caveats().stream()))
                            .distinct()
                            .toList(),
                    failed ? requireNonNull(lastTask).error() : null,
                    schedule.nextRefresh(),
                    schedule.retryAt(),
                    lastTask,
                    lastAudits.get(view.id()));
        }

        private @Nullable Instant asOf(View view, Baseline baseline, boolean settled, List<ViewReport> upstream) {
            Instant inputs = inputTimes.get(view.id());
            if (!baseline.isBuiltFor(view.revision()) || upstream.stream().anyMatch(other -> other.asOf() == null)) {
                return null;
            }
            if (settled && inputs != null) {
                return lastWhole.merge(view.id(), inputs, BinaryOperator.maxBy(Comparator.naturalOrder()));
            }

            Instant own = baseline.asOf();
            return own == null ? null : Collections.max(List.of(own, lastWhole.getOrDefault(view.id(), own)));
        }

        private boolean isLeftToGrowOld(View view, Baseline baseline) {
            boolean paced = view.options().trigger() == ViewOptions.Trigger.ON_COMMIT
                    && !requireNonNull(scheduled.get(view.id())).paused()
                    && baseline.clock() != null
                    && baseline.clock().dueAt() != null;
            return baseline.readsClock() && !paced && !isScheduled(view);
        }

        /** Whether a schedule refreshes it: its own, or that of a view whose tasks take it along. */
        private boolean isScheduled(View view) {
            return !requireNonNull(scheduled.get(view.id())).paused()
                    && (view.options().schedule() != null
                            || byName.values().stream()
                                    .filter(reader ->
                                            reader.revision().upstream().contains(view.name())
                                                    && !reader.options()
                                                            .excludedTables()
                                                            .contains(
                                                                    view.table().toString()))
                                    .anyMatch(this::isScheduled));
        }

        private List<String> warnings(
                View view, Baseline baseline, List<String> stale, List<TableDoubt> doubted, List<ViewReport> upstream) {
            Set<String> warnings = new LinkedHashSet<>();
            if (isLeftToGrowOld(view, baseline)) {
                warnings.add(
                        "The view " + view.name()
                                + " reads the clock or calls a function that depends on more than its arguments, so its rows grow old while no table changes. It needs a schedule or the trigger ON_COMMIT, and no pause.");
            }
            if (baseline.partitions().ignored() != null) {
                warnings.add("The view %s leaves out what is within its retained ranges, where %s."
                        .formatted(view.name(), baseline.partitions().ignored()));
            }

            if (!stale.isEmpty()) {
                warnings.add("The view %s has stale partitions: %s.".formatted(view.name(), String.join(", ", stale)));
            }
            view.revision()
                    .inputs()
                    .forEach(input -> warnings.addAll(tableWarnings.getOrDefault(input.table(), List.of())));
            doubted.stream().map(TableDoubt::message).forEach(warnings::add);
            for (ViewReport other : upstream) {
                if (other.paused()) {
                    warnings.add("The view " + other.name() + ", which it reads, is paused.");
                }
                if (other.state() == ViewReport.State.FAILED) {
                    warnings.add("The view " + other.name() + ", which it reads, has failed: " + other.error());
                }
                warnings.addAll(other.warnings());
            }
            if (view.rejection() != null) {
                warnings.add("The new query of %s failed, so it keeps its old one: %s"
                        .formatted(view.name(), view.rejection()));
            }
            if (waiting.containsKey(view.name())) {
                warnings.add("The configuration's definition of %s is not in force: %s"
                        .formatted(view.name(), waiting.get(view.name()).cause()));
            }
            if (view.configured() && !configured.has(view.name())) {
                warnings.add(
                        "The view " + view.name() + " has left the configuration. It is kept until it is dropped.");
            }
            return List.copyOf(warnings);
        }

        private static ViewReport.PartitionStatus status(
                Partition partition, List<String> stale, List<BarrierEntry> raised) {
            boolean barrier = raised.stream()
                    .anyMatch(entry -> entry.partition()
                            .map(named -> named.name().equals(partition.name()))
                            .orElse(true));
            return new ViewReport.PartitionStatus(
                    PartitionReport.of(partition), stale.contains(partition.name()), barrier);
        }
    }
}
