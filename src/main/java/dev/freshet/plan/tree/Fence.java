package dev.freshet.plan.tree;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The input's rows, with no condition from above evaluated below: OFFSET 0, or a MATERIALIZED common table. */
public final class Fence extends OneInput {
    public Fence(Operator input) {
        super(input);
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new Fence(children.apply(input));
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT * FROM (%s) t OFFSET 0".formatted(inputs.apply(input));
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
        return visitor.fence(this);
    }
}
