package dev.freshet.plan.delta.join;

import dev.freshet.plan.delta.rule.Evaluation;
import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.plan.delta.rule.Identity;
import dev.freshet.plan.delta.rule.Node;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;

/** A join whose changes {@link JoinTerms} works out. */
@RequiredArgsConstructor
public final class InnerJoin extends Node {
    private final Join join;
    private final Node left;
    private final Node right;
    private final ColumnTypes types;

    @Override
    public List<Column> columns() {
        return union(left.columns(), right.columns());
    }

    @Override
    public List<Node> inputs() {
        return List.of(left, right);
    }

    @Override
    public List<Column> key() {
        return union(left.key(), right.key());
    }

    @Override
    public Optional<Identity> identity() {
        if (hasOneMatchIn(right, left, join, types)) {
            return left.identity();
        }
        return hasOneMatchIn(left, right, join, types)
                ? right.identity()
                : left.identity().flatMap(first -> right.identity().map(first::and));
    }

    @Override
    public Optional<Origin> origin(Column column) {
        return (left.columns().contains(column) ? left : right).origin(column);
    }

    @Override
    public String rows(Evaluation evaluation) {
        return joined(left.rows(evaluation), right.rows(evaluation));
    }

    @Override
    public String unchanged(Evaluation evaluation) {
        return joined(left.unchanged(evaluation), right.unchanged(evaluation));
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        List<Node> sides = new ArrayList<>();
        List<Expression> conditions = new ArrayList<>();
        flatten(sides, conditions);
        return new JoinTerms(evaluation, new JoinGraph(sides, conditions, types)).changes();
    }

    /** The sides and conditions of this join and of those to its left, in the order in which the query joins them. */
    private void flatten(List<Node> sides, List<Expression> conditions) {
        if (left instanceof InnerJoin earlier) {
            earlier.flatten(sides, conditions);
        } else {
            sides.add(left);
        }
        sides.add(right);
        conditions.addAll(join.expressions());
    }

    @Override
    public boolean readsInputs() {
        return true;
    }

    @Override
    public Explanation explain() {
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
    public static boolean hasOneMatchIn(Node side, Node other, Join join, ColumnTypes types) {
        return !new JoinGraph(List.of(side, other), join.expressions(), types)
                .identifying(side, other.columns())
                .isEmpty();
    }

    private String joined(String leftRows, String rightRows) {
        return Sql.of("SELECT ${columns} FROM (${left}) l JOIN (${right}) r ON ${condition}")
                .with("columns", Column.list(columns()))
                .with("left", leftRows)
                .with("right", rightRows)
                .with("condition", join.condition(Operator::sql))
                .text();
    }
}
