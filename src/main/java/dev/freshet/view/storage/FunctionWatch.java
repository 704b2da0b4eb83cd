package dev.freshet.view.storage;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.barrier.BarrierEntry;
import dev.freshet.view.barrier.Barriers;
import dev.freshet.view.inspect.UserFunctions;
import java.time.Duration;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** A task finds a function that was replaced by itself. This raises the barrier for a view whose tables do not change. */
@Component
@RequiredArgsConstructor
final class FunctionWatch extends Background {
    private final Database database;
    private final Views views;
    private final Baselines baselines;
    private final Barriers barriers;
    private final UserFunctions functions;
    private final Polls polls;

    @Override
    protected Loop loop() {
        return polls.loop("functions", Views.STAMP, Duration.ofSeconds(2), () -> {
            List<View> calling = views.all().stream()
                    .filter(view -> !view.revision().functions().isEmpty())
                    .toList();
            calling.stream().filter(this::isOutdated).forEach(this::raise);
            return !calling.isEmpty();
        });
    }

    private boolean isOutdated(View view) {
        String digest = functions.digest(view.revision());
        return digest != null
                && baselines
                        .find(view)
                        .filter(baseline -> baseline.isBuiltFor(view.revision()) && baseline.hasOtherFunctions(digest))
                        .isPresent()
                && barriers.of(view).stream().noneMatch(entry -> entry.scope() == BarrierEntry.Scope.COMPLETE);
    }

    /** Under the view's lock, or the entry could come just after a task has rebuilt the view. */
    private void raise(View view) {
        try {
            database.transaction(() -> {
                database.execute("LOCK TABLE " + view.lock().sql() + " IN EXCLUSIVE MODE NOWAIT");
                if (isOutdated(view)) {
                    barriers.raise(view.id(), null, null, BarrierEntry.Cause.UNLOGGED_CHANGE, UserFunctions.CHANGED);
                }
            });
        } catch (RuntimeException error) {
            if (!SqlErrors.isLockBusy(error)) {
                throw error;
            }
        }
    }
}
