package dev.freshet.plan.delta.rule;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.DistinctOn;
import dev.freshet.plan.tree.Limit;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Window;
import dev.freshet.plan.tree.WindowCall;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The last resort: an aggregate, a window or DISTINCT ON is computed anew from all the rows of each touched key; and LIMIT, which has no keys, from its first rows. */
public final class WholeGroups extends TouchedKeys {
    private static final Pattern PLAIN_LIMIT = Pattern.compile(
            "(?:OFFSET (?<offset>\\d{1,9})\\s+)?(?:LIMIT|FETCH FIRST) ?\\(?(?<count>\\d{1,9})\\)?(?<ties> ROWS WITH TIES)?");

    private final Operator operator;
    private final Node input;

    public WholeGroups(Slot slot, Operator operator, Node input, List<Column> keys) {
        super(slot, operator.columns(), List.of(input), keys);
        this.operator = operator;
        this.input = input;
    }

    @Override
    public Optional<Identity> identity() {
        return operator instanceof Aggregate || operator instanceof DistinctOn
                ? Identity.of(keys, true)
                : input.identity().flatMap(below -> below.within(values));
    }

    @Override
    public String over(Function<Node, String> rows) {
        return operator.sql(child -> rows.apply(input));
    }

    /** PostgreSQL finds a LIMIT's rows by itself where one index has them all. */
    @Override
    String within(Node node, String rows, String touched) {
        if (operator instanceof Limit limit && !limit.order().isEmpty()) {
            LongNumbers longNumbers = LongNumbers.in(input, keys, limit.order().subList(0, 1));
            Matcher clause = PLAIN_LIMIT.matcher(limit.expressions().get(0).sql());
            if (longNumbers.arePossible() && clause.matches()) {
                int reached = Integer.parseInt(requireNonNullElse(clause.group("offset"), "0"))
                        + Integer.parseInt(clause.group("count"));
                return new FirstRows.First(limit.order(), reached, clause.group("ties") != null)
                        .among(rows, new GroupSearch(input, keys, limit.order().subList(0, 1), types));
            }
        }
        return super.within(node, rows, touched);
    }

    /** An update of a column that only another kind of call reads leaves this aggregate as it is. */
    @Override
    String relevant(String changes) {
        List<Column> read = union(
                keys,
                operator.expressions().stream()
                        .flatMap(call -> call.columns().stream())
                        .toList());
        return operator instanceof Aggregate ? Netting.net(types.match(read), changes, "") : changes;
    }

    @Override
    public Explanation explain() {
        String name = operator instanceof DistinctOn
                ? "Distinct on"
                : operator.getClass().getSimpleName();
        String cause = operator instanceof Aggregate aggregate
                ? "Counters cannot keep "
                        + functions(aggregate.calls().values().stream().map(Aggregate.Call::name))
                : operator instanceof Window window
                        ? "No index of a few rows serves "
                                + functions(window.expressions().stream()
                                        .map(call -> WindowCall.of(call).function())) + " as it is used here"
                        : "No index can hold the order of DISTINCT ON";
        boolean cheap = operator instanceof Limit || input instanceof Counters;
        return new Explanation(
                name,
                Explanation.Strategy.TOUCHED_KEYS,
                table,
                cheap
                        ? List.of()
                        : List.of(
                                cause
                                        + (!keys.isEmpty()
                                                ? ", so a change reads its whole group."
                                                : operator instanceof Window
                                                        ? ", and it has no PARTITION BY, so any change recomputes all of it."
                                                        : ", and there is no GROUP BY, so any change recomputes it from all its rows.")));
    }

    private static String functions(Stream<String> names) {
        return names.distinct().reduce((first, second) -> first + ", " + second).orElse("these groups");
    }
}
