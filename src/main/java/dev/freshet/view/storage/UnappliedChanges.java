package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.ChangeLog;
import dev.freshet.plan.delta.Volume;
import dev.freshet.plan.delta.Workspace;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.view.InputState;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What a view has not yet seen of its inputs, in the task's snapshot; and the statements of its delta. */
public final class UnappliedChanges implements Workspace {
    /** The delta of up to so many changes keeps its results in settings. */
    private static final int FEW = 5_000;

    private final Database database;
    private final Map<TableName, InputState> inputs;
    private final Map<ChangeLog, Long> applied;
    private final Runnable checkpoint;
    private final Intermediates intermediates;
    private final Instant now;
    private final Instant then;

    /** The checkpoint runs before each statement, and throws if the task is to stop. {@code large} says that an earlier try has met an {@link Intermediates.Overflow}. */
    public UnappliedChanges(
            Database database,
            Map<TableName, InputState> inputs,
            Map<ChangeLog, Long> applied,
            Instant then,
            Instant now,
            Runnable checkpoint,
            boolean large) {
        this.then = then;
        this.now = now;
        this.database = database;
        this.inputs = inputs;
        this.applied = applied;
        this.checkpoint = checkpoint;
        this.intermediates = new Intermediates(
                database,
                !large && inputs.values().stream().mapToLong(this::count).sum() <= FEW);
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

    public long count(InputState input) {
        return input.head() - applied.getOrDefault(input.log(), input.head());
    }

    public Volume volume(TableName table) {
        InputState input = requireNonNull(inputs.get(table));
        return Volume.of(input.rows(), count(input));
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
                .filter(input -> applied.getOrDefault(input.log(), -1L) < input.trimmed())
                .map(InputState::name)
                .findFirst();
    }

    /** The heads of the logs of which the view has changes to apply. */
    public Map<ChangeLog, Long> heads() {
        return inputs.values().stream()
                .filter(input -> count(input) > 0)
                .collect(Collectors.toMap(InputState::log, InputState::head));
    }

    @Override
    public Optional<String> unapplied(TableName table, String weight, String columns) {
        InputState input = requireNonNull(inputs.get(table));
        return count(input) == 0
                ? Optional.empty()
                : Optional.of(input.log().after(input.head() - count(input), weight, columns));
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
        return database.exists(select);
    }

    @Override
    public long execute(String statements) {
        checkpoint.run();
        return database.execute(statements);
    }

    @Override
    public long number(String select) {
        checkpoint.run();
        return database.number(select);
    }
}
