package dev.freshet.source.state;

import dev.freshet.format.Shard;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Remembers which shard each mirror was filled with. */
@Component
@RequiredArgsConstructor
public final class ShardHistory {
    /** A SELECT of the {@code name} of each mirror that has only a share of its table. */
    static final String SHARDED = "SELECT table_name AS name FROM freshet.mirror_shard";

    private final Database database;

    /** Stores the source's shards, and returns the names of the mirrors that had another, or had one and have none now. */
    public List<String> storeAndListChanged(Source source) {
        Map<TableName, Shard> shards = source.shards().byTable();
        return database.sql("""
                WITH given (table_name, shard) AS (SELECT * FROM unnest(:tables::text[], :shards::text[])),
                gone AS (DELETE FROM freshet.mirror_shard WHERE source_id = :source AND table_name <> ALL (:tables::text[]) RETURNING table_name),
                came AS (
                    INSERT INTO freshet.mirror_shard AS known SELECT :source, * FROM given
                    ON CONFLICT (source_id, table_name) DO UPDATE SET shard = excluded.shard WHERE known.shard <> excluded.shard RETURNING table_name)
                TABLE gone UNION TABLE came""")
                .param("source", source.id())
                .param(
                        "tables",
                        shards.keySet().stream().map(TableName::toString).toArray(String[]::new))
                .param(
                        "shards",
                        shards.values().stream()
                                .map(shard -> shard.index() + " of " + shard.count() + " by " + shard.column())
                                .toArray(String[]::new))
                .query((row, number) -> row.getString(1))
                .list();
    }
}
