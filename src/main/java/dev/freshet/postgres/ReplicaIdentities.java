package dev.freshet.postgres;

import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Keeps the service's tables writable under somebody's publication, such as one {@code FOR ALL TABLES}. PostgreSQL refuses to update
 * or delete from a published table that has no key, unless its replica identity is FULL. That costs WAL, so only such tables get it.
 */
@Component
@RequiredArgsConstructor
public final class ReplicaIdentities {
    private static final String LACKING = """
            SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE EXISTS (SELECT FROM pg_publication) AND c.relkind = 'r' AND c.relpersistence = 'p' AND c.relreplident = 'd'
                AND pg_has_role(c.relowner, 'USAGE')
                AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)
                AND EXISTS (
                    SELECT FROM pg_publication p WHERE (pubupdate OR pubdelete) AND (
                        puballtables
                        OR EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = n.oid)
                        OR EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = c.oid)))""";

    private final Database database;
    private final Locks locks;

    /** Among them may be tables that the service did not create. */
    public List<TableName> lacking() {
        return database.query(LACKING, (row, number) -> new TableName(row.getString(1), row.getString(2)));
    }

    /** In a transaction. */
    public void giveIfLacking(TableName table) {
        if (database.exists(LACKING + " AND c.oid = to_regclass(" + Sql.literal(table.sql()) + ")")) {
            locks.lockExclusively(table);
            database.execute("ALTER TABLE " + table.sql() + " REPLICA IDENTITY FULL");
        }
    }
}
