package dev.freshet.control;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.postgres.Polls;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.OutsideDefinitions;
import java.time.Duration;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Resolves a view's query again when a plain view under it has changed, or the code of a source that is trusted. The view is held until then. */
@Component
@RequiredArgsConstructor
final class DefinitionWatch extends Background {
    private final Views views;
    private final OutsideDefinitions definitions;
    private final ViewRequests requests;
    private final Scheduler scheduler;
    private final Polls polls;

    @Override
    protected Loop loop() {
        return polls.loop("definitions", Views.STAMP, Duration.ofSeconds(1), () -> {
            List<View> resolved = views.all().stream()
                    .filter(view -> !view.revision().definitions().isEmpty())
                    .toList();
            resolved.stream().filter(definitions::shouldResolveAgain).forEach(this::resolveAgain);
            return !resolved.isEmpty();
        });
    }

    @Override
    public int getPhase() {
        return 2;
    }

    private void resolveAgain(View view) {
        try {
            requests.resolveAgain(view);
            scheduler.wake();
        } catch (FreshetException refusal) {
            if (refusal.code() != ErrorCode.UNAVAILABLE) {
                views.noteUnresolved(view, refusal.getMessage().replaceFirst("^Line \\d+, column \\d+: ", ""));
            }
        }
    }
}
