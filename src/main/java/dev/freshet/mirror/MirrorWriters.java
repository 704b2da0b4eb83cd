package dev.freshet.mirror;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.format.Format;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.ReplicaIdentities;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import java.util.List;
import java.util.Map;
import org.springframework.stereotype.Component;

/** Makes a writer for one transaction of one source. */
@Component
public final class MirrorWriters {
    private final Database database;
    private final Mirrors mirrors;
    private final ChangeLogs logs;
    private final DependentViews readers;
    private final Locks locks;
    private final ReplicaIdentities identities;

    MirrorWriters(
            Database database,
            Mirrors mirrors,
            ChangeLogs logs,
            DependentViews readers,
            Locks locks,
            ReplicaIdentities identities) {
        this.locks = locks;
        this.identities = identities;
        this.database = database;
        this.mirrors = mirrors;
        this.logs = logs;
        this.readers = readers;
    }

    public MirrorWriter open(int sourceId, Format format, Map<TableName, Declaration> declarations) {
        return new MirrorWriter(
                new SourceMirrors(database, mirrors, logs, readers, locks, identities, sourceId), format, declarations);
    }

    /** Under the source's lock. Refused while a view reads one of its mirrors. */
    public void dropAll(int sourceId) {
        SourceMirrors own = new SourceMirrors(database, mirrors, logs, readers, locks, identities, sourceId);
        List<TableName> read =
                own.all().stream().map(Mirror::name).filter(readers::any).toList();
        if (!read.isEmpty()) {
            throw new FreshetException(
                    ErrorCode.VIEW_IN_USE,
                    "Views read %s. Drop or replace those first; GET views lists what each one reads."
                            .formatted(Sql.list(read, TableName::toString)));
        }
        try {
            own.all().forEach(new TableDdl(own)::drop);
        } catch (RuntimeException error) {
            throw SqlErrors.isPermanent(error)
                    ? new FreshetException(
                            ErrorCode.CONFLICT, "A mirror cannot be dropped: " + SqlErrors.message(error), error)
                    : error;
        }
    }
}
