package dev.freshet.plan.bind;

import dev.freshet.plan.rewrite.ArrangeJoins;
import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.plan.tree.Unsupported;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Binds one SELECT, clause by clause, in the order in which SQL evaluates them. */
final class BindSelect {
    private final Scope scope;
    private final Map<String, List<Term>> clauses;
    private final List<BindQuery.Sort> order;
    private final boolean distinct;
    private final List<List<Term>> distinctOn;
    private final List<List<Term>> selected = new ArrayList<>();
    private final List<String> names = new ArrayList<>();

    BindSelect(Scope scope, List<Term> terms, List<BindQuery.Sort> order) {
        this.scope = scope;
        this.order = order;
        this.clauses = Terms.clauses(terms, "SELECT", "FROM", "WHERE", "GROUP BY", "HAVING", "WINDOW");
        List<Term> list = clause("SELECT");
        boolean on = Terms.standAt(list, 0, "DISTINCT", "ON");
        this.distinct = !on && Terms.standAt(list, 0, "DISTINCT");
        this.distinctOn = on ? Terms.items(list.get(2).inner()) : List.of();
        for (List<Term> item : Terms.items(Terms.from(list, on ? 3 : distinct ? 1 : 0))) {
            int alias = Terms.firstOf(item, "AS");
            Term last = item.get(item.size() - 1);
            selected.add(item.subList(0, alias));
            names.add(last.isName() ? last.name() : "?column?");
        }
    }

    Query bind(boolean orderWanted) {
        BindFrom.Item from = new BindFrom(scope).bind(clause("FROM"));
        Operator input = new ArrangeJoins(scope.columns)
                .filter(from.operator(), new BindExpression(scope).conditions(clause("WHERE")));
        Grouping grouping = isGrouped() ? new Grouping(scope, clause("GROUP BY"), from.sorted()) : null;
        scope.grouping = grouping;
        List<Expression> having = new BindExpression(scope).conditions(clause("HAVING"));
        boolean sortedInput = from.sorted() && grouping == null;
        Windows windows = new Windows(scope, clause("WINDOW"), sortedInput);
        BindExpression expressions = new BindExpression(scope, windows);

        HoistedExpressions results = new HoistedExpressions(scope.columns);
        Function<List<Term>, Column> result = terms -> results.column(terms, () -> expressions.bind(terms));
        List<Column> outputs = selected.stream().map(result).toList();
        List<Column> keys = distinctOn.stream().map(result).distinct().toList();
        List<SortKey> sortKeys = orderWanted || !keys.isEmpty()
                ? order.stream()
                        .map(sort -> new SortKey(result.apply(sort.key()), sort.direction()))
                        .toList()
                : List.of();
        boolean expands = expands(sortedInput);

        if (grouping != null) {
            input = new ArrangeJoins(scope.columns).filter(grouping.over(input), having);
        }
        input = windows.over(input);
        boolean sorted = !order.isEmpty() || sortedInput;
        if (!distinct && keys.isEmpty() && sortKeys.isEmpty() && !expands) {
            return dissolved(input, outputs, results.values(), sorted);
        }
        input = new Project(input, results.values(), expands);
        if (distinct) {
            input = new Aggregate(input, input.columns(), Map.of());
        } else if (!keys.isEmpty()) {
            input = new DistinctOn(input, keys, sortKeys);
        }
        return new Query(input, names, outputs.stream().map(Column::expression).toList(), sortKeys, sorted);
    }

    /** An output is written out wherever the enclosing query names it, unless it has a subquery or is correlated. */
    private Query dissolved(Operator input, List<Column> outputs, Map<Column, Expression> values, boolean sorted) {
        Map<Column, Expression> computed = new LinkedHashMap<>(values);
        computed.values()
                .removeIf(value -> !value.hasSubquery() && input.columns().containsAll(value.columns()));
        List<Expression> written = outputs.stream()
                .map(output -> computed.containsKey(output) ? output.expression() : values.get(output))
                .toList();
        return new Query(Project.adding(input, computed), names, written, List.of(), sorted);
    }

    private boolean isGrouped() {
        return !clause("GROUP BY").isEmpty()
                || !clause("HAVING").isEmpty()
                || Stream.of(selected, distinctOn, sortTerms(), List.of(clause("WINDOW")))
                        .flatMap(List::stream)
                        .anyMatch(terms -> Operand.anyIn(terms, scope.catalog::isAggregate));
    }

    private boolean expands(boolean sortedInput) {
        boolean expands = selected.stream().anyMatch(scope.catalog::returnsSet);
        Set<List<Term>> outputs = selected.stream().map(Terms::bare).collect(Collectors.toSet());
        if (sortTerms().stream().anyMatch(key -> scope.catalog.returnsSet(key) && !outputs.contains(Terms.bare(key)))) {
            throw new Unsupported("a set-returning function in ORDER BY");
        }
        if (!distinctOn.isEmpty() && (expands || distinctOn.stream().anyMatch(scope.catalog::returnsSet))) {
            throw new Unsupported("DISTINCT ON with a set-returning function");
        }
        if (!distinctOn.isEmpty() && sortedInput && order.isEmpty()) {
            throw new Unsupported("a DISTINCT ON that takes its order from a subquery; give it an ORDER BY");
        }
        return expands;
    }

    private List<List<Term>> sortTerms() {
        return order.stream().map(BindQuery.Sort::key).toList();
    }

    private List<Term> clause(String keyword) {
        return Terms.clause(clauses, keyword);
    }
}
