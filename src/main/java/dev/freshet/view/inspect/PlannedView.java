package dev.freshet.view.inspect;

import dev.freshet.plan.FollowedPartitions;
import dev.freshet.plan.Plan;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.InputState;
import dev.freshet.view.View;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A view with its plan, for its inputs as they were then.
 *
 * @param readsClock whether its rows can change while no input does: by the clock, or by a function that depends on more than its arguments
 * @param makesNull whether its query may give NULL for a column that has none in its table
 * @param structure a digest of the columns of the view and of its hidden tables. They follow the inputs' keys and types, and so
 *     can differ within one layout.
 * @param shapes of the inputs; when one differs, the view must be planned again
 * @param inPlace the inputs that are the application's own tables
 */
public record PlannedView(
        View view,
        List<TypedColumn> columns,
        Plan plan,
        boolean readsClock,
        boolean makesNull,
        ReaderIndexes.Asked readerIndexes,
        String structure,
        Map<TableName, String> shapes,
        Set<TableName> inPlace,
        @Nullable String functions) {
    /** With the digest of the users' functions that were checked for it. */
    PlannedView of(View restated, @Nullable String digest) {
        return new PlannedView(
                restated, columns, plan, readsClock, makesNull, readerIndexes, structure, shapes, inPlace, digest);
    }

    public boolean fits(Map<TableName, InputState> inputs) {
        return shapes.entrySet().stream().allMatch(shape -> {
            InputState input = inputs.get(shape.getKey());
            return input != null
                    && (input.shape().equals(shape.getValue())
                            || input.shapeAndAnalyses().equals(shape.getValue()));
        });
    }

    /** Whether the clock is an input of its delta. */
    public boolean slides() {
        return readsClock && plan.delta() != null;
    }

    public Set<TableName> inputs() {
        return shapes.keySet();
    }

    /** Every index that the plan and the view's readers need. */
    public Set<Index> indexes() {
        Set<Index> indexes = new LinkedHashSet<>();
        if (plan.delta() != null) {
            indexes.addAll(plan.delta().indexes());
            plan.delta().index(view.table(), columns).ifPresent(indexes::add);
        }
        FollowedPartitions following = plan.following();
        if (following != null && following.local()) {
            indexes.addAll(Index.forEquality(
                    view.table(),
                    columns.stream()
                            .filter(column -> column.name().equals(following.output()))
                            .toList()));
        }
        readerIndexes.definitions().forEach(definition -> indexes.add(new Index(view.table(), definition)));
        indexes.remove(new Index(view.table(), "(" + Sql.names(view.options().key()) + ")"));
        return indexes;
    }

    public boolean owns(Index index) {
        return !shapes.containsKey(index.table());
    }
}
