package dev.freshet.mirror;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.TableName;

/** The schemas that hold mirrors and their types. */
public final class MirrorSchemas {

    private MirrorSchemas() {}

    public static void make(Database database, String schema) {
        if (new TableName(schema, "").isInReservedSchema()) {
            throw TableDdl.taken("A source cannot write to the schema " + schema);
        }
        MadeObjects.makeSchema(database, schema);
    }
}
