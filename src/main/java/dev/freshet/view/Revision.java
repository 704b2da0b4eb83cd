package dev.freshet.view;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.event.Dependence;
import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.sql.SearchPath;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One definition of a view.
 *
 * @param resolved the query as PostgreSQL understood it then, with every name qualified and {@code *} written out
 * @param inputs the tables and views that it reads
 * @param settings those that it has taken from its source, besides the two that are options
 * @param dependences what its answer depends on as a whole. What it depends on of single columns is in its inputs.
 * @param functions the signatures of the users' functions that it calls
 * @param unexpanded see {@link Resolution}. Null unless it has such {@code definitions}.
 */
public record Revision(
        @JsonProperty("options") ViewOptions options,
        @JsonProperty("resolved") String resolved,
        @JsonProperty("inputs") List<Input> inputs,
        @JsonProperty("settings") Map<String, String> settings,
        @JsonProperty("dependences") Set<Dependence> dependences,
        @JsonProperty("functions") List<String> functions,
        @JsonProperty("unexpanded") @Nullable String unexpanded,
        @JsonProperty("definitions") List<OutsideDefinition> definitions) {
    public Revision {
        definitions = requireNonNullElse(definitions, List.of());
    }
    /**
     * A table that the view reads.
     *
     * @param view the name of the view that is stored in it, if it is a view's. A table in the schema views need not say.
     * @param followed whether the view's partitions follow this table's, each on its own
     * @param compared the columns that it compares, groups or sorts
     * @param sorted those of them whose order matters
     * @param shown by the view's column, those whose text it shows
     */
    public record Input(
            @JsonProperty("table") TableName table,
            @JsonProperty("view") @Nullable String view,
            @JsonProperty("columns") List<String> columns,
            @JsonProperty("followed") boolean followed,
            @JsonProperty("compared") List<String> compared,
            @JsonProperty("sorted") List<String> sorted,
            @JsonProperty("shown") Map<String, List<String>> shown) {

        public Input {
            view = view == null && table.schema().equals(TableName.VIEWS) ? table.table() : view;
        }

        /** A star stands for the whole row. */
        public boolean uses(String column) {
            return columns.contains(column) || columns.contains("*");
        }

        /** The columns whose text these columns of the view show. */
        public List<String> shownBy(Collection<String> outputs) {
            return outputs.stream()
                    .flatMap(output -> shown.getOrDefault(output, List.of()).stream())
                    .toList();
        }
    }

    /** Says of a column's name whether the query uses it. */
    public Predicate<String> uses(TableName table) {
        return column -> inputs.stream().anyMatch(input -> input.table().equals(table) && input.uses(column));
    }

    public QuerySettings querySettings() {
        return new QuerySettings(options.timeZone(), options.searchPath(), settings);
    }

    /** Equal for two revisions whose rows are the same. */
    public String meaning() {
        String code = definitions.stream()
                .filter(definition -> definition.sourceId() != null)
                .map(OutsideDefinition::digest)
                .collect(joining());
        return Sql.digest(resolved + "\0" + options.timeZone() + code).toString();
    }

    public Revision with(List<Input> newInputs, Set<Dependence> newDependences, List<String> newFunctions) {
        return new Revision(
                options, resolved, newInputs, settings, newDependences, newFunctions, unexpanded, definitions);
    }

    /** The SELECT that prepares a transaction to run the resolved query. */
    public String entering() {
        boolean looksUpNames = !functions.isEmpty() || dependences.contains(Dependence.IMPURE_FUNCTION);
        return querySettings().statement() + ", " + SearchPath.including(looksUpNames ? options.searchPath() : "");
    }

    public List<String> upstream() {
        return inputs.stream().flatMap(input -> Stream.ofNullable(input.view())).toList();
    }
}
