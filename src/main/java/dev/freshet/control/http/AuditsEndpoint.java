package dev.freshet.control.http;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.ErrorCode;
import dev.freshet.control.Requests;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.refresh.queue.Task;
import dev.freshet.refresh.queue.TaskReport;
import dev.freshet.refresh.queue.TaskRequest;
import dev.freshet.refresh.queue.Tasks;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/audits} */
@Component
@Endpoint(id = "audits")
@RequiredArgsConstructor
class AuditsEndpoint {
    record AuditReport(@JsonUnwrapped AuditResult result, TaskReport task) {}

    private final Views views;
    private final Requests requests;
    private final Tasks tasks;

    @WriteOperation
    public AuditReport audit(@Selector String view, @Nullable Boolean catchUp) {
        View found = views.named(view);
        TaskReport task = tasks.await(
                found,
                requests.start(
                                found,
                                Task.Trigger.MANUAL,
                                TaskRequest.of(found).withAudit(),
                                Boolean.TRUE.equals(catchUp))
                        .id());
        if (task.audit() == null) {
            throw ErrorCode.CONFLICT.error("The view could not be refreshed, so it was not compared: " + task.error());
        }
        return new AuditReport(task.audit(), task);
    }
}
