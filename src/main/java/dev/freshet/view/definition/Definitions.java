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
import dev.freshet.view.DefinitionRepository;
import dev.freshet.view.Revision;
import dev.freshet.view.Schedule;
import dev.freshet.view.View;
import dev.freshet.view.ViewDefinition;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import dev.freshet.view.storage.ViewTables;
import java.time.Clock;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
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
    private final DefinitionRepository repository;
    private final Baselines baselines;
    private final Views views;
    private final Plans plans;
    private final ViewInputs pins;
    private final ViewTables tables;
    private final Locks locks;
    private final Clock clock;

    Definitions(
            Database database,
            DefinitionRepository repository,
            Baselines baselines,
            Views views,
            Plans plans,
            ViewInputs pins,
            ViewTables tables,
            Locks locks,
            Clock clock) {
        this.locks = locks;
        this.database = database;
        this.repository = repository;
        this.baselines = baselines;
        this.views = views;
        this.plans = plans;
        this.pins = pins;
        this.tables = tables;
        this.clock = clock;
    }

    public View define(String name, ViewOptions options) {
        return locks.patiently(() -> define(name, options, false));
    }

    /** During a rollout, a replica that started earlier has the older configuration, and must not put that back. It tries once for its locks. */
    public void configure(String name, ViewOptions options, Instant started) {
        locks.briefly(() -> {
            lockDefinitions();
            Optional<View> known = views.find(name);
            if (known.isEmpty()
                    || !database.exists("SELECT FROM freshet.view_schedule WHERE view_id = %d AND configured_at > '%s'"
                            .formatted(known.get().id(), started))) {
                database.execute("UPDATE freshet.view_schedule SET configured_at = '%s' WHERE view_id = %d"
                        .formatted(started, define(name, options, true).id()));
            }
            return true;
        });
    }

    private View define(String name, ViewOptions options, boolean configured) {
        if (!NAME.matcher(name).matches() || !Sql.fit(name).equals(name) || name.startsWith(Index.PREFIX)) {
            throw ViewOptions.invalid(
                    "A view's name has at most 63 bytes, no slash, percent sign, semicolon or control character, is not . or .., and does not begin with "
                            + Index.PREFIX);
        }
        lockDefinitions();
        Optional<View> known = views.find(name);
        if (known.isPresent()
                && configured
                && known.get().configured()
                && known.get().options().equals(options)) {
            return known.get();
        }
        Revision revision = plans.revise(options);
        if (views.reaches(revision, name)) {
            throw QueryFault.invalid(
                            "The view " + name + " would read itself, through "
                                    + String.join(", ", revision.upstream()),
                            revision.upstream().toArray(String[]::new))
                    .in(options.query());
        }
        pins.lockWriters(revision, known.map(view -> view.revision().upstream()).orElse(List.of()));
        View view = known.isPresent() ? replace(known.get(), revision, configured) : create(name, revision, configured);
        pins.store(view);
        schedule(view);
        return view;
    }

    /** It waits for the view's readers, and holds nothing while it does. {@code stopTasks} ends the tasks that are in its way. */
    public void drop(String name, Consumer<View> stopTasks) {
        View view = views.named(name);
        refuseInUse(view);
        stopTasks.accept(view);
        locks.patiently(() -> drop(name), () -> stopTasks.accept(view));
        plans.forget(view);
    }

    /** The sources' locks come last: they keep a publisher from raising a barrier for a view that is gone, and stop its ingest. */
    private View drop(String name) {
        lockDefinitions();
        View view = views.named(name);
        refuseInUse(view);
        locks.exclusively(view.lock(), view.table(), view.log().table());
        pins.lockSources(view);
        database.execute("DELETE FROM freshet.view_definition WHERE id = " + view.id());
        tables.drop(view);
        return view;
    }

    /** One change of definitions at a time, so that two cannot close a cycle between them. */
    private void lockDefinitions() {
        locks.withoutTimeout("SELECT pg_advisory_xact_lock(1181902166, 0)");
    }

    private void refuseInUse(View view) {
        List<String> readers = pins.readersOf(view.table()).stream()
                .map(ViewInputs.Reader::view)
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
     * from happening until the commit. FOR SHARE lets the publisher's entries, with their foreign key, go on.
     */
    public void confirm(View view) {
        try {
            if (database.exists("SELECT FROM freshet.view_definition WHERE id = %d AND version = %d FOR SHARE"
                    .formatted(view.id(), view.version()))) {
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

    /** Gives up a new query whose build has failed. The rows of the old one are still there, and so are its pins. */
    public void reject(View failed, String cause) {
        database.transaction(() -> {
            lockDefinitions();
            locked(failed)
                    .filter(definition -> definition.read().equals(failed) && failed.previous() != null)
                    .ifPresent(definition -> {
                        definition.reject(Sql.storable(cause));
                        View view = repository.saveAndFlush(definition).read();
                        pins.store(view);
                        schedule(view);
                    });
        });
    }

    /** The new query is built, so the old one and its pins can go. */
    private void settle(View view) {
        if (view.previous() != null) {
            database.execute("UPDATE freshet.view_definition SET previous_revision = NULL WHERE id = " + view.id());
            pins.store(new View(
                    view.id(),
                    view.name(),
                    view.log(),
                    view.revision(),
                    null,
                    null,
                    view.configured(),
                    view.version()));
        }
    }

    private View create(String name, Revision revision, boolean configured) {
        List<TypedColumn> columns = plans.columns(revision);
        ChangeLog log = tables.createLog(name, columns);
        View view = repository
                .saveAndFlush(new ViewDefinition(name, log, revision, configured))
                .read();
        baselines.saveAndFlush(new Baseline(view.id()));
        tables.create(view, columns);
        return view;
    }

    private View replace(View known, Revision revision, boolean configured) {
        ViewDefinition definition = locked(known).orElseThrow();
        View view = definition.read();
        if (view.revision().equals(revision) && view.configured() == configured && view.rejection() == null) {
            return view;
        }
        List<TypedColumn> columns = plans.columns(revision);
        if (!columns.equals(database.columns(view.table().sql()))) {
            tables.refuseDependents(view, true);
            pins.refuseMissingColumns(view.table(), columns);
        }
        Baseline baseline = baselines.findById(view.id()).orElseThrow();
        Revision built = requireNonNullElse(view.previous(), view.revision());
        definition.replace(
                revision, baseline.isBuiltFor(built) && !baseline.isBuiltFor(revision) ? built : null, configured);
        return repository.saveAndFlush(definition).read();
    }

    /** Read afresh, once no task is between its check of the definition and its commit. */
    private Optional<ViewDefinition> locked(View view) {
        database.execute("SELECT FROM freshet.view_definition WHERE id = " + view.id() + " FOR NO KEY UPDATE");
        database.forgetEntities();
        return repository.findById(view.id());
    }

    private void schedule(View view) {
        ViewOptions options = view.options();
        Function<@Nullable String, @Nullable OffsetDateTime> next = schedule -> schedule == null
                ? null
                : Schedule.parse(schedule)
                        .next(clock.instant(), ZoneId.of(options.timeZone()))
                        .atOffset(ZoneOffset.UTC);
        database.sql("""
                INSERT INTO freshet.view_schedule (view_id, on_commit, deferred, windowed, next_refresh, next_audit)
                        VALUES (?, ?, ?, ?, ?::timestamptz, ?::timestamptz)
                ON CONFLICT (view_id) DO UPDATE
                SET (on_commit, deferred, windowed, next_refresh, next_audit, failures, retry_at) =
                    (excluded.on_commit, excluded.deferred, excluded.windowed, excluded.next_refresh, excluded.next_audit, 0, NULL)""")
                .params(
                        view.id(),
                        options.trigger() == ViewOptions.Trigger.ON_COMMIT,
                        options.build() == ViewOptions.Build.DEFERRED,
                        options.partitionWindow() != null)
                .param(next.apply(options.schedule()))
                .param(next.apply(options.auditSchedule()))
                .update();
    }
}
