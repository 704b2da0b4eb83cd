package dev.freshet.source.code;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.ErrorCode;
import dev.freshet.mirror.MirrorSchemas;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Makes a source's code in the views' database, in the caller's transaction. Making it runs none of it. Each object has a comment that names its
 * source, and one without that comment is never changed.
 */
@RequiredArgsConstructor
public final class Imports {
    private final Database database;
    private final int sourceId;

    /**
     * Makes each object, and tries those that fail again until no more succeeds, since one may need another.
     *
     * @param objects by the source's own, each in this database's names
     * @return by the source's own, why each of the others could not be made
     */
    public Map<SourceObject, String> makeAll(
            Map<SourceObject, SourceObject> objects, BiConsumer<SourceObject, SourceObject> make) {
        database.execute("SET LOCAL check_function_bodies = off; SET LOCAL search_path = pg_catalog");
        Map<SourceObject, String> failures = new LinkedHashMap<>();
        objects.keySet().forEach(object -> failures.put(object, ""));
        for (int before = -1; failures.size() != before; ) {
            before = failures.size();
            for (SourceObject object : List.copyOf(failures.keySet())) {
                database.refusalOf(() -> make.accept(object, requireNonNull(objects.get(object))))
                        .ifPresentOrElse(cause -> failures.put(object, cause), () -> failures.remove(object));
            }
        }
        return failures;
    }

    /** Whether this database has the object as the source has it, whoever has made it. */
    public boolean has(SourceObject original, SourceObject local) {
        return findHere(local)
                .filter(own -> isOurs(own)
                        ? ownerComment(original, local).equals(own.comment())
                        : hasSameDefinition(own, local))
                .isPresent();
    }

    /** Creates a source's object here, unless this database has it already. {@code viewColumns} are those of a plain view. */
    public void make(SourceObject original, SourceObject local, @Nullable List<TypedColumn> viewColumns) {
        if (!has(original, local)) {
            refuseForeignObject(local);
            create(original, local, viewColumns);
        }
    }

    /** Creates a source's object as {@code trial} has it, which may name stand-ins, in a transaction that is rolled back. */
    public void tryOut(SourceObject original, SourceObject local, SourceObject trial) {
        boolean has = has(original, local);
        if (!has) {
            refuseForeignObject(local);
        }
        if (!has || !trial.equals(local)) {
            create(original, trial, null);
        }
    }

    private void refuseForeignObject(SourceObject local) {
        if (findHere(local).filter(own -> !isOurs(own)).isPresent()) {
            throw ErrorCode.NAME_TAKEN.error(
                    "this database has one of that name which differs from the source's. Drop it, and the service brings the source's");
        }
    }

