package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Unsupported;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A query's GROUP BY, and the aggregates that turn up while its select list, HAVING and ORDER BY are read. */
final class Grouping {
    private static final int MAX_SETS = 64;
    static final Pattern IGNORES_ORDER = Pattern.compile(
            "count|sum|avg|min|max|every|bool_.*|bit_.*|stddev.*|var.*|corr|covar_.*|regr_.*|range_.*|GROUPING");

    private final Scope scope;
    private final boolean sortedInput;
    private final HoistedExpressions keys;
    private final HoistedExpressions arguments;
    private final Map<List<Term>, Column> called = new HashMap<>();
    private final Map<Column, Aggregate.Call> calls = new LinkedHashMap<>();
    private final List<Column> dependent = new ArrayList<>();
    private final List<List<Column>> sets;
    private boolean expands;
    /** PostgreSQL prints such a key one way in GROUP BY and another in the select list. */
    private boolean literalKey;

    Grouping(Scope scope, List<Term> clause, boolean sortedInput) {
        this.scope = scope;
        this.sortedInput = sortedInput;
        this.keys = new HoistedExpressions(scope.columns);
        this.arguments = new HoistedExpressions(scope.columns);
        boolean distinct = Terms.standAt(clause, 0, "DISTINCT");
        List<List<Column>> product = List.of(List.of());
        for (List<Term> item : Terms.items(Terms.from(clause, distinct ? 1 : 0))) {
            product = product(product, sets(item));
        }
        Set<Set<Column>> seen = new HashSet<>();
        this.sets = product.stream()
                .filter(set -> seen.add(Set.copyOf(set)) || !distinct)
                .toList();
        if (sets.size() > 1 && literalKey) {
            throw new Unsupported("a constant in a grouping set");
        }
    }

    Optional<Column> key(List<Term> terms) {
        return keys.find(terms);
    }

    /** A column outside an aggregate is a key, or depends on its table's key being one. */
    Expression column(List<Term> reference, Scope.Slot slot) {
        if (key(reference).isEmpty() && slot.type != null && !slot.type.hasEquality()) {
            // It cannot be a key, but its text can.
            Scope.Slot text = new Scope.Slot(slot.name, Expression.of("%s::text", slot.expression()));
            text.key = slot.key;
            List<Term> asText = Stream.concat(reference.stream(), Term.parse("::text").stream())
                    .toList();
            return new Expression(List.of(column(asText, text).asPart(), new Expression.Text("::" + slot.type.name())));
        }
        if (key(reference).isEmpty()) {
            if (slot.key.isEmpty()
                    || !slot.key.stream()
                            .allMatch(part -> keys.values().values().stream()
                                    .anyMatch(key -> key.unwrapped().equals(part.value)))) {
                throw new Unsupported("the ungrouped column " + Terms.text(reference));
            }
            dependent.add(keys.column(reference, slot::expression));
        }
        return key(reference).orElseThrow().expression();
    }

    Column call(Operand operand) {
        Column known = called.get(operand.primary());
        if (known != null) {
            return known;
        }
        Aggregate.Call call =
                operand.function().equals(Aggregate.Call.GROUPING) ? grouping(operand) : aggregate(operand);
        Column column = scope.columns.next();
        called.put(operand.primary(), column);
        calls.put(column, call);
        return column;
    }

    Operator over(Operator input) {
        Set<Column> read = new LinkedHashSet<>();
        calls.values().forEach(call -> read.addAll(call.whole().columns()));
        read.retainAll(input.columns());
        Map<Column, Expression> computed = new LinkedHashMap<>(keys.values());
        computed.putAll(arguments.values());
        List<List<Column>> whole = sets.stream()
                .map(set -> Stream.concat(set.stream(), dependent.stream()).toList())
                .toList();
        return new Aggregate(
                Project.keeping(input, read, computed, expands),
                List.copyOf(keys.values().keySet()),
                whole,
                calls);
    }

