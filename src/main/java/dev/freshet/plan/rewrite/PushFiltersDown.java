package dev.freshet.plan.rewrite;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.UnionAll;
import dev.freshet.plan.tree.Window;
import dev.freshet.postgres.sql.ColumnType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Applies each condition as early as PostgreSQL does, so that no expression meets a row here that it would not meet there.
 *
 * <pre>
 * SELECT * FROM (SELECT kind, sum(val::int) FROM e GROUP BY kind) s WHERE kind = 'n'
 *     becomes    SELECT kind, sum(val::int) FROM e WHERE kind = 'n' GROUP BY kind
 * </pre>
 *
 * A condition stops at an input that has other readers, and one with a subquery or an outer row's column stays where it is.
 */
public final class PushFiltersDown {
    /** Comparisons that are never true for NULL. */
    private static final List<String> STRICT = List.of("=", "<>", "<", "<=", ">", ">=", "~~", "~~*", "~");

    private final ColumnTypes types;
    private final Map<Operator, Integer> readers = new HashMap<>();
    private final Map<Operator, Operator> shared = new HashMap<>();

    private PushFiltersDown(ColumnTypes types) {
        this.types = types;
    }

    static Operator rewrite(Operator root, ColumnTypes types) {
        PushFiltersDown pass = new PushFiltersDown(types);
        pass.count(root);
        return pass.rewrite(root);
    }

    private void count(Operator operator) {
        if (readers.merge(operator, 1, Integer::sum) == 1) {
            Stream.concat(operator.inputs().stream(), operator.subqueries().stream())
                    .forEach(this::count);
        }
    }

    private Operator rewrite(Operator operator) {
        return filtered(operator, List.of());
    }

    /** The operator's rows that meet the conditions, each of which reads only its columns. */
    private Operator filtered(Operator operator, List<Expression> conditions) {
        if (readers.getOrDefault(operator, 1) == 1) {
            return into(operator, conditions);
        }
        if (!shared.containsKey(operator)) {
            shared.put(operator, into(operator, List.of()));
        }
        return Filter.of(requireNonNull(shared.get(operator)), conditions);
    }

    private Operator into(Operator operator, List<Expression> conditions) {
        if (operator instanceof Filter filter) {
            List<Expression> staying = new ArrayList<>(filter.expressions());
            List<Expression> outside = new ArrayList<>();
            List<Expression> moving = take(staying, condition -> condition.isOver(filter.columns()));
            // Below a subquery's test, a condition would meet rows that the test keeps from it, and mostly for no gain.
            (staying.isEmpty() || computes(filter.input()) ? moving : outside).addAll(conditions);
            staying.replaceAll(condition -> condition.map(this::rewrite));
            return Filter.of(Filter.of(filtered(filter.input(), moving), staying), outside);
        }
        List<Expression> above = new ArrayList<>(conditions);
        if (operator instanceof Join join) {
            return Filter.of(intoJoin(join, above), above);
        }
        if (operator instanceof UnionAll union) {
            return Filter.of(intoBranches(union, take(above, condition -> hasSameTypes(union, condition))), above);
        }
        List<Expression> below = take(above, condition -> passes(operator, condition));
        if (operator instanceof Project project) {
            below.replaceAll(condition -> condition.replace(project.values()));
        }
        return Filter.of(
                operator.map(child -> filtered(child, operator.inputs().contains(child) ? below : List.of())), above);
    }

    private static boolean passes(Operator operator, Expression condition) {
        if (operator instanceof Project project) {
            // Of a projection that expands, only a plain column is known to be no set-returning function.
            return condition.replace(project.values()).isOver(project.input().columns())
                    // Written out, a value's COLLATE would come to clash with the condition's own.
                    && (!condition.mentions("COLLATE .*")
                            || project.expressions().stream().noneMatch(value -> value.mentions("COLLATE .*")))
                    && (!project.expands()
                            || condition.columns().stream()
                                    .allMatch(column -> requireNonNull(
                                                    project.values().get(column))
                                            .asColumn()
                                            .isPresent()));
        } else if (operator instanceof Aggregate aggregate) {
            return aggregate.sets().size() == 1 && condition.isOver(aggregate.keys());
        } else if (operator instanceof Window window) {
            return condition.isOver(window.keys())
                    && (!(window.input() instanceof Window) || passes(window.input(), condition));
        }
        return operator instanceof DistinctOn distinct && condition.isOver(distinct.keys());
    }

    /** In a branch where a column has another type, the condition would mean something else. */
    private boolean hasSameTypes(UnionAll union, Expression condition) {
        if (union.isCorrelated()) {
            return false;
        }
        types.learn(union);
        union.inputs().forEach(types::learn);
        return union.branches().stream()
                .allMatch(branch -> condition.columns().stream().allMatch(column -> {
                    ColumnType own =
                            types.of(branch.columns().get(union.columns().indexOf(column)));
                    return own.base().equals(types.of(column).base())
                            && Objects.equals(own.collation(), types.of(column).collation());
                }));
    }

