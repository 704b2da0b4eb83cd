package dev.freshet.source.slot.order;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which log a slot reads, and through what. A stored position means nothing under another.
 *
 * @param system the identifier that a server gets when it is set up, and that its standbys and backups share
 * @param timeline grows when a standby is promoted, or a backup recovered to a point in time
 * @param publication its oid, or 0 if it is missing
 */
public record SlotLineage(String system, long timeline, long publication) {
    /**
     * Says why reading cannot go on where it ended, if it cannot.
     *
     * @param confirmed the slot's own position, or null if there is no slot that can be read
     * @param end that of the source's log
     */
    public Optional<String> whyLost(SlotPosition position, SlotLineage now, @Nullable Long confirmed, long end) {
        if (!system.equals(now.system)) {
            return Optional.of("The source is another server than before");
        }
        if (timeline != now.timeline) {
            return Optional.of("The source has failed over, or was restored");
        }
        if (end < position.stored()) {
            return Optional.of(SlotReading.WENT_BACK);
        }
        if (confirmed == null) {
            return Optional.of("The replication slot was dropped or invalidated");
        }
        if (publication != now.publication) {
            return Optional.of("The publication was dropped");
        }
        return confirmed > position.stored()
                ? Optional.of(
                        "The replication slot has moved past what is stored here, as after a restore of this database or by another reader")
                : Optional.empty();
    }
}
