package dev.freshet.source.publish;

import dev.freshet.mirror.MirrorInUse;
import dev.freshet.source.order.Place;
import dev.freshet.source.state.Halt;

/** Ends a publish at a record that it cannot take. The publish is rolled back, and the transactions before that record get one of their own. */
sealed class PublishCutShort extends RuntimeException {

    /** How many transactions of the publish came before that of the record. */
    final int preceding;

    PublishCutShort(int preceding) {
        super(null, null, false, false);
        this.preceding = preceding;
    }

    /** The record is at fault. */
    static final class Halting extends PublishCutShort {

        final transient Halt halt;

        Halting(Halt halt, int preceding) {
            super(preceding);
            this.halt = halt;
        }
    }

    /** The record changes a mirror that somebody is reading. */
    static final class Blocked extends PublishCutShort {

        final MirrorInUse mirror;
        final transient Place place;

        Blocked(MirrorInUse mirror, Place place, int preceding) {
            super(preceding);
            this.mirror = mirror;
            this.place = place;
        }
    }
}
