package dev.freshet.source.backfill;

/** Rolls back a step of a backfill whose rows are of no use: the table has had DDL, or is due for another load, since they were read. */
final class Superseded extends RuntimeException {

    /** Whether the source's table differs from its mirror, so that the catalog must be read before the next try. */
    final boolean tableChanged;

    Superseded() {
        this(false);
    }

    Superseded(boolean tableChanged) {
        super("The table has changed since its rows were read", null, false, false);
        this.tableChanged = tableChanged;
    }
}
