package dev.freshet.source.parts;

import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.mirror.write.MirrorWriters;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Progress;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import lombok.RequiredArgsConstructor;

/** One source's stored state and mirrors, and the lock that lets one transaction at a time change them. */
@PerSource
@RequiredArgsConstructor
public final class SourceStore {
    private final Source source;
    private final Database database;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final SourceStates states;

    /** Reads whether the source is paused or halted, and how far it has published. */
    public SourceStates.State state() {
        return states.of(source);
    }

    /** Reads the control records of all of the source's mirrors. */
    public List<Mirror> mirrors() {
        return mirrors.ofSource(source.id());
    }

    /** Reads the control record of the source's mirror with this name. */
    public Optional<Mirror> mirror(TableName name) {
        return mirrors.find(name).filter(mirror -> mirror.sourceId() == source.id());
    }

    /** Makes a writer of the source's mirrors, for the current transaction. */
    public MirrorWriter writer() {
        return writers.open(source.id(), source.format(), source.declarations(), source.shards());
    }

    /** Runs work under the source's lock, in the current transaction or a new one, however long the lock takes. */
    public <T> T withLock(Supplier<T> work) {
        return database.inTransaction(() -> {
            mirrors.lockSource(source.id());
            return work.get();
        });
    }

    /** Runs work under the source's lock in a transaction of its own, which starts over whenever any lock is busy. */
    public <T> T withLockRetrying(Supplier<T> work) {
        return locks.retryOnLockTimeout(() -> withLock(work));
    }

    /** Changes the stored progress under the source's lock, and returns the result. */
    public Progress changeProgress(Consumer<Progress> change) {
        return withLock(() -> {
            Progress progress = state().progress();
            change.accept(progress);
            states.saveProgress(source, progress);
            return progress;
        });
    }
}
