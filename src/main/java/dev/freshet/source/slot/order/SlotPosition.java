package dev.freshet.source.slot.order;

/**
 * How far a replication slot has been stored.
 *
 * @param stored every transaction that committed below it is in the spill or published
 * @param lastEnd where the commit of the last transaction ends that the slot sent, or 0
 * @param lastIdentity that transaction's id and time
 */
public record SlotPosition(long stored, long lastEnd, String lastIdentity) {
    /** Makes the position of a slot that starts here, and has sent no transaction yet. */
    public static SlotPosition at(long start) {
        return new SlotPosition(start, 0, "");
    }
}
