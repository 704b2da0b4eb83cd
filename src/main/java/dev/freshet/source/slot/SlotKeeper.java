package dev.freshet.source.slot;

import dev.freshet.Limits;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** Keeps a slot and its publication from harming the source. Unlike all else, it goes on while the source is paused or halted. */
@PerSource(ChangeOrigin.ReplicationSlot.class)
@RequiredArgsConstructor
@Slf4j
final class SlotKeeper implements SourceWorker {
    /** For about so long, a table that has lost its replica identity refuses updates. */
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    /** What becomes of the source while no replica runs. It is logged when the slot is first seen, and when this replica stops. */
    private record Outlook(Level level, String text) {
        /** Makes the log message on how much WAL the slot keeps while the service is down. It is a warning if nothing bounds that. */
        static Outlook of(Slots.Slot slot, @Nullable String bound) {
            String start = "While the service is down, the replication slot " + slot.name() + " keeps the source's WAL";
            return bound == null
                    ? new Outlook(
                            Level.WARN,
                            start + " until its disk is full. To bound that, run on the source: "
                                    + "ALTER SYSTEM SET max_slot_wal_keep_size = '20GB'; SELECT pg_reload_conf(). "
                                    + "To stop for good, detach the source first. Or: " + slot.removalInstructions())
                    : new Outlook(
                            Level.INFO,
                            start + ", up to its max_slot_wal_keep_size of " + bound
                                    + ". Past that, the tables are loaded again at the next start.");
        }

        void log() {
            log.atLevel(level).log(text);
        }
    }

    private final Source source;
    private final SourceDatabase remote;
    private final SlotReader reader;
    private final Slots slots;
    private final SlotIntake intake;
    private final SourceStates states;
    private final CatalogWatches watches;
    private final Limits limits;
    private volatile @Nullable Outlook outlook;

    @Override
    public Loop loop() {
        return SourceWorker.slowingLoop("keeper", source, INTERVAL, new Signal(), this::checkSlot);
    }

    /** Drops the slot of a detached source, checks the slot of any other, and disconnects a reader that must not go on. */
    private boolean checkSlot() {
        boolean leased = watches.tryLease(source);
        SourceStates.State state = states.of(source);
        if (!leased || !state.reads()) {
            // It may be waiting for a slot to be made.
            reader.disconnect();
        }
        SlotConnection connection = reader.connection();
        long pid = connection == null ? 0 : connection.streamingPid();
        slots.of(source.id())
                .filter(slot -> leased)
                .ifPresent(slot -> remote.runInSession(session -> {
                    if (state.detached()) {
                        SlotOnServer.dropWithPublication(session, slot);
                        outlook = null;
                        slots.forget(source.id());
                    } else if (!inspect(session, slot, state, pid) && connection != null && pid != 0) {
                        connection.close();
                    }
                }));
        return false;
    }

    /** Logs what becomes of the source while no replica reads its slot. */
    @Override
    public void interrupt() {
        Optional.ofNullable(outlook).ifPresent(Outlook::log);
    }

    /**
     * Checks the slot and its publication on the source, drops or repairs what would harm the source, and returns whether the reader's session
     * still streams what it should.
     */
    private boolean inspect(SourceSession session, Slots.Slot slot, SourceStates.State state, long pid) {
        Optional<SlotOnServer> found = SlotOnServer.read(session, slot.name());
        if (!state.reads() && found.isPresent() && shouldDrop(slot, found.get())) {
            found.get().drop(session);
            found = Optional.empty();
        }
        Outlook now = found.filter(SlotOnServer::fits)
                .map(own -> Outlook.of(slot, own.bound()))
                .orElse(null);
        if (now != null && !now.equals(outlook)) {
            now.log();
        }
        outlook = now;
        Publication publication = Publication.of(slot);
        if (publication.removeTablesWithoutReplicaIdentity(session)) {
            watches.requestRead(source);
        }
        slots.noteRetained(source, found.map(SlotOnServer::retainedBytes).orElse(null));
        return found.filter(own -> own.pid() == pid).isPresent()
                && slot.made() != null
                && slot.made().lineage().publication() == publication.oid(session);
    }

    /**
     * Returns whether the slot of a stopped source is to go, because it is given up or keeps too much WAL. The loss is stored first, so a
     * crash leaves the drop to the next step.
     */
    private boolean shouldDrop(Slots.Slot slot, SlotOnServer found) {
        Long retained = found.retainedBytes();
        return found.fits()
                && found.pid() == 0
                && (slot.made() == null
                        || (retained != null
                                && retained > limits.retainedWal().toBytes()
                                && intake.giveUpUnreadSlot()));
    }
}
