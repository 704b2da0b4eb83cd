package dev.freshet.source.postgres;

import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Refreshed;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One case of {@code corpus/sources.sql}, in a schema of its own. Its view has the schema's name. */
record SourceCase(String title, String schema, String setUp, List<String> steps, String query, boolean plain) {

    static List<SourceCase> all() {
        return Stream.of(Folders.resource("corpus/sources.sql").split("(?m)^-- case: ", -1))
                .skip(1)
                .map(SourceCase::read)
                .filter(each -> each.title.contains(System.getProperty("case", "")))
                .toList();
    }

    private static SourceCase read(String written) {
        String schema = Servers.name("case");
        String[] parts = written.replaceAll("\\bs\\.", schema + ".").split("(?m)^-- (stream\n|view: )", -1);
        return new SourceCase(
                written.lines().findFirst().orElseThrow(),
                schema,
                "CREATE SCHEMA " + schema + ";" + parts[0].substring(parts[0].indexOf('\n')),
                parts[1].lines().toList(),
                parts[2].lines().findFirst().orElseThrow(),
                parts[2].contains("-- plain"));
    }

    /** Whether there is DDL in that step. The set-up is step 0. */
    boolean hasDdl(int step) {
        return step > 0 && steps.get(step - 1).matches(".*\\b(alter|drop|truncate) .*");
    }

    /**
     * Refreshes the view, and returns what is wrong with it. A warning excuses nothing: with {@code orHeld} it may only stand still. Only
     * a barrier excuses a fallback, and there may be one only with {@code orBarrier}.
     */
    Optional<String> fault(Service service, Db source, boolean orHeld, boolean orBarrier) {
        List<String> before = service.db.rows("TABLE views." + schema);
        JsonNode task = orBarrier
                ? Refreshed.pastBarriers(service.api, schema).task()
                : service.api.refresh(schema, "{fallback: false}");
        JsonNode view = service.api.get("views/" + schema);
        if (!task.path("status").asString().equals("SUCCESS")) {
            return orHeld && service.db.rows("TABLE views." + schema).equals(before)
                    ? Optional.empty()
                    : Optional.of(title + ": " + task.path("error"));
        } else if (!orHeld && !view.path("warnings").equals(view.path("caveats"))) {
            return Optional.of(title + ": " + view.path("warnings"));
        }
        List<String> rows = service.db.rows("TABLE views." + schema);
        return rows.equals(source.rows(query))
                ? Optional.empty()
                : Optional.of(title + ": " + rows + " for " + source.rows(query));
    }
}
