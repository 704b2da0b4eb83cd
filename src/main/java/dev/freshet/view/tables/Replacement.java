package dev.freshet.view.tables;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.QualifiedNames;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;

/**
 * One replacement, within one transaction. The new relation has the old one's name in a schema of its own, so its indexes can have their own names too.
 *
 * <p>Views are bound to the oid of what they read. A plain view whose columns stay the same is only pointed at the new relation, and so keeps its own oid. Any
 * other is made again beside the old one, and is then replaced in the same way. So all the long work, such as building indexes and filling a
 * materialized view, comes before {@link #exchange}, and readers wait only from there to the commit.
 */
public final class Replacement {
    /** The trigger that keeps others from writing an adopted view. */
    public static final String GUARD = "freshet_read_only";

    /** Begins the comment that the service puts on a view's table. */
    public static final String OWN_COMMENT = "Kept up to date by Freshet, so do not write to it. Its query:\n";

    /** Changes with anything that {@link Relation} reads, and takes no lock. */
    private static final String STAMP = """
            SELECT md5(concat(ARRAY(
                SELECT concat(oid, relname, relowner, relacl, reloptions, relrowsecurity, relforcerowsecurity) COLLATE "C" FROM pg_class WHERE oid = ANY (%1$s)
                UNION ALL SELECT concat(attrelid, attname, attacl) FROM pg_attribute WHERE attrelid = ANY (%1$s)
                UNION ALL SELECT concat(classid, objid, xmin) FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (%1$s)
                UNION ALL SELECT concat(objoid, objsubid, description) FROM pg_description WHERE classoid = 'pg_class'::regclass AND objoid = ANY (%1$s)
                ORDER BY 1)))""";

    private final Database database;
    private final Locks locks;
    private final TableName next;
    private final List<Relation> all;
    private final String stampSelect;
    private final String stamp;

    /** By the old relation, where its successor waits. */
    private final Map<Relation, TableName> successors = new LinkedHashMap<>();

    private final List<Relation> repointed = new ArrayList<>();
    private final Set<Relation.Bound> bound = new LinkedHashSet<>();
    private final List<Relation.Attachment> late = new ArrayList<>();

    public Replacement(Database database, Locks locks, TableName old, TableName next) {
        this.database = database;
        this.locks = locks;
        this.next = next;
        this.all = Relation.withReaders(database, old);
        this.stampSelect = STAMP.formatted(Sql.literal(database.text("SELECT "
                        + Sql.array(all.stream()
                                .map(relation -> relation.name().sql())
                                .toList()) + "::regclass[]::oid[]"))
                + "::oid[]");
        this.stamp = database.text(stampSelect);
    }

    /**
     * Gives the new relation all that the old one has, and makes the views that read it again. It locks none of the old ones against readers.
     *
     * @param storage its storage parameters, if they are not to be the old one's
     * @param filled false to leave every materialized view empty, which is enough to see what would break
     */
    public void prepare(@Nullable List<String> storage, boolean filled) {
        Relation old = all.get(0);
        boolean materialized = database.exists(
                "SELECT FROM pg_class WHERE relkind = 'm' AND oid = " + Sql.literal(next.sql()) + "::regclass");
        succeed(old, next, materialized ? Relation.Kind.MATERIALIZED_VIEW : Relation.Kind.TABLE, storage, filled);
        for (Relation reader : all.subList(1, all.size())) {
            String query = redirected(requireNonNull(reader.query()));
            if (!query.equals(reader.query())) {
                follow(reader, query, filled);
            }
        }
    }

    /** {@code others} are locked along with them. It fails as a serialization failure does if DDL has overtaken {@link #prepare}. */
    public void exchange(TableName... others) {
        List<TableName> touched = all.stream()
                .filter(relation -> successors.containsKey(relation) || repointed.contains(relation))
                .map(Relation::name)
                .collect(Collectors.toCollection(ArrayList::new));
        bound.stream()
                .flatMap(object -> Stream.ofNullable(object.policed()))
                .map(TableName::ofOption)
                .forEach(touched::add);
        // A query locks a view, or a table with a policy, before what that reads.
        Collections.reverse(touched);
        touched.addAll(List.of(others));
        locks.lockAgainstReaders(touched);
        if (!database.pastTheSnapshot(() -> database.text(stampSelect)).equals(stamp)) {
            String cause = "DDL has changed " + all.get(0).describe()
                    + ", or a view that reads it, while its successor was being made";
            throw new ConcurrencyFailureException(cause, new SQLException(cause, SqlErrors.SERIALIZATION_FAILURE));
        }
        bound.forEach(object -> run(object.what(), object.freeing()));
        successors.forEach((old, successor) -> run(
                old.describe(),
                "CREATE SCHEMA %1$s; ALTER TABLE %2$s SET SCHEMA %1$s; ALTER TABLE %3$s SET SCHEMA %4$s"
                        .formatted(
                                Sql.name(aside(successor).schema()),
                                old.name().sql(),
                                successor.sql(),
                                Sql.name(old.name().schema()))));
        repointed.forEach(view -> run(
                view.describe(),
                "CREATE OR REPLACE VIEW %s %s AS %s"
                        .formatted(
                                view.name().sql(),
                                view.options() == null ? "" : "WITH (" + view.options() + ")",
                                view.query())));
        bound.forEach(object -> run(object.what(), requireNonNull(object.binding())));
        List<Relation> gone = new ArrayList<>(successors.keySet());
        Collections.reverse(gone);
        for (Relation old : gone) {
            TableName successor = requireNonNull(successors.get(old));
            run(
                    old.describe(),
                    "DROP %s %s; DROP SCHEMA %s"
                            .formatted(
                                    old.kind().sql(),
                                    aside(successor).sql(),
                                    Sql.names(List.of(aside(successor).schema(), successor.schema()))));
        }
        late.forEach(attachment -> run(attachment.what(), attachment.statement()));
    }

