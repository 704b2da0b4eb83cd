package dev.freshet.control;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.source.query.SourceQueries;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.adopt.Candidates;
import dev.freshet.view.adopt.MaterializedView;
import dev.freshet.view.adopt.Reverts;
import dev.freshet.view.definition.Definition;
import dev.freshet.view.inspect.Callers;
import dev.freshet.view.storage.ViewTables;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Adopts materialized views, and reverts that. */
@Component
@RequiredArgsConstructor
public final class Adoptions {
    private final Views views;
    private final Candidates candidates;
    private final SourceQueries sources;
    private final ViewRequests definitions;
    private final ViewTables tables;
    private final Reverts reverts;
    private final Callers callers;
    private final Tasks tasks;

    /** Waits for the first build, whose commit is the swap. If that fails, nothing of the view is left. An adoption that has ended is not done again. */
    public View adopt(String name, @Nullable String source, ViewOptions.Given given, @Nullable String caller) {
        Optional<View> ended = find(name)
                .filter(view -> source == null && view.adopted() != null && !tables.isMaterializedView(view.table()));
        if (ended.isPresent() && given.equals(ViewOptions.Given.NOTHING)) {
            return ended.get();
        } else if (ended.isPresent()) {
            throw ErrorCode.CONFLICT.error(
                    name + " has been adopted already. To change its options, save it as any other view.");
        }
        MaterializedView found = source == null ? candidates.named(name) : sources.materializedView(source, name);
        String indexes = source == null || found.indexes().isEmpty() ? null : String.join("; ", found.indexes());
        View view = definitions.define(Definition.of(
                found.viewName(),
                given.of(found.query(), found.name(), indexes).checked(),
                source == null ? Definition.Purpose.ADOPT : Definition.Purpose.SAVE,
                caller));
        TaskReport task = tasks.await(
                view,
                tasks.submit(view, Task.Trigger.MANUAL, TaskRequest.of(view)).id());
        if (task.status() != Task.Status.SUCCESS && (source != null || tables.isMaterializedView(view.table()))) {
            if (source == null) {
                revert(view.name(), true, null);
            }
            throw new FreshetException(
                    requireNonNullElse(task.errorCode(), ErrorCode.CONFLICT),
                    "The view could not be built, so " + name + " is as it was. "
                            + requireNonNullElse(task.error(), "The task was cancelled."));
        }
        return view;
    }

    public View revert(String name, boolean discardRetained, @Nullable String caller) {
        View view = find(name).orElseThrow(() -> Views.notFound(name));
        if (caller != null) {
            callers.requireRightTo(caller, view);
        }
        tasks.cancelAll(view);
        reverts.revert(view, discardRetained);
        return view;
    }

    /** By its own name, or by any that the materialized view could be given by. */
    private Optional<View> find(String name) {
        return views.find(name)
                .or(() -> views.all().stream()
                        .filter(view -> view.adopted() != null && MaterializedView.isSpellingOf(name, view.table()))
                        .reduce((first, second) -> {
                            throw ViewOptions.invalid("Several views are called " + name + ". Give the schema too");
                        }));
    }
}
