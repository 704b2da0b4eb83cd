package dev.freshet.source.order;

import dev.freshet.event.Position;
import org.jspecify.annotations.Nullable;

/**
 * How far a Kafka partition has been stored.
 *
 * @param watermark TiCDC's highest; for Debezium, the highest position of a row that belongs to a transaction
 * @param retiredAt where the last table on this partition was dropped
 * @param schemaDroppedAt where a database was last dropped, by DDL on this partition
 */
public record Cursor(
        long nextOffset,
        @Nullable Position watermark,
        @Nullable Position retiredAt,
        @Nullable Position schemaDroppedAt) {
    public static final Cursor START = new Cursor(0, null, null, null);

    public Cursor at(long offset) {
        return new Cursor(offset, watermark, retiredAt, schemaDroppedAt);
    }

    public Cursor marked(Position position) {
        return position.isAfter(watermark) ? new Cursor(nextOffset, position, retiredAt, schemaDroppedAt) : this;
    }

    Cursor retired(@Nullable Position position) {
        return new Cursor(nextOffset, watermark, position, schemaDroppedAt);
    }

    Cursor withSchemaDropped(Position position) {
        return new Cursor(nextOffset, watermark, retiredAt, position);
    }

    boolean isPast(@Nullable Position position) {
        return watermark != null && watermark.isAfter(position);
    }
}
