package dev.freshet.mirror;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import java.util.regex.Pattern;

/** The schemas that hold mirrors and their types. */
public final class MirrorSchemas {
    private static final Pattern RESERVED = Pattern.compile("freshet|freshet_data|views|information_schema|pg_.*");

    private MirrorSchemas() {}

    public static void make(Database database, String schema) {
        if (RESERVED.matcher(schema).matches()) {
            throw TableDdl.taken("A source cannot write to the schema " + schema);
        }
        // Not IF NOT EXISTS alone, which asks for the right to create a schema even where there is one.
        if (!database.exists("SELECT FROM pg_namespace WHERE nspname = " + Sql.literal(schema))) {
            database.execute("SELECT pg_advisory_xact_lock(hashtext(%s)); CREATE SCHEMA IF NOT EXISTS %s"
                    .formatted(Sql.literal(schema), Sql.name(schema)));
        }
    }
}
