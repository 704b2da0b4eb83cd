package dev.freshet.control;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.source.query.SourceQueries;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.definition.Definition;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.inspect.Callers;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.Plans;
import dev.freshet.view.inspect.Previews;
import dev.freshet.view.inspect.QueryResolver;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Takes a definition through its sources to the views' database, whoever has asked for it. */
@Component
@RequiredArgsConstructor
public final class ViewRequests {
    /** For how long a request waits for a source to make the mirrors that it needs. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** The service tries again by itself, and has other views to see to meanwhile. */
    private static final Duration OWN_PATIENCE = Duration.ofSeconds(3);

    private final Definitions definitions;
    private final SourceQueries sources;
    private final Callers callers;
    private final QueryResolver resolver;
    private final Plans plans;
    private final Previews previews;
    private final Requests requests;
    private final Locks locks;
    private final Views views;
    private final Tasks tasks;

    public View define(Definition request) {
        View view = prepared(request, null, PATIENCE, definitions::define);
        sources.release(request.name());
        return view;
    }

    public void drop(String name, boolean discardRetained, @Nullable String caller) {
        if (caller != null) {
            callers.requireRightTo(caller, views.named(name));
        }
        definitions.drop(name, discardRetained, tasks::cancelAll);
    }

    /** A dry run. A table that it has had mirrored stays so for a few minutes. */
    public PlannedView plan(Definition request) {
        return prepared(request, null, PATIENCE, definitions::plan);
    }

    public Previews.Preview preview(String name, ViewOptions options) {
        // Under a name that no view has, since a view's own settings must not count.
        PlannedView planned = prepared(
                Definition.of(name + "/preview", options, Definition.Purpose.SAVE, null),
                null,
                PATIENCE,
                request -> plans.revise(name, options, null, request.resolution()));
        requests.awaitLoads(planned.view());
        return previews.of(planned);
    }

    void configure(Definition request, Instant started) {
        Function<Definition, Boolean> storing = prepared -> {
            definitions.configure(prepared, started);
            return true;
        };
        if (definitions.isConfigured(request)
                ? storing.apply(request)
                : prepared(request, null, OWN_PATIENCE, storing)) {
            sources.release(request.name());
        }
    }

    /** After a plain view or some code under its query has changed. Its columns stay those that {@code *} stood for when it was defined. */
    void resolveAgain(View view) {
        String printed = requireNonNull(view.revision().unexpanded());
        Definition request = new Definition(
                view.name(), view.options(), Definition.Purpose.FOLLOW, false, view.version(), null, null);
        prepared(
                request,
                printed,
                OWN_PATIENCE,
                prepared -> definitions.define(
                        prepared.resolution() != null
                                ? prepared
                                : prepared.with(locks.retryOnLockTimeout(() ->
                                        resolver.expand(printed, view.revision().querySettings())))));
        sources.release(view.name());
    }

    /** Where neither a source nor this database can resolve the query, the source mostly knows better why. */
    private <T> T prepared(
            Definition request, @Nullable String printed, Duration patience, Function<Definition, T> work) {
        String caller = request.caller();
        String query = request.options().query();
        if (caller != null) {
            callers.checkText(caller, query);
            callers.checkText(caller, requireNonNullElse(request.options().indexes(), ""));
        }
        boolean admin = printed == null && (caller == null || callers.isAdmin(caller));
        SourceQueries.Prepared found;
        try {
            found = sources.prepare(request.name(), request.options(), printed, admin, patience);
        } catch (QueryFault fault) {
            throw fault.in(query);
        }
        FreshetException fault = found.resolution() == null ? found.fault() : null;
        try {
            return work.apply(request.with(found.resolution()));
        } catch (FreshetException refusal) {
            boolean unresolved = refusal.code() == ErrorCode.UNKNOWN_TABLE || refusal.code() == ErrorCode.UNAVAILABLE;
            if (fault != null
                    && (unresolved || (refusal instanceof QueryFault && fault.code() == ErrorCode.INVALID_QUERY))) {
                throw fault instanceof QueryFault inQuery ? inQuery.in(query) : fault;
            }
            throw refusal;
        }
    }
}
