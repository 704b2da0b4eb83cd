package dev.freshet.source.order;

import dev.freshet.event.Position;

/** A place in the order of publishing. Events with one turn are published together. A TiCDC event's turn is its commitTs. */
public record Turn(long value) {
    public static final Turn NEVER = new Turn(Long.MAX_VALUE);

    /** Returns a turn before all ordinary ones, for an event that must go first. Such events keep the order of their offsets. */
    public static Turn ahead(long offset) {
        return new Turn(Long.MIN_VALUE / 2 + offset);
    }

    public static Turn of(Position commit) {
        return new Turn(commit.value());
    }

    public Position.CommitTs asCommitTs() {
        return new Position.CommitTs(value);
    }
}
