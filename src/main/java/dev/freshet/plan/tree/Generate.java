package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Rows that come from no table: VALUES, a function in FROM, or the one row of a SELECT without FROM. */
public final class Generate extends Operator {
    private final Expression source;
    private final String aliases;
    private final Map<Column, String> names;
    private final List<Expression> parameters;

    /** The aliases follow the source's own alias in FROM; the names say which of them each column is. */
    public Generate(Expression source, String aliases, Map<Column, String> names) {
        this(source, aliases, names, List.of());
    }

    private Generate(Expression source, String aliases, Map<Column, String> names, List<Expression> parameters) {
        this.parameters = parameters;
        this.source = source;
        this.aliases = aliases;
        this.names = names;
    }

    public static Generate oneRow() {
        return new Generate(Expression.of("(SELECT)"), "", Map.of());
    }

    @Override
    public List<Column> columns() {
        return List.copyOf(names.keySet());
    }

    @Override
    public List<Operator> inputs() {
        return List.of();
    }

    @Override
    public List<Expression> expressions() {
        return Stream.concat(Stream.of(source), parameters.stream()).toList();
    }

    /** The same rows, counted as correlated with the column. */
    public Generate reading(Column column) {
        return new Generate(source, aliases, names, List.of(column.expression()));
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return "SELECT %s FROM %s t%s"
                .formatted(
                        Sql.list(names.entrySet(), name -> "t." + Sql.name(name.getValue()) + " AS " + name.getKey()),
                        source.sql(inputs),
                        aliases);
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new Generate(source.map(children), aliases, names, parameters);
    }

    @Override
    public List<Column> keyColumns() {
        return List.of();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.generate(this);
    }
}
