package dev.freshet.control.sql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.control.http.AdoptionsEndpoint;
import dev.freshet.control.http.RefreshesEndpoint;
import dev.freshet.control.http.RequestBodies;
import dev.freshet.control.http.SqlCaller;
import dev.freshet.control.http.ViewsEndpoint;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.Baselines;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.invoke.ParameterValueMapper;
import org.springframework.boot.actuate.endpoint.invoke.reflect.OperationMethod;
import org.springframework.boot.actuate.endpoint.invoke.reflect.ReflectiveOperationInvoker;
import org.springframework.stereotype.Component;

/** What each SQL procedure does. It calls its route's own operation, and so has the same checks. */
@Component
@RequiredArgsConstructor
final class Procedures {
    private final ViewsEndpoint viewsEndpoint;
    private final RefreshesEndpoint refreshes;
    private final AdoptionsEndpoint adoptions;
    private final RequestBodies bodies;
    private final ParameterValueMapper values;
    private final Views views;
    private final Baselines baselines;

    void call(SqlCaller caller, String routine, String view, String body) {
        switch (routine) {
            case "create_view" -> {
                invoke(caller, viewsEndpoint, "define", "name", view, bodies.fields("views", body));
                awaitBuild(caller, views.named(view));
            }
            case "refresh" -> refresh(caller, view, body);
            case "adopt" -> invoke(caller, adoptions, "adopt", "name", view, bodies.fields("adoptions", body));
            case "revert" ->
                invoke(caller, adoptions, "revert", "name", view, bodies.fields(List.of("discardRetained"), body));
            default ->
                invoke(caller, viewsEndpoint, "drop", "name", view, bodies.fields(List.of("discardRetained"), body));
        }
    }

    /** A view's tasks run in order, so one more ends after the build. If that has failed, the old query is back by then. */
    private void awaitBuild(SqlCaller caller, View view) {
        Baseline baseline = baselines.find(view).orElseThrow();
        if (view.options().build() == ViewOptions.Build.IMMEDIATE
                && (!baseline.isBuiltFor(view.revision())
                        || (view.options().trigger() == ViewOptions.Trigger.ON_COMMIT && !baseline.hasSeen(view)))) {
            refresh(caller, view.name(), "{\"wait\": true}");
        }
        String rejection = views.named(view.name()).rejection();
        if (rejection != null) {
            throw ErrorCode.EXECUTION_FAILED.error("The new query failed, so the view keeps its old one: " + rejection);
        }
    }

    private void refresh(SqlCaller caller, String view, String body) {
        TaskReport task =
                (TaskReport) invoke(caller, refreshes, "start", "view", view, bodies.fields("refreshes", body));
        if (task.status() != Task.Status.SUCCESS) {
            throw new FreshetException(
                    requireNonNullElse(task.errorCode(), ErrorCode.CONFLICT),
                    requireNonNullElse(task.error(), "The task was cancelled."));
        }
    }

    private Object invoke(
            SqlCaller caller,
            Object endpoint,
            String operation,
            String selector,
            String view,
            Map<String, String> fields) {
        Method method = Stream.of(endpoint.getClass().getMethods())
                .filter(each -> each.getName().equals(operation))
                .findFirst()
                .orElseThrow();
        fields.put(selector, view);
        return requireNonNull(
                new ReflectiveOperationInvoker(endpoint, new OperationMethod(method, OperationType.WRITE), values)
                        .invoke(new InvocationContext(caller, Map.copyOf(fields))));
    }
}
