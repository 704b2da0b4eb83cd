package dev.freshet.mirror;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.sql.TableName;

/** The schemas that hold mirrors and their types. */
public final class MirrorSchemas {

    /** Creates a schema for mirrors if it is missing. It refuses the service's own and PostgreSQL's. */
    public static void make(Database database, String schema) {
        if (new TableName(schema, "").isInReservedSchema()) {
            throw MirrorErrors.nameTaken("A source cannot write to the schema " + schema);
        }
        MadeObjects.makeSchema(database, schema);
    }
}
