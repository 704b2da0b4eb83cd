package dev.freshet.source.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.rig.Db;
import dev.freshet.rig.Servers;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** What a source's database is set to, drawn at random, and a table with queries whose answers depend on that. */
record RandomSettings(boolean icu, String zone, String searchPath, String extensions) {
    /** {@code ofLocale} says that the query compares text by the database's own locale, as citext does. */
    record Probe(String query, boolean ofLocale) {}

    static final String FACTS =
            "CREATE TABLE shop.facts (id serial PRIMARY KEY, at timestamptz, wall timestamp, s text, doc jsonb, m citext);";

    private static final String TABLES = FACTS + """
            CREATE SCHEMA shop_more; CREATE TABLE shop_more.facts (id int PRIMARY KEY); INSERT INTO shop_more.facts VALUES (-1);
            """;

    static final List<Probe> PROBES = List.of(
            new Probe("SELECT at::date AS day, count(*) FROM shop.facts GROUP BY 1", false),
            new Probe("SELECT id FROM shop.facts WHERE wall < at", false),
            new Probe("SELECT sum(id) FROM facts", false),
            new Probe("SELECT min(s), max(s), count(DISTINCT doc ->> 'n') FROM shop.facts", false),
            new Probe("SELECT count(*) FROM shop.facts GROUP BY m", true),
            new Probe("SELECT id FROM shop.facts WHERE m = 'APPLE'", true),
            new Probe("SELECT min(doc ->> 'n') FROM shop.facts", true),
            new Probe("SELECT id FROM shop.facts ORDER BY doc ->> 'n', id LIMIT 2", true));

    static RandomSettings draw(Random random, boolean icu) {
        String extensions = random.nextBoolean() ? "public" : "extensions";
        return new RandomSettings(
                icu,
                List.of("Asia/Tokyo", "America/Los_Angeles", "Asia/Kathmandu", "UTC")
                        .get(random.nextInt(4)),
                (random.nextBoolean() ? "shop, shop_more, " : "shop_more, shop, ") + extensions,
                extensions);
    }

    Db newDatabase() {
        return Servers.newSource(icu ? "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'" : "");
    }

    /** For the database's new sessions and for the owner's, whose schema {@code shop} stands for. */
    void applyTo(Db owner, String schema) {
        List<String> defaults =
                List.of("timezone = '" + zone + "'", "search_path = " + searchPath.replace("shop", schema));
        try (Db superuser = owner.another()) {
            superuser.execute(
                    "CREATE SCHEMA IF NOT EXISTS %1$s; GRANT USAGE ON SCHEMA %1$s TO PUBLIC".formatted(extensions));
            Stream.of("citext", "hstore", "ltree")
                    .forEach(name -> superuser.execute(
                            "CREATE EXTENSION IF NOT EXISTS %1$s; ALTER EXTENSION %1$s SET SCHEMA %2$s"
                                    .formatted(name, extensions)));
            defaults.forEach(setting ->
                    superuser.execute("ALTER DATABASE " + owner.text("SELECT current_database()") + " SET " + setting));
        }
        defaults.forEach(setting -> owner.execute("SET " + setting));
        owner.execute(TABLES.replace("shop", schema));
    }

    /**
     * A statement that changes how values are printed, for the rest of its transaction. It cannot be for the session, since the driver
     * insists on dates as ISO has them.
     */
    static String oddFormats(Random random) {
        return Stream.of(
                        List.of("DateStyle", "German, DMY", "SQL, DMY", "SQL, MDY", "Postgres, DMY"),
                        List.of("IntervalStyle", "sql_standard", "iso_8601", "postgres_verbose"),
                        List.of("extra_float_digits", "-15", "-3", "0"),
                        List.of("TimeZone", "Asia/Kolkata", "Europe/Amsterdam", "America/St_Johns"),
                        List.of("bytea_output", "escape", "hex"))
                .map(setting -> "set_config('%s', '%s', true)"
                        .formatted(setting.get(0), setting.get(1 + random.nextInt(setting.size() - 1))))
                .collect(joining(", ", "SELECT ", "; "));
    }

    static String write(Random random) {
        String word = List.of("apple", "Apple", "Banana", "cherry", "éclair").get(random.nextInt(5));
        return "INSERT INTO shop.facts (at, wall, s, doc, m) VALUES ('2031-05-01 %d:30Z', '2031-05-01 12:00', '%2$s', '{\"n\": \"%2$s\"}', '%2$s')"
                .formatted(random.nextInt(24), word);
    }
}
