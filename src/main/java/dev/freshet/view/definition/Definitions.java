package dev.freshet.view.definition;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Index;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.QueryFault;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.Callers;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import dev.freshet.view.storage.CaptureWatch;
import dev.freshet.view.storage.ViewKeys;
import dev.freshet.view.storage.ViewTables;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Creates, replaces and drops views. Replacing only stores the definition: it waits for no task, and the next one builds
 * what has to be built.
 */
@Component
public final class Definitions {
    private static final Pattern NAME = Pattern.compile("(?!\\.\\.?$)[^\\p{Cntrl}/\\\\%;]+");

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
    private final Holds holds;
    private final Callers callers;
    private final CaptureWatch captures;

    Definitions(
            Database database,
            Baselines baselines,
            Views views,
            Plans plans,
            ViewInputs inputs,
            ViewTables tables,
            Locks locks,
            Schedules schedules,
            RetainedLoss retained,
            ViewKeys keys,
            Holds holds,
            Callers callers,
            CaptureWatch captures) {
        this.captures = captures;
        this.callers = callers;
        this.holds = holds;
        this.database = database;
        this.baselines = baselines;
        this.views = views;
        this.plans = plans;
        this.inputs = inputs;
        this.tables = tables;
        this.locks = locks;
        this.schedules = schedules;
        this.retained = retained;
        this.keys = keys;
    }

    /** With a version, it is refused unless the view has that one. A view that does not exist has -1.
     *
     * @param caller the role that has asked in SQL, or null for an admin
     */
    public View define(
            String name,
            ViewOptions options,
            boolean discardRetained,
            @Nullable Long version,
            @Nullable String caller) {
        View view = locks.patiently(() -> {
            lockDefinitions();
            long current = views.find(name).map(View::version).orElse(-1L);
            if (version != null && version != current) {
                throw new FreshetException(
                        ErrorCode.CONFLICT,
                        "The view %s was %s meanwhile, so nothing was changed. Read it again."
                                .formatted(name, current < 0 ? "dropped" : version < 0 ? "created" : "changed"));
            }
            return store(name, options, false, discardRetained, caller);
        });
        captures.followReaders(view);
        return view;
    }

    /** During a rollout, a replica that started earlier has the older configuration, and must not put that back. It tries once for its locks. */
    public void configure(String name, ViewOptions options, boolean discardRetained, Instant started) {
        locks.briefly(() -> {
            lockDefinitions();
            Optional<View> known = views.find(name);
            if (known.isEmpty() || !schedules.isConfiguredAfter(known.get(), started)) {
                schedules.noteConfigured(store(name, options, true, discardRetained, null), started);
            }
            return true;
        });
    }

    /** Under the lock on definitions. */
    private View store(
            String name, ViewOptions options, boolean configured, boolean discardRetained, @Nullable String caller) {
        if (!NAME.matcher(name).matches() || !Sql.fit(name).equals(name) || name.startsWith(Index.PREFIX)) {
            throw ViewOptions.invalid(
                    "A view's name has at most 63 bytes, no slash, percent sign, semicolon or control character, is not . or .., and does not begin with "
                            + Index.PREFIX);
        }
        Optional<View> known = views.find(name);
        if (known.isPresent()
                && configured
                && known.get().configured()
                && known.get()
                        .options()
                        .equals(options.over(known.get().revision().querySettings()))) {
            return known.get();
        }
        refuseSharedTopic(name, options.topic());
        if (caller != null) {
            callers.checkText(caller, options.query());
        }
        Revision revision = plans.revise(options, known.map(View::revision).orElse(null));
        if (caller != null) {
            callers.check(caller, revision);
        }
        if (views.reaches(revision, name)) {
            throw QueryFault.invalid(
                            "The view " + name + " would read itself, through "
                                    + String.join(", ", revision.upstream()),
                            revision.upstream().toArray(String[]::new))
                    .in(options.query());
        }
        if (known.filter(view -> view.revision().meaning().equals(revision.meaning()))
                .isEmpty()) {
            holds.refuseInexact(revision);
        }
        inputs.lockWriters(
                revision, known.map(view -> view.revision().upstream()).orElse(List.of()));
        known.ifPresent(old -> retained.replacing(old, revision, discardRetained));
        View view = known.isPresent() ? replace(known.get(), revision, configured) : create(name, revision, configured);
        inputs.store(view);
        schedules.set(view);
        return view;
    }

