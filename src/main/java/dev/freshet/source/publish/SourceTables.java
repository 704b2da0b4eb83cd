package dev.freshet.source.publish;

import dev.freshet.event.Doubt;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Progress;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a source's mirrors get their definitions and their first rows. There is one class for each {@code SchemaOrigin}. */
public interface SourceTables {
    /**
     * The state of the mirrors as a whole, for reports.
     *
     * @param filling whether they are still getting their first rows
     * @param catalogAsOf the source's time up to which DDL is known, where the stream does not carry all of it
     * @param doubts why all of the mirrors may be wrong
     * @param setup what is wrong with how the source's database is set up
     * @param failure why the source's catalog cannot be read
     */
    record Status(
            boolean filling,
            @Nullable Instant catalogAsOf,
            List<Doubt> doubts,
            List<String> setup,
            @Nullable String failure) {}

    /** Prepares the mirrors before the source's threads start. {@code resharded} names those whose shard has changed. */
    void start(List<String> resharded);

    /** Creates the mirrors that the configuration declares, once each. */
    default void createDeclared() {}

    /** Makes the writer through which one transaction of the publisher changes the mirrors. */
    ChangeWriter writer(MirrorWriter mirrors, Progress progress);

    /** Has every mirror loaded again after changes were lost, where the source can be read. The caller holds its lock. */
    default void reloadAll(String cause) {}

    /** Fills a mirror from a table that holds an export, taken at a position. The caller holds the source's lock. */
    void loadExport(TableName table, TableName from, @Nullable String position);

    /** Describes the mirrors as a whole for a report, from the control tables alone. */
    Status status(Progress progress, List<Mirror> mirrors);
}