    private Operator intoBranches(UnionAll union, List<Expression> conditions) {
        return new UnionAll(
                union.columns(),
                union.branches().stream()
                        .map(branch -> new UnionAll.Branch(
                                filtered(
                                        branch.input(),
                                        conditions.stream()
                                                .map(condition -> condition.replace(union.valuesIn(branch)))
                                                .toList()),
                                branch.columns()))
                        .toList());
    }

    /** Leaves in {@code above} what must still be checked there. */
    private Operator intoJoin(Join join, List<Expression> above) {
        boolean inner = join.kind() == Join.Kind.INNER;
        List<Expression> left = take(
                above,
                condition -> join.kind() != Join.Kind.FULL
                        && condition.isOver(join.left().columns()));
        List<Expression> right =
                take(above, condition -> inner && condition.isOver(join.right().columns()));
        // A row that this leaves without its match gets NULLs, and then fails the same condition above.
        above.stream().filter(condition -> isStrictIn(join.left(), condition)).forEach(left::add);
        above.stream().filter(condition -> isStrictIn(join.right(), condition)).forEach(right::add);
        if (join.kind() != Join.Kind.FULL && !join.isCorrelated() && !join.isLateral()) {
            List<Expression> fromLeft = implied(join, join.left(), left, join.right());
            left.addAll(inner ? implied(join, join.right(), right, join.left()) : List.of());
            right.addAll(fromLeft);
        }
        return new Join(
                join.kind(),
                filtered(join.left(), left),
                filtered(join.right(), right),
                join.expressions().stream()
                        .map(condition -> condition.map(this::rewrite))
                        .toList());
    }

    /** From {@code a = 'n'} on one side and {@code a = b} in the join, {@code b = 'n'} on the other. A bare table gains nothing by it. */
    private List<Expression> implied(Join join, Operator side, List<Expression> pushed, Operator other) {
        List<Expression.Equality> constants = Expression.equalities(
                        Stream.concat(pushed.stream(), holding(side)).toList())
                .filter(equality -> equality.right().columns().isEmpty()
                        && !equality.right().hasSubquery())
                .toList();
        if (constants.isEmpty() || other instanceof Scan) {
            return List.of();
        }
        join.inputs().forEach(types::learn);
        return Expression.equalities(join.expressions())
                .filter(match ->
                        match.left().isOver(side.columns()) && match.right().isOver(other.columns()))
                .filter(match -> types.compareAlike(match.left(), match.right()))
                .flatMap(match -> constants.stream()
                        .filter(constant ->
                                constant.left().unwrapped().equals(match.left().unwrapped()))
                        .map(constant -> Expression.of("%s = %s", match.right(), constant.right())))
                .toList();
    }

    /** Conditions that all of the operator's rows meet. */
    private static Stream<Expression> holding(Operator operator) {
        if (operator instanceof Filter filter) {
            return Stream.concat(filter.expressions().stream(), holding(filter.input()));
        }
        return operator instanceof Join join && join.kind() != Join.Kind.FULL
                ? Stream.concat(
                        holding(join.left()), join.kind() == Join.Kind.INNER ? holding(join.right()) : Stream.empty())
                : Stream.empty();
    }

    /** Whether it does more than pick rows and columns of a table, so that an early condition can spare it work that might fail. */
    private static boolean computes(Operator operator) {
        boolean picks = operator instanceof Scan
                || operator instanceof Filter
                || operator instanceof Join
                || (operator instanceof Project
                        && operator.expressions().stream()
                                .allMatch(value -> value.asColumn().isPresent()));
        return !picks || operator.inputs().stream().anyMatch(PushFiltersDown::computes);
    }

    /** Whether it reads only this side, and compares one of its columns in a way that NULL fails. */
    private static boolean isStrictIn(Operator side, Expression condition) {
        return computes(side)
                && condition.isOver(side.columns())
                && !condition.mentions("ALL|AND|OR|NOT|IS")
                && STRICT.stream()
                        .map(comparison -> condition.unwrapped().split(comparison))
                        .filter(operands -> operands.size() == 2)
                        .map(operands ->
                                operands.get(0).asCast().map(Map.Entry::getKey).orElse(operands.get(0)))
                        .anyMatch(operand -> operand.asColumn().isPresent());
    }

    private static List<Expression> take(List<Expression> from, Predicate<Expression> test) {
        List<Expression> taken = new ArrayList<>(from.stream().filter(test).toList());
        from.removeIf(taken::contains);
        return taken;
    }
}
