package dev.freshet.plan.tree;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lombok.Getter;

/** The input's rows, with the results of window functions that share one PARTITION BY. */
public final class Window extends OneInput {
    @Getter
    private final List<Column> keys;

    private final Map<Column, Expression> calls;

    public Window(Operator input, List<Column> keys, Map<Column, Expression> calls) {
        super(input);
        this.keys = List.copyOf(keys);
        this.calls = new LinkedHashMap<>(calls);
    }

    @Override
    public List<Column> columns() {
        return both(input.columns(), calls.keySet());
    }

    @Override
    public List<Expression> expressions() {
        return List.copyOf(calls.values());
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT *, %s FROM (%s) t".formatted(assignments(calls, inputs), inputs.apply(input));
    }

    public Map<Column, Expression> calls() {
        return Collections.unmodifiableMap(calls);
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new Window(children.apply(input), keys, map(calls, children));
    }

    @Override
    public List<Column> keyColumns() {
        return keys;
    }

    @Override
    public boolean keepsApart(Column column) {
        return keys.contains(column);
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.window(this);
    }
}
