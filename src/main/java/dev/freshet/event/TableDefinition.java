package dev.freshet.event;

import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TypedColumn;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A table's columns, its key (empty for a multiset) and how it is partitioned. */
public record TableDefinition(
        List<ColumnDefinition> columns,
        List<String> key,
        @Nullable Partitioning partitioning) {
    public TableDefinition {
        key = key.stream().map(Sql::fit).toList();
    }

    public Optional<ColumnDefinition> column(String name) {
        String fitted = Sql.fit(name);
        return columns.stream().filter(column -> column.name().equals(fitted)).findFirst();
    }

    public List<String> names() {
        return columns.stream().map(ColumnDefinition::name).toList();
    }

    public List<TypedColumn> typed() {
        return columns.stream().map(ColumnDefinition::typed).toList();
    }

    public TableDefinition withColumns(List<ColumnDefinition> newColumns) {
        return new TableDefinition(newColumns, key, partitioning);
    }

    public TableDefinition withKey(List<String> newKey) {
        return new TableDefinition(columns, newKey, partitioning);
    }

    public TableDefinition withPartitioning(@Nullable Partitioning newPartitioning) {
        return new TableDefinition(columns, key, newPartitioning);
    }
}
