package dev.freshet.plan.delta.rule;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For each group that ΔA touches: count and sum move by what came less what went; min and max take in what came, and are
 * looked up again, for that group alone, only if what went may have been the extreme.
 *
 * <p>The first call counts the group's rows. {@code SplitAggregate} puts every other aggregate in these terms.
 */
public final class Counters extends HiddenTable {
    private final Aggregate aggregate;
    private final Node input;
    private final List<Column> keys;
    private final List<Column> counters;
    private final Set<Column> indexed;
    private final @Nullable GroupSearch smallGroups;
    private final boolean sumsTheLog;

    /**
     * Takes what the input's indexes and expressions allow.
     *
     * @param indexed the arguments of min and max by which an index orders each group of the input
     * @param smallGroups null unless the groups are so small that they are read whole instead
     * @param sumsTheLog whether it may take rows that came and went again
     */
    public Counters(
            Slot slot,
            Aggregate aggregate,
            Node input,
            Set<Column> indexed,
            @Nullable GroupSearch smallGroups,
            boolean sumsTheLog) {
        super(slot, aggregate.columns());
        this.indexed = indexed;
        this.smallGroups = smallGroups;
        this.sumsTheLog = sumsTheLog;
        this.aggregate = aggregate;
        this.input = input;
        this.keys = aggregate.keys();
        this.counters = List.copyOf(aggregate.calls().keySet());
    }

    @Override
    public Optional<Identity> identity() {
        return Identity.of(keys, true);
    }

    @Override
    public List<Node> inputs() {
        return List.of(input);
    }

    @Override
    public String definition(Evaluation evaluation) {
        return aggregate.sql(child -> input.rows(evaluation));
    }

    @Override
    public List<Index> indexes() {
        return types.match(keys).index(table).stream().toList();
    }

    /** Rows are updated in place, and room on their page keeps the index out of it. */
    @Override
    public String create() {
        return super.create() + " WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05)";
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        return (sumsTheLog ? input.unnetted(evaluation) : evaluation.changes(input))
                .flatMap(changed -> evaluation.written(this, writes(evaluation, changed), outcome()));
    }

    @Override
    public Explanation explain() {
        return new Explanation(
                counters.size() == 1 && !keys.isEmpty() ? "Count of each group" : "Aggregate",
                Explanation.Strategy.ADDITIVE,
                table,
                smallGroups != null
                                || aggregate.calls().values().stream()
                                        .allMatch(call -> !call.isExtreme() || isIndexed(call))
                        ? List.of()
                        : List.of(
                                "No index can hold the values of a min or a max, so a change that takes the extreme away reads its whole group."));
    }

    @Override
    public boolean rereads() {
        return aggregate.calls().values().stream().anyMatch(Aggregate.Call::isExtreme);
    }

    @Override
    public boolean looksUpOneByOne() {
        return rereads() && !keys.isEmpty();
    }

    private String outcome() {
        return "SELECT %s, -1 AS w FROM moved WHERE place IS NOT NULL UNION ALL SELECT *, 1 FROM changed UNION ALL SELECT *, 1 FROM came"
                .formatted(Column.list(columns()));
    }

    private String writes(Evaluation evaluation, String changed) {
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
                came AS (INSERT INTO ${table} SELECT ${newRow} FROM moved WHERE place IS NULL AND ${stays} RETURNING *)""")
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

    /** Without an index, OFFSET keeps PostgreSQL from walking one on the argument until it meets the group. */
    private String lookedUp(Evaluation evaluation, Aggregate.Call call) {
        String rows = input.rows(evaluation);
        if (!isIndexed(call)) {
            return "(SELECT %s FROM (%s OFFSET 0) i)"
                    .formatted(
                            call.whole().sql(),
                            requireNonNullElseGet(smallGroups, () -> new GroupSearch(input, keys, List.of(), types))
                                    .conditions("i", "d")
                                    .map(same -> "SELECT * FROM (%s) i WHERE %s".formatted(rows, same))
                                    .collect(joining(" UNION ALL ")));
        }
        SortKey order =
                new SortKey(call.value(0).asColumn().orElseThrow(), call.name().equals("max") ? "DESC" : "");
        List<String> extremes = new GroupSearch(input, keys, List.of(order), types)
                .parts(rows, "i", "d")
                .map(part -> Sql.of(
                                "(SELECT ${value} FROM ${group} AND ${value} IS NOT NULL ORDER BY ${order} LIMIT 1)")
                        .with("value", order.column())
                        .with("group", part.from())
                        .with("order", (part.orderStart() + "1 " + order.direction()).strip())
                        .text())
                .toList();
        return extremes.size() == 1
                ? extremes.get(0)
                : (call.name().equals("min") ? "least(" : "greatest(") + String.join(", ", extremes) + ")";
    }

    private boolean isIndexed(Aggregate.Call call) {
        return call.value(0).asColumn().filter(indexed::contains).isPresent();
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
