package dev.freshet.mirror;

import dev.freshet.event.ColumnDefinition;
import dev.freshet.event.Dependence;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** The control records of one source's mirrors, as one transaction sees them. */
@RequiredArgsConstructor
public final class CachedMirrors {
    private @Nullable Map<TableName, Mirror> cached;

    private final Set<TableName> renamed = new HashSet<>();
    private final Database database;
    private final Mirrors mirrors;
    private final int sourceId;

    public Optional<Mirror> find(TableName name) {
        return cached == null
                ? mirrors.find(name).filter(mirror -> mirror.sourceId() == sourceId)
                : Optional.ofNullable(cached.get(name));
    }

    /** The mirror that takes the rows of a table: its own, or that of the table it is a partition of. */
    public Optional<Mirror> mirrorTaking(TableName name) {
        return Optional.ofNullable(byName().get(name))
                .or(() -> all().stream()
                        .filter(mirror -> partitionNamed(mirror, name).isPresent())
                        .findFirst());
    }

    public static Optional<Partition> partitionNamed(Mirror mirror, TableName name) {
        return mirror.partitions().stream()
                .filter(partition -> name.equals(partition.leaf()))
                .findFirst();
    }

    public List<Mirror> all() {
        return List.copyOf(byName().values());
    }

    public int sourceId() {
        return sourceId;
    }

    public Optional<Mirror> findInAnySource(TableName name) {
        return mirrors.find(name);
    }

    /** Whether this transaction has taken the name from a mirror, as the first half of a swap does. */
    public boolean wasJustRenamed(TableName name) {
        return renamed.contains(name);
    }

    public void rename(Mirror mirror, TableName to) {
        renamed.add(mirror.name());
        save(mirror.withName(to));
    }

    /** Stores a mirror's record, puts it into the cache, and returns it. */
    public Mirror save(Mirror mirror) {
        mirrors.save(mirror);
        if (cached != null) {
            cached.values().removeIf(known -> known.log().equals(mirror.log()));
            cached.put(mirror.name(), mirror);
        }
        return mirror;
    }

    /** Stores a doubt with a mirror, unless it has that already. */
    public Mirror addDoubt(Mirror mirror, Doubt doubt) {
        Mirror current = find(mirror.name()).orElse(mirror);
        return current.doubts().contains(doubt) ? current : save(current.withDoubt(doubt));
    }

    /** Marks a column as not to be trusted. The first cause stands. */
    public Mirror addDoubt(Mirror mirror, String column, Doubt cause) {
        return changeColumn(mirror, column, known -> known.doubt() == null ? known.doubted(cause) : known);
    }

    /** Stores that a column compares or sorts otherwise than on the source. A cause that concerns every use of it outranks one that concerns only some. */
    public Mirror addMismatch(Mirror mirror, String column, Doubt cause) {
        return changeColumn(
                mirror,
                column,
                known -> known.mismatch() == null
                                || known.mismatch().code() == DoubtCode.COLUMN_REPORTED
                                || known.mismatch().code().concerns() != Dependence.VALUES
                        ? known.mismatched(cause)
                        : known);
    }

    private Mirror changeColumn(Mirror mirror, String column, UnaryOperator<ColumnDefinition> change) {
        Mirror current = find(mirror.name()).orElse(mirror);
        Mirror changed = current.withColumns(each -> each.name().equals(column) ? change.apply(each) : each);
        return changed.equals(current) ? current : save(changed);
    }

    public void delete(Mirror mirror) {
        mirrors.delete(mirror);
        if (cached != null) {
            cached.remove(mirror.name());
        }
    }

    /** Returns whether the mirror's table has no rows. */
    public boolean isEmpty(Mirror mirror) {
        return !database.exists("SELECT FROM " + mirror.sql());
    }

    /** Drops the cache. After a rollback to a savepoint, what it holds may never have been. */
    public void forget() {
        cached = null;
    }

    /** Returns the source's mirrors by name, and reads them on first use. */
    private Map<TableName, Mirror> byName() {
        if (cached == null) {
            Map<TableName, Mirror> loaded = new LinkedHashMap<>();
            mirrors.ofSource(sourceId).forEach(mirror -> loaded.put(mirror.name(), mirror));
            cached = loaded;
        }
        return cached;
    }
}
