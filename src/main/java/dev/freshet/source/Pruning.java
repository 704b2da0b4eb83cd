package dev.freshet.source;

import dev.freshet.runtime.Background;
import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Loop;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.DeadLetters;
import java.time.Duration;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Deletes what ingest has stored and no longer needs, and keeps the spill's floors close behind the publishers. */
@Component
@RequiredArgsConstructor
final class Pruning extends Background {
    private final Spill spill;
    private final DeadLetters deadLetters;
    private Deadline nextPruning = Deadline.now();

    @Override
    protected Loop loop() {
        return Loop.every("pruning", Duration.ofSeconds(1), () -> {
            spill.raiseFloors();
            if (nextPruning.hasPassed()) {
                spill.pruneShapes();
                deadLetters.prune();
                nextPruning = Deadline.in(Duration.ofSeconds(5));
            }
        });
    }
}
