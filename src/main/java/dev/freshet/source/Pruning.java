package dev.freshet.source;

import dev.freshet.Background;
import dev.freshet.Liveness;
import dev.freshet.Loop;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.DeadLetters;
import java.time.Duration;
import org.springframework.stereotype.Component;

/** Deletes what ingest has stored and no longer needs. */
@Component
final class Pruning extends Background {
    private final Spill spill;
    private final DeadLetters deadLetters;

    Pruning(Spill spill, DeadLetters deadLetters, Liveness liveness) {
        super(liveness);
        this.spill = spill;
        this.deadLetters = deadLetters;
    }

    @Override
    protected Loop loop() {
        return Loop.every("pruning", Duration.ofSeconds(5), () -> {
            spill.pruneShapes();
            deadLetters.prune();
        });
    }
}
