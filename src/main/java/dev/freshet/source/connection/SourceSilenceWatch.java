package dev.freshet.source.connection;

import dev.freshet.Limits;
import dev.freshet.postgres.SilentSessions;
import dev.freshet.runtime.Loop;
import dev.freshet.source.config.SchemaOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWorker;

/** Closes the connections to a source that have fallen silent, so that their threads go on. It ends no session there. */
@PerSource(SchemaOrigin.Catalog.class)
final class SourceSilenceWatch implements SourceWorker {
    private final Source source;
    private final SilentSessions sessions;
    private final Limits limits;

    SourceSilenceWatch(Source source, SourceDatabase remote, Limits limits) {
        this.source = source;
        this.sessions = new SilentSessions(remote.borrowed, false);
        this.limits = limits;
    }

    @Override
    public Loop loop() {
        return sessions.loop("silent-sessions-" + source.name(), limits.silence());
    }
}
