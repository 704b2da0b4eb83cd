package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Expressions that get a column of their own below the operator that needs them, each once. */
@RequiredArgsConstructor
final class HoistedExpressions {
    private final Column.Allocator allocator;
    private final Map<List<Term>, Column> byTerms = new HashMap<>();
    private final Map<Column, Expression> values = new LinkedHashMap<>();

    Column column(List<Term> terms, Supplier<Expression> value) {
        Optional<Column> known = find(terms);
        if (known.isPresent()) {
            return known.get();
        }
        Expression bound = value.get();
        Column column = allocator.next();
        byTerms.put(Terms.bare(terms), column);
        values.put(column, bound);
        return column;
    }

    Optional<Column> find(List<Term> terms) {
        return Optional.ofNullable(byTerms.get(Terms.bare(terms)));
    }

    /** For the arguments of aggregates and window functions: only the rule for rows knows subqueries. */
    Expression withoutSubquery(List<Term> terms, Expression bound) {
        return bound.hasSubquery() ? column(terms, () -> bound).expression() : bound;
    }

    /** The parts of a call: its name, the arguments, WITHIN GROUP and FILTER. */
    List<Expression.Part> call(List<Term> terms, int arguments, BindExpression expressions) {
        List<Expression.Part> parts =
                new ArrayList<>(List.of(new Expression.Text(Terms.text(terms.subList(0, arguments)))));
        int filter = Terms.find(terms, "FILTER");
        List<Term> condition =
                filter < 0 ? List.of() : Terms.from(terms.get(filter + 1).inner(), 1);
        // A subquery in an argument must not run, and perhaps fail, for a row that FILTER leaves out.
        BiFunction<List<Term>, Expression, Expression> hoist =
                (operand, bound) -> filter < 0 || !bound.hasSubquery() || operand.equals(condition)
                        ? withoutSubquery(operand, bound)
                        : withoutSubquery(
                                Stream.concat(operand.stream(), condition.stream())
                                        .toList(),
                                Expression.of("CASE WHEN %s THEN %s END", expressions.bind(condition), bound));
        for (Term term : Terms.from(terms, arguments)) {
            parts.add(
                    term instanceof Term.Group
                            ? new Expression.Nested(false, expressions.bind(term.inner(), hoist))
                            : new Expression.Text(Terms.text(List.of(term))));
        }
        return parts;
    }

    Map<Column, Expression> values() {
        return values;
    }
}
