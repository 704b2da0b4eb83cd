package dev.freshet.plan.tree;

import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A recursive common table. It has no delta and is never printed; the tree knows only which tables it reads. */
public final class Recursion extends Operator {
    public static final String CONSTRUCT = "recursion (WITH RECURSIVE)";

    private final List<Column> columns;
    private final List<Operator> body;

    public Recursion(List<Column> columns, List<Operator> body) {
        this.columns = List.copyOf(columns);
        this.body = List.copyOf(body);
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public List<Operator> inputs() {
        return body;
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        throw new Unsupported(CONSTRUCT);
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        throw new Unsupported(CONSTRUCT);
    }

    @Override
    public List<Column> keyColumns() {
        return List.of();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.recursion(this);
    }
}
