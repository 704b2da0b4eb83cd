package dev.freshet.plan.rewrite;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Expression;
import dev.freshet.postgres.sql.ColumnType;
import java.util.Optional;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/**
 * The aggregate functions that follow from counts and sums, which a change can add to and take from.
 *
 * <pre>
 * bool_or(x)    is    count(x that are true) > 0
 * var_pop(x)    is    (n × sum(x × x) − sum(x) × sum(x)) / (n × n)
 * </pre>
 *
 * Over integers and numeric, each gives PostgreSQL's own digits. Floats are summed exactly, as numeric, and rounded once at the end:
 * in floating point, 1e20 + 1 − 1e20 is 0.
 */
@RequiredArgsConstructor
final class CountedCalls {
    /** Gives the columns in which a group's counters stand. */
    interface Counters {
        /** Of the values that are not NULL. */
        Expression count(Expression value);

        /** Of numbers that are neither NaN nor infinite. Its scale means nothing. */
        Expression finiteSum(Expression value);

        /** As PostgreSQL gives it for values of this type, an integer or a numeric. It is any number where there are none. */
        Expression sum(ColumnType type, Expression value);
    }

    private static final String SPREAD = "var_pop|var_samp|variance|stddev_pop|stddev_samp|stddev";
    private static final String OF_PAIRS =
            "covar_pop|covar_samp|corr|regr_(count|avgx|avgy|sxx|syy|sxy|slope|intercept|r2)";

    private static final String MORE_DIGITS = "1." + "0".repeat(30);

    private final Counters counters;

    /** Whether the first argument's type decides if the function is counted, and how. */
    static boolean needsType(Aggregate.Call call) {
        return call.arguments().size() == 1 && call.name().matches("sum|avg|" + SPREAD);
    }

    static boolean covers(Aggregate.Call call, Optional<ColumnType> type) {
        return needsType(call)
                ? type.filter(known -> known.isInteger()
                                || known.isFloat()
                                || known.base().equals("numeric"))
                        .isPresent()
                : call.name()
                        .matches(
                                call.arguments().size() == 1
                                        ? "count|every|bool_and|bool_or"
                                        : call.arguments().size() == 2 ? OF_PAIRS : "");
    }

    Expression result(Aggregate.Call call, Optional<ColumnType> argument, ColumnType result) {
        if (call.arguments().size() == 2) {
            return ofPairs(call.name(), call.value(0), call.value(1));
        }
        Expression value = call.value(0);
        Expression count = counters.count(value);
        return switch (call.name()) {
            case "count" -> count;
            case "bool_or" -> Expression.of("CASE WHEN %s > 0 THEN %s > 0 END", count, countOf(value));
            case "bool_and", "every" ->
                Expression.of("CASE WHEN %s > 0 THEN %s = %s END", count, countOf(value), count);
            default ->
                argument.orElseThrow().isFloat()
                        ? Expression.of("%s::" + result.name(), ofFloats(call.name(), count, value))
                        : ofExact(call.name(), count, value, argument.orElseThrow(), result);
        };
    }

    private Expression ofExact(String name, Expression count, Expression value, ColumnType type, ColumnType result) {
        Expression sum = counters.sum(type, value);
        if (name.equals("sum")) {
            return Expression.of("CASE WHEN %s > 0 THEN %s::" + result.name() + " END", count, sum);
        } else if (name.equals("avg")) {
            return Expression.of("%s::numeric / nullif(%s, 0)", sum, count);
        }
        Expression variance = variance(
                name,
                count,
                Expression.of("%s::numeric", sum),
                counters.sum(type, Expression.of("%s::numeric * %s", value, value)));
        // PostgreSQL gives the root as many digits as the variance has.
        return name.startsWith("var")
                ? variance
                : Expression.of(
                        "round(sqrt(round(%s, coalesce(scale(%s), 0) + 30)), coalesce(scale(%s), 0))",
                        variance, variance, variance);
    }

    private Expression ofFloats(String name, Expression count, Expression value) {
        Expression sum = floatSum(value);
        return asFloat(
                switch (name) {
                    case "sum" -> Expression.of("CASE WHEN %s > 0 THEN %s END", count, sum);
                    case "avg" -> quotient(sum, count);
                    default -> {
                        Expression variance =
                                quotient(spread(count, sum, sum, products(value, value)), divisor(name, count));
                        yield name.startsWith("var") ? variance : Expression.of("sqrt(%s)", variance);
                    }
                });
    }

