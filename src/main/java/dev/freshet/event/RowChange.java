package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row that came, changed or went. Both images follow the shape's fields; one that was not sent is empty.
 *
 * @param snapshot set on a row of a full snapshot
 */
public record RowChange(
        Kind kind,
        Shape shape,
        List<Value> before,
        List<Value> after,
        @Nullable Snapshot snapshot) implements Change {
    public enum Kind {
        /** A column that is absent takes its default. */
        INSERT,
        /** A column that is absent keeps its value. */
        UPDATE,
        DELETE,
        /**
         * The second half of a key change. A column that is absent has the value of the row that the first half
         * deleted, whose key is in {@code before} if the producer sent it.
         */
        MOVE
    }

    /**
     * The snapshot that a row belongs to.
     *
     * @param position where in the source's log it was taken
     * @param attempt tells two snapshots at one position apart; a later one has a higher number
     */
    public record Snapshot(
            @JsonProperty("position") long position,
            @JsonProperty("attempt") long attempt,
            @JsonProperty("last") boolean last) {
        public Position takenAt() {
            return new Position.Plain(position);
        }

        public boolean isAfter(Snapshot other) {
            return position != other.position ? position > other.position : attempt > other.attempt;
        }
    }

    public RowChange(Kind kind, Shape shape, List<Value> before, List<Value> after) {
        this(kind, shape, before, after, null);
    }

    /** Stands for a snapshot's last row, where that is of a table that is left out. */
    public static RowChange endOf(Snapshot snapshot) {
        return new RowChange(
                Kind.INSERT, new Shape(new TableName("", ""), List.of(), null), List.of(), List.of(), snapshot);
    }

    public boolean isEndOfSnapshot() {
        return snapshot != null && shape.fields().isEmpty() && shape.key() == null;
    }

    @Override
    public TableName table() {
        return shape.table();
    }
}
