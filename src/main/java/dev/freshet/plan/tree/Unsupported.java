package dev.freshet.plan.tree;

/** The query has no delta, because of the construct that the message names. */
public final class Unsupported extends RuntimeException {

    public Unsupported(String construct) {
        super(construct, null, false, false);
    }
}
