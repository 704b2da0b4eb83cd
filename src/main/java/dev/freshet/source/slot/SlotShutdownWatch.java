package dev.freshet.source.slot;

import static java.util.Objects.requireNonNull;

import dev.freshet.runtime.Loop;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.DatabaseOptions;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWorker;
import java.sql.SQLException;
import java.time.Duration;
import org.postgresql.Driver;

/**
 * Lets a source shut down while the reader of its slot is held up.
 *
 * <p>PostgreSQL shuts down only once its readers have confirmed all that it has sent, or have gone. A reader that waits for the views'
 * database does neither, and that may be on the same server. Closing every stream that is held up would begin a large transaction again
 * and again. So this asks the source, and needs nothing of the views' database.
 */
@PerSource(ChangeOrigin.ReplicationSlot.class)
final class SlotShutdownWatch implements SourceWorker {
    private static final Duration HELD_UP = Duration.ofMillis(500);
    private static final String SHUTTING_DOWN = "57P03";

    private final Source source;
    private final DatabaseOptions options;
    private final SlotReader reader;

    SlotShutdownWatch(Source source, SchemaOrigin.Catalog catalog, SlotReader reader) {
        this.source = source;
        this.options = catalog.database();
        this.reader = reader;
    }

    @Override
    public Loop loop() {
        return Loop.every("shutdown-watch-" + source.name(), HELD_UP, this::disconnectIfSourceShutsDown);
    }

    /** Closes the slot's connection if its reader is held up and the source refuses new connections because it is shutting down. */
    private void disconnectIfSourceShutsDown() {
        SlotConnection connection = reader.connection();
        if (connection != null && connection.isUnreadFor(HELD_UP)) {

            try {
                new Driver()
                        .connect(requireNonNull(options.url()), options.driverProperties())
                        .close();
            } catch (SQLException refused) {
                if (SHUTTING_DOWN.equals(refused.getSQLState())) {
                    connection.close();
                }
            }
        }
    }
}
