package dev.freshet.plan.delta;

import dev.freshet.postgres.RowMatch;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Writes changes to a table that holds a multiset. Each row that goes is found by its hash; one that is not there is
 * stored state that cannot be, and is never passed over.
 *
 * @param stored the table's name for each of the match's columns, and then for any that {@code generated} fills
 * @param names what the statement calls each of those
 * @param generated values for further columns of a new row
 */
record ApplyChanges(TableName table, RowMatch match, List<String> stored, List<String> names, String generated) {
    /** A WITH clause that defines {@code gone} and {@code came}, and a condition that checks them. */
    String statement(String changes) {
        String returned = Sql.list(
                IntStream.range(0, stored.size()).boxed().toList(), at -> stored.get(at) + " AS " + names.get(at));
        return """
                WITH net AS MATERIALIZED (%1$s),
                gone AS (
                    DELETE FROM %2$s WHERE ctid = ANY (ARRAY(
                        SELECT found.place
                        FROM (SELECT * FROM net WHERE w < 0 OFFSET 0) d,
                        LATERAL (SELECT place FROM (SELECT ctid AS place, %3$s FROM %2$s) s WHERE %4$s LIMIT -d.w) found))
                    RETURNING %3$s),
                came AS (
                    INSERT INTO %2$s (%5$s) SELECT %6$s FROM net, generate_series(1, w) WHERE w > 0
                    RETURNING %3$s),
                applied AS (SELECT *, -1 AS w FROM gone UNION ALL SELECT *, 1 FROM came),
                checked AS (
                    SELECT (SELECT count(*) FROM gone) = (SELECT coalesce(-sum(w), 0) FROM net WHERE w < 0)
                        OR freshet.inconsistent(%7$s) AS whole)
                """.formatted(
                        Netting.net(match, changes, ""),
                        table.sql(),
                        returned,
                        match.identical("s", "d"),
                        String.join(", ", stored),
                        Node.list(TypedColumn.names(match.columns()), generated),
                        Sql.literal("A row that has to go is not in " + table));
    }

    /** The rows that went and came, once the check has passed. */
    static String applied(String columns) {
        return "SELECT %s FROM applied WHERE (SELECT whole FROM checked)".formatted(columns);
    }
}
