package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node of the tree. It is immutable, and is compared by identity: a common table is one node with several parents. */
public abstract sealed class Operator permits Scan, Generate, OneInput, Join, UnionAll, Recursion {
    private @Nullable Set<Column> parameters;
    private @Nullable Set<TableName> tables;

    /** Whoever must deal with every operator has one, so that a new operator breaks the build there. */
    public interface Visitor<R> {
        R scan(Scan operator);

        R generate(Generate operator);

        R filter(Filter operator);

        R project(Project operator);

        R join(Join operator);

        R aggregate(Aggregate operator);

        R window(Window operator);

        R distinctOn(DistinctOn operator);

        R limit(Limit operator);

        R fence(Fence operator);

        R unionAll(UnionAll operator);

        R recursion(Recursion operator);
    }

    public abstract <R> R accept(Visitor<R> visitor);

    public abstract List<Column> columns();

    public abstract List<Operator> inputs();

    /** A SELECT of at least its columns, given the SELECT of each input and subquery. */
    public abstract String sql(Function<Operator, String> inputs);

    /** The same operator over other inputs and subqueries. */
    public abstract Operator map(UnaryOperator<Operator> children);

    public final String sql() {
        return sql(Operator::sql);
    }

    public List<Expression> expressions() {
        return List.of();
    }

    /**
     * Whether rows with different values in one of its input's columns have no effect on each other's results. A view's partitions can
     * follow such a column, and a subquery can be matched with its outer row by it.
     */
    public boolean keepsApart(Column column) {
        return false;
    }

    /** What it reads of its inputs' columns besides those in its expressions: keys, sort keys, and the columns of branches. */
    public abstract List<Column> keyColumns();

    public final List<Operator> subqueries() {
        return expressions().stream()
                .flatMap(expression -> expression.subqueries().stream())
                .toList();
    }

    /** The columns of enclosing queries that it reads. */
    public final Set<Column> parameters() {
        if (parameters == null) {
            Set<Column> read = new LinkedHashSet<>();
            expressions().forEach(expression -> read.addAll(expression.columns()));
            inputs().forEach(input -> read.addAll(input.parameters()));
            inputs().forEach(input -> input.columns().forEach(read::remove));
            parameters = read;
        }
        return parameters;
    }

    public final boolean isCorrelated() {
        return !parameters().isEmpty();
    }

    /** Every table that it reads, also through subqueries. */
    public final Set<TableName> tables() {
        if (tables == null) {
            Set<TableName> read = new TreeSet<>();
            if (this instanceof Scan scan) {
                read.add(scan.table().name());
            }
            Stream.concat(inputs().stream(), subqueries().stream()).forEach(child -> read.addAll(child.tables()));
            tables = read;
        }
        return tables;
    }

    static String assignments(Map<Column, Expression> values, Function<Operator, String> inputs) {
        return Sql.list(
                values.entrySet(),
                value -> value.getValue().equals(value.getKey().expression())
                        ? value.getKey().toString()
                        : value.getValue().sql(inputs) + " AS " + value.getKey());
    }

    static Map<Column, Expression> map(Map<Column, Expression> values, UnaryOperator<Operator> children) {
        Map<Column, Expression> mapped = new LinkedHashMap<>(values);
        mapped.replaceAll((column, value) -> value.map(children));
        return mapped;
    }

    static List<Expression> map(List<Expression> conditions, UnaryOperator<Operator> children) {
        return conditions.stream().map(condition -> condition.map(children)).toList();
    }

    static String conjunction(List<Expression> conditions, Function<Operator, String> inputs) {
        return Sql.all(conditions, condition -> "(" + condition.sql(inputs) + ")");
    }

    static List<Column> both(Collection<Column> first, Collection<Column> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
