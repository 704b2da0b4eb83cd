package dev.freshet.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.format.TableRules;
import dev.freshet.format.pgoutput.Pgoutput;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.SlotIntake;
import dev.freshet.source.order.SlotLineage;
import dev.freshet.source.order.SlotPosition;
import dev.freshet.source.order.SlotReading;
import dev.freshet.source.state.Slots;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** Starts a connection's stream where the last one ended, or sees to a new slot where that cannot be. */
final class SlotOpener {
    /** A stream that has started. */
    record Opened(Slots.Slot slot, SlotPosition stored, SlotReading reading, Pgoutput decoder) {}

    private final Source source;
    private final SourceDatabase remote;
    private final ReadTables tables;
    private final Slots slots;
    private final SlotIntake intake;
    private final Duration silence;
    private Map<ChangeLog, List<String>> unused = Map.of();

    SlotOpener(
            Source source, SourceDatabase remote, ReadTables tables, Slots slots, SlotIntake intake, Duration silence) {
        this.source = source;
        this.remote = remote;
        this.tables = tables;
        this.slots = slots;
        this.intake = intake;
        this.silence = silence;
    }

    /** The decoder passes over the columns that no mirror has. */
    void followMirrors(Opened stream) {
        Map<ChangeLog, List<String>> now = tables.unusedColumns();
        if (!now.equals(unused)) {
            stream.decoder().describeAgain();
            unused = now;
        }
    }

    SlotConnection connect() {
        remote.run(SlotPrerequisites::check);
        return new SlotConnection(requireNonNull(source.options().database()));
    }

    /** Empty where it has given a slot up or made one. The next connection goes on from there. */
    Optional<Opened> open(SlotConnection connection) {
        Slots.Slot slot = intake.takeOver(source);
        connection.introduce(slot.readerName(), silence.multipliedBy(2));
        Slots.Made made = slot.made();
        if (!slot.name().equals(source.slot()) || !slot.publication().equals(source.publication())) {
            leave(connection.session, slot);
        } else if (made == null) {
            make(connection, slot);
        } else {
            return resume(connection, slot, made);
        }
        return Optional.empty();
    }

    /** On a copy of the views' database, the old names are those of another deployment, whose slot is in use or has moved on. */
    private void leave(Session session, Slots.Slot old) {
        long stored =
                old.made() == null ? Long.MAX_VALUE : old.made().position().stored();
        boolean inUse = SlotState.read(session, old.name())
                .filter(found -> found.pid() != 0 || requireNonNullElse(found.confirmed(), 0L) > stored)
                .isPresent();
        if (inUse) {
            LoggerFactory.getLogger(SlotOpener.class)
                    .warn(
                            "The earlier slot seems to be another deployment's, and stays. If it is not: {}",
                            old.removal());
        } else {
            SlotState.remove(session, old);
        }
        intake.lose(source, "The configuration names another slot or publication");
        slots.rename(source);
    }

    private Optional<Opened> resume(SlotConnection connection, Slots.Slot slot, Slots.Made made) {
        Publication publication = Publication.of(slot);
        Long confirmed = SlotState.freed(connection.session, slot)
                .map(SlotState::confirmed)
                .orElse(null);
        SlotConnection.Log log = connection.identify();
        SlotLineage now = new SlotLineage(log.system(), log.timeline(), publication.oid(connection.session));
        Optional<String> lost = made.lineage().whyLost(made.position(), now, confirmed, log.end());
        if (lost.isPresent()) {
            boolean moved = !now.system().equals(made.lineage().system())
                    || now.timeline() != made.lineage().timeline();
            intake.lose(source, lost.get() + (moved ? ". " + leftBehind(slot.name()) : ""));
            return Optional.empty();
        }
        Pgoutput decoder = tables.decoder(publication.isOurs(connection.session));
        connection.start(slot);
        return Optional.of(new Opened(
                slot, made.position(), new SlotReading(made.position(), requireNonNull(confirmed)), decoder));
    }

    /** After a switchover the earlier primary goes on as a standby, and nothing ever reads its slot again. */
    private static String leftBehind(String slot) {
        return "If the earlier server still runs, even as a standby, its slot keeps its WAL until its disk is full. Run there: SELECT pg_drop_replication_slot("
                + Sql.literal(slot) + ")";
    }

    private void make(SlotConnection connection, Slots.Slot slot) {
        Session session = connection.session;
        SlotState.freed(session, slot).ifPresent(old -> old.drop(session));
        Publication publication = Publication.of(slot);
        if (publication.oid(session) == 0) {
            TableRules rules = tables.rules();
            publication.make(
                    session,
                    remote.catalog(session, null).tables().stream()
                            .filter(table -> !source.mirrorsOnDemand() && rules.includes(table.schema(), table.name()))
                            .toList());
        }
        SlotConnection.Log log = connection.identify();
        SlotLineage lineage = new SlotLineage(log.system(), log.timeline(), publication.oid(session));
        long start = connection.make(slot.name());
        // After a failover, the others may still lead to the old primary.
        remote.reconnect();
        intake.made(source, slot, lineage, start);
    }
}
