package dev.freshet.postgres;

import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Set;

/** What ANALYZE has found out about tables. */
public final class Statistics {
    /** Reading a group of up to about so many rows is cheaper than keeping an index or a copy of the table to spare it. */
    private static final int CROWD = 1_000;

    /** The columns in which a value stands for very many rows of these tables together: the commonest one, NULL, or the average one. */
    public static Set<String> crowded(Database database, List<TableName> tables) {
        return Set.copyOf(
                database.read("""
                SELECT s.attname::text FROM unnest(?::text[], ?::text[]) m (nspname, relname)
                JOIN pg_stats s ON s.schemaname = m.nspname::name AND s.tablename = m.relname::name AND NOT s.inherited
                JOIN pg_namespace n ON n.nspname = s.schemaname JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = s.tablename
                GROUP BY s.attname
                HAVING max(c.reltuples * greatest(s.null_frac, s.most_common_freqs[1])) > %1$d
                  OR sum(CASE WHEN s.n_distinct > 1 THEN c.reltuples / s.n_distinct END) > %1$d""".formatted(CROWD), (row, number) -> row.getString(1), TableName.asParameters(tables)));
    }
}
