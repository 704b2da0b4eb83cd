package dev.freshet.plan.delta;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Generate;
import java.util.List;
import java.util.Optional;

/** Rows that come from no table, and so never change. */
final class Constant extends Node {
    private final Generate generate;

    Constant(Generate generate) {
        this.generate = generate;
    }

    @Override
    List<Column> columns() {
        return generate.columns();
    }

    @Override
    List<Node> inputs() {
        return List.of();
    }

    @Override
    String rows(Evaluation evaluation) {
        return generate.sql();
    }

    @Override
    Optional<String> changes(Evaluation evaluation) {
        return Optional.empty();
    }

    @Override
    Explanation explain() {
        return new Explanation("Values", Explanation.Strategy.CONSTANT);
    }
}
