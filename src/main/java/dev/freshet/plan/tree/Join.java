package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lombok.Getter;

/** A join. The right side may read the left's columns, and a right join is a left one with its sides swapped. */
public final class Join extends Operator {
    public enum Kind {
        INNER,
        LEFT,
        FULL
    }

    @Getter
    private final Kind kind;

    @Getter
    private final Operator left;

    @Getter
    private final Operator right;

    private final List<Expression> conditions;

    public Join(Kind kind, Operator left, Operator right, List<Expression> conditions) {
        this.kind = kind;
        this.left = left;
        this.right = right;
        this.conditions = List.copyOf(conditions);
    }

    public boolean isLateral() {
        return !Collections.disjoint(right.parameters(), left.columns());
    }

    @Override
    public List<Column> columns() {
        return both(left.columns(), right.columns());
    }

    @Override
    public List<Operator> inputs() {
        return List.of(left, right);
    }

    @Override
    public List<Expression> expressions() {
        return conditions;
    }

    public String condition(Function<Operator, String> inputs) {
        return conjunction(conditions, inputs);
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return Sql.of("SELECT * FROM (${left}) l ${kind} JOIN ${lateral}(${right}) r ON ${condition}")
                .with("left", inputs.apply(left))
                .with("kind", kind)
                .with("lateral", isLateral() ? "LATERAL " : "")
                .with("right", inputs.apply(right))
                .with("condition", condition(inputs))
                .text();
    }

    @Override
    public Join map(UnaryOperator<Operator> children) {
        return new Join(kind, children.apply(left), children.apply(right), map(conditions, children));
    }

    @Override
    public List<Column> keyColumns() {
        return List.of();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.join(this);
    }
}