    private Aggregate.Call grouping(Operand operand) {
        Expression named =
                new BindExpression(scope).bind(operand.primary().get(1).inner());

        Expression whole =
                new Expression(List.of(new Expression.Text("GROUPING"), new Expression.Nested(false, named)));
        return new Aggregate.Call(Aggregate.Call.GROUPING, whole, named.split(","), false, null);
    }

    private Aggregate.Call aggregate(Operand operand) {
        List<Term> terms = operand.primary();
        List<Term> listed = terms.get(operand.arguments()).inner();
        boolean ordered = Terms.find(listed, "ORDER", "BY") >= 0 || Terms.find(terms, "WITHIN") >= 0;
        if (sortedInput
                && !ordered
                && !IGNORES_ORDER.matcher(operand.function()).matches()) {
            throw new Unsupported(
                    operand.function() + " that takes its order from a subquery; give the call an ORDER BY");
        }
        scope.grouping = null;
        List<Expression.Part> parts = arguments.call(terms, operand.arguments(), new BindExpression(scope));
        scope.grouping = this;
        if (Terms.find(terms, "WITHIN") >= 0) {
            // These arguments are of the group, not of its rows.
            parts.set(1, new Expression.Nested(false, new BindExpression(scope).bind(listed)));
        }
        Expression argument =
                Terms.standAt(listed, 0, "*") ? Expression.of("1") : ((Expression.Nested) parts.get(1)).inner();
        Expression filter = null;
        if (Terms.find(terms, "FILTER") >= 0) {
            List<Expression.Part> where =
                    ((Expression.Nested) parts.get(parts.size() - 1)).inner().parts();
            filter = new Expression(where.subList(1, where.size()));
        }
        boolean distinct = Terms.standAt(listed, 0, "DISTINCT");
        Expression all = new Expression(
                argument.parts().subList(distinct ? 1 : 0, argument.parts().size()));
        return new Aggregate.Call(
                operand.function(), new Expression(parts), ordered ? List.of() : all.split(","), distinct, filter);
    }

    private List<List<Column>> sets(List<Term> item) {
        List<List<Column>> found = new ArrayList<>();
        if (Terms.standAt(item, 0, "GROUPING", "SETS")) {
            Terms.items(item.get(2).inner()).forEach(inner -> found.addAll(sets(inner)));
        } else if (item.get(0).is("ROLLUP")) {
            List<List<Column>> units =
                    Terms.items(item.get(1).inner()).stream().map(this::unit).toList();
            for (int size = units.size(); size >= 0; size--) {
                found.add(units.subList(0, size).stream().flatMap(List::stream).toList());
            }
        } else if (item.get(0).is("CUBE")) {
            List<List<Column>> product = List.of(List.of());
            for (List<Term> unit : Terms.items(item.get(1).inner())) {
                product = product(product, List.of(unit(unit), List.of()));
            }
            found.addAll(product);
        } else {
            found.add(unit(item));
        }
        return found;
    }

    /** One expression, or several in parentheses. */
    private List<Column> unit(List<Term> terms) {
        expands |= scope.catalog.returnsSet(terms);
        literalKey |= Terms.items(Terms.bare(terms)).stream()
                .anyMatch(key -> !(key.get(0) instanceof Term.Group)
                        && Terms.text(Terms.bare(key)).matches("(?s)(\\d|'|NULL::|true::|false::).*"));
        return Terms.items(Terms.bare(terms)).stream()
                .map(key -> keys.column(
                        key, () -> new BindExpression(scope).bind(List.of(new Term.Group(false, false, key)))))
                .toList();
    }

    private static List<List<Column>> product(List<List<Column>> left, List<List<Column>> right) {
        if ((long) left.size() * right.size() > MAX_SETS) {
            throw new Unsupported("more than " + MAX_SETS + " grouping sets");
        }
        return left.stream()
                .flatMap(first -> right.stream()
                        .map(second -> Stream.concat(first.stream(), second.stream())
                                .distinct()
                                .toList()))
                .toList();
    }
}
