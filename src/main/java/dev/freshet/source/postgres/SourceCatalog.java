package dev.freshet.source.postgres;

import dev.freshet.Resources;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * A source's catalog at one moment, in its own names, as {@code source/catalog.sql} reads it. All of its text is data.
 * @param readAt the source's time, in milliseconds
 * @param extensions the schema of each
 * @param unlogged the tables that PostgreSQL cannot publish for that reason
 * @param scripted whether the source script's event trigger is there
 * @param publications those that the stream may come through
 */
record SourceCatalog(
        long readAt,
        String encoding,
        String role,
        Map<String, String> extensions,
        List<TableName> unlogged,
        boolean scripted,
        List<Published> publications,
        List<Collation> collations,
        List<Type> types,
        List<Table> tables) {
    /** The aggregate that makes one number of a table's rows in {@link #stamps}. */
    static final String VERSION = "sum(hashint8(stamp * 31 + id))";

    private static final JsonMapper MAPPER = JsonMapper.builder().build();

    /** {@code rows} says that it sends inserts, updates and deletes. */
    record Published(String name, boolean rows, boolean viaRoot) {}

    /** {@code collate} is the locale, of whichever provider. */
    record Collation(
            long oid,
            String schema,
            String name,
            boolean deterministic,
            String provider,
            @Nullable String collate,
            @Nullable String ctype,
            @Nullable String rules) {
        boolean isDefault() {
            return schema.equals("pg_catalog") && name.equals("default");
        }
    }

    /** {@code parts} holds a domain's base, an array's element or a composite's fields. {@code casts} and {@code operators} say whether users have made any for it. */
    record Type(
            long oid,
            String schema,
            String name,
            Kind kind,
            @Nullable String extension,
            boolean casts,
            boolean operators,
            List<String> labels,
            List<String> labelsByAge,
            List<Part> parts) {
        enum Kind {
            BUILT_IN,
            ARRAY,
            DOMAIN,
            ENUM,
            COMPOSITE,
            OTHER
        }
    }

    /** {@code printed} is the type with its modifier. */
    record Part(String name, long type, String printed) {}

    record Column(
            int number,
            String name,
            long type,
            String printed,
            long collation,
            boolean nullableWithDefault,
            @Nullable String generated) {}

    /**
     * @param strategy of its partitions: r, l or h
     * @param partitionBy where that is one plain column
     * @param listsColumns whether the publication sends only some of them
     */
    record Table(
            long oid,
            String schema,
            String name,
            boolean readable,
            List<Column> columns,
            List<String> key,
            boolean primaryKey,
            @Nullable String strategy,
            @Nullable String partitionBy,
            @Nullable String filter,
            boolean listsColumns,
            long version,
            Map<String, Long> stamps,
            List<Member> members) {
        TableName qualified() {
            return new TableName(schema, name);
        }

        /** A member that could not be updated while it is published. */
        Optional<Member> unidentified() {
            return members.stream()
                    .filter(member -> member.stores() && !member.identified())
                    .findFirst();
        }

        /** The members that hold its rows; or itself, while it has no partition. */
        List<Member> stores() {
            List<Member> stores = members.stream().filter(Member::stores).toList();
            return stores.isEmpty() ? members : stores;
        }
    }

    /**
     * The table itself, or a partition or an heir at any depth.
     *
     * @param bound of a partition of the table itself
     * @param identified whether it has a replica identity
     * @param identity the columns of that, where it is an index other than the primary key's
     * @param detached whether it seems to have been a partition
     * @param listable whether the role may add it to a publication
     * @param rows an estimate
     */
    record Member(
            long oid,
            String schema,
            String name,
            long file,
            long attachment,
            boolean heir,
            long publication,
            boolean publishedAlone,
            @Nullable String filter,
            boolean unlogged,
            boolean foreign,
            List<String> identity,
            long trigger,
            boolean detached,
            boolean stores,
            boolean wholeOldRows,
            boolean identified,
            boolean listable,
            @Nullable String bound,
            long rows,
            long writes) {
        TableName qualified() {
            return new TableName(schema, name);
        }
    }

    /** With oids of {@code tables}, it reads those alone. It has the types of their columns, and these further {@code types}. */
    static SourceCatalog read(
            Session session, @Nullable String publication, @Nullable Collection<Long> tables, Collection<Long> types) {
        boolean filters = hasFilters(session);
        String statement = Sql.of(Resources.text("source/catalog.sql"))
                .with("publication", Sql.literal(publication) + "::name")
                .with("tables", tables == null ? "NULL::oid[]" : SourceDatabase.oids(tables))
                .with("types", SourceDatabase.oids(types))
                .with("identified", Publication.IDENTIFIED)
                .with("inSchemas", inSchemas(filters))
                .with("version", VERSION)
                .with("stamps", stamps(session, publication, "SELECT oid FROM roots"))
                .with("filter", filters ? "pg_get_expr(l.prqual, l.prrelid)" : "NULL::text")
                .text();
        return MAPPER.readValue(session.texts(statement).get(0), SourceCatalog.class);
    }

    /** The SELECT of {@code source/stamps.sql}, for the tables whose oids a SELECT gives. */
    static String stamps(Session session, @Nullable String publication, String roots) {
        return Sql.of(Resources.text("source/stamps.sql"))
                .with("roots", roots)
                .with("publication", Sql.literal(publication) + "::name")
                .with("inSchemas", inSchemas(hasFilters(session)))
                .text();
    }

    /** Row filters and published schemas came with PostgreSQL 15. */
    private static boolean hasFilters(Session session) {
        return session.call(connection -> connection.getMetaData().getDatabaseMajorVersion()) >= 15;
    }

    private static String inSchemas(boolean possible) {
        return possible
                ? "SELECT pnpubid, pnnspid, oid FROM pg_publication_namespace"
                : "SELECT 0::oid, 0::oid, 0::oid WHERE false";
    }

    Collation defaultCollation() {
        return collations.stream().filter(Collation::isDefault).findFirst().orElseThrow();
    }
}
