package dev.freshet.plan.delta;

import dev.freshet.postgres.Index;
import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Writes changes to a view whose rows have an {@link Identity}. A row that went and one that came with the same identity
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
        return """
                MERGE INTO %1$s v USING (
                  SELECT * FROM (
                    SELECT *, lag("freshet$w") OVER same AS "freshet$previous", lead("freshet$w") OVER same AS "freshet$next", %2$s
                    FROM (%3$s) c ("freshet$w", %4$s) WINDOW same AS (PARTITION BY %5$s ORDER BY "freshet$w")) c
                  WHERE CASE WHEN "freshet$w" > 0 THEN "freshet$previous" IS DISTINCT FROM -1
                             ELSE "freshet$next" IS DISTINCT FROM 1 OR NOT (%6$s) END) d
                ON d."freshet$w" < 0 AND %7$s AND CASE WHEN %8$s THEN true ELSE false END
                WHEN MATCHED AND d."freshet$next" > 0 THEN UPDATE SET %9$s
                WHEN MATCHED THEN DELETE
                WHEN NOT MATCHED AND CASE WHEN d."freshet$w" > 0 THEN true ELSE freshet.inconsistent(%10$s) END THEN INSERT VALUES (%11$s)""".formatted(
                view.sql(),
                Sql.list(places, at -> "lead(%s) OVER same AS %s".formatted(name.apply(at), next.apply(at))),
                changes,
                TypedColumn.names(columns),
                TypedColumn.names(identity),
                Sql.all(places, at -> RowMatch.identical(columns.get(at).type(), name.apply(at), next.apply(at))),
                isOrdered()
                        ? Sql.all(identity, column -> column.of("v") + " = " + column.of("d"))
                        : new RowMatch(identity).equal("v", "d"),
                Sql.all(columns, column -> RowMatch.identical(column.type(), column.of("v"), column.of("d"))),
                Sql.list(places, at -> name.apply(at) + " = d." + next.apply(at)),
                Sql.literal("A row that has to go is not in " + view),
                Sql.list(columns, column -> column.of("d")));
    }

    /** A b-tree keeps new keys together. It cannot find NULL by equality, nor hold a long value. */
    private boolean isOrdered() {
        return !nullable
                && identity.size() <= ORDERED_COLUMNS
                && identity.stream().allMatch(column -> column.type().isShort());
    }
}
