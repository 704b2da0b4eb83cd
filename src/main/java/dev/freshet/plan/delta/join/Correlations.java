package dev.freshet.plan.delta.join;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Fence;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.UnionAll;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Finds what a row's subqueries and joined inputs read: the largest parts that are the same for every row, each with the
 * equalities that tie it to the row. Leaving an equality out is always safe; it only touches more rows.
 */
public final class Correlations {
    /** A row of the inner input can matter only to outer rows for which the two are equal. */
    public record Match(Expression inner, Expression outer) {}

    public record Found(Operator operator, List<Match> matches) {}

    private final List<Column> outer;
    private final List<Found> found = new ArrayList<>();

    private Correlations(List<Column> outer) {
        this.outer = outer;
    }

    /** For an operator whose first input gives the rows. */
    public static List<Found> of(Operator operator) {
        Correlations matches = new Correlations(operator.inputs().get(0).columns());
        if (operator instanceof Join join) {
            matches.visit(join.right(), matches.derive(join.expressions(), join.right(), List.of()), List.of());
        }
        operator.subqueries().forEach(subquery -> matches.visit(subquery, List.of(), List.of()));
        return matches.found;
    }

    /**
     * Walks down to the parts that are not correlated.
     *
     * @param matches hold for the operator's rows that matter
     * @param enclosing hold for the columns of the queries between it and the outer row
     */
    private void visit(Operator operator, List<Match> matches, List<Match> enclosing) {
        if (!operator.isCorrelated()) {
            found.add(new Found(operator, matches.stream().distinct().toList()));
            return;
        }
        List<Match> known = new ArrayList<>(enclosing);
        if (operator instanceof Join join) {
            visitJoin(join, matches, enclosing);
        } else if (operator instanceof UnionAll union) {
            union.branches()
                    .forEach(branch ->
                            visit(branch.input(), through(matches, union.valuesIn(branch), branch.input()), enclosing));
        } else if (!operator.inputs().isEmpty()) {
            List<Match> below = below(operator, matches, enclosing);
            visit(operator.inputs().get(0), below, enclosing);
            known.addAll(below);
        }
        operator.subqueries().forEach(subquery -> visit(subquery, List.of(), known));
    }

    private List<Match> below(Operator operator, List<Match> matches, List<Match> enclosing) {
        Operator input = operator.inputs().get(0);
        if (operator instanceof Filter) {
            return both(matches, derive(operator.expressions(), input, both(matches, enclosing)));
        } else if (operator instanceof Fence) {
            return matches;
        } else if (operator instanceof Project project) {
            return project.expands() ? List.of() : through(matches, project.values(), input);
        }
        // Of a group's rows all must pass or none. An expression could tell 1.0 from 1.00; a key's own equality cannot.
        return matches.stream()
                .filter(match ->
                        match.inner().asColumn().filter(operator::keepsApart).isPresent())
                .toList();
    }

    private void visitJoin(Join join, List<Match> matches, List<Match> enclosing) {
        boolean inner = join.kind() == Join.Kind.INNER;
        List<Match> left = join.kind() == Join.Kind.FULL
                ? List.of()
                : over(matches, join.left().columns());
        List<Match> right = inner ? over(matches, join.right().columns()) : List.of();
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
    private List<Match> derive(List<Expression> conditions, Operator input, List<Match> known) {
        List<Match> matches = new ArrayList<>();
        Expression.equalities(conditions)
                .filter(equality -> equality.left().isOver(input.columns()))
                .forEach(equality -> {
                    if (equality.right().isOver(outer)) {
                        matches.add(new Match(equality.left(), equality.right()));
                    }
                    known.stream()
                            .filter(match -> match.inner().asColumn().isPresent()
                                    && match.inner()
                                            .asColumn()
                                            .equals(equality.right().asColumn()))
                            .forEach(match -> matches.add(new Match(equality.left(), match.outer())));
                });
        return matches;
    }

    private static List<Match> through(List<Match> matches, Map<Column, Expression> values, Operator input) {
        return over(
                matches.stream()
                        .map(match -> new Match(match.inner().replace(values), match.outer()))
                        .toList(),
                input.columns());
    }

    private static List<Match> over(List<Match> matches, List<Column> columns) {
        return matches.stream().filter(match -> match.inner().isOver(columns)).toList();
    }

    private static List<Match> both(List<Match> first, List<Match> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
