package dev.freshet.plan.tree;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lombok.Getter;

/** New columns from each row. One that is only passed on may keep its name. */
public final class Project extends OneInput {
    private final Map<Column, Expression> values;

    @Getter
    private final boolean expands;

    /** It expands if a set-returning function can make any number of rows from one. */
    public Project(Operator input, Map<Column, Expression> values, boolean expands) {
        super(input);
        this.values = new LinkedHashMap<>(values);
        this.expands = expands;
    }

    /** The given columns of the input, and then new ones. */
    public static Project keeping(
            Operator input, Collection<Column> kept, Map<Column, Expression> added, boolean expands) {
        Map<Column, Expression> values = new LinkedHashMap<>();
        kept.forEach(column -> values.put(column, column.expression()));
        values.putAll(added);
        return new Project(input, values, expands);
    }

    public static Operator adding(Operator input, Map<Column, Expression> added) {
        return added.isEmpty() ? input : keeping(input, input.columns(), added, false);
    }

    public Project with(Map<Column, Expression> added) {
        Map<Column, Expression> all = new LinkedHashMap<>(values);
        all.putAll(added);
        return new Project(input, all, expands);
    }

    public Map<Column, Expression> values() {
        return Collections.unmodifiableMap(values);
    }

    /** The first of its columns that is the input's column, unchanged. */
    public Optional<Column> passing(Column column) {
        return values.entrySet().stream()
                .filter(value -> value.getValue().asColumn().equals(Optional.of(column)))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    @Override
    public List<Column> columns() {
        return List.copyOf(values.keySet());
    }

    @Override
    public List<Expression> expressions() {
        return List.copyOf(values.values());
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT %s FROM (%s) t".formatted(selectList(inputs), inputs.apply(input));
    }

    public String selectList(Function<Operator, String> inputs) {
        return assignments(values, inputs);
    }

    @Override
    public Project map(UnaryOperator<Operator> children) {
        return new Project(children.apply(input), map(values, children), expands);
    }

    @Override
    public List<Column> keyColumns() {
        return List.of();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.project(this);
    }
}
