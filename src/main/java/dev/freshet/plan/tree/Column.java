package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import java.util.Collection;
import java.util.List;

/** A column of an operator. Its name is unique in the whole query, so it needs no qualifier, at any depth. */
public record Column(int id) implements Expression.Part {
    /** Hands out the columns of one query. */
    public static final class Allocator {
        private int next;

        public Column next() {
            return new Column(++next);
        }
    }

    public Expression expression() {
        return new Expression(List.of(this));
    }

    public static String list(Collection<Column> columns) {
        return Sql.list(columns, Column::toString);
    }

    @Override
    public String toString() {
        return "c" + id;
    }
}
