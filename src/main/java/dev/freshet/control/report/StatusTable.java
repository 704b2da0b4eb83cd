package dev.freshet.control.report;

import static java.util.Objects.requireNonNull;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.report.SourceReport;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Copies the endpoints' reports to where the SQL views {@code freshet.views} and {@code freshet.sources} read them. */
@Component
@RequiredArgsConstructor
public final class StatusTable {
    private final Database database;

    /** By the database's clock, which all replicas share. */
    Instant now() {
        return database.query(
                        "SELECT clock_timestamp() AS now",
                        (row, number) -> requireNonNull(Database.instant(row, "now")))
                .get(0);
    }

    /** {@code readAt} is from before the reports were made. Older ones than those that are there change nothing. */
    void store(Instant readAt, List<ViewReport> views, List<SourceReport> sources) {
        List<String> rows = Stream.concat(
                        views.stream()
                                .map(view -> row(
                                        "view",
                                        view.name(),
                                        view.state(),
                                        view.asOf(),
                                        view.ageMillis(),
                                        view.warnings(),
                                        view.error())),
                        sources.stream()
                                .map(source -> row(
                                        "source",
                                        source.name(),
                                        source.state(),
                                        source.asOf(),
                                        source.ageMillis(),
                                        source.warnings(),
                                        source.error() == null ? source.retrying() : source.error())))
                .toList();
        database.transaction(() -> {
            if (database.execute(
                            "SET LOCAL synchronous_commit = off; UPDATE freshet.status SET as_of = '%1$s' WHERE kind = 'service' AND as_of < '%1$s'"
                                    .formatted(readAt))
                    > 0) {
                database.execute("""
                        WITH given (kind, name, state, as_of, keeps_time, warnings, error) AS (SELECT * FROM freshet.status WHERE kind = 'service' %s),
                        gone AS (DELETE FROM freshet.status WHERE (kind, name) NOT IN (SELECT kind, name FROM given))
                        INSERT INTO freshet.status (TABLE given EXCEPT TABLE freshet.status) ON CONFLICT (kind, name) DO UPDATE
                        SET (state, as_of, keeps_time, warnings, error) = (excluded.state, excluded.as_of, excluded.keeps_time, excluded.warnings, excluded.error)""".formatted(rows.isEmpty() ? "" : "UNION ALL VALUES " + String.join(", ", rows)));
            }
        });
    }

    private static String row(
            String kind,
            String name,
            Enum<?> state,
            @Nullable Instant asOf,
            @Nullable Long age,
            List<String> warnings,
            @Nullable String error) {
        return Sql.storable("('%s', %s, '%s', %s::timestamptz, %s, %s, %s::text)"
                .formatted(
                        kind,
                        Sql.literal(name),
                        state,
                        Sql.literal(Objects.toString(asOf, null)),
                        age != null,
                        Sql.array(warnings),
                        Sql.literal(error)));
    }
}
