package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.Window;
import dev.freshet.postgres.sql.ColumnType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Gives each comparison with the clock a projection of its own, below the operator that has it. No other operator then reads the clock.
 *
 * <pre>
 * SELECT count(*) FILTER (WHERE ts + grace > now()) FROM t
 *     becomes    SELECT count(*) FILTER (WHERE b) FROM (SELECT *, v > now() AS b FROM (SELECT *, ts + grace AS v FROM t))
 * </pre>
 */
public final class ExtractClockComparisons {
    /** The clock is read in some other way, by the expression that is its message. */
    public static final class OtherRead extends RuntimeException {

        OtherRead(String expression) {
            super(expression, null, false, false);
        }
    }

    private final ColumnTypes types;
    private final Column.Allocator allocator;
    private final boolean utc;
    private final Map<Operator, Operator> rewritten = new HashMap<>();

    /** The columns of tables by their names, for a message. */
    private final Map<Column, Expression> names = new HashMap<>();

    private ExtractClockComparisons(ColumnTypes types, Column.Allocator allocator, boolean utc) {
        this.utc = utc;
        this.types = types;
        this.allocator = allocator;
    }

    /** It comes after conditions have moved down, since none moves past such a projection. */
    public static Operator rewrite(Operator root, ColumnTypes types, Column.Allocator allocator, boolean utc) {
        return new ExtractClockComparisons(types, allocator, utc).rewrite(root);
    }

    private Operator rewrite(Operator operator) {
        Operator known = rewritten.get(operator);
        if (known == null) {
            known = operator.map(this::rewrite);
            name(known);
            known = known.expressions().stream().anyMatch(ClockReads::areIn) ? extract(known) : known;
            rewritten.put(operator, known);
        }
        return known;
    }

    private Operator extract(Operator operator) {
        List<Expression> conditions = operator.expressions();
        if (operator instanceof Join join && join.kind() == Join.Kind.INNER) {
            return extract(Filter.of(
                    new Join(
                            join.kind(), join.left(), join.right(), those(conditions, each -> !ClockReads.areIn(each))),
                    those(conditions, ClockReads::areIn)));
        } else if (operator instanceof Filter filter) {
            // The other conditions go first, since one may keep a row from a value on which it would fail.
            Predicate<Expression> early = each -> !ClockReads.areIn(each) && each.isOver(filter.columns());
            Extracting below = new Extracting(List.of(Filter.of(filter.input(), those(conditions, early))), conditions);
            List<Expression> rest = those(conditions, early.negate()).stream()
                    .map(below::replace)
                    .toList();
            return Filter.of(below.inputs.get(0), rest);
        }
        Extracting below = new Extracting(operator.inputs(), List.of());
        if (operator instanceof Join join) {
            List<Expression> replaced = conditions.stream().map(below::replace).toList();
            return new Join(join.kind(), below.inputs.get(0), below.inputs.get(1), replaced);
        } else if (operator instanceof Project project) {
            Map<Column, Expression> values = replaced(project.values(), below::replace);
            return new Project(below.inputs.get(0), values, project.expands());
        } else if (operator instanceof Window window) {
            Map<Column, Expression> calls = replaced(window.calls(), below::replace);
            return new Window(below.inputs.get(0), window.keys(), calls);
        } else if (operator instanceof Aggregate aggregate) {
            Map<Column, Aggregate.Call> calls = replaced(
                    aggregate.calls(),
                    call -> new Aggregate.Call(
                            call.name(),
                            below.replace(call.whole()),
                            call.arguments().stream().map(below::replace).toList(),
                            call.distinct(),
                            call.filter() == null ? null : below.replace(call.filter())));
            return new Aggregate(below.inputs.get(0), aggregate.keys(), aggregate.sets(), calls);
        }
        throw otherRead(those(conditions, ClockReads::areIn).get(0));
    }

    /** Adds a column for each comparison to the input whose rows it is about. */
    private final class Extracting {
        final List<Operator> inputs;
        private final List<Expression> unguarded;
        private final Map<ClockComparison, Column> extracted = new HashMap<>();

