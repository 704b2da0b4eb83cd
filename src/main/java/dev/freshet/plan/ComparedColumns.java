package dev.freshet.plan;

import dev.freshet.plan.bind.Query;
import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Limit;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Recursion;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.plan.tree.UnionAll;
import dev.freshet.plan.tree.Window;
import dev.freshet.postgres.sql.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which columns of its tables a query compares, groups or sorts, and so needs the source's type or collation for. A comparison that names a
 * collation of its own needs neither.
 */
public final class ComparedColumns {
    private static final String COMPARISON =
            "(?s)[<>=!~*]*[<>=~][<>=!~*]*|(?:[^'\"]*\\s)?(?:CASE|IN|DISTINCT|ORDER|NULLIF|GREATEST|LEAST|min|max|strpos|POSITION|starts_with)(?:\\s.*)?";

    /** The comparisons that tell more than whether two values are equal, and what else follows a collation. */
    private static final String ORDER =
            "(?s)[<>]=?|!?~|!?~~?\\*|(?:[^'\"]*\\s)?(?:ORDER|GREATEST|LEAST|min|max|lower|upper|initcap)(?:\\s.*)?";

    /** A column of a table. */
    public record Stored(TableName table, String column) {}

    private final Map<Column, Set<Stored>> origins = new HashMap<>();
    private final Set<Stored> compared = new HashSet<>();
    private final Set<Stored> sorted = new HashSet<>();
    private final Set<Operator> visited = new HashSet<>();
    private final List<Column> outputs;

    ComparedColumns(Query query) {
        this.outputs = query.columns();
        visit(query.operator());
    }

    public List<String> comparedOf(TableName table) {
        return of(table, compared);
    }

    public List<String> sortedOf(TableName table) {
        return of(table, sorted);
    }

    /** Those whose text an output column shows, which a view on this one may compare. */
    public List<String> shownOf(TableName table, int output) {
        return of(table, origins(List.of(outputs.get(output))));
    }

    private static List<String> of(TableName table, Set<Stored> columns) {
        return columns.stream()
                .filter(stored -> stored.table().equals(table))
                .map(Stored::column)
                .sorted()
                .toList();
    }

    private void visit(Operator operator) {
        if (!visited.add(operator)) {
            return;
        }
        operator.inputs().forEach(this::visit);
        operator.subqueries().forEach(this::visit);
        if (operator instanceof Scan scan) {
            scan.stored()
                    .forEach((column, stored) ->
                            origins.put(column, Set.of(new Stored(scan.table().name(), stored.name()))));
        } else if (operator instanceof Project project) {
            project.values().forEach(this::derive);
        } else if (operator instanceof UnionAll union) {
            union.branches().forEach(branch -> union.valuesIn(branch).forEach(this::derive));
        } else if (operator instanceof Recursion) {
            operator.inputs().forEach(body -> compared.addAll(origins(body.columns())));
            operator.inputs().forEach(body -> sorted.addAll(origins(body.columns())));
        } else {
            compared.addAll(origins(operator.keyColumns()));
            operator.expressions().forEach(this::read);
        }
        if (operator instanceof Window window) {
            window.calls().forEach(this::derive);
        } else if (operator instanceof Aggregate aggregate) {
            aggregate.calls().forEach((column, call) -> derive(column, call.whole()));
        } else if (operator instanceof Limit limit) {
            sort(limit.order(), List.of());
        } else if (operator instanceof DistinctOn first) {
            sort(first.order(), first.keys());
        }
    }

    private void sort(List<SortKey> order, List<Column> onlyGrouped) {
        Set<Stored> keys = origins(order.stream()
                .map(SortKey::column)
                .filter(column -> !onlyGrouped.contains(column))
                .toList());
        compared.addAll(keys);
        sorted.addAll(keys);
    }

    private void derive(Column column, Expression value) {
        Set<Stored> all = new HashSet<>(read(value));
        all.addAll(origins(List.of(column)));
        origins.put(column, all);
    }

    /** Returns the columns whose type and collation its value has. A comparison counts for the operands within its own brackets. */
    private Set<Stored> read(Expression expression) {
        Set<Stored> found = new HashSet<>();
        boolean compares = false;
        boolean sorts = false;
        String before = "";
        for (Expression.Part part : expression.parts()) {
            if (part instanceof Column column) {
                found.addAll(origins(List.of(column)));
            } else if (part instanceof Expression.Subquery subquery) {
                found.addAll(origins(subquery.outputs()));
                sort(subquery.order(), List.of());
            } else if (part instanceof Expression.Nested nested) {
                Set<Stored> inner = read(nested.inner());
                found.addAll(before.matches("length|count") ? Set.of() : inner);
            }
            before = part instanceof Expression.Text text ? text.text() : "";
            compares |= before.matches(COMPARISON);
            sorts |= before.matches(ORDER);
        }
        // COLLATE on one side of an operator decides for both.
        if (namesCollation(expression)
                || (expression.parts().size() == 3
                        && compares
                        && expression.parts().stream()
                                .anyMatch(part ->
                                        part instanceof Expression.Nested side && namesCollation(side.inner())))) {
            return Set.of();
        }
        compared.addAll(compares ? found : Set.of());
        sorted.addAll(sorts ? found : Set.of());
        return found;
    }

    private static boolean namesCollation(Expression expression) {
        List<Expression.Part> parts = expression.parts();
        return parts.size() == 2
                && parts.get(1) instanceof Expression.Text text
                && text.text().startsWith("COLLATE ");
    }

    private Set<Stored> origins(List<Column> columns) {
        return columns.stream()
                .flatMap(column -> origins.getOrDefault(column, Set.of()).stream())
                .collect(Collectors.toSet());
    }
}
