package dev.freshet.refresh.queue;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.postgres.StoredFormat;
import dev.freshet.view.View;
import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One refresh, from its request to its outcome. */
@Entity
public class Task {
    static final StoredFormat<TaskRequest> REQUEST = StoredFormat.of("request", 1, TaskRequest.class);
    private static final StoredFormat<Outcome> OUTCOME = StoredFormat.of("outcome", 1, Outcome.class);

    public enum Trigger {
        MANUAL,
        ON_COMMIT,
        SCHEDULE,
        /** The view was created or replaced. */
        BUILD,
        /** A task of a view that reads this one refreshed it first. */
        DOWNSTREAM,
        MESSAGE,
        AUDIT
    }

    public enum Status {
        PENDING,
        RUNNING,
        SUCCESS,
        FAILED,
        CANCELED
    }

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private long id;

    private int viewId;

    @Enumerated(EnumType.STRING)
    private Trigger trigger;

    private String request;

    @Enumerated(EnumType.STRING)
    private Status status;

    private @Nullable String outcome;
    private @Nullable String waitingFor;
    private Instant createdAt;
    private @Nullable Instant startedAt;
    private @Nullable Instant finishedAt;

    @Version
    private @Nullable Long version;

    protected Task() {}

    Task(View view, Trigger trigger, TaskRequest request, Instant now) {
        this.viewId = view.id();
        this.trigger = trigger;
        this.request = REQUEST.write(request);
        this.status = Status.PENDING;
        this.createdAt = now;
    }

    public long id() {
        return id;
    }

    public int viewId() {
        return viewId;
    }

    public Status status() {
        return status;
    }

    public boolean isOpen() {
        return status == Status.PENDING || status == Status.RUNNING;
    }

    public Trigger trigger() {
        return trigger;
    }

    public TaskRequest request() {
        return REQUEST.read(request);
    }

    /** An automatic task does what the view's options say when it starts, not when it was queued. */
    public TaskRequest request(View view) {
        TaskRequest asked = request();
        boolean automatic = trigger == Trigger.ON_COMMIT || trigger == Trigger.SCHEDULE || trigger == Trigger.BUILD;
        return automatic ? TaskRequest.of(view) : asked;
    }

    void finish(Status end, TaskRequest done, Outcome result, Instant now) {
        status = end;
        request = REQUEST.write(done);
        outcome = OUTCOME.write(result);
        startedAt = requireNonNullElse(startedAt, createdAt);
        finishedAt = now;
    }

    /** {@code progress} is what a running task has reported so far. */
    public TaskReport report(String view, TaskReport.@Nullable Progress progress) {
        TaskRequest asked = request();
        Outcome result = outcome == null ? Outcome.NONE : OUTCOME.read(outcome);
        return new TaskReport(
                id,
                view,
                trigger,
                asked.method(),
                asked.fallback(),
                asked.partitions(),
                asked.id(),
                status,
                result.refreshMode(),
                result.fallbackReason(),
                result.errorCode(),
                result.error(),
                createdAt,
                startedAt,
                finishedAt,
                startedAt == null || finishedAt == null
                        ? null
                        : Math.max(0, Duration.between(startedAt, finishedAt).toMillis()),
                result.steps(),
                status == Status.RUNNING ? progress : null,
                status == Status.PENDING ? waitingFor : null,
                result.audit());
    }
}
