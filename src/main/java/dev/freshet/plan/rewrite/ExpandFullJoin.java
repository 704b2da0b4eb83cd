package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.UnionAll;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * <pre>
 * A FULL JOIN B ON c    becomes    A LEFT JOIN B ON c  UNION ALL  B WHERE NOT EXISTS (A WHERE c), with NULL for A
 * </pre>
 */
public final class ExpandFullJoin {
    private ExpandFullJoin() {}

    public static Operator expand(Join join, ColumnTypes types, Column.Allocator allocator) {
        ComputeKeys left = ComputeKeys.of(
                join.left(), join.expressions(), side -> types.indexable(side).isPresent(), allocator);
        Expression matched = Expression.exists(Filter.of(left.input(), left.conditions()));
        Operator unmatched = Filter.of(join.right(), List.of(Expression.of("NOT %s", matched)));
        Map<Column, Expression> nulls = new LinkedHashMap<>();
        join.left().columns().forEach(column -> nulls.put(column, types.nullFor(column)));
        Operator preserved = new Join(Join.Kind.LEFT, join.left(), join.right(), join.expressions());
        return new UnionAll(
                join.columns(),
                List.of(
                        new UnionAll.Branch(preserved, join.columns()),
                        new UnionAll.Branch(Project.adding(unmatched, nulls), join.columns())));
    }
}
