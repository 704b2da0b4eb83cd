package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lombok.Getter;
import org.jspecify.annotations.Nullable;

/** One row a group. The keys are columns of the input and keep their names. With no calls, this is DISTINCT. */
public final class Aggregate extends OneInput {
    /**
     * An aggregate function, or GROUPING.
     * @param arguments 1 for {@code *}; none where the call has an order
     */
    public record Call(
            String name,
            Expression whole,
            List<Expression> arguments,
            boolean distinct,
            @Nullable Expression filter) {
        public static final String GROUPING = "GROUPING";

        /** For a change to the arguments of the group, which only a call with an order has. */
        public Call with(Expression changed) {
            return new Call(name, changed, arguments, distinct, filter);
        }

        /** An argument, which is NULL in the rows that the call leaves out. */
        public Expression value(int place) {
            return filter == null
                    ? arguments.get(place)
                    : Expression.of("CASE WHEN %s THEN %s END", filter, arguments.get(place));
        }

        public boolean isExtreme() {
            return name.matches("min|max") && arguments.size() == 1;
        }

        public static Call of(String name, Expression argument) {
            return new Call(name, Expression.of(name + "(%s)", argument), List.of(argument), false, null);
        }
    }

    @Getter
    private final List<Column> keys;

    /** The grouping sets; a plain GROUP BY has one. */
    @Getter
    private final List<List<Column>> sets;

    private final Map<Column, Call> calls;

    public Aggregate(Operator input, List<Column> keys, Map<Column, Call> calls) {
        this(input, keys, List.of(keys), calls);
    }

    public Aggregate(Operator input, List<Column> keys, List<List<Column>> sets, Map<Column, Call> calls) {
        super(input);
        this.keys = List.copyOf(keys);
        this.sets = List.copyOf(sets);
        this.calls = new LinkedHashMap<>(calls);
    }

    /** The keys that every grouping set has. */
    public List<Column> commonKeys() {
        return keys.stream()
                .filter(key -> sets.stream().allMatch(set -> set.contains(key)))
                .toList();
    }

    public Map<Column, Call> calls() {
        return Collections.unmodifiableMap(calls);
    }

    @Override
    public List<Column> columns() {
        return both(keys, calls.keySet());
    }

    @Override
    public List<Expression> expressions() {
        return calls.values().stream().map(Call::whole).toList();
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        Map<Column, Expression> values = new LinkedHashMap<>();
        keys.forEach(key -> values.put(key, key.expression()));
        calls.forEach((column, call) -> values.put(column, call.whole()));
        String grouping = sets.size() > 1 || keys.isEmpty()
                ? "GROUPING SETS (" + Sql.list(sets, set -> "(" + Column.list(set) + ")") + ")"
                : Column.list(keys);
        // Without GROUP BY, PostgreSQL can answer min and max from an index.
        boolean ungrouped = keys.isEmpty() && sets.size() == 1 && !calls.isEmpty();
        return "SELECT %s FROM (%s) t%s"
                .formatted(assignments(values, inputs), inputs.apply(input), ungrouped ? "" : " GROUP BY " + grouping);
    }

    @Override
    public Aggregate map(UnaryOperator<Operator> children) {
        Map<Column, Call> mapped = new LinkedHashMap<>(calls);
        mapped.replaceAll((column, call) -> call.with(call.whole().map(children)));
        return new Aggregate(children.apply(input), keys, sets, mapped);
    }

    @Override
    public List<Column> keyColumns() {
        return keys;
    }

    @Override
    public boolean keepsApart(Column column) {
        return commonKeys().contains(column);
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.aggregate(this);
    }
}
