package dev.freshet.source.catalog;

import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.format.TableRules;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.NewSession;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.connection.SourceCatalog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a query means on the source besides its tables' rows. A setting is taken over. A database's collation and encoding cannot be, so
 * where those differ here, the views that depend on them are refused.
 */
record SourceMeaning(QuerySettings settings, List<Doubt> doubts) {

    /**
     * The views' database.
     *
     * @param extensions the schema of each
     * @param searchConfigurations the built-in ones
     */
    record Local(
            String encoding,
            SourceCatalog.Collation collation,
            Map<String, String> extensions,
            Set<String> searchConfigurations) {
        static Local read(Database database) {
            Map<String, String> extensions = new HashMap<>();
            database.stream(
                    "SELECT extname, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace",
                    0,
                    row -> extensions.put(row.getString(1), row.getString(2)));
            return database.query(
                            """
                            SELECT pg_encoding_to_char(encoding), datlocprovider, coalesce(f ->> 'datlocale', f ->> 'daticulocale', datcollate), datctype,
                              f ->> 'daticurules', ARRAY(SELECT cfgname::text FROM pg_ts_config WHERE cfgnamespace = 'pg_catalog'::regnamespace)
                            FROM pg_database d, to_jsonb(d) f WHERE datname = current_database()""",
                            (row, number) -> new Local(
                                    row.getString(1),
                                    new SourceCatalog.Collation(
                                            0,
                                            "",
                                            "",
                                            true,
                                            row.getString(2),
                                            row.getString(3),
                                            row.getString(4),
                                            row.getString(5)),
                                    extensions,
                                    Set.of((String[]) row.getArray(6).getArray())))
                    .get(0);
        }
    }

    /** Compares the source's collation, encoding and settings with those here. {@code session} has the settings of a new session on the source. */
    static SourceMeaning of(SourceCatalog catalog, Map<String, String> session, TableRules rules, Local local) {
        List<Doubt> doubts = new ArrayList<>();
        SourceCatalog.Collation collation = catalog.defaultCollation();
        String creation = createDatabaseStatement(catalog);
        if (!sortOrderKey(collation).equals(sortOrderKey(local.collation()))) {
            doubts.add(DoubtCode.DATABASE_ORDER.of(creation));
        }
        if (!caseRulesKey(collation).equals(caseRulesKey(local.collation()))) {
            doubts.add(DoubtCode.DATABASE_CASE.of(creation));
        }
        if (!catalog.encoding().equals(local.encoding())) {
            doubts.add(DoubtCode.DATABASE_ENCODING.of(creation));
        }
        NewSession defaults = new NewSession(session);
        Map<String, String> others = new TreeMap<>(defaults.styles());
        if (!defaults.printsIsoDates()) {
            doubts.add(DoubtCode.DATE_STYLE.of(defaults.dateStyle()));
        }
        String search = defaults.searchConfiguration().replaceFirst("^pg_catalog\\.", "");
        if (local.searchConfigurations().contains(search)) {
            others.put("default_text_search_config", "pg_catalog." + search);
        } else {
            doubts.add(DoubtCode.TEXT_SEARCH_CONFIGURATION.of(search));
        }
        List<String> path = defaults.schemas(catalog.role());
        List<String> localPath = localPath(path, catalog, rules, local);
        String citext = local.extensions().getOrDefault("citext", "");
        String theirs = catalog.extensions().get("citext");
        if (theirs != null && !path.contains(theirs) && localPath.contains(citext)) {
            doubts.add(DoubtCode.CITEXT_ON_PATH.of(citext));
        }
        return new SourceMeaning(
                new QuerySettings(defaults.timeZone(), NewSession.searchPath(localPath), others), doubts);
    }

    /** Returns the doubt for citext columns, if the two databases differ in which letters are the same but for their case. */
    @Nullable
    Doubt citextDoubt() {
        return doubts.stream()
                .filter(doubt -> doubt.code() == DoubtCode.DATABASE_CASE)
                .map(doubt -> DoubtCode.COMPARES_OTHERWISE.of(
                        "Keep the views in a database that is made with: " + doubt.argument(0)))
                .findFirst()
                .orElse(null);
    }

    /** Returns whether text sorts, changes case and is encoded here as it is on the source. */
    boolean hasSameText() {
        return doubts.stream()
                .noneMatch(
                        doubt -> Set.of(DoubtCode.DATABASE_ORDER, DoubtCode.DATABASE_CASE, DoubtCode.DATABASE_ENCODING)
                                .contains(doubt.code()));
    }

    /** Translates the source's search path into schemas here. An extension on that path must be on this one, in whichever schema it is here. */
    private static List<String> localPath(List<String> schemas, SourceCatalog catalog, TableRules rules, Local local) {
        return Stream.concat(
                        schemas.stream().map(schema -> rules.mirror(schema, "").schema()),
                        new TreeMap<>(catalog.extensions())
                                .entrySet().stream()
                                        .filter(extension -> schemas.contains(extension.getValue()))
                                        .flatMap(extension -> Stream.ofNullable(
                                                local.extensions().get(extension.getKey()))))
                .toList();
    }

    /** Returns a text that is equal for two collations that sort alike. */
    private static String sortOrderKey(SourceCatalog.Collation collation) {
        String locale = normalizedLocale(collation.collate());
        return collation.provider().equals("b")
                        || (collation.provider().equals("c") && locale.matches("c|posix|c\\..*"))
                ? "bytes"
                : collation.provider() + locale + collation.rules();
    }

    /** Returns a text that is equal for two collations with the same letters and capitals. Only a few languages have rules of their own for that. */
    private static String caseRulesKey(SourceCatalog.Collation collation) {
        String locale = normalizedLocale(collation.provider().equals("c") ? collation.ctype() : collation.collate());
        return locale.matches("c|posix")
                ? "ascii"
                : collation.provider() + (locale.matches("(tr|az|lt|el|nl|pg_unicode).*") ? locale : "");
    }

    /** Spells a locale's name one way, so that en_US.UTF-8 is en_US.utf8. */
    private static String normalizedLocale(@Nullable String locale) {
        return String.valueOf(locale).toLowerCase(Locale.ROOT).replace("-", "");
    }

    /** Returns the CREATE DATABASE statement that gives a database the source's encoding and locale. */
    private static String createDatabaseStatement(SourceCatalog catalog) {
        SourceCatalog.Collation collation = catalog.defaultCollation();
        String locale = Sql.literal(collation.collate());
        return "CREATE DATABASE ... TEMPLATE template0 ENCODING " + Sql.literal(catalog.encoding())
                + switch (collation.provider()) {
                    case "i" ->
                        " LOCALE_PROVIDER icu ICU_LOCALE " + locale
                                + (collation.rules() == null ? "" : " ICU_RULES " + Sql.literal(collation.rules()));
                    case "b" -> " LOCALE_PROVIDER builtin BUILTIN_LOCALE " + locale;
                    default -> " LOCALE_PROVIDER libc LC_COLLATE " + locale;
                }
                + " LC_CTYPE " + Sql.literal(collation.ctype());
    }
}
