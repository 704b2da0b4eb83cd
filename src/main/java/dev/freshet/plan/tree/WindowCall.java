package dev.freshet.plan.tree;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The parts of one of a {@link Window}'s calls.
 *
 * @param head all that stands before the window's parentheses
 * @param frame as it is printed; nothing where it has none, or the function ignores it
 */
public record WindowCall(
        String function, List<Expression> arguments, Expression head, List<Sorted> order, String frame) {
    public record Sorted(Expression value, String direction) {}

    /** How many rows before and after a row its result depends on. */
    public record Reach(int before, int after) {
        public Reach and(Reach other) {
            return new Reach(Math.max(before, other.before), Math.max(after, other.after));
        }
    }

    private static final String EDGE = "(?:\\d{1,3} (?:PRECEDING|FOLLOWING)|CURRENT ROW)";
    private static final Pattern BOUNDED =
            Pattern.compile("ROWS (?:BETWEEN " + EDGE + " AND )?" + EDGE + "(?: EXCLUDE CURRENT ROW)?");
    private static final Pattern OFFSET = Pattern.compile("(\\d+) (P|F)");

    public static WindowCall of(Expression call) {
        List<Expression.Part> parts = call.parts();
        List<Expression.Part> over =
                ((Expression.Nested) parts.get(parts.size() - 1)).inner().parts();
        int frame = first(over, "ROWS|RANGE|GROUPS");
        List<Expression.Part> sorts = over.subList(Math.min(first(over, "ORDER") + 2, frame), frame);
        List<Sorted> order = new ArrayList<>();
        for (Expression sort : sorts.isEmpty() ? List.<Expression>of() : new Expression(sorts).split(",")) {
            int direction = first(sort.parts(), "DESC|NULLS|USING");
            order.add(new Sorted(new Expression(sort.parts().subList(0, direction)), text(sort.parts(), direction)));
        }
        String function = ((Expression.Text) parts.get(0)).text();
        return new WindowCall(
                function,
                ((Expression.Nested) parts.get(1)).inner().split(","),
                new Expression(parts.subList(0, parts.size() - 1)),
                order,
                function.matches("lag|lead") ? "" : text(over, frame));
    }

    /** Whether a row's result depends on nothing but the rows before it and its peers, and grows along the order. */
    public boolean isRank() {
        return function.matches("row_number|rank|dense_rank");
    }

    /** Empty where it has no limit. */
    public Optional<Reach> reach() {
        if (function.matches("lag|lead")) {
            return Optional.of(arguments.size() < 2 ? "1" : arguments.get(1).sql())
                    .filter(offset -> offset.matches("\\d{1,3}"))
                    .map(Integer::valueOf)
                    .map(offset -> function.equals("lag") ? new Reach(offset, 0) : new Reach(0, offset));
        }
        if (isRank()
                || function.matches("percent_rank|cume_dist|ntile")
                || !BOUNDED.matcher(frame).matches()) {
            return Optional.empty();
        }
        return Optional.of(OFFSET.matcher(frame)
                .results()
                .map(edge -> edge.group(2).equals("P")
                        ? new Reach(Integer.parseInt(edge.group(1)), 0)
                        : new Reach(0, Integer.parseInt(edge.group(1))))
                .reduce(new Reach(0, 0), Reach::and));
    }

    private static int first(List<Expression.Part> parts, String words) {
        return (int) parts.stream()
                .takeWhile(part ->
                        !(part instanceof Expression.Text text && text.text().matches(words)))
                .count();
    }

    private static String text(List<Expression.Part> parts, int from) {
        return new Expression(parts.subList(from, parts.size())).sql();
    }
}
