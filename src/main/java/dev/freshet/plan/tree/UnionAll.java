package dev.freshet.plan.tree;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The rows of every branch. The other set operations are aggregates over this one. */
public final class UnionAll extends Operator {
    /** An input, and its column for each of the union's. */
    public record Branch(Operator input, List<Column> columns) {}

    private final List<Column> columns;
    private final List<Branch> branches;

    public UnionAll(List<Column> columns, List<Branch> branches) {
        this.columns = List.copyOf(columns);
        this.branches = List.copyOf(branches);
    }

    public List<Branch> branches() {
        return branches;
    }

    /** What each of the union's columns is in this branch. */
    public Map<Column, Expression> valuesIn(Branch branch) {
        Map<Column, Expression> values = new LinkedHashMap<>();
        for (int at = 0; at < columns.size(); at++) {
            values.put(columns.get(at), branch.columns().get(at).expression());
        }
        return values;
    }

    public String selectList(Branch branch) {
        return assignments(valuesIn(branch), Operator::sql);
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public List<Operator> inputs() {
        return branches.stream().map(Branch::input).toList();
    }

    @Override
    public String sql(Function<Operator, String> inputs) {
        return branches.stream()
                .map(branch -> "SELECT %s FROM (%s) t".formatted(selectList(branch), inputs.apply(branch.input())))
                .collect(joining(" UNION ALL "));
    }

    @Override
    public Operator map(UnaryOperator<Operator> children) {
        return new UnionAll(
                columns,
                branches.stream()
                        .map(branch -> new Branch(children.apply(branch.input()), branch.columns()))
                        .toList());
    }

    @Override
    public List<Column> keyColumns() {
        return branches.stream().flatMap(branch -> branch.columns().stream()).toList();
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.unionAll(this);
    }
}
