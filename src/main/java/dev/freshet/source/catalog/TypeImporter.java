package dev.freshet.source.catalog;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.mirror.MirrorSchemas;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.connection.SourceCatalog;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;

/**
 * Gives the views' database the source's enums, domains, composites, collations and extensions, in one transaction. Only names and labels
 * come over. A domain's checks and default do not: they are the source's code, and its rows have passed them.
 */
@Slf4j
final class TypeImporter {
    private static final Set<String> EXTENSIONS = Set.of("citext", "hstore", "ltree", "vector");

    private final Database database;
    private final Source source;
    private final MirrorTypes kept;
    private final Set<Long> tried = new HashSet<>();
    private final Set<Long> changed = new HashSet<>();

    /** The comment by which the service knows a type as this source's. It changes no other. */
    private final String ours;

    private final boolean follows;

    /** Only one that {@code follows} the source changes a type that columns have, since their tables must then be loaded. */
    TypeImporter(Database database, Source source, SourceCatalog catalog, boolean follows) {
        this.follows = follows;
        this.database = database;
        this.source = source;
        this.kept = MirrorTypes.withoutSourceTypes(catalog, source.options().types() == SourceOptions.Types.PLAIN);
        this.ours = MadeObjects.MARK + "type for its source number " + source.id() + ".";
    }

    /** Creates here the types and collations that these columns need, and returns the mapping. What cannot be created is left out. */
    MirrorTypes importForColumns(List<SourceCatalog.Column> columns, List<SourceCatalog.Collation> collations) {
        // Sources that start together would race to make an extension or a collation, and the losers would take text.
        database.execute("SELECT pg_advisory_xact_lock(hashtext('freshet types'))");
        SourceCatalog.Collation own = SourceMeaning.Local.read(database).collation();
        for (SourceCatalog.Collation collation : collations) {
            if (collation.isDefault() && comparableLocale(collation).equals(comparableLocale(own))) {
                kept.collations().put(collation.oid(), new MirrorTypes.Collation("", true));
            } else if (!kept.plain() && columns.stream().anyMatch(column -> column.collation() == collation.oid())) {
                tryOrWarn(() -> createCollation(collation))
                        .ifPresent(name -> kept.collations()
                                .put(collation.oid(), new MirrorTypes.Collation(name, collation.deterministic())));
            }
        }
        columns.stream().filter(column -> !kept.plain()).forEach(column -> importType(column.type()));
        return kept;
    }

    /** Returns the oids of the types whose stored values have come to mean something else. */
    Set<Long> changed() {
        return changed;
    }

    /** Creates one of the source's types here, after the types that it is made of. */
    void importType(long oid) {
        SourceCatalog.Type type = kept.typeByOid(oid);
        if (!tried.add(oid)) {
            return;
        }
        type.parts().forEach(part -> importType(part.type()));
        boolean partsMade = type.parts().stream()
                .allMatch(part -> kept.localName(part.type(), part.printed()).isPresent());
        Optional<String> name = switch (type.kind()) {
            case BUILT_IN, ARRAY -> Optional.empty();
            case OTHER ->
                Optional.ofNullable(type.extension())
                        .filter(extension -> EXTENSIONS.contains(extension)
                                || database.exists(
                                        "SELECT FROM pg_extension WHERE extname = " + Sql.literal(extension)))
                        .flatMap(extension -> tryOrWarn(() -> installExtensionType(extension, type)));
            case DOMAIN, ENUM, COMPOSITE -> partsMade ? tryOrWarn(() -> createOrUpdateType(type)) : Optional.empty();
        };
        name.ifPresent(made -> kept.names().put(oid, made));
    }

    /** Installs the extension that a type belongs to, in the schema that it has on the source, and returns the type's name here. */
    private String installExtensionType(String extension, SourceCatalog.Type type) {
        MadeObjects.makeExtension(database, extension, type.schema().equals("pg_catalog") ? "public" : type.schema());
        return database
                .texts(
                        "SELECT format('%s.%I', extnamespace::regnamespace, typname) FROM pg_extension JOIN pg_type ON typnamespace = extnamespace WHERE extname = "
                                + Sql.literal(extension) + " AND typname = " + Sql.literal(type.name()))
                .stream()
                .findFirst()
                .orElseThrow(() -> differentTypeError(type.name()));
    }

