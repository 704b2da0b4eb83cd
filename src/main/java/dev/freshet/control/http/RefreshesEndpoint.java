package dev.freshet.control.http;

import dev.freshet.ErrorCode;
import dev.freshet.control.Fields;
import dev.freshet.control.Requests;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.refresh.task.Workers;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/refreshes} */
@Component
@Endpoint(id = "refreshes")
@RequiredArgsConstructor
public class RefreshesEndpoint {
    record History(List<TaskReport> tasks) {}

    private final Views views;
    private final Requests requests;
    private final Tasks tasks;
    private final Workers workers;

    @ReadOperation
    public History history(@Selector String view) {
        return new History(tasks.history(views.named(view)));
    }

    @ReadOperation
    public TaskReport read(@Selector String view, @Selector long id) {
        return tasks.find(views.named(view), id);
    }

    @WriteOperation
    public TaskReport start(
            @Selector String view,
            ViewOptions.@Nullable Method method,
            @Nullable Boolean fallback,
            @Nullable String partitions,
            @Nullable Boolean catchUp,
            @Nullable String upTo,
            @Nullable Boolean wait) {
        View found = views.named(view);
        TaskRequest request = TaskRequest.overriding(found, method, fallback, Fields.partitions(partitions));
        if (upTo != null) {
            requests.awaitSources(found, upTo);
        }
        TaskReport task = requests.start(found, Task.Trigger.MANUAL, request, Boolean.TRUE.equals(catchUp));
        return Boolean.TRUE.equals(wait) ? tasks.await(found, task.id()) : task;
    }

    /** Returns the task once it has stopped. One that was already committing ends as SUCCESS. */
    @DeleteOperation
    public TaskReport cancel(@Selector String view, @Selector long id) {
        View found = views.named(view);
        TaskReport task = tasks.find(found, id);
        if (task.finishedAt() != null) {
            throw ErrorCode.CONFLICT.error("The task " + id + " has already ended, as " + task.status() + ".");
        }
        workers.cancel(id);
        return tasks.await(found, id);
    }
}
