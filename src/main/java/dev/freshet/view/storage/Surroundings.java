package dev.freshet.view.storage;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.partition.RetainedRanges;
import org.jspecify.annotations.Nullable;

/**
 * What stands around a view when a task begins. Most of it is rare, so one statement asks for all of it.
 *
 * @param isRead whether another view reads it
 * @param hasUniqueIndex beside its key. No plan needs one, but a reader may have asked for one.
 * @param foreignTrigger a trigger on its table that runs code of a role whose rights the service lacks
 */
public record Surroundings(
        boolean hasBarrier,
        boolean hasRetained,
        boolean isRead,
        boolean hasUniqueIndex,
        @Nullable String foreignTrigger) {
    private static final String SELECT = Sql.of("""
            SELECT EXISTS (SELECT FROM (${barriers}) b WHERE view_id = v.id), EXISTS (SELECT FROM (${retained}) r WHERE view_id = v.id),
                EXISTS (SELECT FROM (${uses}) u WHERE (schema_name, table_name) = (v.schema_name, v.table_name)),
                EXISTS (SELECT FROM pg_index WHERE indrelid = v.stored AND (indisunique OR indisexclusion) AND indexrelid IS DISTINCT FROM v.key),
                CASE WHEN v.adopted THEN (
                    SELECT min(tgname::text) FROM pg_trigger t JOIN pg_depend d ON (d.classid, d.objid) = (t.tableoid, t.oid)
                    JOIN pg_proc p ON (p.tableoid, p.oid) = (d.refclassid, d.refobjid)
                    WHERE tgrelid = v.stored AND NOT pg_has_role(proowner, 'USAGE') AND NOT (SELECT rolsuper FROM pg_roles WHERE oid = proowner)) END
            FROM (SELECT ?::int, ?::text, ?::text, to_regclass(?), to_regclass(?), ?::boolean OFFSET 0) v (id, schema_name, table_name, stored, key, adopted)""")
            .with("barriers", Barriers.PENDING)
            .with("retained", RetainedRanges.VIEWS)
            .with("uses", ViewInputs.USES)
            .text();

    /** A grant of all rights on a materialized view includes the right to make triggers, which would run as the service once it is a table. */
    public static Surroundings of(Database database, View view) {
        TableName table = view.table();
        Surroundings found = database.read(
                        SELECT,
                        (row, number) -> new Surroundings(
                                row.getBoolean(1),
                                row.getBoolean(2),
                                row.getBoolean(3),
                                row.getBoolean(4),
                                row.getString(5)),
                        view.id(),
                        table.schema(),
                        table.table(),
                        table.sql(),
                        new TableName(table.schema(), ViewKeys.name(view)).sql(),
                        view.adopted() != null)
                .get(0);
        if (found.foreignTrigger != null) {
            throw ErrorCode.FORBIDDEN.error(
                    "The trigger %s on %s would run another role's code with the service's rights. Drop it, or give its function to the table's owner."
                            .formatted(found.foreignTrigger, table));
        }
        return found;
    }
}
