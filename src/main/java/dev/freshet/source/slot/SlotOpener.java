package dev.freshet.source.slot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.Limits;
import dev.freshet.format.TableRules;
import dev.freshet.format.pgoutput.Pgoutput;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.slot.order.SlotLineage;
import dev.freshet.source.slot.order.SlotPosition;
import dev.freshet.source.slot.order.SlotReading;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** Starts a connection's stream where the last one ended, or sees to a new slot where that cannot be. */
@PerSource(ChangeOrigin.ReplicationSlot.class)
@RequiredArgsConstructor
@Slf4j
final class SlotOpener {
    /** A stream that has started. */
    record Opened(Slots.Slot slot, SlotPosition stored, SlotReading reading, Pgoutput decoder) {}

    private final Source source;
    private final ChangeOrigin.ReplicationSlot configured;
    private final SourceDatabase remote;
    private final SlotTables tables;
    private final SlotDecoders decoders;
    private final Slots slots;
    private final SlotIntake intake;
    private final Limits limits;

    /** Checks that the source allows logical replication, and opens a replication connection to it. */
    SlotConnection connect() {
        remote.runInSession(SlotPrerequisites::check);
        return new SlotConnection(remote.options);
    }

    /** Takes the slot over and starts to stream from it. The result is empty if it had to give a slot up or create one, and the next connection goes on from there. */
    Optional<Opened> open(SlotConnection connection) {
        Slots.Slot slot = intake.takeOver(configured);
        connection.configureSession(slot.readerName(), limits.silence().multipliedBy(2));
        Slots.Made made = slot.made();
        if (!slot.name().equals(configured.name()) || !slot.publication().equals(configured.publication())) {
            abandonRenamedSlot(connection.session, slot);
        } else if (made == null) {
            createSlot(connection, slot);
        } else {
            return resume(connection, slot, made);
        }
        return Optional.empty();
    }

    /**
     * Gives up a slot whose name is no longer the configured one, and drops it unless it is in use. In a restored copy of the views' database,
     * it is another deployment's.
     */
    private void abandonRenamedSlot(SourceSession session, Slots.Slot old) {
        long stored =
                old.made() == null ? Long.MAX_VALUE : old.made().position().stored();
        boolean inUse = SlotOnServer.read(session, old.name())
                .filter(found -> found.pid() != 0 || requireNonNullElse(found.confirmed(), 0L) > stored)
                .isPresent();
        if (inUse) {
            log.warn(
                    "The earlier slot seems to be another deployment's, and stays. If it is not: {}",
                    old.removalInstructions());
        } else {
            SlotOnServer.dropWithPublication(session, old);
        }
        intake.giveUpSlot("The configuration names another slot or publication");
        slots.rename(source, configured);
    }

    /** Starts to stream from an existing slot. If the source's log or the slot no longer continues what is stored, it gives the slot up instead. */
    private Optional<Opened> resume(SlotConnection connection, Slots.Slot slot, Slots.Made made) {
        Publication publication = Publication.of(slot);
        Long confirmed = SlotOnServer.evictReader(connection.session, slot)
                .map(SlotOnServer::confirmed)
                .orElse(null);
        SlotConnection.Log log = connection.identifySystem();
        SlotLineage now = new SlotLineage(log.system(), log.timeline(), publication.oid(connection.session));
        Optional<String> lost = made.lineage().whyLost(made.position(), now, confirmed, log.end());
        if (lost.isPresent()) {
            boolean moved = !now.system().equals(made.lineage().system())
                    || now.timeline() != made.lineage().timeline();
            intake.giveUpSlot(lost.get() + (moved ? ". " + earlierServerAdvice(slot.name()) : ""));
            return Optional.empty();
        }
        Pgoutput decoder = decoders.create(tables.rules(), publication.isOurs(connection.session));
        connection.startStreaming(slot);
        return Optional.of(new Opened(
                slot, made.position(), new SlotReading(made.position(), requireNonNull(confirmed)), decoder));
    }

    /** Returns the advice to drop the slot on the earlier primary, which after a switchover goes on as a standby and keeps its WAL. */
    private static String earlierServerAdvice(String slot) {
        return "If the earlier server still runs, even as a standby, its slot keeps its WAL until its disk is full. Run there: SELECT pg_drop_replication_slot("
                + Sql.literal(slot) + ")";
    }

    /** Creates the publication if it is missing, and then a new slot, and stores where that starts. */
    private void createSlot(SlotConnection connection, Slots.Slot slot) {
        SourceSession session = connection.session;
        SlotOnServer.evictReader(session, slot).ifPresent(old -> old.drop(session));
        Publication publication = Publication.of(slot);
        if (publication.oid(session) == 0) {
            TableRules rules = tables.rules();
            publication.create(
                    session,
                    remote.readCatalog(session, null).tables().stream()
                            .filter(table -> !source.mirrorsOnDemand() && rules.includes(table.schema(), table.name()))
                            .toList());
        }
        SlotConnection.Log log = connection.identifySystem();
        SlotLineage lineage = new SlotLineage(log.system(), log.timeline(), publication.oid(session));
        long start = connection.createSlot(slot.name());
        // After a failover, the others may still lead to the old primary.
        remote.reconnect();
        intake.noteSlotCreated(slot, lineage, start);
    }
}
