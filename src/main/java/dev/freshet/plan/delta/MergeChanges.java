package dev.freshet.plan.delta;

import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Writes changes to a view whose rows have an {@code Identity}. A row that went and one that came with the same identity
 * are one UPDATE, which as a rule touches no index. A row that has to go and is not there is never passed over.
 *
 * @param identity some of the columns
 */
record MergeChanges(TableName view, List<TypedColumn> columns, List<TypedColumn> identity, boolean nullable) {
    private static final int ORDERED_COLUMNS = 4;

    Index index() {
        return isOrdered()
                ? new Index(view, "(" + TypedColumn.names(identity) + ")")
                : new RowMatch(identity).index(view).orElseThrow();
    }

    /** The changes have the weight and then the view's columns. It pairs them by a sort, whose size the planner can tell. */
    String statement(String changes) {
        List<Integer> places = IntStream.range(0, columns.size()).boxed().toList();
        Function<Integer, String> name = at -> columns.get(at).sql();
        Function<Integer, String> next = at -> "\"freshet$next_" + at + "\"";
        return Sql.of("""
                MERGE INTO ${view} v USING (
                  SELECT * FROM (
                    SELECT *, lag("freshet$w") OVER same AS "freshet$previous", lead("freshet$w") OVER same AS "freshet$next", ${nextValues}
                    FROM (${changes}) c ("freshet$w", ${columns}) WINDOW same AS (PARTITION BY ${identity} ORDER BY "freshet$w")) c
                  WHERE CASE WHEN "freshet$w" > 0 THEN "freshet$previous" IS DISTINCT FROM -1
                             ELSE "freshet$next" IS DISTINCT FROM 1 OR NOT (${unchanged}) END) d
                ON d."freshet$w" < 0 AND ${sameIdentity} AND CASE WHEN ${identical} THEN true ELSE false END
                WHEN MATCHED AND d."freshet$next" > 0 THEN UPDATE SET ${assignments}
                WHEN MATCHED THEN DELETE
                WHEN NOT MATCHED AND CASE WHEN d."freshet$w" > 0 THEN true ELSE freshet.inconsistent(${missing}) END THEN INSERT VALUES (${values})""")
                .with("view", view.sql())
                .with(
                        "nextValues",
                        Sql.list(places, at -> "lead(%s) OVER same AS %s".formatted(name.apply(at), next.apply(at))))
                .with("changes", changes)
                .with("columns", TypedColumn.names(columns))
                .with("identity", TypedColumn.names(identity))
                .with(
                        "unchanged",
                        Sql.all(
                                places,
                                at -> RowMatch.identical(columns.get(at).type(), name.apply(at), next.apply(at))))
                .with(
                        "sameIdentity",
                        isOrdered()
                                ? Sql.all(identity, column -> column.of("v") + " = " + column.of("d"))
                                : new RowMatch(identity).equal("v", "d"))
                .with(
                        "identical",
                        Sql.all(columns, column -> RowMatch.identical(column.type(), column.of("v"), column.of("d"))))
                .with("assignments", Sql.list(places, at -> name.apply(at) + " = d." + next.apply(at)))
                .with("missing", Sql.literal("A row that has to go is not in " + view))
                .with("values", Sql.list(columns, column -> column.of("d")))
                .text();
    }

    /** A b-tree keeps new keys together. It cannot find NULL by equality, nor hold a long value. */
    private boolean isOrdered() {
        return !nullable
                && identity.size() <= ORDERED_COLUMNS
                && identity.stream().allMatch(column -> column.type().isAlwaysShort());
    }
}
