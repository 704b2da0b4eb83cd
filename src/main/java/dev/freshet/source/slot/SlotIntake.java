package dev.freshet.source.slot;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.Limits;
import dev.freshet.postgres.Locks;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.slot.order.CommitOrder;
import dev.freshet.source.slot.order.SlotLineage;
import dev.freshet.source.slot.order.SlotReading;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.SourceStates;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** What the reader of a slot does in the views' database. Each step checks that no later connection has taken over. */
@PerSource(ChangeOrigin.ReplicationSlot.class)
@RequiredArgsConstructor
@Slf4j
final class SlotIntake {

    private final Source source;
    private final SourceStore store;
    private final Locks locks;
    private final Slots slots;
    private final Spill spill;
    private final SourceStates states;
    private final Backfills backfills;
    private final CatalogWatches watches;
    private final Limits limits;

    /** Returns whether the spill can take more. A transaction is read to its end however large it is, since nothing can be published before that. */
    boolean hasRoom() {
        return !spill.holdsMoreThan(source.id(), limits.spillEvents())
                || spill.of(source).firstTurn().isEmpty();
    }

    /** Makes a new connection the only one that may store. It drops the unfinished transaction, which that connection gets again. */
    Slots.Slot takeOver(ChangeOrigin.ReplicationSlot configured) {
        return locks.retryOnLockTimeout(() -> {
            Slots.Slot slot = slots.takeOver(source, configured);
            spill.discardWaiting(source);
            return slot;
        });
    }

    /** Hands a batch to the publisher with its position. Returns false, and stores nothing, if the source has stopped or another connection has taken over. */
    boolean store(Slots.Slot reader, SlotReading.Batch batch, Publisher publisher) {
        return publisher.acceptBatch(!batch.events().isEmpty(), batch.large(), destination -> {
            if (!states.lockShared(source).reads() || !slots.advance(source, reader, batch.position())) {
                return false;
            }
            destination.accept(CommitOrder.place(batch.events()));
            return true;
        });
    }

    /** Gives the slot up, and logs why. From this commit on the tables are due for a load, and the next connection creates another slot. */
    void giveUpSlot(String cause) {
        log.warn("{}. The source {} makes a new slot, and loads its tables.", cause, source.name());
        store.withLockRetrying(() -> giveUpSlotUnderLock(cause));
    }

    /** Gives up the slot of a stopped source because it keeps too much WAL. Returns false if the source has been resumed meanwhile. */
    boolean giveUpUnreadSlot() {
        String cause =
                "The replication slot kept more WAL than freshet.limits.retained-wal while it was not read, and was given up";
        boolean unread = store.withLockRetrying(() -> !store.state().reads() && giveUpSlotUnderLock(cause));
        if (unread) {
            log.warn("{}. The source {} loads its tables when it is resumed.", cause, source.name());
        }
        return unread;
    }

    /** Stores that the slot is given up, and has every table loaded again. The caller holds the source's lock. */
    boolean giveUpSlotUnderLock(String cause) {
        slots.markLost(source, cause);
        return startOver(cause);
    }

    /** Stores that a slot has been created. Loads start over, since what was committed between their snapshots and its start is in neither. */
    void noteSlotCreated(Slots.Slot reader, SlotLineage lineage, long start) {
        store.withLockRetrying(() -> slots.markCreated(source, reader, lineage, start)
                && startOver(requireNonNullElse(reader.lost(), "The replication slot is new")));
    }

    /** Forgets the stored events and the progress, and makes every table due for a load. It returns true. */
    private boolean startOver(String cause) {
        spill.clear(source.id());
        states.saveProgress(source, store.state().progress().afterReset());
        backfills.loadAll(source, cause);
        watches.clear(source.id());
        watches.wake(source);
        return true;
    }
}
