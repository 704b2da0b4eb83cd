package dev.freshet.source.slot;

import dev.freshet.runtime.Deadline;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.StreamCleanup;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.stereotype.Component;

/** Sees to the slots that no source reads any more. Each of them keeps its server's WAL until it is dropped. */
@Component
@RequiredArgsConstructor
@Slf4j
final class SlotCleanup implements StreamCleanup {
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Slots slots;
    private final SourceStates states;

    /** Waits a while for the source's {@link SlotKeeper} to drop the slot, and returns how to drop it by hand if it is still there. */
    @Override
    public Optional<String> releaseServer(int sourceId, Collection<Source> running) {
        boolean kept = hasKeeper(sourceId, running);
        for (Deadline end = Deadline.in(PATIENCE); kept && slots.of(sourceId).isPresent() && !end.hasPassed(); ) {
            Signal.sleep(Duration.ofMillis(50));
        }
        Optional<Slots.Slot> left = slots.of(sourceId);
        if (!kept) {
            slots.forget(sourceId);
        }
        return left.map(slot ->
                "The replication slot has not been dropped, and keeps the source's WAL. " + slot.removalInstructions());
    }

    @Override
    public void warnOfLeftovers(Collection<Source> running) {
        for (int id : slots.sourceIds()) {
            slots.of(id)
                    .filter(slot -> !hasKeeper(id, running))
                    .ifPresent(slot -> log.warn(
                            "The source {} no longer reads its replication slot, which keeps its WAL. {}",
                            states.nameOf(id),
                            slot.removalInstructions()));
        }
    }

    /** Returns whether the source with this id runs here with a slot, so that its keeper looks after that. */
    private static boolean hasKeeper(int sourceId, Collection<Source> running) {
        return running.stream()
                .anyMatch(source ->
                        source.id() == sourceId && source.changeOrigin() instanceof ChangeOrigin.ReplicationSlot);
    }
}
