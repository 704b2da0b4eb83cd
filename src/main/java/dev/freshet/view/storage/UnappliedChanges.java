package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;

import dev.freshet.log.ChangeLog;
import dev.freshet.plan.delta.Workspace;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import dev.freshet.view.InputState;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** What a view has not yet seen of its inputs, in the task's snapshot; and the temporary tables of its delta. */
public final class UnappliedChanges implements Workspace {
    private static final AtomicLong TABLES = new AtomicLong();

    private final Database database;
    private final Map<TableName, InputState> inputs;
    private final Map<ChangeLog, Long> applied;
    private final Runnable checkpoint;

    /** The checkpoint runs before each statement, and throws if the task is to stop. */
    public UnappliedChanges(
            Database database, Map<TableName, InputState> inputs, Map<ChangeLog, Long> applied, Runnable checkpoint) {
        this.database = database;
        this.inputs = inputs;
        this.applied = applied;
        this.checkpoint = checkpoint;
    }

    public Collection<InputState> inputs() {
        return inputs.values();
    }

    public long count(InputState input) {
        return input.head() - applied.getOrDefault(input.log(), input.head());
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

    /** A small sample gives the planner what it needs most, the number of rows. */
    @Override
    public Optional<String> materialize(String statement) {
        String table = "delta_" + TABLES.incrementAndGet();
        if (execute("CREATE TEMP TABLE %s ON COMMIT DROP AS %s".formatted(table, statement)) == 0) {
            return Optional.empty();
        }
        execute("SET LOCAL default_statistics_target = 1; ANALYZE %s; SET LOCAL default_statistics_target = DEFAULT"
                .formatted(table));
        return Optional.of(table);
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
