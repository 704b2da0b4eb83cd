package dev.freshet.view.definition;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import dev.freshet.view.storage.CaptureWatch;
import dev.freshet.view.storage.ViewKeys;
import dev.freshet.view.storage.ViewTables;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Creates, replaces and drops views. Replacing only stores the definition: it waits for no task, and the next one builds what has to be built. */
@Component
@RequiredArgsConstructor
public final class Definitions {

    private final Database database;
    private final Baselines baselines;
    private final Views views;
    private final Plans plans;
    private final ViewInputs inputs;
    private final ViewTables tables;
    private final Locks locks;
    private final Schedules schedules;
    private final RetainedLoss retained;
    private final ViewKeys keys;
    private final DefinitionChecks checks;
    private final CaptureWatch captures;

    public View define(Definition request) {
        View view = locks.retryOnLockTimeout(() -> {
            lockDefinitions();
            return store(request);
        });
        captures.followReaders(view);
        return view;
    }

    /** A dry run. */
    public PlannedView plan(Definition request) {
        return locks.retryOnLockTimeout(() -> database.callAndRollBack(() -> {
            lockDefinitions();
            return checks.check(request, views.find(request.name()).orElse(null));
        }));
    }

    /** Says which retained rows would be lost if the definition of a dry run were saved. */
    public Optional<String> retainedLoss(View planned) {
        return locks.retryOnLockTimeout(
                () -> views.find(planned.name()).flatMap(known -> retained.describe(known, planned.revision())));
    }

    /** During a rollout, a replica that started earlier has the older configuration, and must not put that back. It tries once for its locks. */
    public void configure(Definition request, Instant started) {
        locks.withLockTimeout(() -> {
            lockDefinitions();
            Optional<View> known = views.find(request.name());
            if (known.isEmpty() || !schedules.isConfiguredAfter(known.get(), started)) {
                schedules.noteConfigured(isConfigured(request) ? known.orElseThrow() : store(request), started);
            }
            return true;
        });
    }

    /** Whether the view has this definition from the configuration already. */
    public boolean isConfigured(Definition request) {
        return views.find(request.name())
                .filter(known -> known.configured()
                        && known.options()
                                .equals(DefinitionChecks.placed(known.name(), request.options(), known)
                                        .over(known.revision().querySettings())))
                .isPresent();
    }

    /** Under the lock on definitions. */
    private View store(Definition request) {
        View known = views.find(request.name()).orElse(null);
        PlannedView planned = checks.check(request, known);
        Revision revision = planned.view().revision();
        inputs.lockWriters(
                revision, known == null ? List.of() : known.revision().upstream());
        View view = known == null ? create(request, planned) : replace(request, known, revision);
        inputs.store(view);
        schedules.set(view);
        return view;
    }

    /** It waits for the view's readers, and holds nothing while it does. {@code stopTasks} ends the tasks that are in its way. */
    public void drop(String name, boolean discardRetained, Consumer<View> stopTasks) {
        View view = views.named(name);
        refuseRemoval(view, discardRetained);
        tables.refuseDependents(view);
        stopTasks.accept(view);
        locks.retryOnLockTimeout(
                () -> {
                    lockDefinitions();
                    locks.lockExclusively(views.named(name).lock());
                    remove(view, discardRetained, () -> tables.drop(view));
                    return true;
                },
                () -> stopTasks.accept(view));
        forget(view);
    }

    /** Refuses to remove a view that another reads, or whose retained rows would be lost. */
    public void refuseRemoval(View view, boolean discardRetained) {
        List<String> readers = inputs.readersOf(view.table()).stream()
                .map(reader -> views.nameOf(reader.viewId()))
                .sorted()
                .toList();
        if (!readers.isEmpty()) {
            throw ErrorCode.VIEW_IN_USE.error("The view %s is read by %s. Drop or replace those first."
                    .formatted(view.name(), String.join(", ", readers)));
        }
        retained.refuseDrop(view, discardRetained);
    }

    /** In a transaction that holds the view's lock. The sources' locks keep a publisher from raising a barrier for a view that is gone, and stop its ingest, so they come last. */
    public void remove(View known, boolean discardRetained, Runnable disposeOfTable) {
        lockDefinitions();
        View view = views.find(known.id()).orElseThrow(() -> Views.notFound(known.name()));
        refuseRemoval(view, discardRetained);
        disposeOfTable.run();
        locks.lockExclusively(view.log().table());
        inputs.lockSources(view);
        retained.drop(view, discardRetained);
        views.delete(view);
        tables.dropOwn(view);
    }

    /** Once the removal has committed. */
    public void forget(View removed) {
        plans.forget(removed);
        captures.followReaders(removed);
    }

    /** One change of definitions at a time, so that two cannot close a cycle between them. */
    private void lockDefinitions() {
        locks.withoutTimeout("SELECT pg_advisory_xact_lock(1181902166, 0)");
    }

    /**
     * In the transaction of a task, before it commits: keeps the definition from getting a new version until the commit. What it returns
     * fails the task if it has got one already.
     */
    public Runnable confirm(View view) {
        BooleanSupplier current = views.isCurrent(view);
        return () -> {
            if (!current.getAsBoolean()) {
                throw replaced(view);
            }
            settle(view);
        };
    }

    /** For a task that has met a concurrent change, before it tries again. */
    public void requireCurrent(View view) {
        if (views.find(view.id()).filter(now -> now.version() == view.version()).isEmpty()) {
            throw replaced(view);
        }
    }

    private static FreshetException replaced(View view) {
        return ErrorCode.BASE_CHANGED.error(
                "The view " + view.name() + " was replaced while the task ran. The next task builds it.");
    }

    /** Gives up a new query whose build has failed. The rows of the old one are still there, and so is its hold on its inputs. */
    public void reject(View failed, String cause) {
        database.transaction(() -> {
            lockDefinitions();
            if (failed.previous() != null && views.lock(failed).equals(Optional.of(failed))) {
                View view = views.reject(failed, cause);
                retained.rejected(view);
                tables.dropNext(view);
                inputs.store(view);
                schedules.set(view);
            }
        });
    }

    /** The new query is built, so the old one and its hold on its inputs can go. */
    private void settle(View view) {
        if (view.previous() != null) {
            inputs.store(views.forgetPrevious(view));
        }
    }

    private View create(Definition request, PlannedView planned) {
        ChangeLog log = tables.createLog(planned.columns());
        View view = views.add(
                request.name(), log, planned.view().revision(), request.purpose() == Definition.Purpose.CONFIGURE);
        baselines.add(view);
        tables.create(view, planned.columns());
        if (view.adopted() == null) {
            keys.apply(view);
        }
        return view;
    }

    private View replace(Definition request, View known, Revision revision) {
        View view = views.lock(known).orElseThrow();
        boolean follows = request.purpose() == Definition.Purpose.FOLLOW;
        boolean configured = follows ? view.configured() : request.purpose() == Definition.Purpose.CONFIGURE;
        if (view.revision().equals(revision) && view.configured() == configured && view.rejection() == null) {
            return view;
        }
        Baseline baseline = baselines.find(view).orElseThrow();
        Revision built = requireNonNullElse(view.previous(), view.revision());
        return views.replace(
                view,
                revision,
                !follows && baseline.isBuiltFor(built) && !baseline.isBuiltFor(revision) ? built : null,
                configured);
    }
}
