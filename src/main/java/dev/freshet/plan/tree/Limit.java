package dev.freshet.plan.tree;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A stretch of the input's rows, in the given order. */
public final class Limit extends OneInput {
    private final List<SortKey> order;
    private final Expression clause;

    /** The clause is LIMIT, OFFSET and FETCH as the query has them. */
    public Limit(Operator input, List<SortKey> order, Expression clause) {
        super(input);
        this.order = List.copyOf(order);
        this.clause = clause;
    }

    public List<SortKey> order() {
        return order;
    }

    @Override
    public List<Expression> expressions() {
        return List.of(clause);
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT * FROM (%s) t%s %s".formatted(inputs.apply(input), SortKey.clause(order), clause.sql(inputs));
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new Limit(children.apply(input), order, clause);
    }

    @Override
    public List<Column> keyColumns() {
        return order.stream().map(SortKey::column).toList();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.limit(this);
    }
}
