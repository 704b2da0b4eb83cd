package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Δf(A) = f(ΔA), for an f that looks at one row and at no table: a filter, a projection, or a lateral function.
 */
public final class Linear extends Node {
    private final Operator operator;
    private final Operator source;
    private final Node input;
    private final List<Column> key;

    private Linear(Operator operator, Node input, List<Column> key) {
        this.operator = operator;
        this.source = operator.inputs().get(0);
        this.input = input;
        this.key = key;
    }

    /** A projection carries its input's key along, under new names: the input may be shared. */
    public static Linear of(Operator operator, Node input, ColumnTypes types, Column.Allocator allocator) {
        if (!(operator instanceof Project project) || project.expands()) {
            return new Linear(operator, input, operator instanceof Filter ? input.key() : List.of());
        }
        Map<Column, Expression> carried = new LinkedHashMap<>();
        List<Column> key = new ArrayList<>();
        for (Column part : input.key()) {
            Column column = project.passing(part).orElseGet(allocator::next);
            types.put(column, types.of(part));
            carried.put(column, part.expression());
            key.add(column);
        }
        return new Linear(project.with(carried), input, key);
    }

    @Override
    public List<Column> columns() {
        return operator instanceof Project ? operator.columns() : union(input.columns(), operator.columns());
    }

    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public List<Column> key() {
        return key;
    }

    @Override
    public Optional<Identity> identity() {
        return input.identity()
                .flatMap(below -> operator instanceof Project project
                        ? below.through(project)
                        : Optional.of(below).filter(same -> operator instanceof Filter));
    }

    @Override
    public Optional<Origin> origin(Column column) {
        if (!(operator instanceof Project project)) {
            return input.origin(column);
        }
        // PostgreSQL does not look through a set-returning function for an index.
        return Optional.ofNullable(project.values().get(column))
                .filter(value -> !project.expands())
                .flatMap(Expression::asColumn)
                .flatMap(input::origin);
    }

    @Override
    public String rows(Evaluation evaluation) {
        return over(input.rows(evaluation));
    }

    @Override
    public String unchanged(Evaluation evaluation) {
        return over(input.unchanged(evaluation));
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        return operator instanceof Filter
                        && input instanceof ChangeLogScan scan
                        && scan.meets(operator.expressions(), evaluation)
                ? evaluation.changes(input)
                : evaluation.changes(input).map(this::overChanges);
    }

    @Override
    Optional<String> unnetted(Evaluation evaluation) {
        return input.unnetted(evaluation).map(this::overChanges);
    }

    private String overChanges(String changed) {
        return operator instanceof Project project
                ? "SELECT %s FROM (%s) t".formatted(list(project.selectList(Operator::sql), "w"), changed)
                : over(changed);
    }

    @Override
    public Explanation explain() {
        return new Explanation(
                operator instanceof Join
                        ? "Lateral function"
                        : operator.getClass().getSimpleName(),
                Explanation.Strategy.LINEAR);
    }

    private String over(String select) {
        return operator.sql(child -> child.equals(source) ? select : child.sql());
    }
}
