package dev.freshet.plan.delta;

import dev.freshet.plan.tree.Column;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One walk over a plan, within some of the view's partitions or all. Each node's changes are worked out once. */
public final class Evaluation {
    final Workspace workspace;

    private final Set<Column> rangeColumns;
    private final @Nullable UnaryOperator<String> region;
    private final Map<Node, Optional<String>> changes;

    Evaluation(Workspace workspace, Set<Column> rangeColumns) {
        this(workspace, rangeColumns, null, Map.of());
    }

    private Evaluation(
            Workspace workspace,
            Set<Column> rangeColumns,
            @Nullable UnaryOperator<String> region,
            Map<Node, Optional<String>> known) {
        this.workspace = workspace;
        this.rangeColumns = rangeColumns;
        this.region = region;
        this.changes = new HashMap<>(known);
    }

    /**
     * An evaluation that sees only the rows whose partition column meets a condition. It knows the changes that this one has
     * worked out; what it works out itself is its own, and can be rolled back.
     */
    public Evaluation within(@Nullable UnaryOperator<String> condition) {
        return new Evaluation(workspace, rangeColumns, condition, changes);
    }

    /** A SELECT of the node's changed rows, with {@code w} as 1 or -1. Asking brings its hidden tables up to date. */
    Optional<String> changes(Node node) {
        Optional<String> known = changes.get(node);
        if (known == null) {
            known = node.changes(this);
            changes.put(node, known);
        }
        return known;
    }

    /** The same, in a table with statistics: for a rule that reads them more than once. */
    Optional<String> materializedChanges(Node node) {
        Optional<String> stored = changes(node)
                .flatMap(select -> select.startsWith("TABLE ") ? Optional.of(select) : materialize(select));
        changes.put(node, stored);
        return stored;
    }

    Optional<String> materialize(String statement) {
        return workspace.materialize(statement).map(table -> "TABLE " + table);
    }

    boolean isRanged(Node node) {
        return !Collections.disjoint(node.columns(), rangeColumns);
    }

    /** The condition on a stored node's rows for this evaluation to see them. */
    String visible(Node node) {
        UnaryOperator<String> condition = region;
        return condition == null
                ? "true"
                : node.columns().stream()
                        .filter(rangeColumns::contains)
                        .findFirst()
                        .map(column -> condition.apply(column.toString()))
                        .orElse("true");
    }

    String restrict(Node node, String select) {
        String condition = visible(node);
        return condition.equals("true") ? select : "SELECT * FROM (%s) t WHERE %s".formatted(select, condition);
    }
}