        /** {@code unguarded} are conditions that the query itself puts to every row. */
        Extracting(List<Operator> inputs, List<Expression> unguarded) {
            this.inputs = new ArrayList<>(inputs);
            this.unguarded = unguarded;
        }

        Expression replace(Expression whole) {
            Expression replaced = within(whole);
            if (ClockReads.areIn(replaced)) {
                throw otherRead(whole);
            }
            return replaced;
        }

        private Expression within(Expression expression) {
            Optional<ClockComparison> comparison = ClockComparison.of(expression);
            if (comparison.isPresent()) {
                return extracted
                        .computeIfAbsent(comparison.get(), each -> add(each, expression))
                        .expression();
            }
            return new Expression(expression.parts().stream()
                    .map(part -> part instanceof Expression.Nested nested
                            ? new Expression.Nested(nested.square(), within(nested.inner()))
                            : part)
                    .toList());
        }

        private Column add(ClockComparison comparison, Expression written) {
            Expression value = comparison.value();
            Operator input = inputs.stream()
                    .filter(each -> !each.isCorrelated() && value.isOver(each.columns()))
                    .filter(each -> types.of(value, each, allocator).isPresent()
                            && (unguarded.contains(written) || cannotFail(value)))
                    .findFirst()
                    .orElseThrow(() -> otherRead(written));
            Expression ordered = inItsOrder(comparison, input);
            Column column = ordered.asColumn().orElseGet(allocator::next);
            Column answer = allocator.next();
            Operator valued = ordered.asColumn().isPresent() ? input : Project.adding(input, Map.of(column, ordered));
            inputs.set(inputs.indexOf(input), Project.adding(valued, Map.of(answer, comparison.of(column))));
            return answer;
        }

        /** In the hour that summer time skips, 02:10 is the same instant as 03:10. An index on such times is not in the order of instants. */
        private Expression inItsOrder(ClockComparison comparison, Operator input) {
            Function<Expression, String> type = side ->
                    types.of(side, input, allocator).map(ColumnType::base).orElse("");
            return !utc
                            && type.apply(comparison.value()).equals("timestamp without time zone")
                            && type.apply(comparison.bound()).equals("timestamp with time zone")
                    ? Expression.of("%s::timestamp with time zone", comparison.value())
                    : comparison.value();
        }

        /** It comes to be computed for every row. Arithmetic on times fails only far from any real date, where text may not be a time at all. */
        private boolean cannotFail(Expression value) {
            return types.isHarmless(value)
                    || (!value.mentions("[/%]|make_(date|time\\w*)|to_date")
                            && value.columns().stream()
                                    .map(types::of)
                                    .allMatch(type -> type.isShort() && !type.isString()));
        }
    }

    private void name(Operator operator) {
        if (operator instanceof Scan scan) {
            scan.stored()
                    .forEach((column, stored) ->
                            names.put(column, new Expression(List.of(new Expression.Text(stored.name())))));
        } else if (operator instanceof Project project) {
            project.values().forEach((column, value) -> names.putIfAbsent(column, value.replace(names)));
        } else if (operator instanceof Aggregate aggregate) {
            aggregate
                    .calls()
                    .forEach((column, call) -> names.put(column, call.whole().replace(names)));
        }
    }

    private OtherRead otherRead(Expression expression) {
        return new OtherRead(expression
                .replace(names)
                .unwrapped()
                .sql(subquery -> "…")
                .replace("(CURRENT_TIMESTAMP)", "now()")
                .replace("CURRENT_TIMESTAMP", "now()"));
    }

    private static List<Expression> those(List<Expression> conditions, Predicate<Expression> test) {
        return conditions.stream().filter(test).toList();
    }

    private static <T> Map<Column, T> replaced(Map<Column, T> values, UnaryOperator<T> replace) {
        Map<Column, T> replaced = new LinkedHashMap<>(values);
        replaced.replaceAll((column, value) -> replace.apply(value));
        return replaced;
    }
}
