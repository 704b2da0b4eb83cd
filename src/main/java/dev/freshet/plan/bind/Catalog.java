package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Aggregate;
import dev.freshet.plan.tree.InputTable;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What PostgreSQL said of the names in a query.
 *
 * @param aggregates aggregate functions, named as the query prints them
 * @param setReturning likewise, the functions that return sets
 * @param wholeRows whether the query reads any row as a whole
 * @param outerAggregates whether any aggregate stands in a subquery of the query whose rows it aggregates
 */
public record Catalog(
        Map<TableName, InputTable> tables,
        Set<String> aggregates,
        Set<String> setReturning,
        boolean wholeRows,
        boolean outerAggregates) {
    /** They have no function's name in the query's text. */
    private static final Set<String> KEYWORD_AGGREGATES =
            Set.of("JSON_ARRAYAGG", "JSON_OBJECTAGG", Aggregate.Call.GROUPING);

    boolean isAggregate(Operand operand) {
        return (aggregates.contains(operand.function()) || KEYWORD_AGGREGATES.contains(operand.function()))
                && !operand.isWindowCall();
    }

    boolean returnsSet(List<Term> terms) {
        return Operand.anyIn(terms, operand -> setReturning.contains(operand.function()));
    }
}
