package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Generate;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;

/** Rows that come from no table, and so never change. */
@RequiredArgsConstructor
public final class Constant extends Node {
    private final Generate generate;

    @Override
    public List<Column> columns() {
        return generate.columns();
    }

    @Override
    public List<Node> inputs() {
        return List.of();
    }

    @Override
    public String rows(Evaluation evaluation) {
        return generate.sql();
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        return Optional.empty();
    }

    @Override
    public Explanation explain() {
        return new Explanation("Values", Explanation.Strategy.CONSTANT);
    }
}
