package dev.freshet.plan.delta;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Fence;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.UnionAll;
import dev.freshet.plan.tree.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds what a row's subqueries and joined inputs read: the largest parts that are the same for every row, each with the
 * equalities that tie it to the row. Leaving an equality out is always safe; it only touches more rows.
 */
final class Correlations {
    /** A row of the inner input can matter only to outer rows for which the two are equal. */
    record Link(Expression inner, Expression outer) {}

    record Found(Operator operator, List<Link> links) {}

    private final List<Column> outer;
    private final List<Found> found = new ArrayList<>();

    private Correlations(List<Column> outer) {
        this.outer = outer;
    }

    /** For an operator whose first input gives the rows. */
    static List<Found> of(Operator operator) {
        Correlations links = new Correlations(operator.inputs().get(0).columns());
        if (operator instanceof Join join) {
            links.visit(join.right(), links.derive(join.expressions(), join.right(), List.of()), List.of());
        }
        operator.subqueries().forEach(subquery -> links.visit(subquery, List.of(), List.of()));
        return links.found;
    }

    /**
     * Walks down to the parts that are not correlated.
     *
     * @param links hold for the operator's rows that matter
     * @param enclosing hold for the columns of the queries between it and the outer row
     */
    private void visit(Operator operator, List<Link> links, List<Link> enclosing) {
        if (!operator.isCorrelated()) {
            found.add(new Found(operator, links.stream().distinct().toList()));
            return;
        }
        List<Link> known = new ArrayList<>(enclosing);
        if (operator instanceof Join join) {
            visitJoin(join, links, enclosing);
        } else if (operator instanceof UnionAll union) {
            union.branches()
                    .forEach(branch ->
                            visit(branch.input(), through(links, union.valuesIn(branch), branch.input()), enclosing));
        } else if (!operator.inputs().isEmpty()) {
            List<Link> below = below(operator, links, enclosing);
            visit(operator.inputs().get(0), below, enclosing);
            known.addAll(below);
        }
        operator.subqueries().forEach(subquery -> visit(subquery, List.of(), known));
    }

    private List<Link> below(Operator operator, List<Link> links, List<Link> enclosing) {
        Operator input = operator.inputs().get(0);
        if (operator instanceof Filter) {
            return both(links, derive(operator.expressions(), input, both(links, enclosing)));
        } else if (operator instanceof Fence) {
            return links;
        } else if (operator instanceof Project project) {
            return project.expands() ? List.of() : through(links, project.values(), input);
        } else if (operator instanceof Aggregate aggregate) {
            return onKeys(links, aggregate.commonKeys());
        } else if (operator instanceof Window window) {
            return onKeys(links, window.keys());
        }
        return operator instanceof DistinctOn distinct ? onKeys(links, distinct.keys()) : List.of();
    }

    private void visitJoin(Join join, List<Link> links, List<Link> enclosing) {
        boolean inner = join.kind() == Join.Kind.INNER;
        List<Link> left = join.kind() == Join.Kind.FULL
                ? List.of()
                : over(links, join.left().columns());
        List<Link> right = inner ? over(links, join.right().columns()) : List.of();
        if (inner) {
            left = both(left, derive(join.expressions(), join.left(), both(right, enclosing)));
        }
        if (join.kind() != Join.Kind.FULL) {
            right = both(right, derive(join.expressions(), join.right(), both(left, enclosing)));
        }
        visit(join.left(), left, enclosing);
        visit(join.right(), right, both(left, enclosing));
    }

    /** The equalities between the input and the outer row, directly or through a column that is already tied to it. */
    private List<Link> derive(List<Expression> conditions, Operator input, List<Link> known) {
        List<Link> links = new ArrayList<>();
        Expression.equalities(conditions)
                .filter(equality -> equality.left().isOver(input.columns()))
                .forEach(equality -> {
                    if (equality.right().isOver(outer)) {
                        links.add(new Link(equality.left(), equality.right()));
                    }
                    known.stream()
                            .filter(link -> link.inner().asColumn().isPresent()
                                    && link.inner()
                                            .asColumn()
                                            .equals(equality.right().asColumn()))
                            .forEach(link -> links.add(new Link(equality.left(), link.outer())));
                });
        return links;
    }

    private static List<Link> through(List<Link> links, Map<Column, Expression> values, Operator input) {
        return over(
                links.stream()
                        .map(link -> new Link(link.inner().replace(values), link.outer()))
                        .toList(),
                input.columns());
    }

    /** Of a group's rows all must pass or none. An expression could tell 1.0 from 1.00; a key's own equality cannot. */
    private static List<Link> onKeys(List<Link> links, List<Column> keys) {
        return links.stream()
                .filter(link -> link.inner().asColumn().filter(keys::contains).isPresent())
                .toList();
    }

    private static List<Link> over(List<Link> links, List<Column> columns) {
        return links.stream().filter(link -> link.inner().isOver(columns)).toList();
    }

    private static List<Link> both(List<Link> first, List<Link> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
