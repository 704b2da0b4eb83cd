package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Unsupported;
import dev.freshet.plan.tree.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The window functions that turn up while a query's select list and ORDER BY are read. */
final class Windows {
    private static final String[] FRAME = {"ROWS", "RANGE", "GROUPS"};

    private final Scope scope;
    private final boolean sortedInput;
    private final Map<String, List<Term>> named = new HashMap<>();
    private final HoistedExpressions inputs;
    private final Map<List<Term>, Column> called = new HashMap<>();
    private final Map<List<Column>, Map<Column, Expression>> callsByKeys = new LinkedHashMap<>();

    Windows(Scope scope, List<Term> clause, boolean sortedInput) {
        this.scope = scope;
        this.sortedInput = sortedInput;
        this.inputs = new HoistedExpressions(scope.columns);
        Terms.items(clause).forEach(window -> named.put(window.get(0).name(), specification(window.get(2))));
    }

    Column call(Operand operand) {
        List<Term> terms = operand.primary();
        Column known = called.get(terms);
        if (known != null) {
            return known;
        }
        BindExpression expressions = new BindExpression(scope);
        List<Term> specification = specification(terms.get(terms.size() - 1));
        int order = Terms.firstOf(specification, "ORDER");
        int rest = Math.min(order, Terms.firstOf(specification, FRAME));
        boolean ignoresOrder =
                Grouping.IGNORES_ORDER.matcher(operand.function()).matches() && Terms.find(specification, "ROWS") < 0;
        if (sortedInput && order == specification.size() && !ignoresOrder) {
            throw new Unsupported("a window that takes its order from a subquery; give it an ORDER BY");
        }
        List<Column> keys = new ArrayList<>();
        for (List<Term> key : Terms.items(Terms.from(specification.subList(0, rest), 2))) {
            Expression bound = expressions.bind(key);
            keys.add(bound.asColumn()
                    .filter(column -> !scope.isParameter(column))
                    .orElseGet(() -> inputs.column(key, () -> bound)));
        }
        List<Expression.Part> over = new ArrayList<>();
        for (Column key : keys) {
            over.addAll(List.of(new Expression.Text(over.isEmpty() ? "PARTITION BY" : ","), key));
        }
        over.addAll(expressions
                .bind(Terms.from(specification, rest), inputs::withoutSubquery)
                .parts());
        List<Expression.Part> parts = inputs.call(terms.subList(0, terms.size() - 1), operand.arguments(), expressions);
        parts.add(new Expression.Nested(false, new Expression(over)));
        Column column = scope.columns.next();
        called.put(terms, column);
        callsByKeys
                .computeIfAbsent(keys.stream().distinct().toList(), same -> new LinkedHashMap<>())
                .put(column, new Expression(parts));
        return column;
    }

    Operator over(Operator input) {
        Operator result = Project.adding(input, inputs.values());
        for (Map.Entry<List<Column>, Map<Column, Expression>> calls : callsByKeys.entrySet()) {
            result = new Window(result, calls.getKey(), calls.getValue());
        }
        return result;
    }

    /** A window's name or its parentheses, with the window that it builds on written out. */
    private List<Term> specification(Term window) {
        List<Term> terms = window.isParentheses() ? window.inner() : List.of(window);
        if (terms.isEmpty() || !terms.get(0).isName()) {
            return terms;
        }
        List<Term> base = named.getOrDefault(terms.get(0).name(), List.of());
        return Stream.concat(base.stream(), terms.stream().skip(1)).toList();
    }
}
