package dev.freshet.plan.delta;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.postgres.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Δ(A ⋈ B) = ΔA ⋈ unchanged(B) + unchanged(A) ⋈ ΔB + come(A) ⋈ come(B) − gone(A) ⋈ gone(B).
 *
 * <p>The textbook's shorter rule also joins rows that came with rows that went, whose expressions can fail.
 */
final class InnerJoin extends Node {
    private final Join join;
    private final Node left;
    private final Node right;
    private final ColumnTypes types;

    InnerJoin(Join join, Node left, Node right, ColumnTypes types) {
        this.types = types;
        this.join = join;
        this.left = left;
        this.right = right;
    }

    @Override
    List<Column> columns() {
        return union(left.columns(), right.columns());
    }

    @Override
    List<Node> inputs() {
        return List.of(left, right);
    }

    @Override
    List<Column> key() {
        return union(left.key(), right.key());
    }

    @Override
    Optional<Identity> identity() {
        if (hasOneMatchIn(right, left, join, types)) {
            return left.identity();
        }
        return hasOneMatchIn(left, right, join, types)
                ? right.identity()
                : left.identity().flatMap(first -> right.identity().map(first::and));
    }

    @Override
    Optional<Origin> origin(Column column) {
        return (left.columns().contains(column) ? left : right).origin(column);
    }

    @Override
    String rows(Evaluation evaluation) {
        return joined(left.rows(evaluation), right.rows(evaluation), "");
    }

    @Override
    String unchanged(Evaluation evaluation) {
        return joined(left.unchanged(evaluation), right.unchanged(evaluation), "");
    }

    @Override
    Optional<String> changes(Evaluation evaluation) {
        Optional<String> leftChanges = evaluation.materializedChanges(left);
        Optional<String> rightChanges = evaluation.materializedChanges(right);
        List<String> terms = new ArrayList<>();
        leftChanges.ifPresent(changed -> terms.add(joined(changed, right.unchanged(evaluation), "l.w")));
        rightChanges.ifPresent(changed -> terms.add(joined(left.unchanged(evaluation), changed, "r.w")));
        if (leftChanges.isPresent() && rightChanges.isPresent()) {
            for (String sign : List.of("w > 0", "w < 0")) {
                UnaryOperator<String> side = changed -> "SELECT * FROM (%s) d WHERE %s".formatted(changed, sign);
                terms.add(joined(side.apply(leftChanges.get()), side.apply(rightChanges.get()), "l.w"));
            }
        }
        return terms.isEmpty() ? Optional.empty() : Optional.of(String.join("\nUNION ALL ", terms));
    }

    @Override
    boolean readsInputs() {
        return true;
    }

    @Override
    Explanation explain() {
        boolean matched = join.expressions().stream()
                .anyMatch(condition -> condition.asEquality().isPresent());
        return new Explanation(
                "Inner join",
                Explanation.Strategy.BILINEAR,
                null,
                matched
                        ? List.of()
                        : List.of(
                                "The join has no equality, so a changed row is compared with every row of the other side."));
    }

    /** Whether the join is on all of a side's identity, by that type's own equality. */
    static boolean hasOneMatchIn(Node side, Node other, Join join, ColumnTypes types) {
        List<Column> matched = Expression.equalities(join.expressions())
                .filter(equality -> equality.right().isOver(other.columns())
                        && types.compareAlike(equality.left(), equality.right()))
                .flatMap(equality -> types.indexable(equality.left()).stream())
                .toList();
        return side.identity().flatMap(identity -> identity.within(matched)).isPresent();
    }

    private String joined(String leftRows, String rightRows, String weight) {
        return Sql.of("SELECT ${columns} FROM (${left}) l JOIN (${right}) r ON ${condition}")
                .with("columns", list(Column.list(columns()), weight))
                .with("left", leftRows)
                .with("right", rightRows)
                .with("condition", join.condition(Operator::sql))
                .text();
    }
}
