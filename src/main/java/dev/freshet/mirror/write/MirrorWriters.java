package dev.freshet.mirror.write;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.format.Format;
import dev.freshet.format.Shards;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.CachedMirrors;
import dev.freshet.mirror.Declaration;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.SourceNames;
import dev.freshet.mirror.ddl.TableDdl;
import dev.freshet.mirror.rows.BackfillRows;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.ReplicaIdentities;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Makes a writer for one transaction of one source. */
@Component
@RequiredArgsConstructor
public final class MirrorWriters {

    private final Database database;
    private final Mirrors mirrors;
    private final ChangeLogs logs;
    private final DependentViews views;
    private final Locks locks;
    private final ReplicaIdentities identities;
    private final SourceNames sources;

    /** Makes a writer of one source's mirrors, for the current transaction. */
    public MirrorWriter open(int sourceId, Format format, Map<TableName, Declaration> declarations, Shards shards) {
        CachedMirrors own = new CachedMirrors(database, mirrors, sourceId);
        return new MirrorWriter(database, logs, views, own, tableDdl(own), format, declarations, shards);
    }

    /** Makes the holder of the rows that one attempt of a backfill reads. The number tells its tables from an earlier attempt's. */
    public BackfillRows backfillRows(Mirror mirror, long attempt) {
        return new BackfillRows(database, logs, views, mirror, attempt);
    }

    public void dropBackfillTables(int sourceId) {
        BackfillRows.dropLeftoverTables(database, sourceId);
    }

    /** Drops up to so many of a source's mirrors, unless a view reads any. The caller holds the source's lock, and each drop holds further locks until the commit. */
    public void dropSome(int sourceId, int most) {
        CachedMirrors own = new CachedMirrors(database, mirrors, sourceId);
        List<TableName> read =
                own.all().stream().map(Mirror::name).filter(views::anyReads).toList();
        if (!read.isEmpty()) {
            throw ErrorCode.VIEW_IN_USE.error(
                    "Views read %s. Drop or replace those views first.".formatted(Sql.list(read, TableName::toString)));
        }
        try {
            own.all().stream().limit(most).forEach(tableDdl(own)::drop);
            dropBackfillTables(sourceId);

        } catch (RuntimeException error) {
            throw SqlErrors.isPermanent(error)
                    ? new FreshetException(
                            ErrorCode.CONFLICT, "A mirror cannot be dropped: " + SqlErrors.message(error), error)
                    : error;
        }
    }

    private TableDdl tableDdl(CachedMirrors own) {
        return new TableDdl(database, own, logs, views, locks, identities, sources);
    }
}
