package dev.freshet.plan.delta.rule;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.tree.Column;
import dev.freshet.postgres.sql.Index;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * With K the keys of the inputs' changes: Δf(A) = f(A within K) − stored rows within K.
 *
 * <p>It serves any f that works on one key's rows at a time. With no keys, any change touches everything.
 */
public abstract class TouchedKeys extends HiddenTable {
    public final List<Column> keys;
    private final List<Node> inputs;

    public TouchedKeys(Slot slot, List<Column> values, List<Node> inputs, List<Column> keys) {
        super(slot, values);
        this.inputs = inputs;
        this.keys = keys;
    }

    /** A SELECT of f, given one of each input's rows. */
    public abstract String over(Function<Node, String> rows);

    /** Those of an input's rows that f needs for the keys of a SELECT. A join, since PostgreSQL drives EXISTS through an index only if all of its conditions are equalities. */
    String within(Node input, String rows, String touched) {
        return keys.isEmpty()
                ? rows
                : new GroupSearch(input, keys, List.of(), types)
                        .conditions("s", "k")
                        .map(same -> "SELECT s.* FROM (%s) s JOIN (%s) k ON %s".formatted(rows, touched, same))
                        .collect(joining(" UNION ALL "));
    }

    /** Those of an input's changes that can matter. */
    String relevant(String changes) {
        return changes;
    }

    @Override
    public final List<Node> inputs() {
        return inputs;
    }

    @Override
    public final String definition(Evaluation evaluation) {
        return over(input -> input.rows(evaluation));
    }

    @Override
    public final List<Index> indexes() {
        return types.match(keys).index(table).stream().toList();
    }

    @Override
    public final Optional<String> changes(Evaluation evaluation) {
        String changed = inputs.stream()
                .flatMap(input -> evaluation.changes(input).stream())
                .map(changes -> "SELECT %s FROM (%s) t".formatted(Column.list(keys), relevant(changes)))
                .collect(joining(" UNION ALL "));
        if (changed.isEmpty()) {
            return Optional.empty();
        }
        Optional<String> found = keys.isEmpty()
                ? Optional.of("SELECT").filter(one -> evaluation.workspace.exists(changed))
                : evaluation.materialize("SELECT DISTINCT * FROM (%s) t".formatted(changed), keys);
        return found.flatMap(touched -> replace(
                evaluation,
                keys.isEmpty()
                        ? ""
                        : "JOIN (%s) k ON %s"
                                .formatted(touched, types.match(keys).equal("s", "k")),
                over(input -> within(input, input.rows(evaluation), touched))));
    }
}
