package dev.freshet.mirror;

import dev.freshet.log.ChangeLog;

/** DDL has to wait for a mirror's readers. The transaction is lost, and can be tried again. */
public final class MirrorInUse extends RuntimeException {

    private final transient ChangeLog log;

    public MirrorInUse(Mirror mirror, RuntimeException cause) {
        super("the readers of " + mirror.name() + ", which DDL changes", cause);
        this.log = mirror.log();
    }

    /** Returns the mirror's log, which identifies it even if the transaction that was rolled back had renamed it. */
    public ChangeLog log() {
        return log;
    }
}
