package dev.freshet.plan.tree;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lombok.Getter;

/** The first row, in the given order, of each key. */
public final class DistinctOn extends OneInput {
    @Getter
    private final List<Column> keys;

    @Getter
    private final List<SortKey> order;

    public DistinctOn(Operator input, List<Column> keys, List<SortKey> order) {
        super(input);
        this.keys = List.copyOf(keys);
        this.order = List.copyOf(order);
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT DISTINCT ON (%s) * FROM (%s) t%s"
                .formatted(Column.list(keys), inputs.apply(input), SortKey.clause(order));
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new DistinctOn(children.apply(input), keys, order);
    }

    @Override
    public List<Column> keyColumns() {
        return both(keys, order.stream().map(SortKey::column).toList());
    }

    @Override
    public boolean keepsApart(Column column) {
        return keys.contains(column);
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.distinctOn(this);
    }
}
