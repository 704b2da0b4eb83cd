package dev.freshet.source.catalog;

import dev.freshet.event.Doubt;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.catalog.SentNames.Name;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.connection.SourceCatalog;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import lombok.RequiredArgsConstructor;

/** Stores a source's {@link SentNames} from one reading of its catalog to the next, and requires the loads that they call for. */
@PerSource(SchemaOrigin.Catalog.class)
@RequiredArgsConstructor
final class SentNameWatch {
    private final Source source;
    private final SourceStore store;
    private final Database database;
    private final Backfills backfills;
    private final CatalogWatches watches;

    /** Stores the names that a reading of the whole catalog shows, and returns by its oid the doubt of each table that an old name concerns. */
    Map<Long, Doubt> follow(SourceCatalog catalog, boolean viaRoot) {
        Set<Name> stored = new LinkedHashSet<>(database.query(
                "SELECT table_oid, schema_name, table_name FROM freshet.sent_name WHERE source_id = ? ORDER BY 1, 2, 3",
                (row, number) -> new Name(row.getLong(1), new TableName(row.getString(2), row.getString(3))),
                source.id()));
        SentNames sent = SentNames.after(stored, catalog, viaRoot);
        if (!sent.names().equals(stored)) {
            store.withLockRetrying(() -> {
                replaceStored(sent.names());
                requireLoads(sent.toLoad());
                return true;
            });
        }
        return sent.doubts();
    }

    private void replaceStored(Set<Name> names) {
        database.execute("DELETE FROM freshet.sent_name WHERE source_id = ?", source.id());
        database.execute(
                "INSERT INTO freshet.sent_name SELECT ?, * FROM unnest(?::bigint[], ?::text[], ?::text[])",
                source.id(),
                names.stream().map(Name::oid).toArray(Long[]::new),
                names.stream().map(name -> name.table().schema()).toArray(String[]::new),
                names.stream().map(name -> name.table().table()).toArray(String[]::new));
    }

    private void requireLoads(List<Long> tables) {
        store.mirrors().stream()
                .filter(mirror -> tables.stream().anyMatch(mirror::holds))
                .forEach(mirror -> backfills.change(
                        mirror, backfill -> backfill.needingLoad("Rows may have come under an old name", false)));
        watches.wake(source);
    }
}