    /** Creates one of the source's enums, domains or composites here, or alters the existing one to match. Returns its name here. */
    private String createOrUpdateType(SourceCatalog.Type type) {
        TableName local = localNameInSchema(type.schema(), type.name());
        String name = local.sql();
        String found = "to_regtype(" + Sql.literal(name) + ")";
        String kind = type.kind().name().substring(0, 1).toLowerCase(Locale.ROOT);
        Function<SourceCatalog.Part, String> partType =
                part -> kept.localName(part.type(), part.printed()).orElseThrow();
        boolean exists = database.exists("SELECT FROM pg_type WHERE oid = " + found);
        if (exists
                && !follows
                && database.exists(
                        "SELECT FROM pg_depend, pg_type t WHERE t.oid = " + found
                                + " AND refobjid IN (t.oid, t.typarray) AND deptype = 'n' AND classid IN ('pg_class'::regclass, 'pg_type'::regclass)")) {
            return name;
        }
        if (exists) {
            boolean isOurs =
                    database.exists("SELECT WHERE obj_description(" + found + ", 'pg_type') = " + Sql.literal(ours));
            boolean sameKind = database.exists("SELECT FROM pg_type WHERE oid = " + found + " AND typtype = '" + kind
                    + "'"
                    + (type.kind() == SourceCatalog.Type.Kind.DOMAIN
                            ? " AND typbasetype = "
                                    + Sql.literal(partType.apply(type.parts().get(0))) + "::regtype"
                                    + " AND (format_type(typbasetype, typtypmod) = "
                                    + Sql.literal(type.parts().get(0).printed()) + " OR typtypmod < 0 AND "
                                    + !type.parts().get(0).printed().contains("(") + ")"
                            : ""));
            List<String> alterations = !sameKind
                    ? List.of()
                    : type.kind() == SourceCatalog.Type.Kind.ENUM
                            ? enumAlterations(type, found)
                            : compositeAlterations(type, name, partType);
            if (!isOurs && (!sameKind || !alterations.isEmpty())) {
                throw differentTypeError(name);
            }
            if (sameKind) {
                alterations.forEach(alteration -> database.execute("ALTER TYPE " + name + " " + alteration));
                return name;
            }
            // The source has dropped the type and made another. Columns here still have the old one.
            database.execute("ALTER TYPE " + name + " RENAME TO "
                    + Sql.name("freshet$old_" + database.number("SELECT " + found + "::oid")));
        }
        database.execute(
                switch (type.kind()) {
                    case ENUM -> "CREATE TYPE " + name + " AS ENUM (" + Sql.list(type.labels(), Sql::literal) + ")";
                    case DOMAIN ->
                        "CREATE DOMAIN " + name + " AS "
                                + partType.apply(type.parts().get(0));
                    default ->
                        "CREATE TYPE " + name + " AS ("
                                + Sql.list(type.parts(), part -> Sql.name(part.name()) + " " + partType.apply(part))
                                + ")";
                });
        database.execute("COMMENT ON TYPE " + name + " IS " + Sql.literal(ours));
        return name;
    }

    /** Returns the ALTER TYPE clauses that give an enum here the source's labels. */
    private List<String> enumAlterations(SourceCatalog.Type type, String found) {
        EnumLabels labels = EnumLabels.between(
                database.texts("SELECT enumlabel FROM pg_enum WHERE enumtypid = " + found + " ORDER BY enumsortorder"),
                type.labels(),
                type.labelsByAge());
        if (labels.renames()) {
            changed.add(type.oid());
        }
        return labels.alterations();
    }

