package dev.freshet.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.postgres.sql.Sql;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Spells the settings that {@link SessionDefaults} has read in the one way in which a view stores them. */
public record NewSession(Map<String, String> settings) {
    private static final Pattern SCHEMA = Pattern.compile("\"(?:[^\"]|\"\")*\"|[^,\\s]+");
    private static final Pattern ORDER = Pattern.compile("DMY|MDY|YMD");

    /** A view's search path. It never has a schema of the service's own, which {@code "$user"} is for a role named freshet. */
    public static String searchPath(List<String> schemas) {
        return schemas.stream()
                .filter(schema -> !schema.matches("freshet|freshet_data|freshet_capture|\"\"|"))
                .distinct()
                .map(schema -> schema.matches("[a-z_][a-z0-9_]*") ? schema : Sql.name(schema))
                .collect(joining(", "));
    }

    /** PostgreSQL takes a zone's name in any capitals. */
    public String timeZone() {
        String name = settings.getOrDefault("TimeZone", "UTC");
        return name.matches("(?i)(Etc/)?(UTC|UCT|GMT[+-]?0?|Universal|Zulu|Greenwich)")
                ? "UTC"
                : ZoneId.getAvailableZoneIds().stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst()
                        .orElse(name);
    }

    /** Those of its search path, for a session of this role. */
    public List<String> schemas(String role) {
        return schemasIn(settings.getOrDefault("search_path", "public"))
                .map(schema -> schema.equals("$user") ? role : schema)
                .toList();
    }

    public static Stream<String> schemasIn(String searchPath) {
        return SCHEMA.matcher(searchPath)
                .results()
                .map(found -> found.group().startsWith("\"")
                        ? Sql.unquoted(found.group())
                        : found.group().toLowerCase(Locale.ROOT));
    }

    /** DateStyle and IntervalStyle. The driver closes a connection that prints dates in any other style than ISO, so only the order is kept. */
    public Map<String, String> styles() {
        return Map.of(
                "DateStyle",
                "ISO, "
                        + ORDER.matcher(dateStyle())
                                .results()
                                .map(MatchResult::group)
                                .findFirst()
                                .orElse("MDY"),
                "IntervalStyle",
                settings.getOrDefault("IntervalStyle", "postgres"));
    }

    public String dateStyle() {
        return settings.getOrDefault("DateStyle", "").toUpperCase(Locale.ROOT);
    }

    public boolean printsIsoDates() {
        return !dateStyle().matches(".*(SQL|POSTGRES|GERMAN).*");
    }

    public String searchConfiguration() {
        return settings.getOrDefault("default_text_search_config", "simple");
    }
}
