package dev.freshet.view.storage;

import static java.util.Objects.requireNonNull;

import dev.freshet.mirror.SourceNames;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.view.InputState;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Works out the source's time up to which the inputs of views are whole. */
@Component
public final class ViewTimes {
    private final Database database;
    private final String select;

    ViewTimes(Database database, SourceNames sources) {
        this.database = database;
        // A view that has nothing to take is as new as its own inputs, however long ago its last task was.
        this.select = Sql.of("""
                WITH RECURSIVE
                states AS MATERIALIZED (SELECT view_id, as_of, built AND NOT behind AND NOT stale AS settled FROM (${backlogs}) b),
                inputs AS MATERIALIZED (${inputs}),
                reached (view_id, through) AS (
                    SELECT view_id, view_id FROM states
                    UNION SELECT r.view_id, u.view_id FROM reached r JOIN inputs i ON i.view_id = r.through JOIN states u ON u.view_id = i.upstream_id AND u.settled)
                SELECT r.view_id, min(coalesce(u.as_of, s.as_of, CASE WHEN i.in_place THEN now() END))
                FROM reached r JOIN inputs i ON i.view_id = r.through
                LEFT JOIN states u ON u.view_id = i.upstream_id
                LEFT JOIN (${sources}) s ON s.log_id = i.log_id
                WHERE u.settled IS NOT TRUE GROUP BY r.view_id HAVING bool_and(i.in_place OR coalesce(u.as_of, s.as_of) IS NOT NULL)""")
                .with("backlogs", Backlogs.SELECT)
                .with("inputs", ViewInputs.RESOLVED)
                .with("sources", sources.times())
                .text();
    }

    /** By the view's id. One whose time is not known is left out. */
    public Map<Integer, Instant> ofInputs() {
        return database.map(
                select,
                (row, number) -> row.getInt(1),
                (row, number) -> row.getTimestamp(2).toInstant());
    }

    /** For a task, which has read its inputs already. */
    public @Nullable Instant ofInputs(View view, Collection<InputState> inputs) {
        if (inputs.stream().anyMatch(input -> input.mirror() != null && input.asOf() == null)) {
            return null;
        }
        return view.revision().upstream().isEmpty()
                ? inputs.stream()
                        .map(input -> requireNonNull(input.asOf()))
                        .min(Comparator.naturalOrder())
                        .orElse(null)
                : ofInputs().get(view.id());
    }
}
