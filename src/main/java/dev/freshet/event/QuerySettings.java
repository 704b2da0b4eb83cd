package dev.freshet.event;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.Sql;
import java.util.Map;
import java.util.TreeMap;

/**
 * The settings of a session that change what a query means.
 *
 * @param searchPath in the names that the schemas have in the views' database
 * @param others by their names in PostgreSQL. One that is left out is as the service's own sessions have it.
 */
public record QuerySettings(
        @JsonProperty("timeZone") String timeZone,
        @JsonProperty("searchPath") String searchPath,
        @JsonProperty("others") Map<String, String> others) {
    /** For tables whose source has no connection. */
    public static final QuerySettings PLAIN = new QuerySettings("UTC", "public", Map.of());

    /** What is left out must be set too, since a task runs the queries of several views in one transaction. */
    private static final Map<String, String> DEFAULTS = new TreeMap<>(
            Map.of("DateStyle", "'ISO, MDY'", "IntervalStyle", "'postgres'", "default_text_search_config", "NULL"));

    /** A SELECT that sets all but the search path until the transaction ends. That is only needed to resolve a user's text. */
    public String statement() {
        return "SELECT pg_catalog.set_config('TimeZone', " + Sql.literal(timeZone) + ", true)"
                + DEFAULTS.entrySet().stream()
                        .map(setting -> ", pg_catalog.set_config('%s', %s, true)"
                                .formatted(
                                        setting.getKey(),
                                        others.containsKey(setting.getKey())
                                                ? Sql.literal(others.get(setting.getKey()))
                                                : setting.getValue()))
                        .collect(joining());
    }
}
