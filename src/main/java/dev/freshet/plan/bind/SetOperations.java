package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Fence;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.UnionAll;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * States every set operation through UNION ALL.
 *
 * <pre>
 * A UNION B             one row for each group of A UNION ALL B
 * A INTERSECT [ALL] B   with a and b the group's rows from each side: least(a, b) rows, or one if there are any
 * A EXCEPT [ALL] B      a - b rows; or one if b = 0
 * </pre>
 */
record SetOperations(Column.Allocator columns) {
    Query combine(String operator, boolean all, Query left, Query right) {
        boolean union = operator.equals("UNION");
        List<Column> outputs =
                left.outputs().stream().map(output -> columns.next()).toList();
        Operator result;
        if (union) {
            result = new UnionAll(outputs, List.of(branch(left, null), branch(right, null)));
            result = all ? result : new Aggregate(result, outputs, Map.of());
        } else {
            result = counted(operator.equals("INTERSECT"), all, outputs, left, right);
            // PostgreSQL applies a condition only to the rows that EXCEPT leaves.
            result = operator.equals("EXCEPT") ? new Fence(result) : result;
        }
        boolean sorted = union && all && (left.sorted() || right.sorted());
        return new Query(
                result, left.names(), outputs.stream().map(Column::expression).toList(), List.of(), sorted);
    }

    private Operator counted(boolean intersect, boolean all, List<Column> outputs, Query left, Query right) {
        Column fromLeft = columns.next();
        Operator both = new UnionAll(
                Stream.concat(outputs.stream(), Stream.of(fromLeft)).toList(),
                List.of(branch(left, "true"), branch(right, "false")));
        Column inLeft = columns.next();
        Column inRight = columns.next();
        Map<Column, Aggregate.Call> counts = new LinkedHashMap<>();
        counts.put(inLeft, Aggregate.Call.of("count", Expression.of("nullif(%s, false)", fromLeft.expression())));
        counts.put(inRight, Aggregate.Call.of("count", Expression.of("nullif(%s, true)", fromLeft.expression())));
        Operator groups = new Aggregate(both, outputs, counts);
        String copies = intersect ? "least(%s, %s)" : all ? "%s - %s" : "%s * (%s = 0)::int";
        Expression number = Expression.of(copies, inLeft.expression(), inRight.expression());
        return all
                ? Project.keeping(
                        groups, outputs, Map.of(columns.next(), Expression.of("generate_series(1, %s)", number)), true)
                : Filter.of(groups, List.of(Expression.of("%s > 0", number)));
    }

    private UnionAll.Branch branch(Query query, @Nullable String side) {
        List<Expression> outputs = new ArrayList<>(query.outputs());
        if (side != null) {
            outputs.add(Expression.of(side));
        }
        Query projected = new Query(query.operator(), query.names(), outputs, List.of(), false).projected(columns);
        return new UnionAll.Branch(projected.operator(), projected.columns());
    }
}
