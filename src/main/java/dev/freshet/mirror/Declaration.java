package dev.freshet.mirror;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.ForeignKey;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.event.TableDefinition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the configuration says of a table that its stream does not describe. Any part may be empty, and so may a column's type. */
public record Declaration(
        TableDefinition definition,
        List<Partition> partitions,
        @Nullable List<ForeignKey> foreignKeys,
        boolean allTyped) {
    public static final Declaration NOTHING =
            new Declaration(new TableDefinition(List.of(), List.of(), null), List.of(), null, true);

    /** Whether a table can be made before any of its rows has come. */
    public boolean isWhole() {
        Partitioning partitioning = definition.partitioning();
        return allTyped
                && !definition.columns().isEmpty()
                && definition.names().containsAll(definition.key())
                && (partitioning == null || definition.names().containsAll(partitioning.columns()));
    }

    /** Fills in what it does not say from what a record or an export does. */
    public TableDefinition completedBy(List<ColumnDefinition> columns, List<String> key) {
        return new TableDefinition(
                columns.stream()
                        .map(column -> definition.column(column.name()).orElse(column))
                        .toList(),
                definition.key().isEmpty() ? key : definition.key(),
                definition.partitioning());
    }
}
