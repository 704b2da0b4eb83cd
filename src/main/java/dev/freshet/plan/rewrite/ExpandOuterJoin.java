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
 * A LEFT JOIN B ON c    becomes    A JOIN B ON c         UNION ALL    A WHERE NOT EXISTS (B WHERE c), with NULL for B
 * A FULL JOIN B ON c    becomes    A LEFT JOIN B ON c    UNION ALL    B WHERE NOT EXISTS (A WHERE c), with NULL for A
 * </pre>
 */
public final class ExpandOuterJoin {

    public static Operator expand(Join join, ColumnTypes types, Column.Allocator allocator) {
        boolean full = join.kind() == Join.Kind.FULL;
        Operator absent = full ? join.left() : join.right();
        ComputeKeys keyed = ComputeKeys.of(
                absent, join.expressions(), side -> types.indexable(side).isPresent(), allocator);
        Expression matched = Expression.exists(Filter.of(keyed.input(), keyed.conditions()));
        Operator unmatched = Filter.of(full ? join.right() : join.left(), List.of(Expression.of("NOT %s", matched)));
        Map<Column, Expression> nulls = new LinkedHashMap<>();
        absent.columns().forEach(column -> nulls.put(column, types.nullFor(column)));
        Operator rest =
                new Join(full ? Join.Kind.LEFT : Join.Kind.INNER, join.left(), join.right(), join.expressions());
        return new UnionAll(
                join.columns(),
                List.of(
                        new UnionAll.Branch(rest, join.columns()),
                        new UnionAll.Branch(Project.adding(unmatched, nulls), join.columns())));
    }
}
