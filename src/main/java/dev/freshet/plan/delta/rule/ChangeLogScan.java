package dev.freshet.plan.delta.rule;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Scan;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A mirror, a view or a table in place. Its changes are its log's, netted over the columns that the query reads. */
public final class ChangeLogScan extends Node {
    /** Scans that are alike in this share one netting of their log. */
    public record Reading(TableName table, List<TypedColumn> columns) {}

    private final Scan scan;
    private final List<Expression> early;
    private final ColumnTypes types;

    /** Changes that fail an {@code early} condition may be left out. These are harmless conditions of a filter that is the node's only reader. */
    public ChangeLogScan(Scan scan, List<Expression> early, ColumnTypes types) {
        this.scan = scan;
        this.early = early;
        this.types = types;
    }

    @Override
    public List<Column> columns() {
        return scan.columns();
    }

    @Override
    public List<Node> inputs() {
        return List.of();
    }

    @Override
    public List<Column> key() {
        return scan.stored().entrySet().stream()
                .filter(column -> scan.table().key().contains(column.getValue().name()))
                .map(Map.Entry::getKey)
                .toList();
    }

    @Override
    public Optional<Identity> identity() {
        return Identity.of(key(), false)
                .filter(whole -> key().size() == scan.table().key().size());
    }

    @Override
    public Stream<ChangeLogScan> scans() {
        return Stream.of(this);
    }

    public Scan scan() {
        return scan;
    }

    public TableName table() {
        return scan.table().name();
    }

    /** Whether its changes are known to meet these conditions. */
    boolean meets(List<Expression> conditions, Evaluation evaluation) {
        return early.containsAll(conditions) && !evaluation.isRepeated(reading());
    }

    public Reading reading() {
        return new Reading(table(), List.copyOf(scan.stored().values()));
    }

    /** Whether the primary key's index finds rows by these columns. */
    boolean isServedByKey(List<TypedColumn> columns) {
        List<String> key = scan.table().key();
        List<String> names = columns.stream().map(TypedColumn::name).toList();
        return !key.isEmpty()
                && (names.containsAll(key) || names.equals(key.subList(0, Math.min(names.size(), key.size()))));
    }

    @Override
    public Optional<Origin> origin(Column column) {
        return Optional.ofNullable(scan.stored().get(column))
                .map(stored -> new Origin(this, scan.table().name(), stored));
    }

    @Override
    public String rows(Evaluation evaluation) {
        return evaluation.restrict(this, scan.sql());
    }

    @Override
    public String unchanged(Evaluation evaluation) {
        return withoutChanged(evaluation);
    }

    @Override
    public Optional<String> changes(Evaluation evaluation) {
        if (!evaluation.isRepeated(reading())) {
            return netted(evaluation, unnetted(evaluation));
        }
        return evaluation
                .once(reading(), () -> netted(evaluation, log(evaluation)))
                .map(net -> evaluation.derived(evaluation.restrict(
                        this, "SELECT * FROM (%s) t (%s)".formatted(net, list(Column.list(columns()), "w")))));
    }

    @Override
    Optional<String> unnetted(Evaluation evaluation) {
        if (evaluation.isRepeated(reading())) {
            return evaluation.changes(this);
        }
        return log(evaluation)
                .map(log -> early.isEmpty()
                        ? log
                        : "SELECT * FROM (%s) t WHERE %s"
                                .formatted(log, Sql.all(early, condition -> "(" + condition.sql() + ")")))
                .map(log -> evaluation.restrict(this, log));
    }

    private Optional<String> log(Evaluation evaluation) {
        return evaluation.workspace.unapplied(table(), "w", scan.selectList());
    }

    private Optional<String> netted(Evaluation evaluation, Optional<String> logged) {
        return logged.map(log -> Netting.net(types.match(columns()), log, ""))
                .map(net -> key().isEmpty()
                        ? "SELECT %s FROM (%s) net, generate_series(1, abs(w))"
                                .formatted(list(Column.list(columns()), "sign(w)::int AS w"), net)
                        : net)
                .flatMap(net -> evaluation.materialize(this, net));
    }

    @Override
    public Explanation explain() {
        return new Explanation("Scan " + scan.table().name(), Explanation.Strategy.CHANGE_LOG);
    }
}
