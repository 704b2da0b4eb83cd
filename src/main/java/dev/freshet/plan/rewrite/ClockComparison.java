package dev.freshet.plan.rewrite;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A comparison of a row's value with a bound that depends on the clock alone, as in {@code ts > now() - '1 day'}. The value is on the left. */
public record ClockComparison(Expression value, String operator, Expression bound) {
    private static final Map<String, String> FLIPPED =
            Map.of("<", ">", "<=", ">=", ">", "<", ">=", "<=", "=", "=", "<>", "<>");
    private static final Map<String, String> NEGATED =
            Map.of("<", ">=", "<=", ">", ">", "<=", ">=", "<", "=", "<>", "<>", "=");

    /** If the expression is one, and nothing more. */
    public static Optional<ClockComparison> of(Expression expression) {
        return FLIPPED.keySet().stream()
                .flatMap(operator -> {
                    List<Expression> sides = expression.unwrapped().split(operator);
                    return sides.size() != 2
                            ? Stream.empty()
                            : Stream.of(
                                    new ClockComparison(sides.get(0), operator, sides.get(1)),
                                    new ClockComparison(
                                            sides.get(1), requireNonNull(FLIPPED.get(operator)), sides.get(0)));
                })
                .filter(ClockComparison::isOfARow)
                .findFirst();
    }

    public static String negated(String operator) {
        return requireNonNull(NEGATED.get(operator));
    }

    Expression of(Column column) {
        return Expression.of("%s " + operator + " %s", column.expression(), bound);
    }

    private boolean isOfARow() {
        return ClockReads.areIn(bound)
                && bound.columns().isEmpty()
                && !ClockReads.areIn(value)
                && !value.columns().isEmpty()
                && Stream.of(value, bound).noneMatch(side -> side.hasSubquery() || side.mentions("ANY|ALL|COLLATE .*"));
    }
}
