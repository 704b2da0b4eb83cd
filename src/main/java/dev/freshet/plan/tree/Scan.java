package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lombok.Getter;
import lombok.RequiredArgsConstructor;

/** The rows of a mirror, a view or a table in place. */
@RequiredArgsConstructor
public final class Scan extends Operator {
    @Getter
    private final InputTable table;
    /** The table's column behind each of the operator's. */
    @Getter
    private final Map<Column, TypedColumn> stored;

    @Override
    public List<Column> columns() {
        return List.copyOf(stored.keySet());
    }

    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    /** For rows that have the names of the table's columns, and no domains. */
    public String selectList() {
        return Sql.list(stored.entrySet(), column -> column.getValue().sql() + " AS " + column.getKey());
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT %s FROM %s"
                .formatted(
                        Sql.list(stored.entrySet(), column -> value(column.getValue()) + " AS " + column.getKey()),
                        table.name().sql());
    }

    /** Reads one of the table's columns. */
    public String value(TypedColumn column) {
        return column.sql() + table.baseType(column).map(type -> "::" + type).orElse("");
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return this;
    }

    @Override
    public List<Column> keyColumns() {
        return List.of();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.scan(this);
    }
}