    /**
     * Creates or replaces an object here, with a comment that names its source. A kept view would keep DDL off the mirrors under it. So one
     * that a function reads is made as a view of a function, whose body is bound to nothing.
     */
    private void create(SourceObject original, SourceObject local, @Nullable List<TypedColumn> viewColumns) {
        Optional<SourceObject> present = findHere(local);
        requireOneStatement(local);
        MirrorSchemas.make(database, local.name().schema());
        String name = Sql.name(local.name().schema()) + "."
                + (local.kind() == SourceObject.Kind.OPERATOR
                        ? local.name().table()
                        : Sql.name(local.name().table()));
        String object = local.kind().sql() + " " + name;
        String comment = " IS " + Sql.literal(ownerComment(original, local));
        if (viewColumns != null) {
            String function =
                    TableName.data("read_" + Sql.digest(name).toString().replace("-", ""))
                                    .sql() + "()";
            database.execute(Sql.of("""
                    DROP VIEW IF EXISTS ${name}; DROP FUNCTION IF EXISTS ${function};
                    CREATE FUNCTION ${function} RETURNS TABLE (${types}) LANGUAGE sql STABLE AS ${query}; COMMENT ON FUNCTION ${function} ${comment};
                    CREATE VIEW ${name} AS SELECT ${columns} FROM ${function}; COMMENT ON VIEW ${name} ${comment}""")
                    .with("name", name)
                    .with("function", function)
                    .with("comment", comment)
                    .with(
                            "types",
                            Sql.list(
                                    viewColumns,
                                    column -> column.sql() + " " + column.type().name()))
                    .with(
                            "columns",
                            Sql.list(
                                    viewColumns,
                                    column ->
                                            column.sql() + "::" + column.type().sql() + " AS " + column.sql()))
                    .with("query", Sql.literal(local.definition())));
            return;
        }
        String creation = object + " " + local.definition()
                + (local.path() == null
                        ? ""
                        : " SET search_path = "
                                + Sql.list(NewSession.schemasIn(local.path()).toList(), Sql::literal))
                + (local.body() == null ? "" : " AS " + Sql.literal(local.body()))
                + local.mappings().stream()
                        .map(mapping -> "; ALTER " + object + " ADD MAPPING FOR " + mapping)
                        .collect(joining());
        boolean replaceable = local.kind() == SourceObject.Kind.FUNCTION || local.kind() == SourceObject.Kind.AGGREGATE;
        if (!replaceable
                || present.isEmpty()
                || database.refusalOf(() -> database.execute("CREATE OR REPLACE " + creation))
                        .isPresent()) {
            present.ifPresent(old -> database.execute("DROP " + object + old.arguments()));
            try {
                database.execute("CREATE " + creation);
            } catch (RuntimeException error) {
                throw SqlErrors.state(error).equals(SqlErrors.INSUFFICIENT_PRIVILEGE)
                        ? ErrorCode.FORBIDDEN.error(
                                SqlErrors.message(error) + ". Have a superuser run: CREATE " + creation)
                        : error;
            }
        }
        database.execute("COMMENT ON " + object + local.arguments() + comment);
    }

    /** Drops what was made for a name on the source, as far as nothing else needs it. */
    void drop(TableName name) {
        MadeObjects.drop(database, ownerCommentPrefix() + name.sql() + " ");
    }

    /** Returns whether the service has created this object for this source. */
    public boolean isOurs(SourceObject local) {
        return local.comment() != null && local.comment().startsWith(ownerCommentPrefix());
    }

    /** What this database has under these names. */
    public List<SourceObject> findHere(Collection<String> names) {
        return database.callAndRollBack(() -> {
            database.execute("SET LOCAL search_path = pg_catalog");
            return SourceObject.readNamed(names, database::text);
        });
    }

    /** Refuses a definition that is more than one statement. Its text comes from another server, and goes into statements here. */
    public static void requireOneStatement(SourceObject object) {
        boolean plainName = object.kind() != SourceObject.Kind.OPERATOR
                || object.name().table().matches("(?!.*(--|/\\*))[-+*/<>=~!@#%^&|`?]+");
        if (!plainName
                || !Stream.concat(
                                Stream.of(object.arguments(), requireNonNull(object.definition())),
                                object.mappings().stream())
                        .allMatch(Lexer::isEnclosable)) {
            throw ErrorCode.INVALID_QUERY.error("its definition is more than one statement");
        }
    }

    private Optional<SourceObject> findHere(SourceObject local) {
        return findHere(List.of(local.name().table())).stream()
                .filter(own -> own.name().equals(local.name())
                        && own.kind() == local.kind()
                        && normalizedTokens(own.arguments()).equals(normalizedTokens(local.arguments())))
                .findFirst();
    }

    private static boolean hasSameDefinition(SourceObject own, SourceObject local) {
        return own.texts()
                .map(Imports::normalizedTokens)
                .toList()
                .equals(local.texts().map(Imports::normalizedTokens).toList());
    }

    /** Without what differs between two printings of one text. */
    private static List<String> normalizedTokens(String text) {
        try {
            return Lexer.tokens(text).stream()
                    .map(token -> token.isName() ? token.name() : token.text())
                    .toList();
        } catch (QueryFault inAnotherLanguage) {
            return List.of(text);
        }
    }

    private String ownerComment(SourceObject original, SourceObject local) {
        return ownerCommentPrefix() + original.name().sql() + " " + SourceObject.digest(local.name(), List.of(local));
    }

    private String ownerCommentPrefix() {
        return MadeObjects.MARK + "for its source number " + sourceId + ", where it is ";
    }
}
