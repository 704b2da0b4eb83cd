package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Fence;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.SortKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A bound query. Its outputs are still expressions over the operator, so that a plain derived table dissolves into the
 * query that reads it.
 *
 * @param order set only where the caller asked for it
 * @param sorted whether the query has an ORDER BY, on which one that reads it might count
 */
public record Query(
        Operator operator, List<String> names, List<Expression> outputs, List<SortKey> order, boolean sorted) {
    /** The query with a column of its own for each output. */
    public Query projected(Column.Allocator columns) {
        Map<Column, Expression> values = new LinkedHashMap<>();
        outputs.forEach(output -> values.put(columns.next(), output));
        List<Expression> projected =
                values.keySet().stream().map(Column::expression).toList();
        List<SortKey> kept = new ArrayList<>();
        for (SortKey key : order) {
            Column column = columns.next();
            values.put(column, key.column().expression());
            kept.add(new SortKey(column, key.direction()));
        }
        return new Query(new Project(operator, values, false), names, projected, kept, sorted);
    }

    /** As under OFFSET 0: no condition of the query that reads it gets to see a row that this one leaves out. */
    Query fenced(Column.Allocator columns) {
        Query own = projected(columns);
        return new Query(new Fence(own.operator), names, own.outputs, own.order, sorted);
    }

    /** For a query whose outputs are columns. */
    public List<Column> columns() {
        return outputs.stream().map(output -> output.asColumn().orElseThrow()).toList();
    }

    Query withoutOrder() {
        return new Query(operator, names, outputs, List.of(), sorted);
    }
}
