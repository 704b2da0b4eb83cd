package dev.freshet.control.command;

import static java.util.stream.Collectors.joining;

import dev.freshet.Freshet;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Migrations;
import dev.freshet.view.adopt.Candidates;
import java.io.PrintStream;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** The command {@code check}: what the service would do with each materialized view. */
@Component
@Profile(Freshet.COMMAND)
@RequiredArgsConstructor
class Check {
    private final Database database;
    private final Candidates candidates;

    /** Planning reads the control tables. Where there are none, they are made in a transaction that is rolled back. */
    void run(PrintStream out) {
        List<Candidates.Candidate> all = Migrations.isInstalled(database)
                ? candidates.all()
                : database.callAndRollBack(() -> {
                    database.execute("CREATE SCHEMA IF NOT EXISTS freshet; SET LOCAL search_path = freshet");
                    Migrations.scripts().forEach(database::execute);
                    database.execute("SET LOCAL search_path = pg_catalog");
                    return candidates.all();
                });
        all.forEach(view -> out.println(Stream.concat(
                        Stream.of(view.name() + ": " + verdict(view.verdict())),
                        details(view).map("  "::concat))
                .map(Uninstall::printable)
                .collect(joining("\n", "", "\n"))));
        out.printf(
                "Materialized views: %d. Of those, %d would be kept incrementally, %d recomputed and %d refused. Nothing was changed.%n",
                all.size(),
                count(all, Candidates.Verdict.INCREMENTAL),
                count(all, Candidates.Verdict.RECOMPUTED),
                count(all, Candidates.Verdict.REFUSED));
    }

    private static String verdict(Candidates.Verdict verdict) {
        return switch (verdict) {
            case INCREMENTAL -> "would be refreshed incrementally";
            case RECOMPUTED -> "would be recomputed";
            case REFUSED -> "would be refused";
        };
    }

    private static Stream<String> details(Candidates.Candidate view) {
        return Stream.of(
                        Stream.ofNullable(view.reason()),
                        listed("Adopt first: ", view.after()),
                        listed("Tables that would get triggers: ", view.triggersOn()),
                        view.wantedIndexes().stream().map("An index that would help: "::concat))
                .flatMap(Function.identity());
    }

    private static Stream<String> listed(String heading, List<String> names) {
        return names.isEmpty() ? Stream.of() : Stream.of(heading + String.join(", ", names));
    }

    private static long count(List<Candidates.Candidate> all, Candidates.Verdict verdict) {
        return all.stream().filter(view -> view.verdict() == verdict).count();
    }
}
