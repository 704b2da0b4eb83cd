package dev.freshet.control.endpoint;

import dev.freshet.control.Fields;
import dev.freshet.control.ViewReport;
import dev.freshet.control.ViewReports;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.definition.Definitions;
import java.util.List;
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
class ViewsEndpoint {
    record Listing(List<ViewReport> views) {}

    private final Definitions definitions;
    private final ViewReports reports;
    private final Scheduler scheduler;
    private final Tasks tasks;

    ViewsEndpoint(Definitions definitions, ViewReports reports, Scheduler scheduler, Tasks tasks) {

        this.definitions = definitions;
        this.reports = reports;
        this.scheduler = scheduler;
        this.tasks = tasks;
    }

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
            @Nullable String query,
            ViewOptions.@Nullable Method method,
            @Nullable Boolean fallback,
            ViewOptions.@Nullable Trigger trigger,
            @Nullable String schedule,
            ViewOptions.@Nullable Build build,
            @Nullable String partitionBy,
            ViewOptions.@Nullable OnBarrier onBarrier,
            @Nullable String excludedTables,
            @Nullable Integer partitionWindow,
            @Nullable String timeZone,
            @Nullable String searchPath,
            @Nullable Boolean allowInexact,
            @Nullable String indexes,
            @Nullable String auditSchedule,
            @Nullable String retain,
            @Nullable Boolean discardRetained,
            @Nullable String key,
            @Nullable String topic,
            @Nullable Boolean notify,
            @Nullable Long version,
            SecurityContext security) {
        ViewOptions options = new ViewOptions.Given(
                        query,
                        method,
                        fallback,
                        trigger,
                        schedule,
                        build,
                        partitionBy,
                        onBarrier,
                        Fields.list(excludedTables),
                        partitionWindow,
                        timeZone,
                        searchPath,
                        allowInexact,
                        indexes,
                        auditSchedule,
                        retain,
                        discardRetained,
                        Fields.list(key),
                        topic,
                        notify)
                .checked();
        definitions.define(
                name,
                options,
                Boolean.TRUE.equals(discardRetained),
                version,
                security instanceof SqlCaller caller ? caller.role() : null);
        // Now, so that the build comes before any task that the caller asks for next.
        scheduler.tick();
        return reports.named(name);
    }

    @DeleteOperation
    public Dropped drop(@Selector String name, @Nullable Boolean discardRetained) {
        definitions.drop(name, Boolean.TRUE.equals(discardRetained), tasks::cancelAll);
        return new Dropped(name);
    }

    record Dropped(String dropped) {}
}
