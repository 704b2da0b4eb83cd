package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.UnionAll;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;

/** Δ(A ∪ B) = ΔA ∪ ΔB. */
@RequiredArgsConstructor
public final class Union extends Node {
    private final UnionAll union;
    private final List<Node> inputs;

    @Override
    public List<Column> columns() {
        return union.columns();
    }

    @Override
    public List<Node> inputs() {
        return inputs;
    }

    @Override
    public String rows(Evaluation evaluation) {
        return union.sql(input -> inputs.get(union.inputs().indexOf(input)).rows(evaluation));
    }

    /** A branch with no changes stays in, empty, because every branch has a say in the columns' types. */
    @Override
    public Optional<String> changes(Evaluation evaluation) {
        if (inputs.stream().map(evaluation::changes).toList().stream().allMatch(Optional::isEmpty)) {
            return Optional.empty();
        }
        StringJoiner branches = new StringJoiner(" UNION ALL ");
        for (int at = 0; at < inputs.size(); at++) {
            Node input = inputs.get(at);
            String columns = union.selectList(union.branches().get(at));
            branches.add(evaluation
                    .changes(input)
                    .map(changed -> "SELECT %s FROM (%s) t".formatted(list(columns, "w"), changed))
                    .orElseGet(() -> "SELECT %s FROM (%s) t WHERE false"
                            .formatted(list(columns, "0 AS w"), input.rows(evaluation))));
        }
        return Optional.of(branches.toString());
    }

    @Override
    public Volume volume(Function<Node, Volume> ofInputs) {
        return inputs.stream().map(ofInputs).reduce(Volume::plus).orElseThrow();
    }

    @Override
    public Explanation explain() {
        return new Explanation("Union all", Explanation.Strategy.LINEAR);
    }
}
