package dev.freshet.source.slot;

import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Unpublished;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.slot.order.CommitOrder;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** The stream of a source that reads a replication slot, which sends whole transactions in the order of their commits. */
@PerSource(ChangeOrigin.ReplicationSlot.class)
@RequiredArgsConstructor
final class SlotStream implements ChangeStream {
    private final Source source;
    private final SourceWaits waits;
    private final SlotIntake intake;
    private final Slots slots;
    private final Spill spill;
    private final CatalogWatches watches;

    @Override
    public Decision decide(Progress progress, Unpublished events, Decision.Scope scope) {
        return CommitOrder.decide(progress, events, scope);
    }

    @Override
    public Optional<String> waitingFor(Progress progress) {
        return CommitOrder.waitingFor(spill.of(source));
    }

    @Override
    public boolean keepsOrderAcrossTables() {
        return true;
    }

    @Override
    public boolean awaitStored() {
        waits.until(waits.requestCatalogRead());
        return false;
    }

    @Override
    public Supplier<Lag> measureLag() {
        return () -> new Lag(null, null);
    }

    @Override
    public Status status(SourceStates.State state) {
        return slots.of(source.id())
                .map(slot -> new Status(
                        slot.retainedBytes(),
                        slot.warnings(state, watches.of(source)),
                        Stream.ofNullable(slot.lost())
                                .map(cause -> cause + ". The source " + source.name()
                                        + " needs a new replication slot, and then loads its tables.")
                                .toList()))
                .orElse(new Status(null, List.of(), List.of()));
    }

    /** Gives the slot up, so that the tables are loaded again. A slot cannot pass over one change. */
    @Override
    public void skip(Halt halt) {
        intake.giveUpSlotUnderLock("A change that could not be read was skipped");
    }

    @Override
    public void reset() {
        slots.markLost(source, "The source was reset");
    }
}
