package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Set;

/**
 * What a plan must know of a table in place. The table is the application's, so the plan uses the indexes that it has
 * and adds none.
 *
 * @param indexes the valid b-tree indexes that cover all of its rows
 * @param notNull the columns that cannot be NULL
 * @param crowded the columns in which one value may stand for very many rows
 * @param domains the columns that have a domain, and are read as its base type so that its checks never run
 * @param heirs the tables that inherit from it. Unlike partitions, they get no index that is made on the table.
 */
public record InPlace(
        List<List<Entry>> indexes,
        Set<String> notNull,
        Set<String> crowded,
        Set<String> domains,
        List<TableName> heirs) {
    /** One column of an index, with what follows it in ORDER BY. */
    public record Entry(String column, String direction) {
        /** As a backward scan has it. */
        public Entry reversed() {
            return new Entry(column, SortKey.opposite(direction));
        }

        public String sql() {
            return (Sql.name(column) + " " + direction).strip();
        }
    }
}
