package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Generate;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.UnionAll;
import dev.freshet.plan.tree.Window;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Leaves out what nothing reads, as PostgreSQL does. It might fail.
 *
 * <pre>
 * SELECT k FROM (SELECT k, sum(100 / x) FROM t GROUP BY k) s    becomes    SELECT k FROM t GROUP BY k
 * </pre>
 *
 * A column has one name in the whole tree, so one set says which are used.
 */
public final class DropUnusedOutputs {
    private final Set<Column> used = new HashSet<>();
    private final Map<Operator, Operator> rewritten = new HashMap<>();

    private final Set<Scan> scans = new HashSet<>();

    static Operator rewrite(Operator root, Collection<Column> outputs) {
        DropUnusedOutputs pass = new DropUnusedOutputs();
        pass.used.addAll(outputs);
        // A shared input may be reached before the last of its readers.
        for (int before = -1; before < pass.used.size(); ) {
            before = pass.used.size();
            pass.mark(root, new HashSet<>());
        }
        return pass.rewrite(root);
    }

    private void mark(Operator operator, Set<Operator> seen) {
        if (!seen.add(operator)) {
            return;
        }
        if (operator instanceof Scan scan) {
            scans.add(scan);
        }
        Operator kept = withoutUnused(operator);
        used.addAll(kept.keyColumns());
        kept.expressions().forEach(expression -> markRead(expression, seen));
        kept.inputs().forEach(input -> mark(input, seen));
    }

    /** What a subquery reads of the rows around it is marked within it, as far as it is used there. */
    private void markRead(Expression expression, Set<Operator> seen) {
        used.addAll(expression.map(subquery -> Generate.oneRow()).columns());
        used.addAll(expression.subqueryResults());
        expression.subqueries().forEach(subquery -> mark(subquery, seen));
    }

    private Operator rewrite(Operator operator) {
        Operator known = rewritten.get(operator);
        if (known == null) {
            known = operator instanceof Scan scan
                    ? narrowed(scan)
                    : withoutUnused(operator).map(this::rewrite);
            rewritten.put(operator, known);
        }
        return known;
    }

    /** Without the columns that only a {@code *} names. All scans of a table keep the same ones, so that they can share its changes. */
    private Scan narrowed(Scan scan) {
        Set<String> names = new HashSet<>(scan.table().key());
        scans.stream()
                .filter(other -> other.table().equals(scan.table()))
                .forEach(other -> usedOf(other.stored()).values().forEach(column -> names.add(column.name())));
        Map<Column, TypedColumn> kept = new LinkedHashMap<>(scan.stored());
        kept.values().removeIf(column -> !names.contains(column.name()));
        return new Scan(scan.table(), kept);
    }

    private Operator withoutUnused(Operator operator) {
        if (operator instanceof Project project && !project.expands()) {
            return new Project(project.input(), usedOf(project.values()), false);
        } else if (operator instanceof Aggregate aggregate) {
            return new Aggregate(aggregate.input(), aggregate.keys(), aggregate.sets(), usedOf(aggregate.calls()));
        } else if (operator instanceof Window window) {
            Map<Column, Expression> calls = usedOf(window.calls());
            return calls.isEmpty() ? withoutUnused(window.input()) : new Window(window.input(), window.keys(), calls);
        } else if (operator instanceof UnionAll union) {
            List<Integer> places = IntStream.range(0, union.columns().size())
                    .filter(at -> used.contains(union.columns().get(at)))
                    .boxed()
                    .toList();
            UnaryOperator<List<Column>> picked =
                    columns -> places.stream().map(columns::get).toList();
            return new UnionAll(
                    picked.apply(union.columns()),
                    union.branches().stream()
                            .map(branch -> new UnionAll.Branch(branch.input(), picked.apply(branch.columns())))
                            .toList());
        }
        return operator;
    }

    private <T> Map<Column, T> usedOf(Map<Column, T> values) {
        Map<Column, T> kept = new LinkedHashMap<>(values);
        kept.keySet().retainAll(used);
        return kept;
    }
}
