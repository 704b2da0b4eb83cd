package dev.freshet.plan.delta;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Window;
import dev.freshet.postgres.Index;
import java.util.List;
import java.util.Optional;

/**
 * With K the keys of ΔA: Δf(A) = f(A within K) − stored rows within K.
 *
 * <p>It serves any f that works on one key's rows at a time: an aggregate, a window, DISTINCT ON; and with no key, LIMIT.
 */
final class TouchedKeys extends HiddenTable {
    private final Operator operator;
    private final Node input;
    private final List<Column> keys;

    TouchedKeys(Slot slot, Operator operator, Node input, List<Column> keys) {
        super(slot, operator.columns());
        this.operator = operator;
        this.input = input;
        this.keys = keys;
    }

    @Override
    List<Node> inputs() {
        return List.of(input);
    }

    @Override
    Optional<Identity> identity() {
        return operator instanceof Aggregate || operator instanceof DistinctOn
                ? Identity.of(keys, true)
                : input.identity().flatMap(below -> below.within(values));
    }

    @Override
    String definition(Evaluation evaluation) {
        return operator.sql(child -> input.rows(evaluation));
    }

    @Override
    List<Index> indexes() {
        return types.match(keys).index(table).stream().toList();
    }

    @Override
    Optional<String> changes(Evaluation evaluation) {
        Optional<String> changed = evaluation.changes(input);
        if (changed.isEmpty()) {
            return changed;
        }
        if (keys.isEmpty()) {
            return evaluation.workspace.exists(changed.get())
                    ? replace(evaluation, "", definition(evaluation))
                    : Optional.empty();
        }
        return evaluation
                .materialize("SELECT DISTINCT %s FROM (%s) t".formatted(Column.list(keys), changed.get()))
                .flatMap(touched -> {
                    // A join, since PostgreSQL drives EXISTS through an index only if all of its conditions are
                    // equalities.
                    String within = "JOIN (%s) k ON %s"
                            .formatted(touched, types.match(keys).equal("s", "k"));
                    return replace(
                            evaluation,
                            within,
                            operator.sql(
                                    child -> "SELECT s.* FROM (%s) s %s".formatted(input.rows(evaluation), within)));
                });
    }

    @Override
    Explanation explain() {
        String name = operator instanceof DistinctOn
                ? "Distinct on"
                : operator.getClass().getSimpleName();
        List<String> warnings = List.of();
        if (operator instanceof Window && keys.isEmpty()) {
            warnings = List.of("The window has no PARTITION BY, so any change recomputes all of it.");
        } else if (operator instanceof Aggregate && keys.isEmpty() && !(input instanceof Counters)) {
            warnings = List.of(
                    "The aggregate has no GROUP BY and is not additive, so any change recomputes it from all its rows.");
        }
        return new Explanation(name, Explanation.Strategy.TOUCHED_KEYS, table, warnings);
    }
}