    private Expression ofPairs(String name, Expression first, Expression second) {
        Expression y = Expression.of("CASE WHEN %s IS NOT NULL THEN %s END", second, first);
        Expression x = Expression.of("CASE WHEN %s IS NOT NULL THEN %s END", first, second);
        Expression n = counters.count(x);
        Supplier<Expression> xx = () -> spread(n, floatSum(x), floatSum(x), products(x, x));
        Supplier<Expression> yy = () -> spread(n, floatSum(y), floatSum(y), products(y, y));
        Supplier<Expression> xy = () -> spread(n, floatSum(x), floatSum(y), products(x, y));
        return name.equals("regr_count")
                ? n
                : asFloat(
                        switch (name) {
                            case "regr_avgx" -> quotient(floatSum(x), n);
                            case "regr_avgy" -> quotient(floatSum(y), n);
                            case "regr_sxx" -> quotient(xx.get(), n);
                            case "regr_syy" -> quotient(yy.get(), n);
                            case "regr_sxy" -> quotient(xy.get(), n);
                            case "regr_slope" -> quotient(xy.get(), xx.get());
                            case "regr_intercept" ->
                                quotient(
                                        Expression.of(
                                                "%s * %s - %s * %s", floatSum(y), xx.get(), floatSum(x), xy.get()),
                                        Expression.of("%s * %s", n, xx.get()));
                            case "corr" ->
                                Expression.of(
                                        "CASE WHEN %s <> 0 AND %s <> 0 THEN %s END",
                                        xx.get(),
                                        yy.get(),
                                        quotient(
                                                xy.get(),
                                                Expression.of(
                                                        "sqrt(%s * %s * " + MORE_DIGITS + ")", xx.get(), yy.get())));
                            case "regr_r2" ->
                                Expression.of(
                                        "CASE WHEN %s = 0 THEN NULL WHEN %s = 0 THEN 1 ELSE %s END",
                                        xx.get(),
                                        yy.get(),
                                        quotient(
                                                Expression.of("%s * %s", xy.get(), xy.get()),
                                                Expression.of("%s * %s", xx.get(), yy.get())));
                            default -> quotient(xy.get(), divisor(name, n));
                        });
    }

    private static Expression variance(String name, Expression count, Expression sum, Expression squares) {
        Expression spread = Expression.of("%s * %s - %s * %s", count, squares, sum, sum);
        return Expression.of(
                "CASE WHEN %s = 0 THEN NULL WHEN %s <= 0 THEN 0 ELSE %s / %s END",
                divisor(name, count), spread, spread, divisor(name, count));
    }

    private static Expression divisor(String name, Expression count) {
        return Expression.of(name.endsWith("_pop") ? "%s::numeric * %s" : "%s::numeric * (%s - 1)", count, count);
    }

    /** n times the sum of the products of two deviations. It is NaN if either side has an infinity, as 0 times that is. */
    private static Expression spread(Expression count, Expression one, Expression other, Expression products) {
        return Expression.of("%s * %s - %s * %s + 0 * %s + 0 * %s", count, products, one, other, one, other);
    }

    /** NaN counts as an infinity of each sign. */
    private Expression floatSum(Expression value) {
        Expression high = countOf(Expression.of("%s >= 'Infinity'", value));
        Expression low = countOf(Expression.of("%s IN ('-Infinity', 'NaN')", value));
        return Expression.of(
                "CASE WHEN %s > 0 AND %s > 0 THEN 'NaN' WHEN %s > 0 THEN 'Infinity' WHEN %s > 0 THEN '-Infinity' ELSE coalesce(%s, 0) END",
                high, low, high, low, counters.finiteSum(finite(value)));
    }

    private Expression products(Expression one, Expression other) {
        return Expression.of(
                "coalesce(%s, 0)", counters.finiteSum(Expression.of("%s * %s", finite(one), finite(other))));
    }

    /** A direct cast would keep only 15 digits. */
    private static Expression finite(Expression value) {
        return Expression.of("CASE WHEN abs(%s) < 'Infinity' THEN %s::float8::text::numeric END", value, value);
    }

    /** With more digits than a float holds, and NULL for a divisor of 0. */
    private static Expression quotient(Expression dividend, Expression divisor) {
        return Expression.of("%s * " + MORE_DIGITS + " / nullif(%s, 0)", dividend, divisor);
    }

    /** The cast refuses what is too small for a float. */
    private static Expression asFloat(Expression exact) {
        return Expression.of("CASE WHEN abs(%s) < 3e-324 THEN 0 ELSE %s::float8 END", exact, exact);
    }

    private Expression countOf(Expression condition) {
        return counters.count(Expression.of("nullif(%s, false)", condition));
    }
}
