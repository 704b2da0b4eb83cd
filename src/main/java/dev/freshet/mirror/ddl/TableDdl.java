package dev.freshet.mirror.ddl;

import dev.freshet.event.TableDefinition;
import dev.freshet.format.ValueRules;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.ForeignKeys;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.mirror.MirrorInUse;
import dev.freshet.mirror.MirrorSchemas;
import dev.freshet.mirror.SourceNames;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.ReplicaIdentities;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Set;
import lombok.RequiredArgsConstructor;

/** Creates, empties, renames and drops mirror tables. */
@RequiredArgsConstructor
public final class TableDdl {

    private final Database database;
    private final CachedMirrors mirrors;
    private final ChangeLogs logs;
    private final DependentViews views;
    private final Locks locks;
    private final ReplicaIdentities identities;
    private final SourceNames sources;

    /** Creates a mirror's table, its change log and its row index, and stores its record. */
    public Mirror create(TableName name, TableDefinition definition, boolean described) {
        requireNameFree(name);
        checkDefinition(name, definition);
        database.execute("CREATE TABLE %s (%s) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.05)"
                .formatted(name.sql(), Sql.list(definition.typed(), TypedColumn::definition)));
        ChangeLog log = logs.create(definition.typed());
        database.execute("SELECT freshet.watch_edits(%s, %d)".formatted(Sql.literal(name.sql()), log.id()));
        Mirror mirror = new Mirror(
                log, mirrors.sourceId(), name, definition, List.of(), described, null, null, List.of(), null);
        createRowIndex(mirror);
        views.tableReplaced(name, log, "The table was created");
        new ForeignKeys(database, mirrors).afterParentCreated(mirror);
        return mirrors.save(mirror);
    }

    /** Deletes all of a mirror's rows, under a complete barrier. Every snapshot sees a DELETE correctly and nobody waits for it, unlike a TRUNCATE. */
    public void empty(Mirror mirror, String reason) {
        database.execute("DELETE FROM " + mirror.sql());
        views.tableChanged(mirror.name(), reason);
    }

    /** Whether a view reads the table of this name, which need not exist. */
    public boolean isRead(TableName table) {
        return views.anyReads(table);
    }

    public void drop(Mirror mirror) {
        lock(mirror);
        database.execute("DROP TABLE " + mirror.sql());
        UnknownPartitions.dropWaitingTables(database, mirror);
        mirrors.delete(mirror);
        logs.drop(mirror.log());
        views.tableChanged(mirror.name(), "The table was dropped");
    }

    public void rename(Mirror mirror, TableName to) {
        requireNameFree(to);
        lock(mirror);
        // The key's and the row index's names hold no table name, so they follow to any schema.
        TableName passing = new TableName(
                mirror.name().schema(), "freshet$moving_" + mirror.log().id());
        database.execute(Sql.of("""
                ALTER TABLE ${from} RENAME TO ${passingName};
                ALTER TABLE ${passing} SET SCHEMA ${schema};
                ALTER TABLE ${moved} RENAME TO ${name}""")
                .with("from", mirror.sql())
                .with("passingName", Sql.name(passing.table()))
                .with("passing", passing.sql())
                .with("schema", Sql.name(to.schema()))
                .with("moved", new TableName(to.schema(), passing.table()).sql())
                .with("name", Sql.name(to.table())));
        mirrors.rename(mirror, to);
        String reason = describeRename("table", mirror.name().toString(), to.toString());
        views.tableChanged(mirror.name(), reason);
        views.tableReplaced(to, mirror.log(), reason);
    }

    /** Tells users of a rename. Where names are exchanged, one passes through a name of the service's own, which would mean nothing to them. */
    static String describeRename(String kind, String from, String to) {
        return to.contains("freshet$")
                ? "The %s %s has given its name to another".formatted(kind, from)
                : from.contains("freshet$")
                        ? "Another %s has taken the name %s".formatted(kind, to)
                        : "The %s %s was renamed to %s".formatted(kind, from, to);
    }

