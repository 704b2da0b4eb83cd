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

    public static boolean isExtreme(Aggregate.Call call) {
        return call.name().equals("min") || call.name().equals("max");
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
    String definition(Evaluation pass) {
        return aggregate.sql(child -> input.rows(pass));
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
    Optional<String> changes(Evaluation pass) {
        return pass.changes(input).flatMap(changed -> pass.keep(statement(pass, changed)));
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
        return aggregate.calls().values().stream().anyMatch(Counters::isExtreme);
    }

    @Override
    boolean looksUpOneByOne() {
        return rereads() && !keys.isEmpty();
    }

    private String statement(Evaluation pass, String changed) {
        String keyList = Column.list(keys);
        // Without GROUP BY, the one row stays when its count is 0.
        String stays = keys.isEmpty() ? "true" : "new_" + counters.get(0) + " > 0";
        return """
                WITH delta AS (SELECT %1$s FROM (%2$s) t %3$s),
                merged AS MATERIALIZED (
                    SELECT %4$s
                    FROM delta d LEFT JOIN LATERAL (SELECT ctid AS place, * FROM %5$s s WHERE %6$s LIMIT 1) s ON true),
                moved AS MATERIALIZED (
                    SELECT * FROM merged
                    WHERE (%7$s OR freshet.inconsistent(%8$s)) AND (place IS NULL OR NOT (%9$s))),
                gone AS (DELETE FROM %5$s WHERE ctid = ANY (ARRAY(SELECT place FROM moved WHERE NOT (%10$s)))),
                changed AS (
                    UPDATE %5$s s SET %11$s FROM moved m
                    WHERE s.ctid = m.place AND %10$s RETURNING s.*),
                came AS (INSERT INTO %5$s SELECT %12$s FROM moved WHERE place IS NULL AND %10$s RETURNING *)
                SELECT %13$s, -1 AS w FROM moved WHERE place IS NOT NULL
                UNION ALL SELECT *, 1 FROM changed
                UNION ALL SELECT *, 1 FROM came""".formatted(
                list(keyList, Sql.list(counters, this::moves)),
                changed,
                keys.isEmpty() ? "" : "GROUP BY " + keyList,
                list(
                        "s.place, s." + id,
                        Sql.list(keys, key -> "d." + key),
                        Sql.list(
                                counters, counter -> "s.%s, %s AS new_%1$s".formatted(counter, merged(pass, counter)))),
                table.sql(),
                types.match(keys).equal("s", "d"),
                possible(),
                Sql.literal("A count in " + table + " is negative, or larger than that of its group"),
                Sql.all(
                        counters,
                        counter -> RowMatch.identical(types.of(counter), counter.toString(), "new_" + counter)),
                stays,
                Sql.list(counters, counter -> counter + " = m.new_" + counter),
                list(keyList, Sql.list(counters, counter -> "new_" + counter), NEXT_ID),
                Column.list(columns()));
    }

    /** The aggregate over what came and over what went. */
    private String moves(Column counter) {
        return "%1$s FILTER (WHERE w > 0) AS came_%2$s, %1$s FILTER (WHERE w < 0) AS gone_%2$s"
                .formatted(call(counter).whole().sql(), counter);
    }

    private String merged(Evaluation pass, Column counter) {
        Aggregate.Call call = call(counter);
        if (!isExtreme(call)) {
            return "coalesce(s.%1$s, 0) + coalesce(d.came_%1$s, 0) - coalesce(d.gone_%1$s, 0)".formatted(counter);
        }
        boolean least = call.name().equals("min");
        return """
                CASE WHEN d.gone_%1$s %2$s= s.%1$s AND (d.came_%1$s %2$s s.%1$s) IS NOT TRUE
                     THEN %3$s
                     ELSE %4$s(s.%1$s, d.came_%1$s) END""".formatted(counter, least ? "<" : ">", lookedUp(pass, call), least ? "least" : "greatest");
    }

    /** OFFSET keeps PostgreSQL from walking an index on the argument until it meets the group. */
    private String lookedUp(Evaluation pass, Aggregate.Call call) {
        UnaryOperator<String> within = group -> "(SELECT %s FROM (SELECT * FROM (%s) i WHERE %s%s) i)"
                .formatted(call.whole().sql(), input.rows(pass), group, keys.isEmpty() ? "" : " OFFSET 0");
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
