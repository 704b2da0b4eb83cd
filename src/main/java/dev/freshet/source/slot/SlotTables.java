package dev.freshet.source.slot;

import dev.freshet.format.TableRules;
import dev.freshet.postgres.Database;
import dev.freshet.source.catalog.PostgresStream;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.order.TopicNames;
import dev.freshet.source.parts.PerSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/** Which of a source's tables come through its slot. In the views' own database, that is never a table that the service writes. */
@PerSource(ChangeOrigin.ReplicationSlot.class)
final class SlotTables implements PostgresStream {
    private final Source source;
    private final Publication publication;
    private final SourceDatabase remote;
    private final Database database;
    private final Slots slots;
    private final Supplier<Boolean> inOwnDatabase = SingletonSupplier.of(this::isViewsDatabase);

    SlotTables(
            Source source, ChangeOrigin.ReplicationSlot slot, SourceDatabase remote, Database database, Slots slots) {
        this.source = source;
        this.publication = new Publication(slot.publication(), slot.name());
        this.remote = remote;
        this.database = database;
        this.slots = slots;
    }

    @Override
    public TopicNames topicNames() {
        return TopicNames.EVERYTHING;
    }

    @Override
    public TableRules rules() {
        return inOwnDatabase.get() ? source.tables().renamedOnly() : source.tables();
    }

    @Override
    public boolean hasConnector() {
        return false;
    }

    @Override
    public Optional<Long> generation() {
        return slots.of(source.id()).filter(slot -> slot.made() != null).map(Slots.Slot::maker);
    }

    @Override
    public Object storedPosition() {
        return slots.of(source.id()).map(Slots.Slot::batches);
    }

    @Override
    public String describeLateMarker() {
        return "A message that was sent down the source's log has not come through its replication slot yet.";
    }

    @Override
    public Optional<String> setupAdvice(SourceCatalog catalog) {
        return Optional.of(
                        "The source is the views' own database, so only schemas that get another name are read. Give one, as in schemas: {public: mirror}.")
                .filter(note -> inOwnDatabase.get()
                        && source.tables().schemas().entrySet().stream()
                                .allMatch(schema -> schema.getKey().equals(schema.getValue())));
    }

    @Override
    public boolean managesPublication(boolean orWill) {
        // The reader may create the publication between the two questions, so its absence is asked for first.
        return remote.withSession(session -> (orWill && publication.oid(session) == 0) || publication.isOurs(session));
    }

    @Override
    public boolean updatePublication(List<SourceCatalog.Table> wanted, Consumer<String> failures) {
        return remote.withSession(session -> publication.setTables(session, wanted, failures));
    }

    /** Returns whether the source is the views' own database. An advisory lock is of one database, whatever addresses lead to it. */
    private boolean isViewsDatabase() {
        long key = ThreadLocalRandom.current().nextLong();
        return database.inTransaction(() -> {
            database.execute("SELECT pg_advisory_xact_lock(?)", key);
            return remote.withSession(session -> session.number("SELECT pg_try_advisory_xact_lock(" + key + ")::int"))
                    == 0;
        });
    }
}
