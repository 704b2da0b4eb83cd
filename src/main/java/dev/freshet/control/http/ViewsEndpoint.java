package dev.freshet.control.http;

import dev.freshet.control.ViewRequests;
import dev.freshet.control.report.ViewReport;
import dev.freshet.control.report.ViewReports;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.definition.Definition;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/views} */
@Component
@Endpoint(id = "views")
@RequiredArgsConstructor
public class ViewsEndpoint {
    record Listing(List<ViewReport> views) {}

    private final ViewReports reports;
    private final Scheduler scheduler;

    private final ViewRequests requests;

    @ReadOperation
    public Listing list() {
        return new Listing(reports.all());
    }

    @ReadOperation
    public ViewReport read(@Selector String name) {
        return reports.named(name);
    }

    /** Returns at once; the build is a task like any other. */
    @WriteOperation
    public ViewReport define(
            @Selector String name,
            ViewOptions.@Nullable Given options,
            @Nullable Long version,
            SecurityContext security) {
        requests.define(definition(name, options, version, security));
        // Now, so that the build comes before any task that the caller asks for next.
        scheduler.queueDueTasks();
        return reports.named(name);
    }

    static Definition definition(
            String name, ViewOptions.@Nullable Given options, @Nullable Long version, SecurityContext security) {
        ViewOptions.Given given = OptionFields.orNothing(options);
        return new Definition(
                name,
                given.checked(),
                Definition.Purpose.SAVE,
                Boolean.TRUE.equals(given.discardRetained()),
                version,
                SqlCaller.roleOf(security),
                null);
    }

    @DeleteOperation
    public Dropped drop(@Selector String name, @Nullable Boolean discardRetained, SecurityContext security) {
        requests.drop(name, Boolean.TRUE.equals(discardRetained), SqlCaller.roleOf(security));
        return new Dropped(name);
    }

    record Dropped(String dropped) {}
}
