package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.postgres.sql.Index;
import java.util.List;
import java.util.Optional;

/** Keeps its input's rows, for a rule that needs them to have a key or an index that they lack. Δ is its input's. */
final class StoredCopy extends HiddenTable {
    private final Node input;

    StoredCopy(Slot slot, Node input) {
        super(slot, input.columns());
        this.input = input;
    }

    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public Optional<Identity> identity() {
        return input.identity();
    }

    @Override
    public boolean rereads() {
        return false;
    }

    @Override
    public String definition(Evaluation evaluation) {
        return input.rows(evaluation);
    }

    @Override
    public List<Index> indexes() {
        return types.match(values).index(table).stream().toList();
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        List<String> names = columns().stream().map(Column::toString).toList();
        ApplyChanges apply = new ApplyChanges(table, types.match(values), names, names, NEXT_ID);
        return evaluation
                .changes(input)
                .flatMap(changed -> evaluation.written(this, apply.statement(changed), ApplyChanges.applied("*")));
    }

    @Override
    public Explanation explain() {
        return new Explanation("Stored rows", Explanation.Strategy.STORED, table, List.of());
    }
}
