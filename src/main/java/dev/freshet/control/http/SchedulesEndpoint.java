package dev.freshet.control.http;

import static java.util.Objects.requireNonNull;

import dev.freshet.control.Fields;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.view.Views;
import dev.freshet.view.definition.Schedules;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/schedules} */
@Component
@Endpoint(id = "schedules")
@RequiredArgsConstructor
class SchedulesEndpoint {
    private final Views views;
    private final Schedules schedules;
    private final Scheduler scheduler;

    @ReadOperation
    public Schedules.State read(@Selector String view) {
        return requireNonNull(schedules.all().get(views.named(view).id()));
    }

    @WriteOperation
    public Schedules.State pause(@Selector String view, @Nullable Boolean paused) {
        scheduler.pause(views.named(view), Fields.required(paused, "paused"));
        return read(view);
    }
}
