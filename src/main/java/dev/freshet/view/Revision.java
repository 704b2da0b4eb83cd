package dev.freshet.view;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import java.util.List;

/**
 * One definition of a view.
 *
 * @param resolved the query as PostgreSQL understood it then, with every name qualified and {@code *} written out
 * @param inputs the tables and views that it reads
 */
public record Revision(
        @JsonProperty("options") ViewOptions options,
        @JsonProperty("resolved") String resolved,
        @JsonProperty("inputs") List<Input> inputs) {
    /** {@code followed} says that the view's partitions follow this table's, each on its own. */
    public record Input(
            @JsonProperty("table") TableName table,
            @JsonProperty("columns") List<String> columns,
            @JsonProperty("followed") boolean followed) {}

    /** Equal for two revisions whose rows are the same. */
    public String meaning() {
        return Sql.digest(resolved + "\0" + options.timeZone()).toString();
    }

    public List<String> upstream() {
        return inputs.stream()
                .map(Input::table)
                .filter(table -> table.schema().equals(TableName.VIEWS))
                .map(TableName::table)
                .toList();
    }
}
