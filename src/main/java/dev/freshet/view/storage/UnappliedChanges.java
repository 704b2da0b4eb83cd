package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.capture.Capture;
import dev.freshet.capture.CaptureChecks;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.LogReaders;
import dev.freshet.log.Seen;
import dev.freshet.plan.delta.rule.Volume;
import dev.freshet.plan.delta.rule.Workspace;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.InputState;
import dev.freshet.view.inspect.PlannedView;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/** What a view has not yet seen of its inputs, in the task's snapshot; and the statements of its delta. */
public final class UnappliedChanges implements Workspace {
    /** The delta of up to so many changes keeps its results in settings. */
    private static final int FEW = 5_000;

    private final Database database;
    private final PlannedView planned;
    private final Map<TableName, InputState> inputs;
    private final Map<ChangeLog, LogReaders.Position> positions;
    private final Map<TableName, CaptureChecks.Unseen> inPlace;
    private final Runnable checkpoint;
    private final Intermediates intermediates;
    private final Instant now;
    private final Instant then;
    private final Map<TableName, List<TableName>> otherLogs;

    /** The checkpoint runs before each statement, and throws if the task is to stop. {@code large} says that an earlier try has met an {@link Intermediates.Overflow}. {@code inPlace} has what was counted in the log of each table in place. */
    public UnappliedChanges(
            Database database,
            PlannedView planned,
            Map<TableName, InputState> inputs,
            Map<ChangeLog, LogReaders.Position> positions,
            Map<TableName, CaptureChecks.Unseen> inPlace,
            Instant then,
            Instant now,
            Runnable checkpoint,
            boolean large) {
        this.then = then;
        this.now = now;
        this.database = database;
        this.planned = planned;
        this.inputs = inputs;
        this.positions = positions;
        this.inPlace = inPlace;
        this.checkpoint = checkpoint;
        this.otherLogs = Map.of();
        this.intermediates = new Intermediates(database, !large && count() <= FEW);
    }

    private UnappliedChanges(UnappliedChanges all, Map<TableName, List<TableName>> otherLogs) {
        this.then = all.then;
        this.now = all.now;
        this.database = all.database;
        this.planned = all.planned;
        this.inputs = all.inputs;
        this.positions = all.positions;
        this.inPlace = all.inPlace;
        this.checkpoint = all.checkpoint;
        this.intermediates = all.intermediates;
        this.otherLogs = otherLogs;
    }

    public Instant instant() {
        return now;
    }

    @Override
    public String now() {
        return ClockReads.literal(now);
    }

    @Override
    public String then() {
        return ClockReads.literal(then);
    }

    public Collection<InputState> inputs() {
        return inputs.values();
    }

    public long count() {
        return inputs.values().stream().mapToLong(this::count).sum();
    }

    /**
     * The label tells the sizes of the tables and logs to a power of two, and the functions, which PostgreSQL may have run
     * while it planned. A kept statement also has the oid for each enum label in its text, and keeps it after the label
     * has been renamed. The view is rebuilt then, so the label has {@code build}, which tells one build from the next.
     */
    long withKeptPlans(String build, LongSupplier delta) {
        return !keepsPlans()
                ? delta.getAsLong()
                : intermediates.withKeptPlans(
                        Sql.list(
                                        inputs.values(),
                                        input -> Database.magnitude(rows(input)) + " "
                                                + Database.magnitude(logBytes(input) >> 16))
                                + " " + planned.functions() + " " + build,
                        delta);
    }

    /** The instant stands in the text of a statement that reads the clock. */
    private boolean keepsPlans() {
        return count() <= Intermediates.MOST_WITH_KEPT_PLANS && !planned.readsClock();
    }

    private long logBytes(InputState input) {
        CaptureChecks.Unseen unseen = inPlace.get(input.name());
        return unseen != null ? unseen.logBytes() : input.logBytes();
    }

