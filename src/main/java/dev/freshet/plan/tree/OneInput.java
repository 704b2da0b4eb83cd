package dev.freshet.plan.tree;

import java.util.List;
import lombok.Getter;
import lombok.RequiredArgsConstructor;

/** An operator that has one input. Unless it says otherwise, it has that input's columns. */
@RequiredArgsConstructor
public abstract sealed class OneInput extends Operator
        permits Filter, Project, Aggregate, Window, DistinctOn, Limit, Fence {
    @Getter
    final Operator input;

    @Override
    public List<Column> columns() {
        return input.columns();
    }

    @Override
    public final List<Operator> inputs() {
        return List.of(input);
    }
}
