package dev.freshet.mirror;

import dev.freshet.event.Partition;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.ReplicaIdentities;
import dev.freshet.postgres.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One source's mirrors as one transaction sees them, with what it takes to change them. */
final class SourceMirrors {
    final Database database;
    final ChangeLogs logs;
    final DependentViews readers;
    final Locks locks;
    final ReplicaIdentities identities;
    final int sourceId;

    private final Mirrors mirrors;
    private @Nullable Map<TableName, Mirror> cached;

    SourceMirrors(
            Database database,
            Mirrors mirrors,
            ChangeLogs logs,
            DependentViews readers,
            Locks locks,
            ReplicaIdentities identities,
            int sourceId) {
        this.locks = locks;
        this.identities = identities;
        this.database = database;
        this.mirrors = mirrors;
        this.logs = logs;
        this.readers = readers;
        this.sourceId = sourceId;
    }

    Optional<Mirror> find(TableName name) {
        return Optional.ofNullable(byName().get(name));
    }

    /** The mirror that takes the rows of a table: its own, or that of the table it is a partition of. */
    Optional<Mirror> receiving(TableName name) {
        return find(name)
                .or(() -> all().stream()
                        .filter(mirror -> leaf(mirror, name).isPresent())
                        .findFirst());
    }

    static Optional<Partition> leaf(Mirror mirror, TableName name) {
        return mirror.partitions().stream()
                .filter(partition -> name.equals(partition.leaf()))
                .findFirst();
    }

    List<Mirror> all() {
        return List.copyOf(byName().values());
    }

    Optional<String> owner(TableName name) {
        return mirrors.owner(name);
    }

    Mirror save(Mirror mirror) {
        byName().values().removeIf(known -> known.log().equals(mirror.log()));
        mirrors.save(mirror);
        byName().put(mirror.name(), mirror);
        return mirror;
    }

    Mirror warn(Mirror mirror, String warning) {
        Mirror current = find(mirror.name()).orElse(mirror);
        return current.warnings().contains(warning) ? current : save(current.withWarning(warning));
    }

    void delete(Mirror mirror) {
        mirrors.delete(mirror);
        byName().remove(mirror.name());
    }

    boolean isEmpty(Mirror mirror) {
        return !database.exists("SELECT FROM " + mirror.name().sql());
    }

    /** After a rollback to a savepoint, what was cached may never have been. */
    void forget() {
        cached = null;
    }

    private Map<TableName, Mirror> byName() {
        if (cached == null) {
            Map<TableName, Mirror> loaded = new LinkedHashMap<>();
            mirrors.ofSource(sourceId).forEach(mirror -> loaded.put(mirror.name(), mirror));
            cached = loaded;
        }
        return cached;
    }
}