    public long count(InputState input) {
        CaptureChecks.Unseen unseen = inPlace.get(input.name());
        return unseen != null ? unseen.count() : input.head() - applied(input).orElse(input.head());
    }

    /** About how many rows an input has. */
    public long rows(InputState input) {
        CaptureChecks.Unseen unseen = inPlace.get(input.name());
        return unseen != null ? unseen.tableRows() : input.rows();
    }

    private Optional<Long> applied(InputState input) {
        return Optional.ofNullable(positions.get(input.log())).map(LogReaders.Position::applied);
    }

    public Volume volume(TableName table) {
        InputState input = requireNonNull(inputs.get(table));
        return Volume.of(rows(input), count(input));
    }

    public List<TableName> changed() {
        return inputs.values().stream()
                .filter(input -> count(input) > 0)
                .map(InputState::name)
                .toList();
    }

    /** An input whose log no longer holds all that the view has not seen. */
    public Optional<TableName> cutOff() {
        return inputs.values().stream()
                .filter(input -> applied(input).orElse(-1L) < input.trimmed())
                .map(InputState::name)
                .findFirst();
    }

    /** The heads of the logs in which the view's position moves. For a table in place it always does, since that is the task's snapshot. */
    public Map<ChangeLog, Long> heads() {
        return inputs.values().stream()
                .filter(input -> count(input) > 0 || input.capture() != null)
                .collect(Collectors.toMap(InputState::log, InputState::head));
    }

    @Override
    public Optional<String> unapplied(TableName table, String weight, String columns) {
        InputState input = requireNonNull(inputs.get(table));
        Capture capture = input.capture();
        if (capture != null && otherLogs.containsKey(table)) {
            return Optional.of(unseen(capture, otherLogs.get(table), weight, columns));
        } else if (count(input) == 0) {
            return Optional.empty();
        }
        return Optional.of(
                capture == null
                        ? input.log()
                                .after(
                                        intermediates.keepsPlans()
                                                ? "("
                                                        + LogReaders.applied(
                                                                planned.view().id(), input.log()) + ")"
                                                : String.valueOf(input.head() - count(input)),
                                        weight,
                                        columns)
                        : unseen(capture, List.of(capture.log().table()), weight, columns));
    }

    /** Like {@link #unapplied}, for a table in place, from these tables of its log's rows. */
    public String unseen(Capture capture, List<TableName> logs, String weight, String columns) {
        ChangeLog own = capture.log().log();
        String condition = intermediates.keepsPlans()
                ? Seen.unseenBy(LogReaders.seen(planned.view().id(), own))
                : requireNonNull(positions.get(own)).seen().unseen();
        String rows = logs.stream()
                .map(log -> "SELECT weight, cells FROM " + log.sql() + " WHERE " + condition)
                .collect(joining(" UNION ALL "));
        return "SELECT %s::int AS %s%s FROM (%s) log"
                .formatted(ChangeLog.WEIGHT, weight, columns.isEmpty() ? "" : ", " + columns, capture.typed(rows));
    }

    /** The same changes, but that those of a table in place come from these tables of its log's rows. */
    public Workspace with(Capture capture, List<TableName> logs) {
        return new UnappliedChanges(this, Map.of(capture.name(), logs));
    }

    @Override
    public Optional<String> materialize(String writes, String select, List<TypedColumn> columns) {
        checkpoint.run();
        return intermediates.keep(writes, select, columns);
    }

    @Override
    public String searchable(String kept, List<TypedColumn> key) {
        checkpoint.run();
        return intermediates.searchable(kept, key);
    }

    @Override
    public boolean exists(String select) {
        checkpoint.run();
        return intermediates.number("SELECT EXISTS (" + select + ")::int") == 1;
    }

    @Override
    public long execute(String statements) {
        checkpoint.run();
        return intermediates.execute(statements);
    }

    @Override
    public long number(String select) {
        checkpoint.run();
        return intermediates.number(select);
    }
}
