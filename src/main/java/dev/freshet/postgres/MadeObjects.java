package dev.freshet.postgres;

import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;

/** The service marks what it makes among the users' own objects with a comment, by which it knows them again and can remove them. */
public final class MadeObjects {
    /** Begins every such comment. */
    public static final String MARK = "Freshet keeps this ";

    public static void makeSchema(Database database, String schema) {
        // Not IF NOT EXISTS alone, which asks for the right to create a schema even where there is one.
        String existing = "SELECT FROM pg_namespace WHERE nspname = " + Sql.literal(schema);
        if (!database.exists(existing)) {
            database.execute("SELECT pg_advisory_xact_lock(hashtext(" + Sql.literal(schema) + "))");
            if (!database.exists(existing)) {
                database.execute("CREATE SCHEMA %1$s; COMMENT ON SCHEMA %1$s IS '%2$sschema.'"
                        .formatted(Sql.name(schema), MARK));
            }
        }
    }

    /** With those that it requires. */
    public static void makeExtension(Database database, String extension, String schema) {
        List<String> before = database.texts("SELECT extname FROM pg_extension");
        if (!before.contains(extension)) {
            makeSchema(database, schema);
            database.execute(extensionStatement(extension, schema));
            database.texts("SELECT extname FROM pg_extension WHERE pg_has_role(extowner, 'USAGE')").stream()
                    .filter(name -> !before.contains(name))
                    .forEach(name -> database.execute(
                            "COMMENT ON EXTENSION %s IS '%sextension.'".formatted(Sql.name(name), MARK)));
        }
    }

    /**
     * In a transaction: drops the objects whose comment begins so, each as soon as nothing needs it.
     *
     * @return those that are still needed, as in {@code type shop.mood}
     */
    public static List<String> drop(Database database, String commentStart) {
        dropUnneeded(database, list(database, commentStart));
        return list(database, commentStart);
    }

    /** In a transaction: drops those of these objects that nothing needs, or only others among them. */
    public static void dropUnneeded(Database database, List<String> objects) {
        List<String> left = new ArrayList<>(objects);
        for (int before = -1; left.size() != before; ) {
            before = left.size();
            left.removeIf(object ->
                    database.refusalOf(() -> database.execute("DROP " + object)).isEmpty());
        }
    }

    /** The newest first. A collation's comment holds its settings, and begins with those. */
    public static List<String> list(Database database, String commentStart) {
        return database.sql("""
                SELECT o.type || ' ' || o.identity FROM pg_description, pg_identify_object(classoid, objoid, objsubid) o
                WHERE objoid >= 16384 AND (starts_with(description, :start)
                    OR :start = :mark AND classoid = 'pg_collation'::regclass AND description ~ '^(provider|lc_collate) = .*, deterministic = (true|false)$')
                ORDER BY objoid DESC""")
                .param("start", commentStart)
                .param("mark", MARK)
                .query((row, number) -> row.getString(1))
                .list();
    }

    public static String extensionStatement(String extension, String schema) {
        return "CREATE EXTENSION " + Sql.name(extension) + " SCHEMA " + Sql.name(schema) + " CASCADE";
    }
}
