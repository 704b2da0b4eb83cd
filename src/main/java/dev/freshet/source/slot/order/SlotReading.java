package dev.freshet.source.slot.order;

import static java.util.Objects.requireNonNull;

import dev.freshet.event.Change;
import dev.freshet.event.Event;
import dev.freshet.event.Footprint;
import dev.freshet.source.order.Place;
import dev.freshet.source.order.Received;
import java.util.ArrayList;
import java.util.List;

/**
 * What one connection to a slot has received and is still to store. The changes of a transaction are gathered in runs, each one event.
 *
 * <p>A slot sends again what was stored and not confirmed, or whose confirmation a crash of the source has lost. So does a source
 * that was restored from a copy of its disk, but with other transactions. Only when the last stored one has come again, with the
 * same id and time, is the rest known to follow it.
 */
public final class SlotReading {
    static final String WENT_BACK = "The source's log has gone back, as after a restore";

    private static final int RUN_CHANGES = 32;
    private static final int RUN_BYTES = 64 << 10;
    private static final int BATCH_BYTES = 8 << 20;

    /** The source's log is not the one that was stored. */
    public static final class Diverged extends RuntimeException {

        Diverged() {
            super(WENT_BACK);
        }
    }

    /** To be stored in one transaction. It may end in the middle of one of the source's. A {@code large} one is likely to be of a backlog. */
    public record Batch(List<Received> events, SlotPosition position, boolean large) {}

    private SlotPosition position;
    private boolean proved;
    private boolean inTransaction;
    private List<Received> events = new ArrayList<>();
    private Footprint footprint = new Footprint();
    private boolean holdsCommit;

    private List<Change> run = new ArrayList<>();
    private Event.Order order = Event.Order.ARRIVAL;
    private long runs;
    private long bytesBeforeRun;

    /** The slot begins to send at the position that it has as {@code confirmed}. */
    public SlotReading(SlotPosition stored, long confirmed) {
        this.position = stored;
        this.proved = confirmed >= stored.lastEnd();
    }

    /** Takes the next event that the slot has sent. */
    public void add(Event event) {
        inTransaction = !(event instanceof Event.End);
        if (event instanceof Event.Changes changes) {
            addChanges(changes);
        } else if (event instanceof Event.End end) {
            endTransaction(end);
        }
    }

    /** Moves the position on while the slot has nothing to send, and has read its log so far. */
    public void idleAt(long read) {
        if (!inTransaction && read >= position.lastEnd()) {
            requireSameLog(proved);
            position = new SlotPosition(Math.max(read, position.stored()), position.lastEnd(), position.lastIdentity());
        }
    }

    /** Returns whether the slot is known to continue the log that is stored. Until then nothing may be confirmed, since the next connection would take that for proof. */
    public boolean continuesStoredLog() {
        return proved;
    }

    public boolean holdsCommit() {
        return holdsCommit;
    }

    /** Returns whether enough has been read for one batch. */
    public boolean isFull() {
        return footprint.bytes() >= BATCH_BYTES || events.size() >= CommitOrder.TRANSACTIONS_AT_ONCE;
    }

    /** Returns what has been read since the last batch. If that cannot be stored, this reading must be given up. */
    public Batch takeBatch() {
        endRun();
        Batch batch = new Batch(events, position, footprint.bytes() >= BATCH_BYTES / 8);
        events = new ArrayList<>();
        footprint = new Footprint();
        bytesBeforeRun = 0;
        holdsCommit = false;
        return batch;
    }

    /** Adds changes to the current run, unless their transaction is stored already. */
    private void addChanges(Event.Changes changes) {
        long commit = requireNonNull(changes.order().position()).value();
        if (!proved && commit < position.lastEnd()) {
            return;
        }
        requireSameLog(proved && commit >= position.stored());
        order = changes.order();
        run.addAll(changes.changes());
        changes.changes().forEach(footprint::add);
        if (run.size() >= RUN_CHANGES || footprint.bytes() - bytesBeforeRun >= RUN_BYTES) {
            endRun();
        }
    }

    private void endTransaction(Event.End end) {
        long at = requireNonNull(end.position()).value();
        String identity = end.transaction() + " " + end.committedAt();
        if (!proved) {
            proved = at == position.lastEnd() && identity.equals(position.lastIdentity());
            requireSameLog(proved || at < position.lastEnd());
            return;
        }
        requireSameLog(at > position.stored());
        position = new SlotPosition(at, at, identity);
        endRun();
        if (runs > 0) {
            addToBatch(end);
            holdsCommit = true;
        }
        runs = 0;
    }

    /** Makes one event of the changes that have been gathered. */
    private void endRun() {
        if (!run.isEmpty()) {
            addToBatch(new Event.Changes(run, new Event.Order(order.transaction(), ++runs, order.position(), null)));
            run = new ArrayList<>();
            bytesBeforeRun = footprint.bytes();
        }
    }

    private void addToBatch(Event event) {
        events.add(new Received(
                event, new Place.InLog(requireNonNull(order.position()).value()), 0));
    }

    private static void requireSameLog(boolean sameLog) {
        if (!sameLog) {
            throw new Diverged();
        }
    }
}
