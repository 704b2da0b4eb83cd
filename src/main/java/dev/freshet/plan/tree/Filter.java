package dev.freshet.plan.tree;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The rows that meet every condition. */
public final class Filter extends OneInput {
    private final List<Expression> conditions;

    private Filter(Operator input, List<Expression> conditions) {
        super(input);
        this.conditions = conditions;
    }

    public static Operator of(Operator input, List<Expression> conditions) {
        return conditions.isEmpty() ? input : new Filter(input, List.copyOf(conditions));
    }

    @Override
    public List<Expression> expressions() {
        return conditions;
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT * FROM (%s) t WHERE %s".formatted(inputs.apply(input), conjunction(conditions, inputs));
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new Filter(children.apply(input), map(conditions, children));
    }

    @Override
    public List<Column> keyColumns() {
        return List.of();
    }

    @Override
    public boolean keepsApart(Column column) {
        return true;
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.filter(this);
    }
}
