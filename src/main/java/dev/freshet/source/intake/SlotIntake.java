package dev.freshet.source.intake;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.Limits;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Locks;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.SlotLineage;
import dev.freshet.source.order.SlotReading;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Slots;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** What the reader of a slot does in the views' database. Each step checks that no later connection has taken over. */
@Component
public final class SlotIntake {
    private static final Logger LOG = LoggerFactory.getLogger(SlotIntake.class);

    private final Locks locks;
    private final Mirrors mirrors;
    private final Slots slots;
    private final Spill spill;
    private final StoredFacts facts;
    private final SourceStates states;
    private final Copies copies;
    private final Watches watches;
    private final Limits limits;
    private final Intake intake;

    SlotIntake(
            Locks locks,
            Mirrors mirrors,
            Slots slots,
            Spill spill,
            StoredFacts facts,
            SourceStates states,
            Copies copies,
            Watches watches,
            Limits limits,
            Intake intake) {
        this.intake = intake;

        this.locks = locks;
        this.mirrors = mirrors;
        this.slots = slots;
        this.spill = spill;
        this.facts = facts;
        this.states = states;
        this.copies = copies;
        this.watches = watches;
        this.limits = limits;
    }

    /** A transaction is read to its end however large it is, since nothing can be published before that. */
    public boolean hasRoom(Source source) {
        return !spill.holdsMoreThan(source.id(), limits.spillEvents())
                || facts.of(source).firstTurn().isEmpty();
    }

    /** For a new connection, which will get again all of a transaction that the last one has stored in part. */
    public Slots.Slot takeOver(Source source) {
        return locks.patiently(() -> {
            Slots.Slot slot = slots.takeOver(source);
            spill.discardWaiting(source);
            return slot;
        });
    }

    /** Returns false, and stores nothing, if the source has stopped or another connection has taken over. */
    public boolean store(Source source, Slots.Slot reader, SlotReading.Batch batch, Publisher publisher) {
        return publisher.take(!batch.events().isEmpty(), batch.large(), destination -> {
            if (!states.held(source).reads() || !slots.advance(source, reader, batch.position())) {
                return false;
            }
            Placement placement = new Placement(intake.earlier(source), Map.of());
            source.ordering().place(batch.events(), placement);
            destination.accept(placement);
            return true;
        });
    }

    /** Gives the slot up. From this commit on the tables are due for a load, and the next connection makes another. */
    public void lose(Source source, String cause) {
        LOG.warn("{}. The source {} makes a new slot, and loads its tables.", cause, source.name());
        locks.patiently(() -> {
            mirrors.lockSource(source.id());
            loseLocked(source, cause);
            return true;
        });
    }

    /** For a slot that keeps too much. Returns false, and does nothing, if the source has been resumed meanwhile. */
    public boolean giveUpUnread(Source source) {
        String cause =
                "The replication slot kept more WAL than freshet.limits.retained-wal while it was not read, and was given up";
        boolean unread = locks.patiently(() -> {
            mirrors.lockSource(source.id());
            if (states.of(source).reads()) {
                return false;
            }
            loseLocked(source, cause);
            return true;
        });
        if (unread) {
            LOG.warn("{}. The source {} loads its tables when it is resumed.", cause, source.name());
        }
        return unread;
    }

    /** Under the source's lock. */
    public void loseLocked(Source source, String cause) {
        slots.lose(source, cause);
        startOver(source, cause);
    }

    /** Loads start over once more: what was committed between a copy's snapshot and the slot's start would be in neither. */
    public void made(Source source, Slots.Slot reader, SlotLineage lineage, long start) {
        locks.patiently(() -> {
            mirrors.lockSource(source.id());
            if (slots.made(source, reader, lineage, start)) {
                startOver(source, requireNonNullElse(reader.lost(), "The replication slot is new"));
            }
            return true;
        });
    }

    private void startOver(Source source, String cause) {
        spill.clear(source.id());
        states.save(source, states.of(source).progress().afterReset());
        copies.loadAll(source, cause);
        watches.clear(source.id());
        watches.wake(source);
    }
}