    /** It waits for the view's readers, and holds nothing while it does. {@code stopTasks} ends the tasks that are in its way. */
    public void drop(String name, boolean discardRetained, Consumer<View> stopTasks) {
        View view = views.named(name);
        refuseInUse(view);
        retained.refuseDrop(view, discardRetained);
        stopTasks.accept(view);
        locks.patiently(() -> drop(name, discardRetained), () -> stopTasks.accept(view));
        plans.forget(view);
        captures.followReaders(view);
    }

    /** The sources' locks come last: they keep a publisher from raising a barrier for a view that is gone, and stop its ingest. */
    private View drop(String name, boolean discardRetained) {
        lockDefinitions();
        View view = views.named(name);
        refuseInUse(view);
        locks.exclusively(view.lock(), view.table(), view.log().table());
        inputs.lockSources(view);
        retained.drop(view, discardRetained);
        views.delete(view);
        tables.drop(view);
        return view;
    }

    /** One change of definitions at a time, so that two cannot close a cycle between them. */
    private void lockDefinitions() {
        locks.withoutTimeout("SELECT pg_advisory_xact_lock(1181902166, 0)");
    }

    private void refuseSharedTopic(String name, @Nullable String topic) {
        for (View other : topic == null ? List.<View>of() : views.all()) {
            if (!other.name().equals(name)
                    && Objects.equals(topic, other.options().topic())) {
                throw new FreshetException(
                        ErrorCode.NAME_TAKEN,
                        "The view " + other.name() + " already sends to the topic " + topic + ".");
            }
        }
    }

    private void refuseInUse(View view) {
        List<String> readers = inputs.readersOf(view.table()).stream()
                .map(reader -> views.nameOf(reader.viewId()))
                .sorted()
                .toList();
        if (!readers.isEmpty()) {
            throw new FreshetException(
                    ErrorCode.VIEW_IN_USE,
                    "The view %s is read by %s. Drop or replace those first."
                            .formatted(view.name(), String.join(", ", readers)));
        }
        tables.refuseDependents(view, false);
    }

    /**
     * In the transaction of a task, before it commits: fails it if the definition has a new version, and keeps that
     * from happening until the commit.
     */
    public void confirm(View view) {
        try {
            if (views.isCurrent(view)) {
                settle(view);
                return;
            }
        } catch (RuntimeException error) {
            if (!SqlErrors.state(error).equals(SqlErrors.SERIALIZATION_FAILURE)) {
                throw error;
            }
        }
        throw new FreshetException(
                ErrorCode.BASE_CHANGED,
                "The view " + view.name() + " was replaced while the task ran. The next task builds it.");
    }

    /** Gives up a new query whose build has failed. The rows of the old one are still there, and so is its hold on its inputs. */
    public void reject(View failed, String cause) {
        database.transaction(() -> {
            lockDefinitions();
            if (failed.previous() != null && views.lock(failed).equals(Optional.of(failed))) {
                View view = views.reject(failed, cause);
                retained.rejected(view);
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

    private View create(String name, Revision revision, boolean configured) {
        List<TypedColumn> columns = plans.columns(revision);
        ChangeLog log = tables.createLog(name, columns);
        View view = views.add(name, log, revision, configured);
        baselines.add(view);
        tables.create(view, columns);
        keys.apply(view);
        return view;
    }

    private View replace(View known, Revision revision, boolean configured) {
        View view = views.lock(known).orElseThrow();
        if (view.revision().equals(revision) && view.configured() == configured && view.rejection() == null) {
            return view;
        }
        List<TypedColumn> columns = plans.columns(revision);
        if (!columns.equals(database.columns(view.table().sql()))) {
            tables.refuseDependents(view, true);
            inputs.refuseMissingColumns(view.table(), columns);
        }
        Baseline baseline = baselines.find(view).orElseThrow();
        Revision built = requireNonNullElse(view.previous(), view.revision());
        return views.replace(
                view,
                revision,
                baseline.isBuiltFor(built) && !baseline.isBuiltFor(revision) ? built : null,
                configured);
    }
}