    private void follow(Relation reader, String query, boolean filled) {
        requireOwned(reader);
        TableName copy = new TableName(
                next.schema() + "_" + all.indexOf(reader), reader.name().table());
        boolean plain = reader.kind() == Relation.Kind.VIEW;
        run(
                reader.describe(),
                "CREATE SCHEMA %s; CREATE %s %s AS %s %s"
                        .formatted(
                                Sql.name(copy.schema()),
                                reader.kind().sql(),
                                copy.sql(),
                                query,
                                plain ? "" : "WITH NO DATA"));
        if (plain
                && database.columns(copy.sql())
                        .equals(database.columns(reader.name().sql()))) {
            database.execute("DROP SCHEMA " + Sql.name(copy.schema()) + " CASCADE");
            repointed.add(reader);
        } else {
            succeed(reader, copy, reader.kind(), null, filled && reader.populated());
        }
    }

    /** A materialized view is filled once it has its owner, as whom PostgreSQL runs its query. REFRESH writes rows that every snapshot sees. */
    private void succeed(
            Relation old, TableName successor, Relation.Kind kind, @Nullable List<String> storage, boolean filled) {
        requireOwned(old);
        if (!database.exists(
                "SELECT WHERE has_schema_privilege(" + Sql.literal(old.name().schema()) + ", 'CREATE')")) {
            throw refusal(old.describe(), "the service's role lacks CREATE on its schema");
        }
        successors.put(old, successor);
        run(
                old.describe(),
                "GRANT CREATE ON SCHEMA %s TO %2$s; ALTER TABLE %3$s OWNER TO %2$s"
                        .formatted(Sql.name(successor.schema()), old.owner(), successor.sql()));
        // Default privileges may have granted it to roles that cannot read the old one.
        database.texts("""
                SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM pg_class, aclexplode(relacl)
                WHERE oid = %s::regclass AND grantee <> relowner""".formatted(Sql.literal(successor.sql())))
                .forEach(role -> database.execute("REVOKE ALL ON " + successor.sql() + " FROM " + role));
        if (filled && kind == Relation.Kind.MATERIALIZED_VIEW) {
            run(
                    old.describe(),
                    "SET LOCAL row_security = on; REFRESH MATERIALIZED VIEW %1$s; SET LOCAL row_security = %2$s; ANALYZE %1$s"
                            .formatted(successor.sql(), database.text("SHOW row_security")));
        }
        for (Relation.Attachment attachment :
                old.attachments(database, kind, database.columns(successor.sql()), storage)) {
            if (attachment.late()) {
                late.add(attachment);
            } else {
                run(attachment.what() + " on " + old.name(), redirected(attachment.statement()));
            }
        }
        for (Relation.Bound object : old.bound(database)) {
            if (object.binding() == null) {
                throw refusal(object.what(), "it is bound to " + old.name() + ", and the service cannot make it again");
            }
            bound.add(object);
        }
    }

    private String redirected(String statement) {
        Map<TableName, String> schemas = new HashMap<>();
        successors.forEach((old, successor) -> schemas.put(old.name(), successor.schema()));
        return QualifiedNames.moved(statement, schemas::get).text();
    }

    private static TableName aside(TableName successor) {
        return new TableName(successor.schema() + "_old", successor.table());
    }

    private void requireOwned(Relation relation) {
        if (!relation.owned()) {
            throw refusal(
                    relation.describe(),
                    "it belongs to %1$s. Run GRANT %1$s TO %2$s"
                            .formatted(relation.owner(), database.text("SELECT quote_ident(current_user)")));
        }
    }

    private void run(String what, String statements) {
        try {
            database.execute(statements);
        } catch (RuntimeException error) {
            throw SqlErrors.isPermanent(error) ? refusal(what, SqlErrors.message(error)) : error;
        }
    }

    private FreshetException refusal(String what, String cause) {
        return ErrorCode.VIEW_IN_USE.error(
                "Replacing %s would break %s: %s.".formatted(all.get(0).name(), what, cause));
    }
}
