package dev.freshet.source.slot;

import dev.freshet.postgres.MadeObjects;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** What the service and its source script have made in a source's own database, for the command that removes them. */
@RequiredArgsConstructor
public final class SourceInstallation {
    /** The event triggers, and the triggers on tables, go with their functions. */
    public static final String SCRIPT_REMOVAL = "DROP SCHEMA freshet_source CASCADE";

    private static final String SCRIPT = "SELECT count(*) FROM pg_namespace WHERE nspname = 'freshet_source'";

    private final Source source;
    private final Slots.@Nullable Slot slot;

    /** Names the things of the service's that the source has: its slot, its publication and the source script. */
    public List<String> list() {
        return withSession(session -> {
            List<String> found = new ArrayList<>();
            if (slot != null && SlotOnServer.read(session, slot.name()).isPresent()) {
                found.add("the replication slot " + slot.name());
            }
            if (slot != null && Publication.of(slot).isOurs(session)) {
                found.add("the publication " + slot.publication());
            }
            if (session.number(SCRIPT) > 0) {
                found.add("the source script, with its schema freshet_source and its triggers");
            }
            return found;
        });
    }

    /** Removes the slot, the publication and the source script from the source. Returns a sentence for each thing that stays. */
    public List<String> remove() {
        return withSession(session -> {
            List<String> left = new ArrayList<>();
            if (slot != null) {
                SlotOnServer.dropWithPublication(session, slot);
                SlotOnServer.read(session, slot.name())
                        .ifPresent(
                                other -> left.add("The slot %s of the source %s stays, since another program reads it."
                                        .formatted(slot.name(), source.name())));
            }
            if (session.number(SCRIPT) > 0) {
                boolean shared = session.number(
                                "SELECT count(*) FROM pg_publication WHERE starts_with(obj_description(oid, 'pg_publication'), "
                                        + Sql.literal(MadeObjects.MARK) + ")")
                        > 0;
                if (shared || session.number(SCRIPT + " AND pg_has_role(nspowner, 'USAGE')") == 0) {
                    left.add(
                            "The source script stays on the source %s, since %s. To remove it, run this there as a superuser: %s"
                                    .formatted(
                                            source.name(),
                                            shared
                                                    ? "another source reads that database too"
                                                    : "the service's role does not own it",
                                            SCRIPT_REMOVAL));
                } else {
                    session.execute(SCRIPT_REMOVAL);
                }
            }
            return left;
        });
    }

    private <T> T withSession(Function<SourceSession, T> work) {
        try (SourceDatabase remote = new SourceDatabase(source)) {
            return remote.withSession(work);
        }
    }
}
