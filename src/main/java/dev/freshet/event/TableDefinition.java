package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Optional;
import lombok.With;
import org.jspecify.annotations.Nullable;

/** A table's columns, its key (empty for a multiset) and how it is partitioned. */
@With
public record TableDefinition(
        @JsonProperty("columns") List<ColumnDefinition> columns,
        @JsonProperty("key") List<String> key,
        @JsonProperty("partitioning") @Nullable Partitioning partitioning) {
    public TableDefinition {
        key = key.stream().map(Sql::fit).toList();
    }

    public Optional<ColumnDefinition> column(String name) {
        String fitted = Sql.fit(name);
        return columns.stream().filter(column -> column.name().equals(fitted)).findFirst();
    }

    /** The column's own spelling of a name that MySQL would take for it. */
    public String spelt(String name) {
        return column(name).isPresent()
                ? name
                : names().stream().filter(name::equalsIgnoreCase).findFirst().orElse(name);
    }

    public List<String> spelt(List<String> given) {
        return given.stream().map(this::spelt).toList();
    }

    /** Opaque where it is by a column that the table lacks, such as a virtual one. */
    public Partitioning spelt(Partitioning by) {
        List<String> own = spelt(by.columns());
        return names().containsAll(own) ? new Partitioning(by.kind(), own, by.function()) : Partitioning.OPAQUE;
    }

    public List<String> names() {
        return columns.stream().map(ColumnDefinition::name).toList();
    }

    public List<String> partitionColumns() {
        return partitioning == null ? List.of() : partitioning.columns();
    }

    public List<TypedColumn> typed() {
        return columns.stream().map(ColumnDefinition::typed).toList();
    }

    public TableDefinition withColumn(String name, ColumnDefinition replacement) {
        return withColumns(columns.stream()
                .map(column -> column.name().equals(name) ? replacement : column)
                .toList());
    }
}
