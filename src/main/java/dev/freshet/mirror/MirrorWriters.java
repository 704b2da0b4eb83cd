package dev.freshet.mirror;

import dev.freshet.event.Format;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.TableName;
import java.util.Map;
import org.springframework.stereotype.Component;

/** Makes a writer for one transaction of one source. */
@Component
public final class MirrorWriters {
    private final Database database;
    private final Mirrors mirrors;
    private final ChangeLogs logs;
    private final Readers readers;

    MirrorWriters(Database database, Mirrors mirrors, ChangeLogs logs, Readers readers) {
        this.database = database;
        this.mirrors = mirrors;
        this.logs = logs;
        this.readers = readers;
    }

    public MirrorWriter open(int sourceId, Format format, Map<TableName, Declaration> declarations) {
        return new MirrorWriter(new SourceMirrors(database, mirrors, logs, readers, sourceId), format, declarations);
    }
}
