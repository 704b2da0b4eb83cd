package dev.freshet.postgres.sql;

import java.util.List;

/** A column of a table or of a query's result. */
public record TypedColumn(String name, ColumnType type) {
    public String sql() {
        return Sql.name(name);
    }

    public String of(String alias) {
        return alias + "." + sql();
    }

    public String definition() {
        return sql() + " " + type.sql();
    }

    public static String names(List<TypedColumn> columns) {
        return Sql.list(columns, TypedColumn::sql);
    }
}
