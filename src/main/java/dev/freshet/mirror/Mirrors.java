package dev.freshet.mirror;

import dev.freshet.event.Partition;
import dev.freshet.event.Position;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Finds and stores the mirrors' control records. */
@Component
public final class Mirrors {
    private static final int PUBLISHER_LOCKS = 0x46724D69;
    private static final StoredFormat<TableDefinition> DEFINITION = StoredFormat.of("table", 1, TableDefinition.class);
    private static final StoredFormat<List<Partition>> PARTITIONS =
            StoredFormat.listOf("partitions", 1, Partition.class);
    private static final StoredFormat<TableOrigin> ORIGIN = StoredFormat.of("origin", 1, TableOrigin.class);
    private static final StoredFormat<SnapshotMark> SNAPSHOT = StoredFormat.of("snapshot", 1, SnapshotMark.class);
    private static final StoredFormat<List<String>> WARNINGS = StoredFormat.listOf("warnings", 1, String.class);

    /** A SELECT of each mirror's control record, which {@link #read} can read. */
    public static final String ALL = "SELECT * FROM freshet.mirror";

    private final Database database;

    Mirrors(Database database) {
        this.database = database;
    }

    /** Until the transaction ends, nobody else changes this source's mirrors. */
    public void lockSource(int sourceId) {
        database.execute("SELECT pg_advisory_xact_lock(%d, %d)".formatted(PUBLISHER_LOCKS, sourceId));
    }

    public boolean tryLockSource(int sourceId) {
        return database.number("SELECT pg_try_advisory_xact_lock(%d, %d)::int".formatted(PUBLISHER_LOCKS, sourceId))
                == 1;
    }

    public Optional<Mirror> find(TableName name) {
        return database.sql("SELECT * FROM freshet.mirror WHERE schema_name = ? AND table_name = ?")
                .params(name.schema(), name.table())
                .query(Mirrors::read)
                .optional();
    }

    public List<Mirror> ofSource(int sourceId) {
        return database.sql("SELECT * FROM freshet.mirror WHERE source_id = ? ORDER BY log_id")
                .param(sourceId)
                .query(Mirrors::read)
                .list();
    }

    public List<Mirror> all() {
        return database.query("SELECT * FROM freshet.mirror ORDER BY log_id", Mirrors::read);
    }

    void save(Mirror mirror) {
        String partitions = PARTITIONS.write(mirror.partitions());
        database.sql("""
                        INSERT INTO freshet.mirror VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                        ON CONFLICT (log_id) DO UPDATE SET
                            (schema_name, table_name, definition, partitions, described, loaded_at, snapshot, warnings, partitions_version, origin) =
                            (excluded.schema_name, excluded.table_name, excluded.definition, excluded.partitions,
                             excluded.described, excluded.loaded_at, excluded.snapshot, excluded.warnings, excluded.partitions_version, excluded.origin)""")
                .params(
                        mirror.log().id(),
                        mirror.sourceId(),
                        mirror.name().schema(),
                        mirror.name().table())
                .params(DEFINITION.write(mirror.definition()), partitions, mirror.described())
                .param(Position.toStored(mirror.loadedAt()))
                .param(mirror.snapshot() == null ? null : SNAPSHOT.write(mirror.snapshot()))
                .params(WARNINGS.write(mirror.warnings()), Sql.digest(partitions))
                .param(mirror.origin() == null ? null : ORIGIN.write(mirror.origin()))
                .update();
    }

    void delete(Mirror mirror) {
        database.execute(
                "DELETE FROM freshet.mirror WHERE log_id = " + mirror.log().id());
    }

    public static Mirror read(ResultSet row, int number) throws SQLException {
        String snapshot = row.getString("snapshot");
        String origin = row.getString("origin");
        return new Mirror(
                new ChangeLog(row.getInt("log_id")),
                row.getInt("source_id"),
                new TableName(row.getString("schema_name"), row.getString("table_name")),
                DEFINITION.read(row.getString("definition")),
                PARTITIONS.read(row.getString("partitions")),
                row.getBoolean("described"),
                Position.ofStored(row.getObject("loaded_at", Long.class)),
                snapshot == null ? null : SNAPSHOT.read(snapshot),
                WARNINGS.read(row.getString("warnings")),
                origin == null ? null : ORIGIN.read(origin));
    }
}