    /** Returns the ALTER TYPE clauses that give a composite here the source's fields. Those from the first that differs on are dropped and added again. */
    private List<String> compositeAlterations(
            SourceCatalog.Type type, String name, Function<SourceCatalog.Part, String> partType) {
        if (type.kind() != SourceCatalog.Type.Kind.COMPOSITE) {
            return List.of();
        }
        List<TypedColumn> own = database.columns(name);
        List<TypedColumn> wanted = database.callAndRollBack(() -> {
            database.execute("CREATE TEMP TABLE fields ("
                    + Sql.list(type.parts(), part -> Sql.name(part.name()) + " " + partType.apply(part)) + ")");
            return database.columns("pg_temp.fields");
        });
        int same = (int) IntStream.range(0, Math.min(own.size(), wanted.size()))
                .takeWhile(at -> own.get(at).equals(wanted.get(at)))
                .count();
        if (!own.equals(wanted)) {
            changed.add(type.oid());
        }
        return Stream.concat(
                        own.stream().skip(same).map(field -> "DROP ATTRIBUTE " + field.sql()),
                        wanted.stream().skip(same).map(field -> "ADD ATTRIBUTE " + field.definition()))
                .toList();
    }

    /** Creates one of the source's collations here unless it is built in, and returns its name here. */
    private String createCollation(SourceCatalog.Collation collation) {
        if (collation.schema().equals("pg_catalog") && !collation.isDefault()) {
            database.execute("SELECT '' COLLATE pg_catalog." + Sql.name(collation.name()));
            return Sql.name(collation.name());
        }
        String settings = switch (collation.provider()) {
                    case "i" ->
                        "provider = icu, locale = " + Sql.literal(collation.collate())
                                + (collation.rules() == null ? "" : ", rules = " + Sql.literal(collation.rules()));
                    case "b" -> "provider = builtin, locale = " + Sql.literal(collation.collate());
                    default ->
                        "lc_collate = " + Sql.literal(collation.collate()) + ", lc_ctype = "
                                + Sql.literal(collation.ctype());
                }
                + ", deterministic = " + collation.deterministic();
        // Under the source's name, for queries that say it, unless that stands for another collation here.
        TableName digested =
                TableName.data("collation_" + Sql.digest(settings).toString().substring(0, 8));
        TableName named = collation.isDefault() ? digested : localNameInSchema(collation.schema(), collation.name());
        String found = "to_regcollation(" + Sql.literal(named.sql()) + ")";
        String name = (database.exists("SELECT WHERE " + found + " IS NOT NULL AND obj_description(" + found
                                + ", 'pg_collation') IS DISTINCT FROM " + Sql.literal(settings))
                        ? digested
                        : named)
                .sql();
        database.execute("CREATE COLLATION IF NOT EXISTS " + name + " (" + settings + "); COMMENT ON COLLATION " + name
                + " IS " + Sql.literal(settings));
        return name;
    }

    /** Returns a text that is equal for two collations of the same locale, so that en_US.UTF-8 is en_US.utf8. */
    private static String comparableLocale(SourceCatalog.Collation collation) {
        return (collation.provider() + collation.collate() + collation.ctype() + collation.rules())
                .toLowerCase(Locale.ROOT)
                .replace("-", "");
    }

    /** Returns the name here of one of the source's objects, and creates its schema if that is missing. */
    private TableName localNameInSchema(String schema, String name) {
        TableName local = source.tables().mirror(schema, name);
        MirrorSchemas.make(database, local.schema());
        return local;
    }

    /** Runs work under a savepoint and returns its result. If it is refused, this logs a warning and returns nothing. */
    private Optional<String> tryOrWarn(Supplier<String> work) {
        List<String> made = new ArrayList<>();
        database.refusalOf(() -> made.add(work.get()))
                .ifPresent(cause -> log.warn(
                        "A type or a collation of the source {} cannot be made here: {}", source.name(), cause));
        return made.stream().findFirst();
    }

    private static FreshetException differentTypeError(String name) {
        return ErrorCode.NAME_TAKEN.error("the type " + name + " is another than the source's");
    }
}
