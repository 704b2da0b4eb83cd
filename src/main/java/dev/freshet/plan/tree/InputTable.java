package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A mirror, a view or a table in place that a query reads.
 *
 * @param used the columns that the query names
 * @param partitionColumn the column whose partitions a view can follow
 * @param domains the columns that have a domain of the application's, and are read as its base type so that its checks never run
 * @param narrow in a table of the service's own, the columns in which no value is known to stand for very many rows
 * @param inPlace null for a table of the service's own, on which a plan may have any index
 */
public record InputTable(
        TableName name,
        List<TypedColumn> columns,
        Set<String> used,
        List<String> key,
        @Nullable String partitionColumn,
        Set<String> domains,
        Set<String> narrow,
        @Nullable InPlace inPlace) {
    /** What such a column is read as. The type has no length, since a cast to one would hide the column from its indexes. */
    public Optional<String> baseType(TypedColumn column) {
        // By their usual names, these two types have a length of one.
        return Optional.of(column)
                .filter(same -> domains.contains(column.name()))
                .map(same -> column.type()
                        .base()
                        .replaceFirst("^character(?=$|\\[)", "bpchar")
                        .replaceFirst("^bit(?=$|\\[)", "\"bit\""));
    }
}
