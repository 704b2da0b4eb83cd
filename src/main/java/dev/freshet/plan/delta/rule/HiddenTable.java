package dev.freshet.plan.delta.rule;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A node that keeps its rows in a hidden table. Each row has a number there, which is the node's key. */
public abstract class HiddenTable extends Node {
    static final String NEXT_ID = "nextval('freshet.hidden_row')";

    /** What every hidden table is given. */
    public record Slot(TableName table, Column id, ColumnTypes types) {}

    public final TableName table;
    final Column id;
    public final ColumnTypes types;
    /** The columns apart from the number. */
    public final List<Column> values;

    public HiddenTable(Slot slot, List<Column> values) {
        this.table = slot.table();
        this.id = slot.id();
        this.types = slot.types();
        this.values = values;
    }

    /** A SELECT of what the table must hold, from the new state of its inputs. */
    public abstract String definition(Evaluation evaluation);

    /** What the rule itself needs on the table. */
    public abstract List<Index> indexes();

    /** Whether a change makes the rule read input rows that have not changed. */
    public boolean rereads() {
        return true;
    }

    /** Whether the rule makes a lookup for each row or group, and so takes quadratic time while an index is missing. */
    public boolean looksUpOneByOne() {
        return false;
    }

    @Override
    public boolean readsInputs() {
        return rereads();
    }

    @Override
    public final Stream<ChangeLogScan> scans() {
        return Stream.empty();
    }

    @Override
    public final List<Column> columns() {
        return union(values, List.of(id));
    }

    @Override
    public final List<Column> key() {
        return List.of(id);
    }

    @Override
    public final Optional<Origin> origin(Column column) {
        return columns().contains(column)
                ? Optional.of(
                        new Origin(this, table, types.typed(List.of(column)).get(0)))
                : Optional.empty();
    }

    @Override
    public final String rows(Evaluation evaluation) {
        if (evaluation.ignoresStored()) {
            return "SELECT %s FROM (%s) t"
                    .formatted(list(Column.list(values), "0::bigint AS " + id), definition(evaluation));
        }
        return evaluation.restrict(this, "SELECT %s FROM %s".formatted(Column.list(columns()), table.sql()));
    }

    @Override
    public final String unchanged(Evaluation evaluation) {
        return withoutChanged(evaluation);
    }

    public String create() {
        return "CREATE TABLE %s (%s)".formatted(table.sql(), Sql.list(types.typed(columns()), TypedColumn::definition));
    }

    public final String fill(Evaluation evaluation) {
        return "INSERT INTO %s SELECT %s FROM (%s) t"
                .formatted(table.sql(), list(Column.list(values), NEXT_ID), definition(evaluation));
    }

    /**
     * Replaces the stored rows {@code s} that a join or a WHERE picks with fresh ones, and returns the difference. A row that
     * comes out the same is not written, and keeps its number.
     *
     * <p>Only rows that the evaluation sees are replaced. Say a row has moved from February into January, which has just been rebuilt. Its
     * key is among February's changes, and would also find its new row in January, and delete it.
     */
    public final Optional<String> replace(Evaluation evaluation, String touched, String fresh) {
        String columns = Column.list(values);
        String both = Sql.of("""
                SELECT ${freshColumns} FROM (${fresh}) t
                UNION ALL SELECT ${storedColumns} FROM (SELECT ctid, * FROM ${table} WHERE ${visible}) s ${touched}""")
                .with("freshColumns", list(columns, "1 AS w", "NULL::tid AS place"))
                .with("fresh", fresh)
                .with("storedColumns", list(Sql.list(values, column -> "s." + column), "-1", "s.ctid"))
                .with("table", table.sql())
                .with("visible", evaluation.visible(this))
                .with("touched", touched)
                .text();
        return evaluation.written(
                this,
                Sql.of("""
                WITH net AS MATERIALIZED (${net}),
                gone AS (
                    DELETE FROM ${table} WHERE ctid = ANY (ARRAY(SELECT unnest(places[:-w]) FROM net WHERE w < 0)) RETURNING *),
                came AS (INSERT INTO ${table} SELECT ${newRow} FROM net, generate_series(1, w) WHERE w > 0 RETURNING *)""")
                        .with(
                                "net",
                                Netting.net(
                                        types.match(values), both, "array_agg(place) FILTER (WHERE w < 0) AS places"))
                        .with("table", table.sql())
                        .with("newRow", list(columns, NEXT_ID))
                        .text(),
                "SELECT *, -1 AS w FROM gone UNION ALL SELECT *, 1 FROM came");
    }

    /** Replaces the stored rows that have the key of a row of any of these SELECTs. */
    public final Optional<String> replaceByKey(
            Evaluation evaluation, List<Column> key, List<String> selects, String fresh) {
        String keys = selects.stream()
                .map(rows -> "SELECT %s FROM (%s) t".formatted(Column.list(key), rows))
                .collect(joining(" UNION ALL "));
        return selects.isEmpty()
                ? Optional.empty()
                : replace(
                        evaluation,
                        "WHERE EXISTS (SELECT FROM (%s) k WHERE %s)".formatted(keys, same(key, "s", "k")),
                        fresh);
    }
}
