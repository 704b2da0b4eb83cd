package dev.freshet.source.kafka.order;

import dev.freshet.event.Position;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How far a Kafka partition has been stored.
 *
 * @param watermark TiCDC's highest; for Debezium, the highest position of a row that belongs to a transaction
 * @param retiredAt where the last table on this partition was dropped
 * @param schemaDroppedAt where a database was last dropped, by DDL on this partition
 * @param deletedKey that of the last record, if it was a delete
 * @param gapAt when the last record was sent that followed a gap in the offsets
 */
public record Cursor(
        long nextOffset,
        @Nullable Position watermark,
        @Nullable Position retiredAt,
        @Nullable Position schemaDroppedAt,
        @Nullable UUID deletedKey,
        long gapAt) {
    public static final Cursor START = new Cursor(0, null, null, null, null, 0);

    public Cursor withNextOffset(long offset) {
        return new Cursor(offset, watermark, retiredAt, schemaDroppedAt, deletedKey, gapAt);
    }

    /** Returns the cursor with its watermark raised to this position, unless it is there already. */
    public Cursor withWatermark(Position position) {
        return position.isAfter(watermark)
                ? new Cursor(nextOffset, position, retiredAt, schemaDroppedAt, deletedKey, gapAt)
                : this;
    }

    /** Returns the cursor after a gap in the offsets. It forgets the last deleted key, which the missing records may have brought back. */
    public Cursor withGap(long sentAt) {
        return new Cursor(nextOffset, watermark, retiredAt, schemaDroppedAt, null, Math.max(gapAt, sentAt));
    }

    /** Returns the cursor after a gap that follows another record of the same poll. It keeps the deleted key, whose tombstone that record may be. */
    public Cursor withLaterGap(long sentAt) {
        return withGap(sentAt).afterDeleting(deletedKey);
    }

    public Cursor withTableDropped(@Nullable Position position) {
        return new Cursor(nextOffset, watermark, position, schemaDroppedAt, deletedKey, gapAt);
    }

    public Cursor withSchemaDropped(Position position) {
        return new Cursor(nextOffset, watermark, retiredAt, position, deletedKey, gapAt);
    }

    /** Returns the cursor with the key that its last record has deleted, or with none. */
    Cursor afterDeleting(@Nullable UUID key) {
        return new Cursor(nextOffset, watermark, retiredAt, schemaDroppedAt, key, gapAt);
    }

    /** Returns whether the partition's watermark is after this position. */
    public boolean isPast(@Nullable Position position) {
        return watermark != null && watermark.isAfter(position);
    }
}
