package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Gives a column to each expression by which an input is matched with other rows, so that an index can serve it.
 *
 * <pre>
 * a JOIN b ON lower(a.x) = b.y    becomes    (SELECT *, lower(x) AS k FROM a) JOIN b ON k = b.y
 * </pre>
 */
public record ComputeKeys(Operator input, List<Expression> conditions) {
    public static ComputeKeys of(
            Operator input, List<Expression> conditions, Predicate<Expression> indexable, Column.Allocator columns) {
        Map<Column, Expression> computed = new LinkedHashMap<>();
        List<Expression> rewritten = new ArrayList<>();
        for (Expression condition : conditions) {
            Optional<Expression.Equality> match = Expression.equalities(List.of(condition))
                    .filter(equality -> equality.left().isOver(input.columns())
                            && !indexable.test(equality.left())
                            && !equality.right().columns().isEmpty()
                            && Collections.disjoint(equality.right().columns(), input.columns()))
                    .findFirst();
            if (match.isPresent()) {
                Column key = columns.next();
                computed.put(key, match.get().left());
                rewritten.add(
                        Expression.of("%s = %s", key.expression(), match.get().right()));
            } else {
                rewritten.add(condition);
            }
        }
        return new ComputeKeys(Project.adding(input, computed), rewritten);
    }
}
