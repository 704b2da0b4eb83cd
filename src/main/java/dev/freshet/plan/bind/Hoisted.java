package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Expressions that get a column of their own below the operator that needs them, each once. */
final class Hoisted {
    private final Column.Allocator allocator;
    private final Map<List<Term>, Column> byTerms = new HashMap<>();
    private final Map<Column, Expression> values = new LinkedHashMap<>();

    Hoisted(Column.Allocator allocator) {
        this.allocator = allocator;
    }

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

    /** The parts of a call after its name: the arguments, WITHIN GROUP and FILTER. */
    List<Expression.Part> call(List<Term> terms, int arguments, BindExpression expressions) {
        List<Expression.Part> parts =
                new ArrayList<>(List.of(new Expression.Text(Terms.text(terms.subList(0, arguments)))));
        for (Term term : Terms.from(terms, arguments)) {
            parts.add(
                    term instanceof Term.Group
                            ? new Expression.Nested(false, expressions.bind(term.inner(), this::withoutSubquery))
                            : new Expression.Text(Terms.text(List.of(term))));
        }
        return parts;
    }

    Map<Column, Expression> values() {
        return values;
    }
}
