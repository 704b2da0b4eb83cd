package dev.freshet.source.config;

/** Where the definitions of a source's tables come from, and with them the rows that a new mirror starts with. */
public sealed interface SchemaOrigin {
    /** Returns whether the service can read a table's rows from the source, to fill a mirror or to repair it. */
    default boolean canBackfill() {
        return this instanceof Catalog;
    }

    /** The catalog of a PostgreSQL source. With {@code onDemand}, a table is mirrored only while a view reads it. */
    record Catalog(DatabaseOptions database, boolean onDemand) implements SchemaOrigin {}

    /** The stream's own rows and DDL, with what the configuration declares. */
    record Records() implements SchemaOrigin {}
}
