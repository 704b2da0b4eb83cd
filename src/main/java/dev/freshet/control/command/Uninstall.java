package dev.freshet.control.command;

import static java.util.stream.Collectors.joining;

import dev.freshet.ErrorCode;
import dev.freshet.Freshet;
import dev.freshet.capture.Captures;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.Migrations;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.SourceActions;
import dev.freshet.source.Sources;
import dev.freshet.source.config.Source;
import dev.freshet.source.config.SourceOptions;
import dev.freshet.source.slot.Slots;
import dev.freshet.source.slot.SourceInstallation;
import dev.freshet.source.state.SourceStates;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.adopt.Reverts;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/**
 * The command {@code uninstall}. Each step commits by itself, and the control tables go last, so that a run which has failed or was
 * cut off can be run again and goes on where it stopped.
 */
@Component
@Profile(Freshet.COMMAND)
@RequiredArgsConstructor
class Uninstall {
    /** One thing that the service has made, and how it is removed. */
    private record Step(String description, Runnable removal) {}

    private final Database database;
    private final Views views;
    private final Reverts reverts;
    private final Captures captures;
    private final Mirrors mirrors;
    private final SourceStates states;
    private final SourceActions actions;
    private final Slots slots;
    private final Sources.Configured configured;
    private final Locks locks;

    /** A name from a database must not be able to write to the terminal, or begin a line. */
    static String printable(String text) {
        return text.replaceAll("\\p{Cc}", " ");
    }

    void run(PrintStream out, Supplier<String> confirmation) {
        String name = database.text("SELECT current_database()");
        List<String> left = new ArrayList<>();
        List<Step> steps = new ArrayList<>();
        if (Migrations.isInstalled(database)) {
            refuseRunningService();
            steps.addAll(ofViews(name));
            states.names().forEach(source -> steps.addAll(ofSource(source, left)));
            steps.addAll(ofMirrors(name));
            steps.add(new Step(
                    "In %s: the schemas freshet, freshet_data and freshet_capture, with %s"
                            .formatted(
                                    name,
                                    Stream.concat(
                                                    Stream.of("the control tables and logs"),
                                                    new OwnObjects(database, locks)
                                                            .marked().stream().map("the "::concat))
                                            .collect(joining(", "))),
                    () -> left.addAll(new OwnObjects(database, locks).drop())));
        }
        if (steps.isEmpty()) {
            out.println(printable("The database " + name + " has nothing of Freshet's."));
            return;
        }
        steps.forEach(step -> out.println(printable(step.description())));
        out.println(printable(
                "To remove all of this, type the database's name, or run the command with --confirm=" + name));
        if (!confirmation.get().strip().equals(name)) {
            throw ErrorCode.INVALID_REQUEST.error("That was not confirmed, so nothing was removed.");
        }
        refuseRunningService();
        for (Step step : steps) {
            try {
                step.removal().run();
            } catch (RuntimeException error) {
                throw ErrorCode.CONFLICT.error(
                        printable("This could not be removed. %s. Put the cause right, and run the command again: %s"
                                .formatted(step.description(), SqlErrors.message(error))));
            }
        }
        left.forEach(line -> out.println(printable(line)));
        out.println("Freshet has been removed.");
    }

    private void refuseRunningService() {
        if (database.exists(
                "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'freshet'")) {
            throw ErrorCode.CONFLICT.error(
                    "The service is connected to this database. Stop all of its replicas first.");
        }
    }

    /** Each view goes before those that it reads. A table's triggers go with the last view that reads it. */
    private List<Step> ofViews(String name) {
        List<View> order = new ArrayList<>();
        for (List<View> rest = new ArrayList<>(views.all()); !rest.isEmpty(); rest.removeAll(order)) {
            List<String> read = rest.stream()
                    .flatMap(view -> Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous())))
                    .flatMap(revision -> revision.upstream().stream())
                    .toList();
            rest.stream().filter(view -> !read.contains(view.name())).forEach(order::add);
        }
        return Stream.concat(
                        order.stream()
                                .map(view -> view.adopted() == null
                                        ? new Step(
                                                "In %s: the view %s, whose table %s stays with the rows that it has"
                                                        .formatted(name, view.name(), view.table()),
                                                () -> reverts.leaveAsTable(view))
                                        : new Step(
                                                "In %s: the adopted view %s, which becomes a materialized view again"
                                                        .formatted(name, view.name()),
                                                () -> reverts.revert(view, false))),
                        captures.all().stream()
                                .map(table ->
                                        new Step("In %s: the triggers on %s".formatted(name, table.name()), () -> {})))
                .toList();
    }

    private List<Step> ofSource(String name, List<String> left) {
        int id = states.findId(name).orElseThrow();
        Optional<Slots.Slot> slot = slots.of(id);
        SourceOptions options = configured.sources().get(name);
        if (options == null || options.database() == null) {
            left.add(slot.map(made ->
                            "The source %s is not in the configuration, and its replication slot keeps its WAL. %s"
                                    .formatted(name, made.removalInstructions()))
                    .orElse("If the source " + name + " has the source script, run this there as a superuser: "
                            + SourceInstallation.SCRIPT_REMOVAL));
            return List.of();
        }
        SourceInstallation installation = new SourceInstallation(Source.of(id, name, options), slot.orElse(null));
        List<String> found = installation.list();
        return found.isEmpty()
                ? List.of()
                : List.of(new Step(
                        "On the source %s: %s".formatted(name, String.join(", ", found)),
                        () -> left.addAll(installation.remove())));
    }

    /** A function from a source may take a mirror's row, so that code goes first. */
    private List<Step> ofMirrors(String name) {
        return states.names().stream()
                .map(source -> Map.entry(
                        source,
                        mirrors.ofSource(states.findId(source).orElseThrow()).stream()
                                .map(Mirror::name)
                                .toList()))
                .filter(source -> !source.getValue().isEmpty())
                .map(source -> new Step(
                        "In %s: the mirrors %s".formatted(name, Sql.list(source.getValue(), TableName::toString)),
                        () -> {
                            new OwnObjects(database, locks).dropUnusedMarked();
                            actions.detach(source.getKey());
                        }))
                .toList();
    }
}
