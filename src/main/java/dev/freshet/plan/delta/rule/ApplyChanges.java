package dev.freshet.plan.delta.rule;

import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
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
public record ApplyChanges(TableName table, RowMatch match, List<String> stored, List<String> names, String generated) {
    /** A WITH clause that defines {@code gone} and {@code came}, and a condition that checks them. */
    public String statement(String changes) {
        String returned = Sql.list(
                IntStream.range(0, stored.size()).boxed().toList(), at -> stored.get(at) + " AS " + names.get(at));
        return Sql.of("""
                WITH net AS MATERIALIZED (${net}),
                gone AS (
                    DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
                        SELECT found.place
                        FROM (SELECT * FROM net WHERE w < 0 OFFSET 0) d,
                        LATERAL (SELECT place FROM (SELECT ctid AS place, ${returned} FROM ${table}) s WHERE ${identical} LIMIT -d.w) found))
                    RETURNING ${returned}),
                came AS (
                    INSERT INTO ${table} (${stored}) SELECT ${values} FROM net, generate_series(1, w) WHERE w > 0
                    RETURNING ${returned}),
                applied AS (SELECT *, -1 AS w FROM gone UNION ALL SELECT *, 1 FROM came),
                checked AS (
                    SELECT (SELECT count(*) FROM gone) = (SELECT coalesce(-sum(w), 0) FROM net WHERE w < 0)
                        OR freshet.inconsistent(${missing}) AS whole)
                """)
                .with("net", Netting.net(match, changes, ""))
                .with("table", table.sql())
                .with("returned", returned)
                .with("identical", match.identical("s", "d"))
                .with("stored", String.join(", ", stored))
                .with("values", Node.list(TypedColumn.names(match.columns()), generated))
                .with("missing", Sql.literal("A row that has to go is not in " + table))
                .text();
    }

    /** The rows that went and came, once the check has passed. */
    public static String applied(String columns) {
        return "SELECT %s FROM applied WHERE (SELECT whole FROM checked)".formatted(columns);
    }
}
