package dev.freshet.plan.delta;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.postgres.Index;
import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.Sql;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * For each group that ΔA touches: count and sum move by what came less what went; min and max take in what came, and are
 * looked up again, for that group alone, only if what went may have been the extreme.
 *
 * <p>The first call counts the group's rows. {@link SplitAggregate} puts every other aggregate in these terms.
 */
public final class Counters extends HiddenTable {
    private final Aggregate aggregate;
    private final Node input;
    private final List<Column> keys;
    private final List<Column> counters;

    Counters(Slot slot, Aggregate aggregate, Node input) {
        super(slot, aggregate.columns());
        this.aggregate = aggregate;
        this.input = input;
        this.keys = aggregate.keys();
        this.counters = List.copyOf(aggregate.calls().keySet());
    }

    /** A group with one short key is found through a plain index, which a join on that column shares. */
    static boolean isFoundByValue(Aggregate aggregate, ColumnTypes types) {
        return aggregate.keys().size() == 1 && types.of(aggregate.keys().get(0)).isShort();
    }

    @Override
    Optional<Identity> identity() {
        return Identity.of(keys, true);
    }

    @Override
    List<Node> inputs() {
        return List.of(input);
    }

    @Override
    String definition(Evaluation evaluation) {
        return aggregate.sql(child -> input.rows(evaluation));
    }

    @Override
    List<Index> indexes() {
        return types.match(keys).index(table).stream().toList();
    }

    /** Rows are updated in place, and room on their page keeps the index out of it. */
    @Override
    String create() {
        return super.create() + " WITH (fillfactor = 70)";
    }

    @Override
    Optional<String> changes(Evaluation evaluation) {
        return evaluation.changes(input).flatMap(changed -> evaluation.materialize(statement(evaluation, changed)));
    }

    @Override
    Explanation explain() {
        return new Explanation(
                counters.size() == 1 && !keys.isEmpty() ? "Count of each group" : "Aggregate",
                Explanation.Strategy.ADDITIVE,
                table,
                List.of());
    }

    @Override
    boolean rereads() {
        return aggregate.calls().values().stream().anyMatch(Aggregate.Call::isExtreme);
    }

    @Override
    boolean looksUpOneByOne() {
        return rereads() && !keys.isEmpty();
    }

    private String statement(Evaluation evaluation, String changed) {
        String keyList = Column.list(keys);
        // Without GROUP BY, the one row stays when its count is 0.
        String stays = keys.isEmpty() ? "true" : "new_" + counters.get(0) + " > 0";
        return Sql.of("""
                WITH delta AS (SELECT ${moves} FROM (${changes}) t ${groupBy}),
                merged AS MATERIALIZED (
                    SELECT ${merged}
                    FROM delta d LEFT JOIN LATERAL (SELECT ctid AS place, * FROM ${table} s WHERE ${sameGroup} LIMIT 1) s ON true),
                moved AS MATERIALIZED (
                    SELECT * FROM merged
                    WHERE (${possible} OR freshet.inconsistent(${impossible})) AND (place IS NULL OR NOT (${unchanged}))),
                gone AS (DELETE FROM ${table} WHERE ctid = ANY (ARRAY(SELECT place FROM moved WHERE NOT (${stays})))),
                changed AS (
                    UPDATE ${table} s SET ${assignments} FROM moved m
                    WHERE s.ctid = m.place AND ${stays} RETURNING s.*),
                came AS (INSERT INTO ${table} SELECT ${newRow} FROM moved WHERE place IS NULL AND ${stays} RETURNING *)
                SELECT ${columns}, -1 AS w FROM moved WHERE place IS NOT NULL
                UNION ALL SELECT *, 1 FROM changed
                UNION ALL SELECT *, 1 FROM came""")
                .with("moves", list(keyList, Sql.list(counters, this::moves)))
                .with("changes", changed)
                .with("groupBy", keys.isEmpty() ? "" : "GROUP BY " + keyList)
                .with(
                        "merged",
                        list(
                                "s.place, s." + id,
                                Sql.list(keys, key -> "d." + key),
                                Sql.list(
                                        counters,
                                        counter -> "s.%s, %s AS new_%1$s"
                                                .formatted(counter, merged(evaluation, counter)))))
                .with("table", table.sql())
                .with("sameGroup", types.match(keys).equal("s", "d"))
                .with("possible", possible())
                .with(
                        "impossible",
                        Sql.literal("A count in " + table + " is negative, or larger than that of its group"))
                .with(
                        "unchanged",
                        Sql.all(
                                counters,
                                counter -> RowMatch.identical(types.of(counter), counter.toString(), "new_" + counter)))
                .with("stays", stays)
                .with("assignments", Sql.list(counters, counter -> counter + " = m.new_" + counter))
                .with("newRow", list(keyList, Sql.list(counters, counter -> "new_" + counter), NEXT_ID))
                .with("columns", Column.list(columns()))
                .text();
    }

    /** The aggregate over what came and over what went. */
    private String moves(Column counter) {
        return Sql.of(
                        "${call} FILTER (WHERE w > 0) AS came_${counter}, ${call} FILTER (WHERE w < 0) AS gone_${counter}")
                .with("call", call(counter).whole().sql())
                .with("counter", counter)
                .text();
    }

    private String merged(Evaluation evaluation, Column counter) {
        Aggregate.Call call = call(counter);
        if (!call.isExtreme()) {
            return "coalesce(s.%1$s, 0) + coalesce(d.came_%1$s, 0) - coalesce(d.gone_%1$s, 0)".formatted(counter);
        }
        boolean least = call.name().equals("min");
        return Sql.of("""
                CASE WHEN d.gone_${counter} ${beyond}= s.${counter} AND (d.came_${counter} ${beyond} s.${counter}) IS NOT TRUE
                     THEN ${lookedUp}
                     ELSE ${extreme}(s.${counter}, d.came_${counter}) END""")
                .with("counter", counter)
                .with("beyond", least ? "<" : ">")
                .with("lookedUp", lookedUp(evaluation, call))
                .with("extreme", least ? "least" : "greatest")
                .text();
    }

    /** OFFSET keeps PostgreSQL from walking an index on the argument until it meets the group. */
    private String lookedUp(Evaluation evaluation, Aggregate.Call call) {
        UnaryOperator<String> within =
                group -> Sql.of("(SELECT ${call} FROM (SELECT * FROM (${rows}) i WHERE ${group}${fence}) i)")
                        .with("call", call.whole().sql())
                        .with("rows", input.rows(evaluation))
                        .with("group", group)
                        .with("fence", keys.isEmpty() ? "" : " OFFSET 0")
                        .text();
        return isFoundByValue(aggregate, types)
                ? "CASE WHEN d.%s IS NULL THEN %s ELSE %s END"
                        .formatted(
                                keys.get(0),
                                within.apply("i." + keys.get(0) + " IS NULL"),
                                within.apply(same(keys, "i", "d")))
                : within.apply(types.match(keys).equal("i", "d"));
    }

    private String possible() {
        List<Column> counts = counters.stream()
                .filter(counter -> call(counter).name().equals("count"))
                .toList();
        return Sql.all(counts, count -> "new_%s BETWEEN 0 AND new_%s".formatted(count, counters.get(0)))
                + (keys.isEmpty() ? " AND place IS NOT NULL" : "");
    }

    private Aggregate.Call call(Column counter) {
        return requireNonNull(aggregate.calls().get(counter));
    }
}
