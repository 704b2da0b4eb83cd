package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Unsupported;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Binds subqueries, and restates EXISTS and IN so that a change reaches only the rows that it can matter to.
 *
 * <pre>
 * x IN (S)    becomes    CASE WHEN EXISTS (S WHERE y = x) THEN true
 *                             WHEN EXISTS (S WHERE y IS NULL) OR (x IS NULL AND EXISTS (S)) THEN NULL ELSE false END
 * EXISTS (S)  becomes    (SELECT count(*) > 0 FROM S), where S is not correlated: it changes only when it flips
 * </pre>
 */
record BindSubquery(BindExpression expressions) {
    Expression.Subquery query(Term parenthesised, boolean ordered) {
        Query query = bind(parenthesised, ordered);
        if (ordered && query.sorted() && query.order().isEmpty()) {
            throw new Unsupported("ARRAY over a subquery that takes its order from another");
        }
        return new Expression.Subquery(query.operator(), query.columns(), query.order());
    }

    /** Restates the terms if they are an EXISTS or an IN. With {@code nullIsFalse}, the two need not be told apart. */
    Optional<Expression> test(List<Term> terms, boolean nullIsFalse) {
        int last = terms.size() - 1;
        if (last < 1 || !terms.get(last).isQuery()) {
            return Optional.empty();
        }
        if (last == 1 && terms.get(0).is("EXISTS")) {
            return Optional.of(exists(BindQuery.bind(terms.get(last).inner(), expressions.scope(), false)
                    .operator()));
        }
        boolean notIn = last > 2 && Terms.standAt(terms, last - 2, "<>", "ALL");
        if (!notIn && !terms.get(last - 1).is("IN")) {
            return Optional.empty();
        }
        List<Term> tested = terms.subList(0, last - (notIn ? 2 : 1));
        List<List<Term>> row = Terms.items(Terms.bare(tested));
        if (row.size() > 1 && (notIn || !nullIsFalse)) {
            return Optional.empty();
        }
        List<Expression> values =
                row.size() > 1 ? row.stream().map(expressions::bind).toList() : List.of(expressions.bind(tested));
        Expression in = in(values, bind(terms.get(last), false), nullIsFalse && !notIn);
        return Optional.of(notIn ? Expression.of("NOT %s", in) : in);
    }

    private Expression in(List<Expression> values, Query query, boolean nullIsFalse) {
        List<Expression> outputs = query.outputs();
        List<Expression> equal = IntStream.range(0, values.size())
                .mapToObj(at -> Expression.of("%s = %s", values.get(at), outputs.get(at)))
                .toList();

        Expression found = exists(Filter.of(query.operator(), equal));
        if (nullIsFalse) {
            return found;
        }
        return Expression.of(
                "CASE WHEN %s THEN true WHEN %s OR (num_nulls(%s) = 1 AND %s) THEN NULL ELSE false END",
                found,
                exists(Filter.of(query.operator(), List.of(Expression.of("num_nulls(%s) = 1", outputs.get(0))))),
                values.get(0),
                exists(query.operator()));
    }

    private Expression exists(Operator query) {
        if (query.isCorrelated()) {
            return Expression.exists(query);
        }
        Column count = expressions.scope().columns.next();
        Column any = expressions.scope().columns.next();
        Operator counted =
                new Aggregate(query, List.of(), Map.of(count, Aggregate.Call.of("count", Expression.of("1"))));
        Operator flag = new Project(counted, Map.of(any, Expression.of("%s > 0", count.expression())), false);
        return new Expression(List.of(new Expression.Subquery(flag, List.of(any), List.of())));
    }

    private Query bind(Term parenthesised, boolean ordered) {
        return BindQuery.bind(parenthesised.inner(), expressions.scope(), ordered)
                .projected(expressions.scope().columns);
    }
}
