package dev.freshet.source.state;

import dev.freshet.event.Bounds;
import dev.freshet.event.Dependence;
import dev.freshet.event.Doubt;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableDoubt;
import dev.freshet.mirror.ForeignKeys;
import dev.freshet.mirror.HandEdits;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorDoubts;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.WireFormat;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Reads the doubts of any number of mirrors in one statement, from the control tables alone. So every replica finds the same. */
@Component
@RequiredArgsConstructor
public final class StoredDoubts implements MirrorDoubts {
    private static final String SELECT = Sql.of("""
                    SELECT m.*, s.source_name, s.format, s.connected, s.has_commit_positions, s.published, s.notes, c.copy,
                      ARRAY(SELECT DISTINCT wanted FROM (${wanted}) w WHERE w.log_id = m.log_id) AS wanted,
                      EXISTS (SELECT FROM (${letters}) l WHERE l.source_id = m.source_id) AS lost,
                      EXISTS (SELECT FROM (${edited}) e WHERE e.log_id = m.log_id) AS edited,
                ARRAY(WITH RECURSIVE parents (log_id, name, doubts) AS (
                    SELECT m.log_id, NULL, ''
                    UNION
                    SELECT p.log_id, parent_schema || '.' || parent_table, p.doubts FROM parents JOIN (${keys}) k USING (log_id)
                    LEFT JOIN (${mirrors}) p ON (p.source_id, p.schema_name, p.table_name) = (m.source_id, parent_schema, parent_table)
                        AND NOT EXISTS (SELECT FROM (${shards}) h WHERE h.name = parent_schema || '.' || parent_table))
                    SELECT ARRAY[name, doubts] FROM parents WHERE name IS NOT NULL) AS parents
            FROM (${mirrors}) m JOIN (${sources}) s USING (source_id) LEFT JOIN (${copies}) c USING (log_id)""")
            .with("keys", ForeignKeys.ACTING)
            .with("shards", ShardHistory.SHARDED)
            .with("wanted", WantedKeys.COLUMNS)
            .with("letters", DeadLetters.OPEN)
            .with("edited", HandEdits.EDITED)
            .with("mirrors", Mirrors.ALL)
            .with("sources", SourceStates.STANDINGS)
            .with("copies", Backfills.ALL)
            .text();

    /** These are about which rows the table has now, and not about the rows that the mirror has. */
    private static final Set<DoubtCode> OF_NO_ROW = Set.of(
            DoubtCode.DDL_AWAITED,
            DoubtCode.CATALOG_UNREAD,
            DoubtCode.UNKNOWN_PARTITION,
            DoubtCode.SOURCE_COMMIT_INVISIBLE,
            DoubtCode.LOADED_AHEAD,
            DoubtCode.SOURCE_RESET);

    private static final Set<DoubtCode> OF_MISSING_CHANGES = Set.of(DoubtCode.NO_ROW_YET, DoubtCode.START_EXPIRED);

    private final Database database;
    private final Mirrors mirrors;
    private final WantedKeys wantedKeys;

    @Override
    public Map<TableName, List<TableDoubt>> of(Collection<TableName> tables) {
        return tables.isEmpty()
                ? Map.of()
                : readDoubts(
                        " WHERE (m.schema_name, m.table_name) IN (SELECT * FROM unnest((SELECT ?::text[]), (SELECT ?::text[])))",
                        TableName.asParameters(tables));
    }

    @Override
    public Map<TableName, List<TableDoubt>> all() {
        return readDoubts("");
    }

    public Map<TableName, List<TableDoubt>> ofSource(int sourceId) {
        return readDoubts(" WHERE m.source_id = ?", sourceId);
    }

    @Override
    public List<TableDoubt> ofPartition(TableName table, Partition partition) {
        Mirror mirror = mirrors.find(table).orElseThrow();
        TableDefinition definition = mirror.definition();
        List<String> values = definition.partitionColumns().stream()
                .filter(definition.key()::contains)
                .map(column -> "key[" + (definition.key().indexOf(column) + 1) + "]::"
                        + definition.column(column).orElseThrow().typed().type().sql())
                .toList();
        boolean fetching =
                database.exists("SELECT FROM (" + wantedKeys.selectKnownWrongKeys(mirror.log()) + ") k WHERE "
                        + (values.size() == definition.partitionColumns().size()
                                ? Bounds.predicate(List.of(partition.bounds()), values)
                                : "true"));
        return of(List.of(table)).getOrDefault(table, List.of()).stream()
                .filter(doubt -> doubt.code().concerns() == Dependence.VALUES && !OF_NO_ROW.contains(doubt.code()))
                .filter(doubt -> doubt.code().effect() == DoubtCode.Effect.WAITS
                        || doubt.code().effect() == DoubtCode.Effect.HOLDS)
                .filter(doubt -> fetching
                        || (doubt.code() != DoubtCode.ROWS_AWAITED && doubt.code() != DoubtCode.VALUES_AWAITED))
                .toList();
    }

    @Override
    public List<String> whyMissing(String table) {
        return database.texts(
                "SELECT note FROM (" + CatalogWatches.NOTES + ") n WHERE strpos(note, ?) > 0",
                "." + Sql.storable(table) + " ");
    }

    /** Lists the parents of a mirror's cascading foreign keys whose changes do not come, since they are not mirrored whole. */
    private static List<String> missingParents(ResultSet row) throws SQLException {
        return Stream.of((Object[]) row.getArray("parents").getArray())
                .map(String[].class::cast)
                .filter(parent -> parent[1] == null
                        || Mirrors.DOUBTS.read(parent[1]).stream()
                                .map(Doubt::code)
                                .anyMatch(OF_MISSING_CHANGES::contains))
                .map(parent -> parent[0])
                .toList();
    }

    /** Reads the doubts of the mirrors that a WHERE clause selects. */
    private Map<TableName, List<TableDoubt>> readDoubts(String where, Object... parameters) {
        return database.read(SELECT + where, StoredDoubts::readStatus, parameters).stream()
                .collect(Collectors.toMap(standing -> standing.mirror().name(), MirrorStatus::doubts));
    }

    private static MirrorStatus readStatus(ResultSet row, int number) throws SQLException {
        boolean positions = row.getBoolean("has_commit_positions");
        return new MirrorStatus(
                Mirrors.read(row, 0),
                row.getString("source_name"),
                row.getBoolean("connected"),
                positions,
                positions || WireFormat.FRESHET_JSON.label().equals(row.getString("format")),
                SourceStates.readProgress(row),
                Backfills.read(row),
                Set.of((String[]) row.getArray("wanted").getArray()),
                row.getBoolean("lost"),
                row.getBoolean("edited"),
                missingParents(row));
    }
}