    public Mirror changeKey(Mirror mirror, List<String> key) {
        Mirror changed = mirror.withDefinition(mirror.definition().withKey(key));
        if (Set.copyOf(changed.key()).equals(Set.copyOf(mirror.key()))) {
            return mirror;
        }
        checkDefinition(mirror.name(), changed.definition());
        lock(mirror);
        dropRowIndex(mirror);
        for (String column : mirror.key()) {
            database.execute("ALTER TABLE %s ALTER %s DROP NOT NULL".formatted(mirror.sql(), Sql.name(column)));
        }
        createRowIndex(changed);
        views.tableChanged(mirror.name(), "The table's key changed");
        return mirrors.save(changed);
    }

    /**
     * Locks a mirror and its log for DDL. Waits only briefly for readers and refreshes, since new ones queue behind the request. The publisher
     * takes a timeout as a reason to try again.
     */
    public void lock(Mirror mirror) {
        try {
            locks.lockExclusively(mirror.name(), mirror.log().table());
        } catch (RuntimeException error) {
            throw SqlErrors.isLockBusy(error) ? new MirrorInUse(mirror, error) : error;
        }
    }

    /** Creates the index by which a changed row is found: the primary key, or else a hash of all the columns. */
    void createRowIndex(Mirror mirror) {
        TableDefinition definition = mirror.definition();
        if (!definition.key().isEmpty()) {
            database.execute("ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s)"
                    .formatted(mirror.sql(), Sql.name(rowIndexName(mirror).table()), Sql.names(definition.key())));
        } else {
            new RowMatch(definition.typed())
                    .index(mirror.name())
                    .ifPresent(index -> database.execute("CREATE INDEX %s ON %s %s"
                            .formatted(Sql.name(rowIndexName(mirror).table()), mirror.sql(), index.definition())));
            identities.giveIfLacking(mirror.name());
        }
    }

    /** Builds the row index after a load that went without it. The build keeps no reader out, and commits before the key's brief lock is asked for. */
    void restoreRowIndex(Mirror mirror) {
        List<String> key = mirror.key();
        String name = Sql.name(rowIndexName(mirror).table());
        if (!database.hasRelation(rowIndexName(mirror))) {
            if (key.isEmpty()) {
                database.transaction(() -> createRowIndex(mirror));
            } else {
                database.execute("CREATE UNIQUE INDEX %s ON %s (%s)".formatted(name, mirror.sql(), Sql.names(key)));
            }
        }
        if (!key.isEmpty()
                && !database.exists("SELECT FROM pg_index WHERE indisprimary AND indexrelid = to_regclass("
                        + Sql.literal(rowIndexName(mirror).sql()) + ")")) {
            database.transaction(() -> {
                lock(mirror);
                database.execute("ALTER TABLE %s ADD PRIMARY KEY USING INDEX %s".formatted(mirror.sql(), name));
            });
        }
    }

    void dropRowIndex(Mirror mirror) {
        database.execute("ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s; DROP INDEX IF EXISTS %s"
                .formatted(
                        mirror.sql(),
                        Sql.name(rowIndexName(mirror).table()),
                        rowIndexName(mirror).sql()));
    }

    private static TableName rowIndexName(Mirror mirror) {
        return new TableName(
                mirror.name().schema(), "freshet$rows_" + mirror.log().id());
    }

    /** Creates the schema for a mirror's name, and refuses the name if a table or another mirror has it. */
    private void requireNameFree(TableName name) {
        MirrorSchemas.make(database, name.schema());
        if (mirrors.find(name).isPresent()) {
            throw MirrorErrors.nameTaken(name + " is already the mirror of a table");
        }
        mirrors.findInAnySource(name)
                .map(other -> sources.nameOf(other.sourceId()))
                .ifPresent(source -> {
                    throw MirrorErrors.nameTaken(name + " is already the mirror of another source, " + source
                            + ". If that one has left the configuration, the action detach on it frees the name");
                });
        if (database.hasRelation(name)) {
            throw MirrorErrors.nameTaken(name + " exists, and the service did not create it");
        }
    }

    private static void checkDefinition(TableName name, TableDefinition definition) {
        if (definition.columns().isEmpty()) {
            throw ValueRules.refusal("The table " + name + " has no columns.");
        }
        for (String column : definition.key()) {
            if (definition.column(column).isEmpty()) {
                throw ValueRules.refusal(
                        "The key of %s names %s, which is skipped or not one of its columns.".formatted(name, column));
            }
        }
    }
}
