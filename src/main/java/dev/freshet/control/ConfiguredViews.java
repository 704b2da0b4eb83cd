package dev.freshet.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.definition.Definition;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Creates and replaces the views of the configuration. One whose tables have not arrived waits, and says so. */
@Component
@Slf4j
public final class ConfiguredViews extends Background {

    /** Why a view of the configuration does not have that definition yet. */
    public record Waiting(ViewOptions options, @Nullable ErrorCode code, String cause) {}

    private final ViewRequests definitions;
    private final Scheduler scheduler;
    private final Instant started;
    private final Map<String, ViewOptions.Given> given;
    private final Map<String, Waiting> waiting = new ConcurrentSkipListMap<>();

    ConfiguredViews(FreshetProperties properties, ViewRequests definitions, Scheduler scheduler, Clock clock) {
        this.started = clock.instant().truncatedTo(ChronoUnit.MILLIS);
        this.definitions = definitions;
        this.scheduler = scheduler;
        this.given = Map.copyOf(properties.views());
        given.forEach((name, options) -> {
            try {
                waiting.put(name, new Waiting(options.checked(), null, "It is being created."));
            } catch (FreshetException error) {
                throw new IllegalArgumentException("freshet.views." + name + ": " + error.getMessage(), error);
            }
        });
    }

    public boolean has(String name) {
        return given.containsKey(name);
    }

    public Map<String, Waiting> waiting() {
        return waiting;
    }

    @Override
    protected Loop loop() {
        return Loop.every("configured-views", Duration.ofMillis(500), () -> waiting.forEach(this::reconcile));
    }

    @Override
    public int getPhase() {
        return 2;
    }

    /** Any refusal may pass: a table, a column or a partition column may still be on its way. */
    private void reconcile(String name, Waiting before) {
        try {
            boolean discardRetained =
                    Boolean.TRUE.equals(requireNonNull(given.get(name)).discardRetained());
            definitions.configure(
                    new Definition(
                            name, before.options(), Definition.Purpose.CONFIGURE, discardRetained, null, null, null),
                    started);
            waiting.remove(name);
            scheduler.wake();
        } catch (FreshetException refusal) {
            if (!refusal.getMessage().equals(before.cause())) {
                log.warn("The view {} of the configuration waits: {}", name, refusal.getMessage());
            }
            waiting.put(name, new Waiting(before.options(), refusal.code(), refusal.getMessage()));
        } catch (RuntimeException error) {
            if (!SqlErrors.isLockBusy(error)) {
                throw error;
            }
            waiting.put(name, new Waiting(before.options(), null, "It waits for a lock on what it reads."));
        }
    }
}
