package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.plan.tree.Window;
import dev.freshet.plan.tree.WindowCall;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * For a window whose calls look a few rows back and ahead. With N the rows that are within that reach of a place where a row came or went:
 * Δf(A) = f(N, among their own neighbours) − the stored rows of N and of the rows that went.
 *
 * <p>The input's key breaks ties, so that a row has the same neighbours in every refresh.
 */
public final class Neighbours extends HiddenTable {
    private final Window window;
    private final Node input;
    private final List<SortKey> order;
    private final WindowCall.Reach reach;

    /** The order is total. */
    public Neighbours(Slot slot, Window window, Node input, List<SortKey> order, WindowCall.Reach reach) {
        super(slot, union(window.columns(), input.key()));
        this.window = window;
        this.input = input;
        this.order = order;
        this.reach = reach;
    }

    /** What the index holds of a value. In an array, NULL equals NULL and is greater than any value, so that plain comparisons find a place. */
    static String comparable(SortKey key, String value, Node input) {
        return isPlain(key, input) ? value : "(ARRAY[" + value + "])";
    }

    static GroupSearch search(Node input, List<Column> keys, List<SortKey> order, ColumnTypes types) {
        return new GroupSearch(input, keys, order, key -> isPlain(key, input), types);
    }

    /** Whether the column is never NULL, and so needs no array. */
    private static boolean isPlain(SortKey key, Node input) {
        return input.key().contains(key.column())
                || input.origin(key.column())
                        .flatMap(origin -> origin.inPlace()
                                .filter(table ->
                                        table.notNull().contains(origin.column().name())))
                        .isPresent();
    }

    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public Optional<Identity> identity() {
        return input.identity().flatMap(below -> below.within(values));
    }

    @Override
    public String definition(Evaluation evaluation) {
        return over(input.rows(evaluation));
    }

    @Override
    public List<Index> indexes() {
        return Index.forEquality(table, types.typed(input.key()));
    }

    @Override
    public boolean looksUpOneByOne() {
        return true;
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        return evaluation.materializedChanges(input).flatMap(changed -> {
            int context = reach.before() + reach.after();
            Optional<String> fresh = evaluation.materialize(
                    Sql.of("""
                    SELECT DISTINCT ON (${key}) ${columns} FROM (
                        SELECT n.* FROM (SELECT DISTINCT ${place} FROM (${changed}) t) k, LATERAL (${window}) n
                        WHERE distance BETWEEN -${ahead} AND ${back} + 1) t""")
                            .with("key", Column.list(input.key()))
                            .with("columns", Column.list(values))
                            .with(
                                    "place",
                                    Column.list(union(
                                            window.keys(),
                                            order.stream().map(SortKey::column).toList())))
                            .with("changed", changed)
                            .with(
                                    "window",
                                    over(side(evaluation, false, context) + " UNION ALL "
                                            + side(evaluation, true, context + 1)))
                            .with("ahead", reach.after())
                            .with("back", reach.before())
                            .text(),
                    values);
            return replaceByKey(
                    evaluation,
                    input.key(),
                    Stream.concat(fresh.stream(), Stream.of(changed)).toList(),
                    fresh.orElse("SELECT * FROM " + table.sql() + " WHERE false"));
        });
    }

    @Override
    public Explanation explain() {
        return new Explanation("Window", Explanation.Strategy.NEIGHBOURS, table, List.of());
    }

    /** So many rows before the place {@code k}, or from it on, each with its distance. One range of the index serves each number of leading values that a row shares with the place. */
    private String side(Evaluation evaluation, boolean forward, int rows) {
        List<String> ranges = new ArrayList<>();
        GroupSearch search = search(
                input,
                window.keys(),
                forward ? order : order.stream().map(SortKey::reversed).toList(),
                types);
        List<GroupSearch.Part> parts =
                search.parts(input.rows(evaluation), "s", "k").toList();
        // With no group, the first value that rows share takes its part in holding PostgreSQL to the right index of a
        // table in place.
        List<SortKey> pinned = order.stream()
                .limit(window.keys().isEmpty() && search.lookup().isPresent() ? 1 : 0)
                .filter(key -> isPlain(key, input))
                .toList();
        for (int shared = 0; shared < order.size(); shared++) {
            List<SortKey> rest = Stream.concat(pinned.stream(), order.stream().skip(shared))
                    .distinct()
                    .toList();
            for (GroupSearch.Part part : parts) {
                for (String beyond : beyond(order.get(shared), forward, forward && shared == order.size() - 1)) {
                    ranges.add(Sql.of(
                                    "(SELECT * FROM ${group} AND ${sameStart} AND ${beyond} ORDER BY ${order} LIMIT ${count})")
                            .with("group", part.from())
                            .with(
                                    "sameStart",
                                    Sql.all(
                                            order.subList(0, shared),
                                            key -> pinned.contains(key)
                                                    ? GroupSearch.pinning(key.column(), "s", "k")
                                                    : compared(key, "=")))
                            .with("beyond", beyond)
                            .with("order", part.orderStart() + sorted(rest, forward))
                            .with("count", rows)
                            .text());
                }
            }
        }
        return Sql.of(
                        "(SELECT *, ${sign}row_number() OVER (ORDER BY ${order}) AS distance FROM (${ranges}) s ORDER BY ${order} LIMIT ${count})")
                .with("sign", forward ? "" : "-")
                .with("order", sorted(order, forward))
                .with("ranges", String.join(" UNION ALL ", ranges))
                .with("count", rows)
                .text();
    }

    /** The ranges on one side of the place's value. A row that went may have had NULL, the greatest value, before its column became NOT NULL. */
    private List<String> beyond(SortKey key, boolean forward, boolean inclusive) {
        boolean up = ascends(key, forward);
        String range = compared(key, (up ? ">" : "<") + (inclusive ? "=" : ""));
        return !up && isPlain(key, input) && !input.key().contains(key.column())
                ? List.of(range, "k." + key.column() + " IS NULL")
                : List.of(range);
    }

    private String compared(SortKey key, String operator) {
        return comparable(key, "s." + key.column(), input) + " " + operator + " "
                + comparable(key, "k." + key.column(), input);
    }

    private String sorted(List<SortKey> keys, boolean forward) {
        return Sql.list(
                keys, key -> comparable(key, "s." + key.column(), input) + (ascends(key, forward) ? "" : " DESC"));
    }

    private static boolean ascends(SortKey key, boolean forward) {
        return key.direction().isEmpty() == forward;
    }

    private String over(String rows) {
        String specification =
                (window.keys().isEmpty() ? "" : "PARTITION BY " + Column.list(window.keys())) + SortKey.clause(order);
        return "SELECT *, %s FROM (%s) t"
                .formatted(
                        Sql.list(window.calls().entrySet(), entry -> {
                            WindowCall call = WindowCall.of(entry.getValue());
                            return "%s (%s) AS %s"
                                    .formatted(
                                            call.head().sql(),
                                            (specification + " " + call.frame()).strip(),
                                            entry.getKey());
                        }),
                        rows);
    }
}
