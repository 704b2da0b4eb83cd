package dev.freshet.mirror;

import dev.freshet.event.Partition;
import dev.freshet.event.TableDefinition;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Json;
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
        database.sql("""
                INSERT INTO freshet.mirror VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (log_id) DO UPDATE
                SET (schema_name, table_name, definition, partitions, described, loaded_at, snapshot, warnings) =
                    (excluded.schema_name, excluded.table_name, excluded.definition, excluded.partitions,
                     excluded.described, excluded.loaded_at, excluded.snapshot, excluded.warnings)""")
                .params(
                        mirror.log().id(),
                        mirror.sourceId(),
                        mirror.name().schema(),
                        mirror.name().table())
                .params(Json.write(mirror.definition()), Json.write(mirror.partitions()), mirror.described())
                .param(mirror.loadedAt())
                .param(mirror.snapshot() == null ? null : Json.write(mirror.snapshot()))
                .param(Json.write(mirror.warnings()))
                .update();
    }

    void delete(Mirror mirror) {
        database.execute(
                "DELETE FROM freshet.mirror WHERE log_id = " + mirror.log().id());
    }

    public static Mirror read(ResultSet row, int number) throws SQLException {
        String snapshot = row.getString("snapshot");
        return new Mirror(
                new ChangeLog(row.getInt("log_id")),
                row.getInt("source_id"),
                new TableName(row.getString("schema_name"), row.getString("table_name")),
                Json.read(row.getString("definition"), TableDefinition.class),
                Json.readList(row.getString("partitions"), Partition.class),
                row.getBoolean("described"),
                row.getObject("loaded_at", Long.class),
                snapshot == null ? null : Json.read(snapshot, SnapshotMark.class),
                Json.readList(row.getString("warnings"), String.class));
    }
}
