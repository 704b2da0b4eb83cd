package dev.freshet.mirror;

import dev.freshet.event.Doubt;
import dev.freshet.event.Partition;
import dev.freshet.event.Position;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableDefinition;
import dev.freshet.event.TableOrigin;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.SearchPath;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Finds and stores the mirrors' control records. */
@Component
@RequiredArgsConstructor
public final class Mirrors {
    private static final int PUBLISHER_LOCKS = 0x46724D69;

    /** Expressions that prepare a transaction to write mirrors. Without the first, {@link HandEdits} notes the writes. */
    public static final String AS_WRITER =
            "set_config('freshet.writes_mirrors', 'on', true), " + SearchPath.WITH_EXTENSIONS;

    private static final StoredFormat<TableDefinition> DEFINITION = StoredFormat.of("table", 2, TableDefinition.class);
    private static final StoredFormat<List<Partition>> PARTITIONS =
            StoredFormat.listOf("partitions", 1, Partition.class);
    private static final StoredFormat<TableOrigin> ORIGIN = StoredFormat.of("origin", 2, TableOrigin.class);
    private static final StoredFormat<SnapshotMark> SNAPSHOT = StoredFormat.of("snapshot", 1, SnapshotMark.class);
    public static final StoredFormat<List<Doubt>> DOUBTS = StoredFormat.listOf("doubts", 2, Doubt.class);

    /** A SELECT of each mirror's control record, which {@link #read} can read. */
    public static final String ALL = "SELECT * FROM freshet.mirror";

    private final Database database;

    /** Takes a source's lock. Until the transaction ends, it alone changes this source's mirrors. */
    public void lockSource(int sourceId) {
        database.execute("SELECT pg_advisory_xact_lock(%d, %d), %s".formatted(PUBLISHER_LOCKS, sourceId, AS_WRITER));
    }

    public boolean tryLockSource(int sourceId) {
        return database.number("SELECT pg_try_advisory_xact_lock(%d, %d)::int, %s"
                        .formatted(PUBLISHER_LOCKS, sourceId, AS_WRITER))
                == 1;
    }

    public Optional<Mirror> find(TableName name) {
        return database.first(
                "SELECT * FROM freshet.mirror WHERE schema_name = ? AND table_name = ?",
                Mirrors::read,
                name.schema(),
                name.table());
    }

    public List<Mirror> ofSource(int sourceId) {
        return database.read(
                "SELECT * FROM freshet.mirror WHERE source_id = ? ORDER BY log_id", Mirrors::read, sourceId);
    }

    public List<Mirror> all() {
        return database.query("SELECT * FROM freshet.mirror ORDER BY log_id", Mirrors::read);
    }

    void save(Mirror mirror) {
        String partitions = PARTITIONS.write(mirror.partitions());
        database.execute(
                """
                        INSERT INTO freshet.mirror VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                        ON CONFLICT (log_id) DO UPDATE SET
                            (schema_name, table_name, definition, partitions, described, loaded_at, snapshot, doubts, partitions_version, origin) =
                            (excluded.schema_name, excluded.table_name, excluded.definition, excluded.partitions,
                             excluded.described, excluded.loaded_at, excluded.snapshot, excluded.doubts, excluded.partitions_version, excluded.origin)""",
                mirror.log().id(),
                mirror.sourceId(),
                mirror.name().schema(),
                mirror.name().table(),
                DEFINITION.write(mirror.definition()),
                partitions,
                mirror.described(),
                Position.toStored(mirror.loadedAt()),
                mirror.snapshot() == null ? null : SNAPSHOT.write(mirror.snapshot()),
                DOUBTS.write(mirror.doubts()),
                Sql.digest(partitions),
                mirror.origin() == null ? null : ORIGIN.write(mirror.origin()));
    }

    void delete(Mirror mirror) {
        database.execute(
                "DELETE FROM freshet.mirror WHERE log_id = ?", mirror.log().id());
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
                DOUBTS.read(row.getString("doubts")),
                origin == null ? null : ORIGIN.read(origin));
    }
}
